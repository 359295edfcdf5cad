#include "validation/document/yaml_composer.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <ranges>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "validation/document/base64.hpp"
#include "validation/document/encoding.hpp"
#include "validation/document/json.hpp"
#include "validation/document/text.hpp"
#include "validation/document/yaml_events.hpp"
#include "validation/document/yaml_scalar.hpp"

namespace crdgate {
namespace {

/// Of a kind, an anchor or a number in a message. No kind is longer.
constexpr std::size_t longest_word_shown = 63;

constexpr Extent max_copied{.values = 1'000'000, .text_bytes = std::size_t{64} << 20U};
constexpr std::size_t max_yaml_warnings = 1000;
constexpr std::string_view standard_tag = "tag:yaml.org,2002:";

enum class NodeRole { key, item, file_mode, other };

void add(std::vector<YamlWarning>& yaml_warnings, YamlWarning yaml_warning) {
  if (yaml_warnings.size() < max_yaml_warnings) yaml_warnings.push_back(std::move(yaml_warning));
}

/// Whether kubectl reads the number differently from how it looks: 010 as 8, or the version 1.10 as 1.1.
bool changes_when_parsed(std::string_view text, const Value& number, NodeRole role) {
  if (role == NodeRole::key) return key_from(number) != text;
  if (role == NodeRole::file_mode && number.is_integer()) return false;
  if (text.starts_with('-')) text.remove_prefix(1);
  if (text.size() > 1 && text[0] == '0' && std::isdigit(static_cast<unsigned char>(text[1])) != 0) {
    return true;
  }
  return role == NodeRole::item && text.ends_with('0') && number.number() >= 1 &&
         number.number() != std::trunc(number.number());
}

/// As it is left by copying from a web page: in the indentation, or after a key's colon.
bool has_misplaced_no_break_space(std::string_view text, bool is_key) {
  const auto at = text.find(no_break_space);
  return at != std::string_view::npos && (is_key || at == 0 || (text[at - 1] == ':' && text.find(' ') > at));
}

/// Two manifests with no `---` between them are one mapping, with `kind` twice.
bool note_joined_documents(std::span<const Member> root, std::vector<YamlWarning>& yaml_warnings) {
  if (std::ranges::count(root, "kind", &Member::key) < 2 ||
      std::ranges::count(root, "metadata", &Member::key) < 2)
    return false;
  std::map<std::string_view, const Value*> seen;
  for (const auto& [key, value] : root) {
    if (seen.contains(key) && seen.contains("kind") && seen.contains("metadata")) {
      const std::string_view kind = seen["kind"]->text();
      // Past the limit of warnings too: this one is an error.
      yaml_warnings.push_back(
          {YamlWarning::Kind::missing_separator, value.position,
           fmt::format("there is no --- before this document, so kubectl never applies the {} {} above it",
                       printable(shorten(kind, longest_word_shown)),
                       quote((*seen["metadata"])["name"].text())),
           "Put a line of --- before this line.", std::string(kind)});
      seen.clear();
    }
    seen[key] = &value;
  }
  return true;
}

class Composer {
 public:
  Composer(YamlEvents& events, const DocumentLimits& limits, Extent& copied)
      : events_(events), limits_(limits), copied_(copied) {}

  Document document() {
    events_.next();
    if (events_.next() == YAML_STREAM_END_EVENT) return {};
    events_.next();
    Value root = node(0, NodeRole::other);
    events_.next();
    warn_of_trailing_text();
    return {std::move(root), std::move(yaml_warnings_)};
  }

 private:
  struct Anchored {
    /// Nothing while it is being read.
    std::optional<Value> value;
    Extent extent;
    std::size_t height = 0;
  };

  Value node(std::size_t depth, NodeRole role) {
    const Position position = events_.position();
    Value value = events_.type() == YAML_ALIAS_EVENT ? alias(depth)
                  : events_.anchor().empty()         ? content(depth, role)
                                                     : anchored(depth, role);
    value.position = position;
    if (role != NodeRole::key && value.kind() == Value::Kind::real) {
      if (!std::isfinite(value.number())) {
        throw ParseError("JSON has no infinity or NaN, so kubectl refuses this; quote it if it is text",
                         position);
      }
      make_integer_if_whole(value);
    }
    return value;
  }

  Value content(std::size_t depth, NodeRole role) {
    if (events_.type() == YAML_SCALAR_EVENT) return scalar(role);
    check_depth(depth + 1);
    count_size({.values = 1});
    return events_.type() == YAML_MAPPING_START_EVENT ? mapping(depth + 1) : sequence(depth + 1);
  }

