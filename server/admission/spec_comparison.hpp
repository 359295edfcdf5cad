#pragma once

#include <memory>
#include <string_view>

#include "system/sha256.hpp"
#include "validation/document/json_member_scanner.hpp"

namespace crdgate {

/// Tells whether an update leaves `spec` alone, from the text of a review that is too large to parse. The API
/// server writes both objects the same way, so equal specs have equal text. It takes constant memory.
class SpecComparison {
 public:
  void add(std::string_view piece);
  /// Whether both specs have been read whole, and are equal.
  bool finish();

 private:
  /// The SHA-256 of one object's spec.
  struct Digest {
    explicit Digest(std::string_view object_key);

    /// On the heap, since the scanner refers to it even after a move.
    std::shared_ptr<Sha256> hash = std::make_shared<Sha256>();
    JsonMemberScanner scanner;
  };

  Digest proposed_{"object"};
  Digest stored_{"oldObject"};
};

}  // namespace crdgate
