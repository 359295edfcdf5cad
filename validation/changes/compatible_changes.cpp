#include "validation/changes/compatible_changes.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "validation/changes/compare_keywords.hpp"
#include "validation/document/json.hpp"
#include "validation/document/text.hpp"
#include "validation/model/deprecation.hpp"
#include "validation/model/path.hpp"

namespace crdgate {
namespace {

using ChangeImpact = ApiChange::Impact;

std::string on_one_line(std::string_view text) {
  std::string line;
  for (const char c : trim(text)) {
    const bool is_blank = c == ' ' || c == '\n' || c == '\t' || c == '\r';
    if (!is_blank || !line.ends_with(' ')) line += is_blank ? ' ' : c;
  }
  return line;
}

std::string first_sentence(std::string_view description) {
  const std::string line = on_one_line(description.substr(0, description.find("\n\n")));
  auto end = line.find(". ");
  const auto ends_abbreviation = [&] {
    return end >= 3 && (line[end - 2] == '.' || line.substr(end - 3, 3) == "etc");
  };
  while (end != std::string::npos && ends_abbreviation()) end = line.find(". ", end + 1);
  return printable(shorten(line.substr(0, end == std::string::npos ? end : end + 1), 200));
}

std::string with_first_sentence(std::string text, std::string_view description) {
  return description.empty() ? std::move(text) : fmt::format("{}. {}", text, first_sentence(description));
}

std::string type_in_words(const Schema& schema) {
  if (schema.items) return "list of " + type_in_words(*schema.items);
  if (schema.additional_properties) return "map of " + type_in_words(*schema.additional_properties);
  return schema.int_or_string  ? "int-or-string"
         : schema.type.empty() ? "any type"
                               : printable(shorten(schema.type, 20));
}

/// The keywords whose value is one word or number, as text. Unset ones are empty.
std::vector<std::pair<std::string_view, std::string>> simple_keywords(const Schema& schema) {
  const Bounds& bounds = *schema.bounds;
  const auto number = [](const auto& value) { return value ? fmt::to_string(*value) : ""; };
  const auto flag = [](bool is_set) { return is_set ? "true" : ""; };
  const auto text = [](std::string_view value) { return value.empty() ? "" : quote(value); };
  return {{"type", schema.int_or_string ? "int-or-string" : text(schema.type)},
          {"format", text(schema.format)},
          {"pattern", text(schema.pattern)},
          {"nullable", flag(schema.nullable)},
          {"minimum", number(bounds.minimum)},
          {"maximum", number(bounds.maximum)},
          {"multipleOf", number(bounds.multiple_of)},
          {"minLength", number(bounds.length.min)},
          {"maxLength", number(bounds.length.max)},
          {"minItems", number(bounds.item_count.min)},
          {"maxItems", number(bounds.item_count.max)},
          {"minProperties", number(bounds.property_count.min)},
          {"maxProperties", number(bounds.property_count.max)},
          {"x-kubernetes-list-type", text(schema.list_type == "atomic" ? "" : schema.list_type)}};
}

std::string without_blanks(std::string_view text) {
  std::string squeezed = on_one_line(text);
  std::erase(squeezed, ' ');
  return squeezed;
}

bool has_same_shape(const Schema& a, const Schema& b) {
  return type_in_words(a) == type_in_words(b) &&
         (!a.items || !b.items || has_same_shape(*a.items, *b.items)) &&
         std::ranges::equal(a.properties, b.properties, {}, &Property::name, &Property::name);
}

bool looks_related(const Property& a, const Property& b) {
  const std::string one = lower_case(a.name);
  const std::string other = lower_case(b.name);
  // A description usually starts with its field's name.
  const auto after_first_word = [](std::string_view text) {
    return text.substr(std::min(text.find(' '), text.size()));
  };
  const std::string_view rest = after_first_word(a.schema.description);
  return one.find(other) != std::string::npos || other.find(one) != std::string::npos ||
         nearest(one, std::array<std::string_view, 1>{other}) || !a.schema.properties.empty() ||
         (!rest.empty() && rest == after_first_word(b.schema.description));
}

class VersionWalk {
 public:
  VersionWalk(std::string_view version, CompatibleChanges& found) : version_(version), found_(found) {}

