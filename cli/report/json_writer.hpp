#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "validation/document/value.hpp"

namespace crdgate {

/// Streams indented JSON to standard output. An audit can have a hundred thousand findings, and building them
/// into a document first would take longer than finding them.
class JsonWriter {
 public:
  /// `key` is empty for the root and for an item of a list.
  void begin_object(std::string_view key = {}) { begin(key, '{'); }
  void begin_list(std::string_view key) { begin(key, '['); }
  void end_object() { end('}'); }
  void end_list() { end(']'); }

  void member(std::string_view key, std::string_view text);
  void member(std::string_view key, std::uint32_t number);
  /// A member of any type, on one line.
  void value(std::string_view key, const Value& value);
  /// A member that is `true`.
  void flag(std::string_view key);

 private:
  void begin(std::string_view key, char bracket);
  void end(char bracket);
  void start_entry(std::string_view key);
  void start_line();

  std::string buffer_;
  std::size_t depth_ = 0;
  bool container_is_empty_ = true;
};

}  // namespace crdgate
