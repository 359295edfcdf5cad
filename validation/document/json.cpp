#include "validation/document/json.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "validation/document/text.hpp"

namespace crdgate {
namespace {

using Json = nlohmann::json;

/// Feeds the parser, and notes where each token starts, which the parser does not tell.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : chunk_(text) {}
  explicit Cursor(const ChunkSource& source) : source_(&source) {}

  bool at_end() {
    if (chunk_.empty() && source_ != nullptr) chunk_ = (*source_)();
    return chunk_.empty();
  }

  char peek() const { return *chunk_.data(); }

  void advance() {
    const char byte = peek();
    chunk_ = {chunk_.data() + 1, chunk_.size() - 1};
    if (between_tokens_ && byte > ' ' && byte != ',' && byte != ':') {
      token_ = here_;
      between_tokens_ = false;
      if (byte == '"') set_prose_aside();
    }
    if (byte == '\n') {
      here_ = {here_.line + 1, 1};
    } else if (!is_continuation_byte(byte)) {
      ++here_.column;
    }
  }

  Position take_token() {
    between_tokens_ = true;
    return token_;
  }

  /// The whole of the string that the parser has just read, of which it saw only the `rest`.
  std::string take_string(const std::string& rest) {
    std::string whole;
    whole.reserve(prose_.size() + rest.size());
    whole.append(prose_).append(rest);
    prose_.clear();
    return whole;
  }

  bool only_space_is_left() {
    while (!at_end() && std::string_view(" \t\r\n").find(peek()) != std::string_view::npos) advance();
    return at_end();
  }

  struct Iterator : std::iterator_traits<std::istreambuf_iterator<char>> {
    Cursor* cursor;

    char operator*() const { return cursor->peek(); }
    Iterator& operator++() {
      cursor->advance();
      return *this;
    }
    bool operator!=(const Iterator& /*end*/) const { return !cursor->at_end(); }
  };

 private:
  /// Descriptions are most of a CRD, and the parser takes them a byte at a time. So a string's beginning goes
  /// past it, for as long as that is printable ASCII, line breaks and quotes.
  void set_prose_aside() {
    const auto is_plain = [](char byte) { return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\'; };
    const std::size_t before = chunk_.size();
    while (true) {
      const auto length = std::ranges::find_if_not(chunk_, is_plain) - chunk_.begin();
      prose_ += chunk_.substr(0, length);
      chunk_.remove_prefix(length);
      if (!chunk_.starts_with(R"(\n)") && !chunk_.starts_with(R"(\")")) break;
      prose_ += chunk_[1] == 'n' ? '\n' : '"';
      chunk_.remove_prefix(2);
    }
    here_.column += static_cast<std::uint32_t>(before - chunk_.size());
  }

  std::string prose_;
  std::string_view chunk_;
  const ChunkSource* source_ = nullptr;
  Position here_{1, 1};
  Position token_{1, 1};
  bool between_tokens_ = true;
};

/// Builds a Value from the parser's events. The public members but `read` are nlohmann's SAX interface.
class Builder {
 public:
  Builder(Cursor& cursor, const DocumentLimits& limits, const std::function<void(Value)>* on_item = nullptr)
      : cursor_(cursor), limits_(limits), on_item_(on_item) {}

  Value read(bool to_the_end, const OnMembers& on_members = {}) {
    on_members_ = on_members;
    const Cursor::Iterator input{.cursor = &cursor_};
    Json::sax_parse(input, input, this, Json::input_format_t::json, to_the_end);
    return std::move(result_);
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
    open_.back().key = counted(name);
    open_.back().key_position = cursor_.take_token();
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
  /// An object or array being read. Its content so far is the end of `members_` or `items_`, from `first`.
  struct Container {
    bool is_object;
    std::size_t first;
    Position position;
    std::string key;
    Position key_position;
  };

  template <typename Element>
  static std::vector<Element> take_from(std::vector<Element>& pending, std::size_t first) {
    const auto begin = pending.begin() + static_cast<std::ptrdiff_t>(first);
    std::vector<Element> taken(std::make_move_iterator(begin), std::make_move_iterator(pending.end()));
    pending.erase(begin, pending.end());
    return taken;
  }

  std::string counted(const std::string& as_parsed) {
    std::string text = cursor_.take_string(as_parsed);
    text_bytes_ += text.size();
    if (text_bytes_ > limits_.text_bytes) {
      fail(fmt::format("more than the limit of {} MiB of text", limits_.text_bytes >> 20U), true);
    }
    return text;
  }

  Position begin_value() {
    if (++values_ > limits_.values)
      fail(fmt::format("more than the limit of {} values", limits_.values), true);
    const Position own = cursor_.take_token();
    return !open_.empty() && open_.back().is_object ? open_.back().key_position : own;
  }

  bool scalar(Value value) {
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
    const Container& done = open_.back();
    if (done.is_object && on_members_) on_members_(std::span(members_).subspan(done.first));
    Value value = done.is_object ? Value::object(take_from(members_, done.first))
                                 : Value::array(take_from(items_, done.first));
    value.position = done.position;
    open_.pop_back();
    deliver(std::move(value));
    return true;
  }

  void deliver(Value&& value) {
    if (open_.empty()) {
      result_ = std::move(value);
    } else if (open_.back().is_object) {
      members_.push_back({std::move(open_.back().key), std::move(value)});
    } else if (on_item_ != nullptr && open_.size() == 2 && open_.front().key == "items") {
      values_ = text_bytes_ = 0;
      (*on_item_)(std::move(value));
    } else {
      items_.push_back(std::move(value));
    }
  }

  [[noreturn]] void fail(const std::string& cause, bool past_limit) {
    ParseError error(cause, cursor_.take_token());
    on_item_ = nullptr;
    while (!open_.empty()) close();
    error.past_limit = past_limit;
    error.partial = std::make_shared<const Value>(std::move(result_));
    throw std::move(error);
  }

  Cursor& cursor_;
  const DocumentLimits& limits_;
  const std::function<void(Value)>* on_item_;
  OnMembers on_members_;
  std::vector<Container> open_;
  std::vector<Member> members_;
  std::vector<Value> items_;
  Value result_;
  std::size_t values_ = 0;
  std::size_t text_bytes_ = 0;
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

Value parse_json(std::string_view text, const DocumentLimits& limits) {
  Cursor cursor(text);
  return Builder(cursor, limits).read(true);
}

std::vector<Value> parse_json_sequence(std::string_view text, const DocumentLimits& limits,
                                       const OnMembers& on_members) {
  Cursor cursor(text);
  std::vector<Value> values;
  while (!cursor.only_space_is_left()) values.push_back(Builder(cursor, limits).read(false, on_members));
  return values;
}

Value parse_json_list(const ChunkSource& source, const std::function<void(Value)>& on_item,
                      const DocumentLimits& limits) {
  Cursor cursor(source);
  return Builder(cursor, limits, &on_item).read(true);
}

std::string to_json(const Value& value) {
  return convert(value).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string to_pretty_json(const Value& value) {
  return convert(value).dump(2, ' ', false, Json::error_handler_t::replace);
}

}  // namespace crdgate
