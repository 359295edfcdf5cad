#pragma once

#include "cluster/client.hpp"
#include "server/crd_name_cache.hpp"
#include "validation/verdict/store.hpp"

namespace crdgate {

/// What a cluster stores, read before a deadline. It is cheap to make: use one for each verdict.
///
/// A Reading never repeats the API server's words, which can quote a stored value.
class ClusterStore final : public Store {
 public:
  /// Both must outlive this.
  ClusterStore(ApiClient& client, CrdNameCache& names, Deadline deadline)
      : client_(client), names_(names), deadline_(deadline) {}

  Reading for_each_object(const Crd& crd, std::string_view version,
                          const std::function<void(Value)>& visit) override;
  Reading count_objects(const Crd& crd, std::string_view version, std::size_t samples, std::size_t& count,
                        const std::function<void(Value)>& visit) override;
  Reading for_each_crd(const std::function<void(const InstalledNames&)>& visit) override;
  bool still_holds(const InstalledNames& installed) override;
  bool lacks_service(std::string_view namespace_name, std::string_view name) override;

  enum class Presence { present, absent, not_allowed, unknown };
  Presence service_presence(std::string_view namespace_name, std::string_view name);

 private:
  using Visit = std::function<void(Value)>;

  Reading read_objects(const Crd& crd, const Visit& visit,
                       const std::function<void(const Visit&)>& list) const;
  /// For a side question, which must leave time for the stored objects.
  Deadline halfway() const { return deadline_in(time_until(deadline_) / 2); }

  ApiClient& client_;
  CrdNameCache& names_;
  Deadline deadline_;
};

}  // namespace crdgate
