#include "validation/changes/compare_surface.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "validation/changes/catalogue.hpp"
#include "validation/document/text.hpp"
#include "validation/proofs/prover.hpp"

namespace crdgate {
namespace {

using namespace changes;

constexpr const char* check_clients = "Check that no client uses it.";
/// A longer one is neither proved harmless nor shown whole.
constexpr std::size_t longest_scale_path = 253;

Change behaviour_change(const Rule& rule, std::string field, const Source& source, std::string what,
                        const char* fix) {
  return {.rule = &rule,
          .risk = Risk::changes_behaviour,
          .field = std::move(field),
          .position = source.position(),
          .what = std::move(what),
          .fix = fix};
}

/// What the scale subresource demands of the value from which `keys` lead to one of its fields, as a schema.
Value scale_demand(std::span<const std::string_view> keys, bool is_count) {
  if (!keys.empty()) {
    Value properties;
    properties.set(keys.front(), scale_demand(keys.subspan(1), is_count));
    return Value::object({{"type", "object"}, {"nullable", true}, {"properties", std::move(properties)}});
  }
  if (!is_count) return Value::object({{"type", "string"}});
  return Value::object(
      {{"type", "integer"}, {"minimum", 0}, {"maximum", std::numeric_limits<std::int32_t>::max()}});
}

/// Whether a scale path finds nothing, or a value that will do, in every stored object and every new default.
bool is_fit_for_scale(const StoredValues& resources, const Schema* after, std::string_view path,
                      bool is_count, Prover& prover) {
  if (!path.starts_with('.') || path.size() > longest_scale_path) return false;
  const auto keys = split(path.substr(1), '.');
  const Value document = scale_demand(keys, is_count);
  const Schema whole = read_schema(document);
  const Schema* demand = &whole;
  for (const std::string_view key : keys) {
    demand = demand->property(key);
    after = after != nullptr ? after->member(key) : nullptr;
    if (after != nullptr && after->default_value != nullptr && !prover.meets(*after->default_value, *demand))
      return false;
  }
  return prover.always_meet(resources, whole).has_value();
}

void compare_scale(const Crd& old_crd, const Version& old_version, const Version& after, Prover& prover,
                   std::vector<Change>& found) {
  const Scale* before = old_version.scale();
  const Scale& scale = *after.scale();
  const StoredValues resources(PruningView::root(old_version.schema.get(), !old_crd.preserve_unknown_fields));
  for (const auto path :
       {&Scale::spec_replicas_path, &Scale::status_replicas_path, &Scale::label_selector_path}) {
    if ((scale.*path).empty() || (before != nullptr && before->*path == scale.*path)) continue;
    const bool is_count = path != &Scale::label_selector_path;
    if (is_fit_for_scale(resources, after.schema.get(), scale.*path, is_count, prover)) continue;
    found.push_back(
        {.rule = &scale_paths_changed,
         .risk = Risk::refuses_values,
         .field = printable(shorten(scale.*path, longest_scale_path)),
         .position = scale.source.position(),
         .version = after.name,
         .what = "the scale subresource now reads this field",
         .fix = "Point the path at a field whose schema allows only such values, or at a new one.",
         .refused = is_count ? "a value that is not an integer from 0 to 2147483647"
                             : "a value that is not a string",
         .constraint = ServerCheck::scale,
         .subject = scale.*path,
         .worst_harm = (scale.*path).starts_with(".status.") ? HarmLevel::minor : HarmLevel::serious});
  }
}

void compare_names(const Crd& before, const Crd& after, std::vector<Change>& found) {
  const auto compare = [&](std::string_view key, const std::vector<std::string>& had,
                           const std::vector<std::string>& has) {
    const std::set<std::string_view> kept(has.begin(), has.end());
    std::vector<std::string> lost;
    for (const std::string& name : had) {
      if (!kept.contains(name)) lost.push_back(quote(name));
    }
    if (lost.empty()) return;
    found.push_back(behaviour_change(name_dropped, fmt::format("spec.names.{}", key),
                                     after.source["spec"]["names"][key],
                                     list_some(lost, 3) + " no longer finds these objects", check_clients));
    std::ranges::sort(lost);
    found.back().variant = fmt::to_string(fmt::join(lost, ","));
  };
  compare("shortNames", before.names.short_names, after.names.short_names);
  compare("categories", before.names.categories, after.names.categories);
  // A changed kind is refused, and the singular and the list kind only follow it.
  if (before.names.kind != after.names.kind) return;
  compare("singular", {before.names.singular}, {after.names.singular});
  compare("listKind", {before.names.list_kind}, {after.names.list_kind});
}

void compare_conversion(const Crd& before, const Crd& after, std::vector<Change>& found) {
  const auto has_bundle = [](const Crd& crd) {
    return crd.conversion.client && !crd.conversion.client->ca_bundle.empty();
  };
  const auto wiped = [&](const char* what, const char* fix) {
    found.push_back(
        behaviour_change(conversion_wiped, "spec.conversion", after.source["spec"]["conversion"], what, fix));
    found.back().assumes_no_webhook = true;
    found.back().variant = after.conversion.strategy;
  };
  // An update that leaves a single version has nothing more to convert.
  if (!before.conversion.by_webhook() ||
      after.versions.size() < std::min<std::size_t>(before.versions.size(), 2)) {
    return;
  }
  if (!after.conversion.by_webhook()) {
    wiped(
        "the conversion webhook is removed, so a conversion only changes apiVersion, and prunes what the "
        "other version lacks",
        "Keep the webhook while the versions differ.");
  } else if (has_bundle(before) && !has_bundle(after)) {
    wiped("the conversion webhook's caBundle is removed, so conversions fail until it is injected again",
          "Apply the CRD rather than replacing it, so that the injected bundle stays.");
  }
}

}  // namespace

std::vector<Change> compare_subresources(const Crd& old_crd, const Version& before, const Version& after,
                                         Prover& prover) {
  std::vector<Change> found;
  const auto changed = [&](std::string_view key, std::string what, const char* fix) {
    found.push_back(behaviour_change(subresource_changed, fmt::format("spec.versions[*].{}", key),
                                     after.source[split(key, '.').front()], std::move(what), fix));
    found.back().version = after.name;
  };
  const auto dropped = [&](std::string_view key, const char* what) {
    changed(key, what, "Keep the subresource, or drop it in a new version.");
    found.back().ends_subresource = true;
    found.back().variant = "dropped";
  };
  if (before.has_status() && !after.has_status()) {
    dropped("subresources.status",
            "the status subresource is dropped, so a controller's writes to it get a 404");
  } else if (after.has_status() && !before.has_status()) {
    changed("subresources.status",
            "the status subresource is switched on, so status written with the whole object is ignored",
            "Check that the controller writes to /status.");
  }
  if (after.scale() != nullptr) {
    compare_scale(old_crd, before, after, prover, found);
  } else if (before.scale() != nullptr) {
    dropped("subresources.scale",
            "the scale subresource is dropped, so kubectl scale and autoscalers get a 404");
  }
  for (const SelectableField& field : before.selectable_fields) {
    if (std::ranges::count(after.selectable_fields, field.json_path, &SelectableField::json_path) > 0) {
      continue;
    }
    changed("selectableFields",
            fmt::format("{} can no longer be used in a field selector", quote(field.json_path)),
            check_clients);
    found.back().variant = field.json_path;
  }
  return found;
}

Change end_of_version(const Version& version, const Crd& after) {
  const Version* kept = after.version(version.name);
  return {
      .rule = &version_dropped,
      .risk = Risk::breaks_clients,
      .field = "spec.versions",
      .position = (kept != nullptr ? kept->source["served"] : after.source["spec"]["versions"]).position(),
      .version = version.name,
      .what = fmt::format("{} is {}", quote(version.name), kept != nullptr ? "no longer served" : "removed"),
      .fix = version.deprecated ? "Say so in the release notes."
                                : "Keep it, with deprecated: true, for at least one release first.",
      .variant = kept != nullptr ? "unserved" : "removed"};
}

std::vector<Change> compare_surface(const Crd& before, const Crd& after) {
  std::vector<Change> found;
  compare_names(before, after, found);
  compare_conversion(before, after, found);
  return found;
}

}  // namespace crdgate
