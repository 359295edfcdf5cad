#include "validation/document/json_list.hpp"

#include <fmt/format.h>

#include "validation/document/byte_runs.hpp"

namespace crdgate {
namespace {

/// The API server stores at most 3 MiB, and may escape each byte as six.
constexpr std::size_t longest_item_mib = 20;

constexpr auto is_json_space = [](auto byte) {
  return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
};

/// Cuts a JSON text into values, and copies those parts of them that a Projection keeps. A null `out` drops
/// the text instead.
class JsonSlicer {
 public:
  JsonSlicer(const ChunkSource& source, const Limits& job) : source_(source), meter_(job) {}

  bool at_end() {
    pass_while(nullptr, is_json_space);
    return chunk_.empty();
  }

  char next_token() {
    // The API server writes no spaces between tokens.
    if (!chunk_.empty() && !is_json_space(chunk_.front())) return chunk_.front();
    if (at_end()) fail("it ends too early");
    return chunk_.front();
  }

  void pass_value(std::string* out) {
    const char first = next_token();
    if (first == '"') return pass_string(out);
    if (first != '{' && first != '[') {
      return pass_while(out, [](auto byte) { return byte != ',' && byte != '}' && byte != ']'; });
    }
    std::size_t depth = 0;
    do {
      pass_while(out, [](auto byte) {
        return byte != '"' && byte != '{' && byte != '}' && byte != '[' && byte != ']';
      });
      if (next_token() == '"') {
        pass_string(out);
      } else {
        depth = chunk_.front() == '{' || chunk_.front() == '[' ? depth + 1 : depth - 1;
        pass(out, 1);
      }
    } while (depth > 0);
  }

  void project_value(const Projection& projection, std::string& out) {
    if (next_token() == '[' && projection.items) {
      out += '[';
      for_each_element(']', [&] {
        project_value(*projection.items, out);
        out += ',';
      });
      close(out, ']');
    } else if (next_token() == '{' && !projection.keeps_all()) {
      out += '{';
      for_each_element('}', [&] { project_member(projection, out); });
      close(out, '}');
    } else {
      copy_value(out);
    }
  }

  /// The next token is an opening bracket. `visit` must pass one item, or one member.
  template <typename Visit>
  void for_each_element(char closing, const Visit& visit) {
    pass(nullptr, 1);
    for (bool more = next_token() != closing; more;) {
      visit();
      more = next_token() == ',';
      if (more) pass(nullptr, 1);
    }
    if (next_token() != closing) fail("a comma or a closing bracket is missing");
    pass(nullptr, 1);
  }

  /// Copies a member's key and its colon. Returns the key as it is written, valid until `out` changes.
  std::string_view copy_key(std::string& out) {
    const std::size_t start = out.size();
    if (next_token() != '"') fail("a key is missing");
    pass_string(&out);
    if (next_token() != ':') fail("a colon is missing");
    pass(&out, 1);
    return std::string_view(out).substr(start + 1, out.size() - start - 3);
  }

  void copy_value(std::string& out) {
    const std::size_t start = out.size();
    pass_value(&out);
    if (out.size() == start) fail("a value is missing");
  }

  /// Ends a container in which a comma follows each element.
  static void close(std::string& out, char closing) {
    if (out.back() == ',') out.pop_back();
    out += closing;
  }

  [[noreturn]] static void fail(std::string_view cause) {
    throw ParseError(fmt::format("malformed JSON: {}", cause), {});
  }

 private:
  void project_member(const Projection& projection, std::string& out) {
    const std::size_t start = out.size();
    const std::string_view key = copy_key(out);
    const auto part = key.find('\\') == std::string_view::npos
                          ? projection.members.find(key)
                          : projection.members.find(parse_json(fmt::format("\"{}\"", key)).text());
    const bool is_listed = part != projection.members.end();
    if (is_listed && part->second) {
      project_value(*part->second, out);
    } else if (!is_listed && projection.keeps_other_members) {
      copy_value(out);
    } else {
      out.resize(start);
      return pass_value(nullptr);
    }
    out += ',';
  }

