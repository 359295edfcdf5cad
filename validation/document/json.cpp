#include "validation/document/json.hpp"

#include <iterator>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "validation/document/json_cursor.hpp"

namespace crdgate {
namespace {

using Json = nlohmann::json;

/// Builds a Value from the parser's events. The public members from `null` on are nlohmann's SAX interface.
class Builder {
 public:
  Builder(JsonCursor& cursor, const DocumentLimits& limits, WorkMeter& meter)
      : cursor_(cursor), limits_(limits), meter_(meter) {}

  Value read(bool to_the_end, const OnMembers& on_members = {}) {
    on_members_ = on_members;
    const JsonCursor::Iterator input{.cursor = &cursor_};
    Json::sax_parse(input, input, this, Json::input_format_t::json, to_the_end);
    return std::move(result_);
  }

  /// Within one long token there are no events, but the parser keeps two growing copies of it.
  std::string_view count_piece(std::string_view piece) {
    // The API server takes 3 MiB, and may escape each byte as six.
    constexpr std::size_t longest_token_mib = 24;
    if (bytes_since_value_ > longest_token_mib << 20U) {
      fail(fmt::format("one value is longer than the limit of {} MiB", longest_token_mib), true);
    }
    bytes_since_value_ += piece.size();
    meter_.spend(piece.size() / 64);
    return piece;
  }