  void compare(const Schema& before, const Schema& after, const Path& path,
               std::string_view field_name = {}) {
    if (before.source.reads_like(after.source)) return;
    compare_simple_keywords(before, after, path);
    compare_enums(before, after, path);
    compare_cel_rules(before, after, path);
    if (const auto notice = deprecation_notice(after, field_name);
        !notice.empty() && deprecation_notice(before, field_name).empty()) {
      add(ChangeImpact::deprecated, "field-deprecated", path, printable(shorten(on_one_line(notice), 200)));
    }
    for (const std::string_view name : before.required) {
      if (after.is_required(name) || after.property(name) == nullptr) continue;
      add(ChangeImpact::behaviour, "field-made-optional", path.key(name), "the field is no longer required");
    }
    compare_properties(before, after, path);
    if (before.items && after.items) compare(*before.items, *after.items, path.index(0));
    if (before.additional_properties && after.additional_properties) {
      compare(*before.additional_properties, *after.additional_properties, path.entry("*"));
    }
  }

 private:
  void add(ChangeImpact impact, std::string_view kind, const Path& path, std::string text,
           KeywordChange keyword = {}) {
    found_.changes.push_back({impact, kind, "", version_, path.field(), std::move(text), std::move(keyword)});
  }

  void compare_simple_keywords(const Schema& before, const Schema& after, const Path& path) {
    const auto old_values = simple_keywords(before);
    const auto new_values = simple_keywords(after);
    for (std::size_t i = 0; i < old_values.size(); ++i) {
      const auto& [name, was] = old_values[i];
      const std::string& is = new_values[i].second;
      if (was == is) continue;
      add(ChangeImpact::behaviour, "keyword-changed", path,
          was.empty()  ? fmt::format("{} {} is added", name, is)
          : is.empty() ? fmt::format("{} {} is removed", name, was)
                       : fmt::format("{} goes from {} to {}", name, was, is),
          {name, was, is});
    }
  }

  void compare_enums(const Schema& before, const Schema& after, const Path& path) {
    if (before.enumeration.empty()) return;
    if (after.enumeration.empty()) {
      return add(ChangeImpact::behaviour, "keyword-changed", path, "the enum is removed", {"enum"});
    }
    std::set<std::string> known;
    for (const Value& value : before.enumeration) known.insert(to_json(value));
    std::vector<std::string> gained;
    for (const Value& value : after.enumeration) {
      if (known.insert(to_json(value)).second) gained.push_back(shown_in_message(value));
    }
    if (gained.empty()) return;
    const std::string values = list_some(gained, 10);
    add(ChangeImpact::added, enum_values_added, path, "the enum gains " + values, {"enum", "", values});
  }

  void compare_cel_rules(const Schema& before, const Schema& after, const Path& path) {
    const auto only_in = [](const Schema& one, const Schema& other) {
      std::set<std::string> known;
      for (const CelRule& rule : other.cel_rules) known.insert(without_blanks(rule.rule));
      std::vector<const CelRule*> rules = one.cel_rule_pointers();
      std::erase_if(rules, [&](const CelRule* rule) { return known.contains(without_blanks(rule->rule)); });
      return rules;
    };
    const auto text_of = [](const CelRule* rule) { return printable(shorten(on_one_line(rule->rule), 200)); };
    const auto gained = only_in(after, before);
    const auto lost = only_in(before, after);
    constexpr std::string_view keyword = "x-kubernetes-validations";
    if (gained.size() == 1 && lost.size() == 1) {
      return add(ChangeImpact::behaviour, "cel-rule-replaced", path,
                 fmt::format("the CEL rule {} becomes {}", text_of(lost.front()), text_of(gained.front())),
                 {keyword, text_of(lost.front()), text_of(gained.front())});
    }
    for (const CelRule* rule : gained) {
      add(ChangeImpact::added, "cel-rule-added", path, "new CEL rule " + rule->title(),
          {keyword, "", text_of(rule)});
    }
    for (const CelRule* rule : lost) {
      add(ChangeImpact::behaviour, "cel-rule-removed", path,
          fmt::format("the CEL rule {} is removed", rule->title()), {keyword, text_of(rule), ""});
    }
  }

