#pragma once

#include <functional>
#include <string>

#include "cluster/client/backoff.hpp"
#include "cluster/client/client.hpp"
#include "validation/model/sources.hpp"

namespace crdgate {

struct ObjectName {
  std::string namespace_name;
  std::string name;

  /// "prod/nightly", or the bare name of a cluster-scoped object.
  std::string str() const { return namespace_name.empty() ? name : namespace_name + "/" + name; }

  auto operator<=>(const ObjectName&) const = default;
};

ObjectName name_of_object(const Value& object);

/// The custom resources of one CRD, at one version, in all namespaces.
class ObjectList {
 public:
  ObjectList(const Crd& crd, std::string_view version);

  std::string path() const;
  /// A list of at most one object, since `get` is not granted. It is cheap even if it goes to etcd.
  std::string path_of(const ObjectName& object) const;
  /// The object itself.
  std::string item_path(const ObjectName& object) const;

 private:
  std::string collection_of(const ObjectName& object) const;

  std::string prefix_;
  std::string plural_;
  bool is_namespaced_;
};

/// Called after a 403. Returns whether the right to list has been granted, and is about to take effect.
using RequestAccess = std::function<bool()>;

/// Passes the first few objects, in one attempt. Returns whether those are all. Throws ClusterError.
bool read_first_objects(ApiClient& client, const ObjectList& list, const CallContext& context,
                        const ObjectVisitor& visitor);

/// Passes every object, holding one at a time: from the API server's watch cache if there are many and it is
/// up to date, and else page by page. Passing errors are retried. Throws ClusterError.
void read_all_objects(ApiClient& client, const ObjectList& list, const CallContext& context,
                      const RequestAccess& request_access, const ObjectVisitor& visitor);

}  // namespace crdgate
