#include "validation/document/yaml_block_events.hpp"

#include <algorithm>
#include <utility>

#include "validation/document/byte_runs.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

/// YAML allows 1,024 characters between the start of a key and its colon.
constexpr std::size_t longest_block_key = 512;

void expect_supported(bool is_supported) {
  if (!is_supported) throw YamlBlockEvents::Unsupported();
}

/// Leaves out what libyaml refuses or takes for a line break, and the masks of `YamlEvents`.
void expect_ordinary_characters(std::string_view text) {
  for (;;) {
    text.remove_prefix(length_while(
        text, [](auto byte) { return is_printable_ascii(byte) || byte == '\n' || byte == '\t'; }));
    if (text.empty()) return;
    const char32_t code = take_code_point(text);
    expect_supported(code >= 0xA0 && code != 0x2028 && code != 0x2029 && (code < 0xFDC0 || code > 0xFFFF));
  }
}

std::size_t leading_spaces(std::string_view text) {
  return length_while(text, [](auto byte) { return byte == ' '; });
}

std::string_view without_trailing_spaces(std::string_view text) {
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

/// Whether the text starts with the indicator, and a space or the end of the line follows it.
bool starts_with_indicator(std::string_view text, char indicator) {
  return text.starts_with(indicator) && (text.size() == 1 || text[1] == ' ');
}

bool starts_plain_scalar(std::string_view text) {
  return std::string_view("?:,[]{}#&*!|>'\"%@`").find(text.front()) == std::string_view::npos &&
         !starts_with_indicator(text, '-') && !text.starts_with("---") && !text.starts_with("...");
}

/// Up to a key's colon, a comment, or the end of the line.
std::size_t plain_length(std::string_view line) {
  for (std::size_t length = 0;; ++length) {
    length += length_while(line.substr(length),
                           [](auto byte) { return byte != ':' && byte != '#' && byte != '\t'; });
    if (length == line.size() || starts_with_indicator(line.substr(length), ':')) return length;
    expect_supported(line[length] != '\t');
    if (line[length] == '#' && length > 0 && line[length - 1] == ' ') return length;
  }
}

/// One line break between two lines of a scalar is a space, and each further one is kept.
void fold_breaks(std::string& text, std::size_t blank_lines) {
  text.append(std::max<std::size_t>(blank_lines, 1), blank_lines == 0 ? ' ' : '\n');
}

char unescaped(char letter) {
  constexpr std::string_view letters = "nrt\\\" ";
  constexpr std::string_view meanings = "\n\r\t\\\" ";
  const std::size_t index = letters.find(letter);
  expect_supported(index != std::string_view::npos);
  return meanings[index];
}

}  // namespace

YamlBlockEvents::YamlBlockEvents(std::string_view text, std::uint32_t lines_before)
    : later_lines_(text), line_number_(lines_before) {
  expect_ordinary_characters(text);
  events_ = {{YAML_NO_EVENT}, {YAML_STREAM_START_EVENT}, {YAML_DOCUMENT_START_EVENT}};
}

std::optional<std::size_t> YamlBlockEvents::next_line() {
  for (std::size_t blank_lines = 0; !later_lines_.empty(); ++blank_lines) {
    column_ = leading_spaces(later_lines_);
    later_lines_.remove_prefix(column_);
    line_ = later_lines_.substr(0, later_lines_.find('\n'));
    later_lines_.remove_prefix(std::min(line_.size() + 1, later_lines_.size()));
    ++line_number_;
    if (!line_.empty()) return blank_lines;
  }
  line_ = {};
  return std::nullopt;
}

void YamlBlockEvents::skip(std::size_t count) {
  line_.remove_prefix(count);
  column_ += count;
}

void YamlBlockEvents::skip_spaces() {
  skip(leading_spaces(line_));
}

void YamlBlockEvents::expect_line_end() {
  const bool has_space = line_.starts_with(' ');
  skip_spaces();
  expect_supported(line_.empty() || (has_space && line_.starts_with('#')));
  line_ = {};
}

void YamlBlockEvents::read_entry() {
  events_.clear();
  current_ = 0;
  // A scalar may have moved to the next line already, to see that it is not its own.
  while (line_.empty() || line_.starts_with('#')) {
    if (!next_line()) {
      read_end();
      return;
    }
  }
  const bool is_item = starts_with_indicator(line_, '-');
  find_collection(is_item);
  if (is_item) {
    skip(1);
    skip_spaces();
    expect_supported(!line_.empty());
    open(false);
  }
  if (read_key()) {
    if (line_.empty() || line_.starts_with('#')) return;
    awaited_value_.reset();
  } else {
    // The item is no mapping after all.
    expect_supported(is_item);
    open_.pop_back();
    events_.pop_back();
  }
  read_value();
}

void YamlBlockEvents::read_end() {
  expect_supported(!open_.empty());
  if (awaited_value_) events_.push_back({YAML_SCALAR_EVENT, true, *awaited_value_});
  while (!open_.empty()) close();
  events_.insert(events_.end(), {{YAML_DOCUMENT_END_EVENT}, {YAML_STREAM_END_EVENT}});
}

void YamlBlockEvents::find_collection(bool is_item) {
  const std::optional<Position> awaited = std::exchange(awaited_value_, std::nullopt);
  // A sequence may stand at the indentation of its key.
  if (open_.empty() || (awaited && column_ + (is_item ? 1 : 0) > open_.back().indent)) {
    open(is_item);
    return;
  }
  if (awaited) events_.push_back({YAML_SCALAR_EVENT, true, *awaited});
  while (open_.back().indent != column_ || open_.back().is_sequence != is_item) {
    expect_supported(open_.size() > 1 && open_.back().indent >= column_);
    close();
  }
}

