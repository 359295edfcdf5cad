#include "validation/examples/excerpt.hpp"

#include <optional>
#include <string>

#include "validation/examples/search.hpp"

namespace crdgate::examples {
namespace {

Value content_of(Value resource) {
  resource.erase("apiVersion");
  resource.erase("kind");
  if (resource["metadata"]["name"].text() == example_name) resource.erase("metadata");
  return resource;
}

/// The key of the one member of both, if that is a container.
std::optional<std::string> only_container_in(const Value& before, const Value& after) {
  if (before.members().size() != 1 || after.members().size() != 1) return std::nullopt;
  const Member& member = before.members().front();
  return member.value.is_object() || member.value.is_array() ? std::optional(member.key) : std::nullopt;
}

/// `before` and `after` are the same unless the example is an edit. Past the end of the way, it goes on only
/// if `goes_on`, and while that hides nothing.
void descend(ExampleObject& example, const Value& before, const Value& after, const Path& path, WayView way,
             bool goes_on) {
  const WayView rest = way.empty() ? way : way.subspan(1);
  const bool has_one_item = before.items().size() == 1 && after.items().size() == 1;
  if (has_one_item && (goes_on || !way.empty()))
    return descend(example, before.items().front(), after.items().front(), path.index(0), rest, goes_on);
  std::optional<std::string> key = way.empty() ? std::nullopt : way.front();
  if (!way.empty() && !key && before.members().size() == 1) key = before.members().front().key;
  if (way.empty() && goes_on) key = only_container_in(before, after);
  // An edit that leaves this member alone has changed another.
  const bool is_edit_here = !example.update || before == after || (key && before[*key] != after[*key]);
  if (key && before.find(*key) != nullptr && after.find(*key) != nullptr && is_edit_here)
    return descend(example, before[*key], after[*key], path.key(*key), rest, goes_on);
  example.path = path.str();
  example.part = before;
  example.updated_part = after;
}

}  // namespace

void choose_excerpt(ExampleObject& example, const Change& change) {
  // Any constraint above an altered value can be the one that fails.
  const bool harms_above = change.alteration != Alteration::none &&
                           change.alteration != Alteration::rewrites &&
                           example.effect != ExampleObject::Effect::pruned;
  const Way way = harms_above ? Way() : anchor_of(change);
  descend(example, content_of(example.object), content_of(example.update.value_or(example.object)), Path(),
          way, way.empty());
}

}  // namespace crdgate::examples
