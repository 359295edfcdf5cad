#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>

#include "cluster/client/client.hpp"
#include "validation/document/json_list.hpp"

namespace crdgate {

/// Follows the writes to a collection, with one short watch after another.
class Watch {
 public:
  /// Starts after `revision`, which must not be 0. `client` must outlive this.
  Watch(ApiClient& client, std::string path, bool metadata_only, std::uint64_t revision);

  /// Passes each object that is created or changed, for `length` or until the watch has reached `goal`.
  /// Returns whether anything was written. The visitor's projection must keep `metadata.resourceVersion`.
  ///
  /// Throws ClusterError, with code 410 if the API server no longer has the writes. After any other error it
  /// may be called again, and goes on where it stopped.
  bool follow(std::uint64_t goal, std::chrono::seconds length, const CallContext& context,
              const ItemVisitor& visitor);

  /// Every write up to this revision has been passed: an event or a bookmark has said so.
  std::uint64_t revision() const { return revision_; }
  /// The objects that were created, less those that were deleted.
  std::ptrdiff_t growth() const { return growth_; }

 private:
  void advance_to(const Value& metadata);

  ApiClient& client_;
  std::string path_;
  bool metadata_only_;
  std::uint64_t revision_;
  std::ptrdiff_t growth_ = 0;
};

}  // namespace crdgate