void YamlBlockEvents::open(bool is_sequence) {
  open_.push_back({column_, is_sequence});
  events_.push_back({is_sequence ? YAML_SEQUENCE_START_EVENT : YAML_MAPPING_START_EVENT, false, here()});
}

void YamlBlockEvents::close() {
  events_.push_back({open_.back().is_sequence ? YAML_SEQUENCE_END_EVENT : YAML_MAPPING_END_EVENT});
  open_.pop_back();
}

bool YamlBlockEvents::read_key() {
  const char first = line_.front();
  const bool is_quoted = first == '"' || first == '\'';
  if (!is_quoted && !starts_plain_scalar(line_)) return false;
  const std::size_t length =
      is_quoted ? std::min(line_.find(first, 1), line_.size() - 1) + 1 : plain_length(line_);
  if (!starts_with_indicator(line_.substr(length), ':')) return false;

  const std::string_view key = line_.substr(0, length);
  // Columns count characters, so those after the key are right only if each is one byte.
  expect_supported(length <= longest_block_key && length_while(key, [](auto byte) {
                                                    return is_printable_ascii(byte) && byte != '\\';
                                                  }) == length);
  events_.push_back({YAML_SCALAR_EVENT, !is_quoted, here(),
                     is_quoted ? key.substr(1, length - 2) : without_trailing_spaces(key)});
  skip(length + 1);
  awaited_value_ = here();
  skip_spaces();
  return true;
}

void YamlBlockEvents::read_value() {
  const Position start = here();
  if (starts_plain_scalar(line_)) {
    read_plain(start);
  } else if (line_.starts_with('"') || line_.starts_with('\'')) {
    read_quoted(start);
  } else if (line_.starts_with('|') || line_.starts_with('>')) {
    read_block_scalar(start);
  } else {
    expect_supported(line_.starts_with("[]") || line_.starts_with("{}"));
    open(line_.starts_with('['));
    close();
    skip(2);
    expect_line_end();
  }
}

void YamlBlockEvents::read_plain(Position start) {
  const auto take_words = [this] {
    const std::string_view words = line_.substr(0, plain_length(line_));
    skip(words.size());
    expect_supported(!line_.starts_with(':'));
    return without_trailing_spaces(words);
  };
  std::string_view text = take_words();
  for (bool is_joined = false; line_.empty(); is_joined = true) {
    const auto blank_lines = next_line();
    if (!blank_lines || column_ <= open_.back().indent || line_.starts_with('#')) break;
    if (!is_joined) joined_ = text;
    fold_breaks(joined_, *blank_lines);
    text = joined_.append(take_words());
  }
  events_.push_back({YAML_SCALAR_EVENT, true, start, text});
}

void YamlBlockEvents::read_quoted(Position start) {
  const auto mark = static_cast<unsigned char>(line_.front());
  const unsigned char escape = mark == '"' ? '\\' : mark;
  joined_.clear();
  for (skip(1);;) {
    const std::string_view run = line_.substr(
        0, length_while(line_, [=](auto byte) { return byte != mark && byte != escape && byte != '\t'; }));
    skip(run.size());
    joined_ += line_.empty() ? without_trailing_spaces(run) : run;
    if (line_.empty() || line_ == "\\") {
      const bool is_break_escaped = !line_.empty();
      const auto blank_lines = next_line();
      expect_supported(blank_lines && column_ > open_.back().indent);
      if (!is_break_escaped || blank_lines > 0U) fold_breaks(joined_, blank_lines.value_or(0));
    } else if (line_.starts_with('\\') || line_.starts_with("''")) {
      joined_ += mark == '"' ? unescaped(line_[1]) : '\'';
      skip(2);
    } else {
      break;
    }
  }
  expect_supported(!line_.starts_with('\t'));
  skip(1);
  expect_line_end();
  events_.push_back({YAML_SCALAR_EVENT, false, start, joined_});
}

void YamlBlockEvents::read_block_scalar(Position start) {
  const bool is_folded = line_.starts_with('>');
  skip(1);
  std::size_t indent = leading_spaces(later_lines_);
  if (!line_.empty() && line_.front() >= '1' && line_.front() <= '9') {
    indent = open_.back().indent + static_cast<std::size_t>(line_.front() - '0');
    skip(1);
  } else {
    const std::string_view first_line = later_lines_.substr(indent);
    expect_supported(indent > open_.back().indent && !first_line.starts_with('\n') &&
                     !first_line.starts_with('\t'));
  }
  const bool strips = line_.starts_with('-');
  const bool keeps = line_.starts_with('+');
  skip(strips || keeps ? 1 : 0);
  expect_line_end();

  joined_.clear();
  std::size_t breaks = 0;
  bool follows_foldable = false;
  for (; !later_lines_.empty(); ++breaks, ++line_number_) {
    const std::size_t end = later_lines_.find('\n');
    expect_supported(end != std::string_view::npos);
    const std::size_t spaces = std::min(leading_spaces(later_lines_), indent);
    if (spaces < end) {
      if (spaces < indent) break;
      const std::string_view content = later_lines_.substr(indent, end - indent);
      const bool is_foldable = is_folded && !content.starts_with(' ') && !content.starts_with('\t');
      if (std::exchange(follows_foldable, is_foldable) && is_foldable) {
        fold_breaks(joined_, breaks - 1);
      } else {
        joined_.append(breaks, '\n');
      }
      joined_ += content;
      breaks = 0;
    }
    later_lines_.remove_prefix(end + 1);
  }
  joined_.append(keeps ? breaks : strips || joined_.empty() ? 0 : 1, '\n');
  events_.push_back({YAML_SCALAR_EVENT, false, start, joined_});
}

}  // namespace crdgate
