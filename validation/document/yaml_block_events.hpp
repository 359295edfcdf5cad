#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <yaml.h>

#include "validation/document/value.hpp"

namespace crdgate {

/// The events of `YamlEvents`, several times as fast, for the YAML that generators write: block mappings and
/// sequences, scalars of every style, comments, `{}` and `[]`. It judges nothing else, and no fault.
class YamlBlockEvents {
 public:
  /// The text is not of that kind, and must be read again by `YamlEvents`.
  struct Unsupported : std::exception {};

  /// `text` is UTF-8, and follows `lines_before` lines. Throws Unsupported.
  YamlBlockEvents(std::string_view text, std::uint32_t lines_before);

  /// Moves on to the next event. Throws Unsupported.
  yaml_event_type_t next() {
    ++current_;
    while (current_ >= events_.size()) read_entry();
    return type();
  }

  yaml_event_type_t type() const { return events_[current_].type; }
  /// For the start of a node.
  Position position() const { return events_[current_].position; }
  static std::string_view anchor() { return {}; }

  /// For a scalar.
  std::string_view text() const { return events_[current_].text; }
  static std::string_view tag() { return {}; }
  bool is_plain() const { return events_[current_].is_plain; }

 private:
  struct Event {
    yaml_event_type_t type;
    bool is_plain = false;
    Position position;
    std::string_view text;
  };
  struct Collection {
    std::size_t indent;
    bool is_sequence;
  };

  /// Replaces the events with those of the next `key: value` or `- item`, or of the end.
  void read_entry();
  void read_end();
  void find_collection(bool is_item);
  void open(bool is_sequence);
  void close();
  bool read_key();
  void read_value();
  void read_plain(Position start);
  void read_quoted(Position start);
  void read_block_scalar(Position start);

  /// Moves to the next line that is not blank, past its indentation. Gives the number of blank lines, or
  /// nothing at the end of the text.
  std::optional<std::size_t> next_line();
  void skip(std::size_t count);
  void skip_spaces();
  void expect_line_end();
  Position here() const { return {line_number_, static_cast<std::uint32_t>(column_) + 1}; }

  std::string_view later_lines_;
  /// What is unread of the current line, from `column_` on.
  std::string_view line_;
  std::uint32_t line_number_;
  std::size_t column_ = 0;

  std::vector<Collection> open_;
  /// The last key had no value on its line.
  std::optional<Position> awaited_value_;
  std::vector<Event> events_;
  std::size_t current_ = 0;
  /// The text of a value that does not stand in the source as it is.
  std::string joined_;
};

}  // namespace crdgate
