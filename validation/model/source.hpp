#pragma once

#include <string_view>

#include "validation/document/value.hpp"

namespace crdgate {

/// Where a part of the model was read from. It gives rules positions, but hides the raw content from them.
class Source {
 public:
  Source() = default;
  explicit Source(const Value& value) : value_(&value) {}

  /// The source of a member, or this one if there is no such member.
  Source operator[](std::string_view key) const {
    const Value* member = value_ != nullptr ? value_->find(key) : nullptr;
    return member != nullptr ? Source(*member) : *this;
  }

  /// Whether a member was written with a value, even one that means nothing.
  bool has(std::string_view key) const { return value_ != nullptr && !(*value_)[key].is_null(); }

  /// A member as it was written, or null. It is for reporting what changed, and no rule looks at it.
  const Value& written(std::string_view key) const {
    static const Value none;
    return value_ != nullptr ? (*value_)[key] : none;
  }
  Position position() const { return value_ != nullptr ? value_->position : Position{}; }

  /// Whether both have the same content as written.
  bool reads_like(const Source& other) const {
    return value_ == other.value_ ||
           (value_ != nullptr && other.value_ != nullptr && *value_ == *other.value_);
  }

 private:
  const Value* value_ = nullptr;
};

}  // namespace crdgate
