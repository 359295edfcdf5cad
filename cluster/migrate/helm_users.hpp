#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/client/client.hpp"
#include "cluster/migrate/migration.hpp"
#include "cluster/store/helm_record.hpp"
#include "validation/model/crd.hpp"

namespace crdgate {

/// The Helm releases that still use a version. While the manifest that a release has stored names a version
/// that is gone, the release cannot be upgraded, rolled back or uninstalled.
class HelmUsers {
 public:
  /// Reads every release, since one can name the retired version in a hook, or for an object that is gone.
  /// `client` must outlive this.
  HelmUsers(ApiClient& client, const Crd& crd, const MigrationRequest& request);

  /// Whether the object's release names the version, or is not known not to.
  bool holds(const Value& object);

  /// Those releases, as `NAMESPACE/NAME`. For each, why its manifest is not known, or "" if it names the
  /// version.
  const std::map<std::string, std::string>& releases() const { return users_; }
  /// Why not every release could be listed, or "".
  const std::string& search_failure() const { return search_failure_; }
  bool may_be_any() const { return !users_.empty() || !search_failure_.empty(); }

 private:
  void read(const std::string& release);
  void add(const HelmRelease& release);
  bool is_known(const std::string& release) const;

  ApiClient& client_;
  std::string group_;
  std::string kind_;
  std::string version_;
  std::map<std::string, std::string> users_;
  std::vector<std::string> others_;
  std::string search_failure_;
};

}  // namespace crdgate