  Value anchored(std::size_t depth, NodeRole role) {
    Anchored& entry = anchors_[std::string(events_.anchor())] = {};
    const Extent before = made_;
    const std::size_t deepest_before = std::exchange(deepest_, depth);
    Value value = content(depth, role);
    // If a nested anchor reused the name, it came later and wins.
    if (!entry.value) {
      const Extent extent{made_.values - before.values, made_.text_bytes - before.text_bytes};
      count_copy(extent);
      entry = {value, extent, deepest_ - depth};
    }
    deepest_ = std::max(deepest_, deepest_before);
    return value;
  }

  Value alias(std::size_t depth) {
    const auto found = anchors_.find(events_.anchor());
    if (found == anchors_.end() || !found->second.value) {
      throw ParseError(fmt::format("the alias *{} {}", shorten(events_.anchor(), longest_word_shown),
                                   found == anchors_.end() ? "has no anchor before it in its document"
                                                           : "is inside its own anchor"),
                       events_.position());
    }
    const Anchored& entry = found->second;
    count_copy(entry.extent);
    check_depth(depth + entry.height);
    count_size(entry.extent);
    return *entry.value;
  }

  Value scalar(NodeRole role) {
    const std::string_view text = events_.text();
    count_size({.values = role == NodeRole::key ? 0U : 1U, .text_bytes = text.size()});
    if (!events_.tag().empty()) return tagged(text, events_.tag());
    if (!events_.is_plain()) return text;

    Value value = resolve_plain_scalar(text);
    if (value.is_boolean() && text.size() < std::string_view("true").size()) {
      add(yaml_warnings_,
          {YamlWarning::Kind::boolean_word, events_.position(),
           fmt::format("kubectl reads an unquoted {} as {}", text, value.boolean()),
           fmt::format("Write \"{}\" for the word, or {} for the boolean.", text, value.boolean())});
    } else if (has_misplaced_no_break_space(text, role == NodeRole::key)) {
      add(yaml_warnings_,
          {YamlWarning::Kind::odd_space, events_.position(),
           fmt::format("a non-breaking space (U+00A0) is no space to YAML, so {} is read as one word",
                       quote(text)),
           "Replace it with a plain space."});
    } else if (value.is_number() && changes_when_parsed(text, value, role)) {
      Value sent = value;
      make_integer_if_whole(sent);
      const std::string meaning = role == NodeRole::key ? key_from(value) : to_json(sent);
      add(yaml_warnings_,
          {YamlWarning::Kind::changed_number, events_.position(),
           fmt::format("kubectl reads an unquoted {} as {}", shorten(text, longest_word_shown), meaning),
           fmt::format("Write {} for the text, or {} for the number.", quote(text), meaning)});
    }
    return value;
  }

  Value tagged(std::string_view text, std::string_view tag) {
    if (!tag.starts_with(standard_tag)) {
      add(yaml_warnings_,
          {YamlWarning::Kind::ignored_text, events_.position(),
           fmt::format("kubectl treats {} as a YAML tag, and reads the value as {}", quote(tag), quote(text)),
           "Quote a value that starts with an exclamation mark."});
      return text;
    }
    const std::string_view type = tag.substr(standard_tag.size());
    if (type == "binary") {
      if (const auto bytes = from_base64(text)) return decode_text(*bytes);
    } else if (type == "int" || type == "float" || type == "bool" || type == "null") {
      Value value = resolve_plain_scalar(text);
      if ((type == "int" && value.is_integer()) || (type == "float" && value.is_number()) ||
          (type == "bool" && value.is_boolean()) || (type == "null" && value.is_null())) {
        return value;
      }
    } else {
      return text;
    }
    throw ParseError(fmt::format("the value does not match its tag !!{}", type), events_.position());
  }

  Value sequence(std::size_t depth) {
    std::vector<Value> items;
    while (events_.next() != YAML_SEQUENCE_END_EVENT) items.push_back(node(depth, NodeRole::item));
    return Value::array(std::move(items));
  }

  Value mapping(std::size_t depth) {
    const std::size_t first = members_.size();
    std::vector<bool> merged;
    while (events_.next() != YAML_MAPPING_END_EVENT) {
      const Position position = events_.position();
      if (at_merge_key()) {
        events_.next();
        merged.resize(members_.size() - first, false);
        merge(node(depth, NodeRole::other));
        merged.resize(members_.size() - first, true);
      } else {
        Member member{key(depth)};
        events_.next();
        // Kubernetes' own examples write a volume's permissions in octal.
        const std::string_view name = member.key;
        member.value =
            node(depth, name == "mode" || name == "defaultMode" ? NodeRole::file_mode : NodeRole::other);
        member.value.position = position;
        members_.push_back(std::move(member));
      }
    }
    const std::span<Member> own = std::span(members_).subspan(first);
    if (!merged.empty()) merged.resize(own.size(), false);
    if (depth > 1 || !note_joined_documents(own, yaml_warnings_))
      note_repeated_keys(own, merged, yaml_warnings_);
    Value object = Value::object_from(own);
    members_.resize(first);
    return object;
  }

