#include <set>

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/rules/ratcheting.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

constexpr Rule merge_type_malformed{
    "merge-type-malformed",
    Category::invalid,
    Severity::error,
    "`x-kubernetes-list-type` or `x-kubernetes-map-type` has an unknown value, or is on the wrong type.",
    "An array is `atomic`, `set` or `map`, and an object is `atomic` or `granular`.",
    {.bad = R"(
type: object
x-kubernetes-list-type: atomic
)",
     .good = R"(
type: object
x-kubernetes-map-type: atomic
)"},
};

constexpr Rule list_keys_malformed{
    "list-keys-malformed",
    Category::invalid,
    Severity::error,
    "A list of type `map` has no usable keys, or another list has keys.",
    "Server-side apply identifies items by their keys, "
    "so each must be a distinct scalar property of an object.",
    {.bad = R"(
type: array
x-kubernetes-list-type: map
items:
  type: object
  required: [name]
  properties:
    name: {type: string}
)",
     .good = R"(
type: array
x-kubernetes-list-type: map
x-kubernetes-list-map-keys: [name]
items:
  type: object
  required: [name]
  properties:
    name: {type: string}
)"},
};

constexpr Rule set_of_objects{
    "set-of-objects",
    Category::defect,
    Severity::warning,
    "The items of a `set` are objects or lists, and the target is 1.37 or later.",
    "Server-side apply and CEL rules do not support such a set, and the API server warns of it.",
    {.bad = R"(
type: array
x-kubernetes-list-type: set
items:
  type: array
  items: {type: string}
)",
     .good = R"(
type: array
x-kubernetes-list-type: set
items: {type: string}
)"},
};

void check_merge_type(RuleContext& in, const Node& node, Keyword keyword, std::string_view type,
                      bool is_known, std::string_view choices) {
  if (!node.schema.has(keyword)) return;
  if (node.schema.type != type) {
    in.flag(merge_type_malformed, node.place(keyword),
            fmt::format("{} is only for the type {}", name_of(keyword), type),
            "Remove it, or correct the type.");
  } else if (!is_known) {
    in.flag(merge_type_malformed, node.place(keyword),
            fmt::format("{} has an unknown value", name_of(keyword)), fmt::format("Use {}.", choices));
  }
}

void check_set(RuleContext& in, const Node& node, const Schema& item) {
  const bool merges = (item.type == "object" && item.map_type != "atomic") ||
                      (item.type == "array" && item.has(Keyword::list_type) && item.list_type != "atomic");
  if (!merges && (item.type == "object" || item.type == "array") &&
      in.has(Feature::warning_for_sets_of_objects)) {
    in.flag(set_of_objects, node.place(Keyword::list_type),
            fmt::format("server-side apply and CEL rules do not support a set of {}",
                        item.type == "array" ? "lists" : "objects"),
            "Make the list a map, or atomic.");
  }
  if (!merges || !in.has(Feature::map_types)) return;
  in.flag(set_item_not_atomic, node.place(Keyword::list_type), "the items of a set must be atomic",
          fmt::format("Set x-kubernetes-{}-type: atomic on the items, or make the list a map.",
                      item.type == "array" ? "list" : "map"));
}

void check_map(RuleContext& in, const Node& node) {
  const Schema* item = node.schema.items.get();
  const auto fault = [&](const Rule& rule, std::string message, const char* fix) {
    in.flag(rule, node.place(Keyword::list_map_keys), std::move(message), fix);
  };
  if (node.schema.list_map_keys.empty()) {
    fault(list_keys_malformed, "the list is a map, but has no keys",
          "Name them in x-kubernetes-list-map-keys.");
  }
  if (item == nullptr || item->type != "object") {
    fault(list_keys_malformed, "the list is a map, but its items are not objects",
          "Make it a set, or atomic.");
    return;
  }
  std::set<std::string_view> seen;
  for (const std::string_view name : node.schema.list_map_keys) {
    const Schema* key = item->property(name);
    if (!seen.insert(name).second) {
      fault(list_keys_malformed, fmt::format("the key {} is listed twice", quote(name)), "List it once.");
    } else if (key == nullptr || key->type == "object" || key->type == "array") {
      fault(list_keys_malformed, fmt::format("the key {} is not a scalar property of the items", quote(name)),
            "Declare it as a string, number or boolean, or choose another key.");
    } else if (in.has(Feature::mandatory_list_keys) &&
               (key->nullable || (!item->is_required(name) && key->default_value == nullptr))) {
      fault(list_key_optional,
            fmt::format("the key {} may be {}", quote(name), key->nullable ? "null" : "absent"),
            "Make it required or give it a default, and not nullable.");
    }
  }
}

void check_merge_types(RuleContext& in, const Node& node) {
  const Schema& s = node.schema;
  if (in.has(Feature::map_types)) {
    check_merge_type(in, node, Keyword::map_type, "object",
                     s.map_type == "atomic" || s.map_type == "granular", "atomic or granular");
  }
  if (!in.has(Feature::list_types)) return;
  const bool is_unique = s.list_type == "set" || s.list_type == "map";
  check_merge_type(in, node, Keyword::list_type, "array", is_unique || s.list_type == "atomic",
                   "atomic, set or map");
  if (s.list_type == "map") {
    check_map(in, node);
  } else if (!s.list_map_keys.empty()) {
    in.flag(list_keys_malformed, node.place(Keyword::list_map_keys), "the list has keys, but is not a map",
            "Set x-kubernetes-list-type: map, or remove the keys.");
  }
  if (s.list_type == "set" && s.items) check_set(in, node, *s.items);
  if (is_unique && s.items && s.items->nullable && in.has(Feature::mandatory_list_keys)) {
    in.flag(list_key_optional, node.place(Keyword::list_type),
            fmt::format("the items of a {} cannot be nullable", s.list_type),
            "Remove nullable from the items.");
  }
}

}  // namespace

constexpr Rule set_item_not_atomic{
    "set-item-not-atomic",
    Category::invalid,
    Severity::error,
    "The items of a `set` are objects or lists that are not atomic.",
    "A set compares whole items, so they must be atomic.",
    {.bad = R"(
type: array
x-kubernetes-list-type: set
items: {type: object}
)",
     .good = R"(
type: array
x-kubernetes-list-type: set
items:
  type: object
  x-kubernetes-map-type: atomic
)"},
};

constexpr Rule list_key_optional{
    "list-key-optional",
    Category::invalid,
    Severity::error,
    "A key of a `map` list may be absent or null, or the items of a set or a map may be null.",
    "Server-side apply could not identify such an item.",
    {.bad = R"(
type: array
x-kubernetes-list-type: map
x-kubernetes-list-map-keys: [name]
items:
  type: object
  properties:
    name: {type: string}
)",
     .good = R"(
type: array
x-kubernetes-list-type: map
x-kubernetes-list-map-keys: [name]
items:
  type: object
  properties:
    name: {type: string, default: main}
)"},
};

const RuleGroup list_rules{.title = "List and map types",
                           .rules = {&merge_type_malformed, &list_keys_malformed, &set_item_not_atomic,
                                     &set_of_objects, &list_key_optional},
                           .check_node = check_merge_types};

}  // namespace crdgate
