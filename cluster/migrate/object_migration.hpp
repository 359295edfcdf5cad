#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cluster/client/client.hpp"
#include "cluster/migrate/ownership.hpp"
#include "cluster/store/object_list.hpp"

namespace crdgate {

/// Makes the calls of a migration, no faster than a given rate, and retries passing errors.
class PacedClient {
 public:
  PacedClient(ApiClient& client, unsigned calls_a_second);

  /// Throws ClusterError.
  Value call(const ApiCall& call);
  /// Passes each object, holding one page at a time, so `visit` may take as long as it needs.
  void for_each_object(const ObjectList& list,
                       const std::function<void(const Value&, std::size_t total)>& visit);

 private:
  ApiClient& client_;
  std::chrono::nanoseconds interval_;
  std::chrono::steady_clock::time_point next_call_;
};

/// What migrating one object does, or would do.
struct ObjectOutcome {
  /// Why it cannot be migrated, as a clause. Empty if it can.
  std::string obstacle;
  bool is_rewritten = false;
  bool has_moved_entries = false;
  /// Managers that wrote through a version that is retired or gone.
  std::set<std::string> appliers;
  std::set<std::string> updaters;
  /// Fields that only an updater owned, and that it no longer will.
  std::vector<UnmatchedField> disowned;
};

/// Migrates the objects of one CRD, one at a time. Its storage version must be served.
class ObjectMigration {
 public:
  /// `retired` may be empty.
  ObjectMigration(PacedClient& client, const Crd& crd, std::string retired);

  /// Rewrites an object that was read at the storage version. If it has changed since, it is read again.
  /// Throws ClusterError, unless the fault lies with this object.
  ObjectOutcome migrate(Value object, bool is_dry_run);

  /// Why storing it again would harm an object that was read at a former storage version, or nothing.
  std::optional<std::string> loss_from(const Version& former, const Value& object);

 private:
  ObjectOutcome attempt(const Value& object, bool is_dry_run);
  bool concerns_one_object(const ClusterError& error);
  std::string path_of(const Value& object, std::string_view version) const;
  Value patch(const Value& object, std::string_view version, Value metadata, bool is_dry_run);

  PacedClient& client_;
  const Crd& crd_;
  const Version& storage_;
  std::string retired_;
  bool has_former_storage_;
  int server_errors_ = 0;
};

}  // namespace crdgate