  bool at_merge_key() {
    return events_.type() == YAML_SCALAR_EVENT && events_.is_plain() && events_.text() == "<<" &&
           (events_.tag().empty() || events_.tag().ends_with(":merge"));
  }

  std::string key(std::size_t depth) {
    const Position position = events_.position();
    const bool is_collection = events_.type() != YAML_SCALAR_EVENT && events_.type() != YAML_ALIAS_EVENT;
    const Value name = is_collection ? Value::array() : node(depth, NodeRole::key);
    if (name.is_string()) return std::string(name.text());
    if (name.is_boolean() || name.is_number()) return key_from(name);
    throw ParseError(name.is_null() ? "kubectl refuses a null key; quote it if it is a word"
                                    : "kubectl refuses a key that is a list or an object",
                     position);
  }

  /// Later members win, so of several sources the first goes in last.
  void merge(const Value& source) {
    const std::span<const Value> sources = source.is_array() ? source.items() : std::span(&source, 1);
    for (const Value& one : std::views::reverse(sources)) {
      if (!one.is_object()) {
        throw ParseError(fmt::format("<< merges objects, not {}", describe(one.kind())), source.position);
      }
      members_.insert(members_.end(), one.members().begin(), one.members().end());
    }
  }

  void warn_of_trailing_text() {
    Position position;
    try {
      if (events_.next() == YAML_STREAM_END_EVENT) return;
      position = events_.position();
    } catch (const ParseError& error) {
      position = error.position;
    }
    add(yaml_warnings_,
        {YamlWarning::Kind::ignored_text, position,
         "the document has ended before this, and kubectl ignores the text from here to the next ---",
         "Put a line of --- before it, or fix the indentation."});
  }

  void check_depth(std::size_t depth) {
    deepest_ = std::max(deepest_, depth);
    if (depth > limits_.depth) {
      refuse(fmt::format("nested deeper than the limit of {} levels", limits_.depth));
    }
  }

  void count_size(const Extent& more) {
    made_ = {made_.values + more.values, made_.text_bytes + more.text_bytes};
    if (made_.values > limits_.values) {
      refuse(fmt::format("more than the limit of {} values", limits_.values));
    }
    if (made_.text_bytes > limits_.text_bytes) {
      refuse(fmt::format("more than the limit of {} MiB of text", limits_.text_bytes >> 20U));
    }
  }

  void count_copy(const Extent& more) {
    copied_ = {copied_.values + more.values, copied_.text_bytes + more.text_bytes};
    if (copied_.values > max_copied.values || copied_.text_bytes > max_copied.text_bytes) {
      refuse(fmt::format("anchors and aliases expand past the limit of {} values or {} MiB of text",
                         max_copied.values, max_copied.text_bytes >> 20U));
    }
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    ParseError error(cause, events_.position());
    error.past_limit = true;
    throw std::move(error);
  }

  YamlEvents& events_;
  const DocumentLimits& limits_;
  Extent& copied_;
  Extent made_;
  std::size_t deepest_ = 0;
  std::map<std::string, Anchored, std::less<>> anchors_;
  std::vector<YamlWarning> yaml_warnings_;
  /// The members read so far, of every mapping that is open.
  std::vector<Member> members_;
};

}  // namespace

Document compose_yaml(std::string_view text, std::uint32_t lines_before, const DocumentLimits& limits,
                      Extent& copied) {
  YamlEvents events(text, lines_before);
  return Composer(events, limits, copied).document();
}

void note_repeated_keys(std::span<const Member> written, const std::vector<bool>& merged,
                        std::vector<YamlWarning>& yaml_warnings) {
  if (is_in_order(written)) return;
  std::unordered_map<std::string_view, const Value*> own;
  for (std::size_t i = 0; i < written.size(); ++i) {
    const auto& [key, value] = written[i];
    const bool is_merged = !merged.empty() && merged[i];
    const Value* earlier = std::exchange(own[key], is_merged ? nullptr : &value);
    if (earlier == nullptr || (is_merged && *earlier == value)) continue;
    if (*earlier == value) {
      add(yaml_warnings,
          {YamlWarning::Kind::redundant_key, value.position,
           fmt::format("{} is repeated; kubectl takes that, but kustomize refuses the file", quote(key)),
           "Remove one of them."});
    } else if (is_merged) {
      add(yaml_warnings, {YamlWarning::Kind::repeated_key, earlier->position,
                          fmt::format("kubectl lets the << below overwrite {}", quote(key)),
                          "Put << before the keys that are meant to override it."});
    } else {
      add(yaml_warnings, {YamlWarning::Kind::repeated_key, value.position,
                          fmt::format("{} is repeated, and kubectl drops the value on line {}", quote(key),
                                      earlier->position.line),
                          "Remove one of them, or join the two."});
    }
  }
}

}  // namespace crdgate