  bool null() { return scalar({}); }
  bool boolean(bool flag) { return scalar(flag); }
  bool number_integer(std::int64_t number) { return scalar(number); }
  bool number_unsigned(std::uint64_t number) {
    return std::in_range<std::int64_t>(number) ? scalar(number) : scalar(static_cast<double>(number));
  }
  bool number_float(double number, const std::string& /*as_written*/) { return scalar(number); }
  bool string(const std::string& text) { return scalar(counted(text)); }
  static bool binary(const Json::binary_t& /*only_in_binary_formats*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(true); }
  bool start_array(std::size_t /*size*/) { return open(false); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(const std::string& name) {
    Member& member = members_.emplace_back();
    member.key.append(counted(name));
    member.value.position = cursor_.take_token();
    return true;
  }

  bool parse_error(std::size_t /*offset*/, const std::string& /*token*/, const Json::exception& error) {
    // Keep the library's diagnosis, but not its prefix, nor the input that it quotes, which may be a user's
    // data.
    std::string_view cause = error.what();
    const auto dash = cause.find(" - ");
    cause = dash == std::string_view::npos ? "a number is out of range" : cause.substr(dash + 3);
    fail(fmt::format("malformed JSON: {}", cause.substr(0, cause.find("; last read"))), false);
  }

 private:
  /// An object or array being read. Its content so far is the end of `members_` or `items_`, from `first`. A
  /// member is added with its key, and gets its value later.
  struct Container {
    bool is_object;
    std::size_t first;
    Position position;
  };

  std::string_view counted(std::string_view as_parsed) {
    const std::string_view whole = cursor_.whole_string(as_parsed);
    text_bytes_ += whole.size();
    if (text_bytes_ > limits_.text_bytes) {
      fail(fmt::format("more than the limit of {} MiB of text", limits_.text_bytes >> 20U), true);
    }
    return whole;
  }

  Position begin_value() {
    meter_.spend();
    bytes_since_value_ = 0;
    if (++values_ > limits_.values) {
      fail(fmt::format("more than the limit of {} values", limits_.values), true);
    }
    return cursor_.take_token();
  }

  bool scalar(Value&& value) {
    value.position = begin_value();
    deliver(std::move(value));
    return true;
  }

  bool open(bool is_object) {
    if (open_.size() >= limits_.depth) {
      fail(fmt::format("nested deeper than the limit of {} levels", limits_.depth), true);
    }
    open_.push_back({is_object, is_object ? members_.size() : items_.size(), begin_value()});
    return true;
  }

  bool close() {
    cursor_.take_token();
    const Container done = open_.back();
    open_.pop_back();
    Value value = done.is_object ? take_object(done.first) : take_array(done.first);
    value.position = done.position;
    deliver(std::move(value));
    return true;
  }

  Value take_object(std::size_t first) {
    const std::span<Member> own = std::span(members_).subspan(first);
    if (on_members_) on_members_(own);
    Value object = Value::object_from(own);
    truncate(members_, first);
    return object;
  }

  Value take_array(std::size_t first) {
    const std::span<Value> own = std::span(items_).subspan(first);
    Value array = Value::array({std::move_iterator(own.begin()), std::move_iterator(own.end())});
    truncate(items_, first);
    return array;
  }

  /// One very long container must not leave megabytes allocated for the rest of the document.
  template <typename Element>
  static void truncate(std::vector<Element>& pending, std::size_t size) {
    const bool was_mostly_one_container = pending.size() > 2 * size + 16'384;
    pending.resize(size);
    if (was_mostly_one_container) pending.shrink_to_fit();
  }

  void deliver(Value&& value) {
    if (open_.empty()) {
      result_ = std::move(value);
    } else if (open_.back().is_object) {
      value.position = members_.back().value.position;
      members_.back().value = std::move(value);
    } else {
      items_.push_back(std::move(value));
    }
  }

  [[noreturn]] void fail(const std::string& cause, bool past_limit) {
    ParseError error(cause, cursor_.take_token());
    while (!open_.empty()) close();
    error.past_limit = past_limit;
    error.partial = std::make_shared<const Value>(std::move(result_));
    throw std::move(error);
  }

  JsonCursor& cursor_;
  const DocumentLimits& limits_;
  WorkMeter& meter_;
  OnMembers on_members_;
  std::vector<Container> open_;
  std::vector<Member> members_;
  std::vector<Value> items_;
  Value result_;
  std::size_t values_ = 0;
  std::size_t text_bytes_ = 0;
  std::size_t bytes_since_value_ = 0;
};

Json convert(const Value& value) {
  Json json;
  switch (value.kind()) {
    case Value::Kind::null: break;
    case Value::Kind::boolean: json = value.boolean(); break;
    case Value::Kind::integer: json = value.integer(); break;
    case Value::Kind::real: json = value.number(); break;
    case Value::Kind::string: json = value.text(); break;
    case Value::Kind::array:
      json = Json::array();
      for (const Value& item : value.items()) json.push_back(convert(item));
      break;
    case Value::Kind::object:
      json = Json::object();
      for (const auto& [key, member] : value.members()) json[key] = convert(member);
      break;
  }
  return json;
}

}  // namespace

Value parse_json(std::string_view text, const DocumentLimits& limits, const Limits& job) {
  const ChunkSource pieces = [&text] {
    const std::string_view piece = text.substr(0, std::size_t{256} << 10U);
    text.remove_prefix(piece.size());
    return piece;
  };
  return parse_json(pieces, limits, job);
}

Value parse_json(const ChunkSource& source, const DocumentLimits& limits, const Limits& job) {
  WorkMeter meter(job);
  ChunkSource counted_source;
  JsonCursor cursor(counted_source);
  Builder builder(cursor, limits, meter);
  counted_source = [&] { return builder.count_piece(source()); };
  return builder.read(true);
}

std::vector<Value> parse_json_sequence(std::string_view text, const DocumentLimits& limits,
                                       const OnMembers& on_members) {
  JsonCursor cursor(text);
  WorkMeter meter;
  std::vector<Value> values;
  while (!cursor.only_space_is_left()) {
    values.push_back(Builder(cursor, limits, meter).read(false, on_members));
  }
  return values;
}

std::string to_json(const Value& value) {
  return convert(value).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string to_pretty_json(const Value& value) {
  return convert(value).dump(2, ' ', false, Json::error_handler_t::replace);
}

}  // namespace crdgate