  void pass_string(std::string* out) {
    const auto is_plain = [](auto byte) { return byte != '"' && byte != '\\'; };
    // Most strings have no escape, and end in the chunk in which they start.
    const std::size_t end = 1 + length_while(chunk_.substr(1), is_plain);
    if (end < chunk_.size() && chunk_[end] == '"') return pass(out, end + 1);
    pass(out, end);
    for (bool is_closed = false; !is_closed;) {
      pass_while(out, is_plain);
      if (chunk_.empty()) fail("it ends too early");
      is_closed = chunk_.front() == '"';
      pass(out, 1);
      if (!is_closed && has_more()) pass(out, 1);
    }
  }

  /// Leaves the chunk empty only at the end of the text.
  template <typename Test>
  void pass_while(std::string* out, Test test) {
    while (has_more() && test(static_cast<unsigned char>(chunk_.front())))
      pass(out, length_while(chunk_, test));
  }

  bool has_more() {
    if (chunk_.empty() && !has_ended_) {
      chunk_ = source_();
      has_ended_ = chunk_.empty();
      meter_.spend(chunk_.size() / 64);
    }
    return !chunk_.empty();
  }

  void pass(std::string* out, std::size_t length) {
    if (out != nullptr) {
      if (out->size() + length > longest_item_mib << 20U) {
        ParseError error(fmt::format("one item is longer than the limit of {} MiB", longest_item_mib), {});
        error.past_limit = true;
        throw std::move(error);
      }
      out->append(chunk_.substr(0, length));
    }
    chunk_.remove_prefix(length);
  }

  const ChunkSource& source_;
  WorkMeter meter_;
  std::string_view chunk_;
  bool has_ended_ = false;
};

Value metadata_in(std::string_view item, const Limits& job) {
  const ChunkSource whole = [&item] { return std::exchange(item, {}); };
  std::string identity;
  JsonSlicer(whole, job).project_value(identity_projection(), identity);
  return parse_json(identity)["metadata"];
}

void visit_item(std::string_view text, const ItemVisitor& visitor, const DocumentLimits& limits,
                const Limits& job) {
  Value item;
  try {
    item = parse_json(text, limits, job);
  } catch (ParseError& error) {
    if (!error.past_limit || !visitor.on_past_limit) throw;
    error.partial.reset();
    return visitor.on_past_limit(metadata_in(text, job), error.what());
  }
  visitor.on_item(std::move(item));
}

}  // namespace

Value parse_json_list(const ChunkSource& source, const ItemVisitor& visitor, const DocumentLimits& limits,
                      const Limits& job) {
  const Projection everything;
  JsonSlicer slicer(source, job);
  if (slicer.next_token() != '{') JsonSlicer::fail("it is not an object");
  std::string rest = "{";
  std::string item;
  slicer.for_each_element('}', [&] {
    if (slicer.copy_key(rest) == "items" && slicer.next_token() == '[') {
      slicer.for_each_element(']', [&] {
        item.clear();
        slicer.project_value(visitor.projection != nullptr ? *visitor.projection : everything, item);
        visit_item(item, visitor, limits, job);
      });
      rest += "[]";
    } else {
      slicer.copy_value(rest);
    }
    rest += ',';
  });
  JsonSlicer::close(rest, '}');
  if (!slicer.at_end()) JsonSlicer::fail("text follows the list");
  Value list = parse_json(rest, {}, job);
  if (!list["items"].items().empty()) JsonSlicer::fail("the key of its items has an escape");
  return list;
}

void parse_json_events(const ChunkSource& source,
                       const std::function<const ItemVisitor&(std::string_view type)>& visitor_for,
                       const std::function<bool()>& wants_more, const Limits& job) {
  const Projection everything;
  JsonSlicer slicer(source, job);
  while (wants_more() && !slicer.at_end()) {
    if (slicer.next_token() != '{') JsonSlicer::fail("an event is not an object");
    std::string type;
    std::string object;
    const ItemVisitor* visitor = nullptr;
    slicer.for_each_element('}', [&] {
      std::string key_text;
      const std::string_view key = slicer.copy_key(key_text);
      if (key == "type") {
        slicer.copy_value(type);
        visitor = &visitor_for(parse_json(type).text());
      } else if (key == "object" && visitor != nullptr) {
        slicer.project_value(visitor->projection != nullptr ? *visitor->projection : everything, object);
      } else {
        slicer.pass_value(nullptr);
      }
    });
    if (visitor == nullptr || object.empty()) JsonSlicer::fail("an event has no type, or no object after it");
    visit_item(object, *visitor, {}, job);
  }
}

}  // namespace crdgate