  void compare_properties(const Schema& before, const Schema& after, const Path& path) {
    std::vector<const Property*> gained;
    for (const Property& property : after.properties) {
      if (const Schema* old = before.property(property.name)) {
        compare(*old, property.schema, path.key(property.name), property.name);
        continue;
      }
      gained.push_back(&property);
      add(ChangeImpact::added, field_added, path.key(property.name),
          with_first_sentence(type_in_words(property.schema), property.schema.description),
          {"", "", type_in_words(property.schema)});
    }
    std::vector<const Property*> lost;
    for (const Property& property : before.properties) {
      if (after.property(property.name) == nullptr) lost.push_back(&property);
    }
    find_renames(lost, gained, path);
  }

  void find_renames(const std::vector<const Property*>& lost, std::vector<const Property*> gained,
                    const Path& path) {
    // Among so many changes a likeness means little, and the search is quadratic.
    constexpr std::size_t most_pairs = 2500;
    if (lost.size() * gained.size() > most_pairs) return;
    const bool is_only_pair = lost.size() == 1 && gained.size() == 1;
    for (const Property* old : lost) {
      const auto successor = std::ranges::find_if(gained, [&](const Property* added) {
        return has_same_shape(old->schema, added->schema) && (is_only_pair || looks_related(*old, *added));
      });
      if (successor == gained.end()) continue;
      found_.renames[{version_, path.key(old->name).field()}] = path.key((*successor)->name).field();
      gained.erase(successor);
    }
  }

  std::string version_;
  CompatibleChanges& found_;
};

void compare_version(const Version* before, const Version& after, CompatibleChanges& found) {
  const auto add = [&](ChangeImpact impact, std::string_view kind, std::string text) {
    found.changes.push_back({impact, kind, "", std::string(after.name), "", std::move(text)});
  };
  if (after.served && (before == nullptr || !before->served)) {
    add(ChangeImpact::added, "version-added",
        before == nullptr ? "new version" : "the version is now served");
  }
  if (after.storage && (before == nullptr || !before->storage)) {
    add(ChangeImpact::behaviour, "storage-version-changed", "this is now the storage version");
  }
  if (before == nullptr || !after.served) return;
  if (after.deprecated && !before->deprecated) {
    add(ChangeImpact::deprecated, "version-deprecated",
        with_first_sentence("the version is deprecated", after.deprecation_warning.value_or("")));
  }
  if (after.scale() != nullptr && before->scale() == nullptr)
    add(ChangeImpact::added, "subresource-added", "the scale subresource");
  if (before->schema && after.schema)
    VersionWalk(after.name, found).compare(*before->schema, *after.schema, Path());
}

}  // namespace

CompatibleChanges compatible_changes(const Crd& before, const Crd& after) {
  CompatibleChanges found;
  for (const Version& version : after.versions) compare_version(before.version(version.name), version, found);
  if (after.conversion.by_webhook() && !before.conversion.by_webhook()) {
    found.changes.push_back({ChangeImpact::behaviour, "conversion-webhook-added", "", "", "",
                             "a webhook now converts between the versions"});
  }
  for (const std::string& name : after.names.short_names) {
    if (std::ranges::count(before.names.short_names, name) > 0) continue;
    found.changes.push_back(
        {ChangeImpact::added, "short-name-added", "", "", "", "the short name " + quote(name)});
  }
  return found;
}

ApiChange added_crd(const Crd& crd) {
  std::vector<std::string> served;
  for (const Version& version : crd.versions) {
    if (version.served) served.push_back(printable(version.name));
  }
  const Version* storage = crd.storage_version();
  return {.impact = ChangeImpact::added,
          .kind = "crd-added",
          .text = with_first_sentence(
              fmt::format("new CRD {} ({})", printable(crd.names.kind), list_some(served, 5)),
              storage != nullptr && storage->schema ? storage->schema->description : "")};
}

}  // namespace crdgate
