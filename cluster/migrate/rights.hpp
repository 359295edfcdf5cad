#pragma once

#include <set>
#include <string>
#include <string_view>

#include "cluster/migrate/paced_client.hpp"

namespace crdgate {

/// Finds the rights that the caller lacks for writes which cannot be tried as dry runs yet.
class Rights {
 public:
  /// `client` must outlive this.
  explicit Rights(PacedClient& client) : client_(client) {}

  /// `resource` is such as "backups" or "backups/status". Throws ClusterError.
  void require(std::string_view verb, std::string_view group, std::string_view resource,
               const ObjectName& object);

  /// Such as "update backups.example.com in prod".
  const std::set<std::string>& missing() const { return missing_; }

 private:
  PacedClient& client_;
  std::set<std::string> granted_;
  std::set<std::string> missing_;
};

}  // namespace crdgate
