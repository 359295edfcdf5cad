#include "cli/report/json_writer.hpp"

#include "cli/report/terminal.hpp"
#include "validation/document/byte_runs.hpp"
#include "validation/document/json.hpp"

namespace crdgate {

void JsonWriter::member(std::string_view key, std::string_view text) {
  start_entry(key);
  const auto needs_no_escape = [](auto byte) {
    return is_printable_ascii(byte) && byte != '"' && byte != '\\';
  };
  if (length_while(text, needs_no_escape) == text.size()) {
    buffer_.append(1, '"').append(text).push_back('"');
  } else {
    buffer_.append(to_json(text));
  }
}

void JsonWriter::member(std::string_view key, std::uint32_t number) {
  start_entry(key);
  buffer_.append(std::to_string(number));
}

void JsonWriter::value(std::string_view key, const Value& value) {
  start_entry(key);
  buffer_.append(to_json(value));
}

void JsonWriter::flag(std::string_view key) {
  start_entry(key);
  buffer_.append(std::string_view("true"));
}

void JsonWriter::begin(std::string_view key, char bracket) {
  if (depth_ > 0) start_entry(key);
  buffer_.push_back(bracket);
  ++depth_;
  container_is_empty_ = true;
}

void JsonWriter::end(char bracket) {
  constexpr std::size_t flush_size = 65536;
  --depth_;
  if (!container_is_empty_) start_line();
  container_is_empty_ = false;
  buffer_.push_back(bracket);
  if (depth_ == 0) buffer_.push_back('\n');
  if (depth_ == 0 || buffer_.size() >= flush_size) {
    write_stdout(buffer_);
    buffer_.clear();
  }
}

void JsonWriter::start_entry(std::string_view key) {
  if (!container_is_empty_) buffer_.push_back(',');
  container_is_empty_ = false;
  start_line();
  if (!key.empty()) buffer_.append(1, '"').append(key).append("\": ");
}

void JsonWriter::start_line() {
  buffer_.append(1, '\n').append(2 * depth_, ' ');
}

}  // namespace crdgate
