#include "validation/rules/conflicts.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "validation/document/text.hpp"

namespace crdgate {

using Part = Example::Part;

constexpr Rule name_taken{
    "name-taken",
    Category::defect,
    Severity::error,
    "Another CRD in the same group already holds this kind, plural, singular or short name.",
    "The API server takes the CRD but not its names, so a new CRD is never served.",
    {.part = Part::spec,
     .bad = "names: {shortNames: [wg]}",
     .good = "names: {shortNames: [wdg]}",
     .installed = R"(
group: example.com
names:
  plural: wagons
  kind: Wagon
  shortNames: [wg]
)"},
};

constexpr Rule name_shadows_other_group{
    "name-shadows-other-group",
    Category::defect,
    Severity::warning,
    "A CRD in another group already has this plural, singular or short name.",
    "kubectl picks one of the two without a warning, so existing scripts may start to act on the other.",
    {.part = Part::spec,
     .bad = "names: {shortNames: [wg]}",
     .good = "names: {shortNames: [wdg]}",
     .installed = R"(
group: rail.example
names:
  plural: wagons
  kind: Wagon
  shortNames: [wg]
)"},
};

namespace {

constexpr Rule names_unchecked{
    "names-unchecked",
    Category::defect,
    Severity::warning,
    "The installed CRDs could not be listed, so name conflicts were not checked.",
    "A name that is taken would leave the CRD unserved.",
    {.part = Part::spec,
     .bad = "names: {shortNames: [wg]}",
     .good = "names: {shortNames: [wg]}",
     .missing_right = Example::MissingRight::list_crds},
};

constexpr Rule conversion_service_missing{
    "conversion-service-missing",
    Category::defect,
    Severity::warning,
    "The conversion webhook's Service does not exist, or the files have it only in another namespace.",
    "Until it does, every conversion fails, and a namespace that holds such objects cannot be deleted. "
    "That is harmless while a chart is still being installed.",
    {.part = Part::spec,
     .bad = R"(
conversion:
  strategy: Webhook
  webhook:
    conversionReviewVersions: [v1]
    clientConfig:
      service: {namespace: system, name: webhook-service}
)",
     .good = R"(
conversion:
  strategy: Webhook
  webhook:
    conversionReviewVersions: [v1]
    clientConfig:
      service: {namespace: widgets, name: webhook-service}
)",
     .service = "widgets/webhook-service"},
};

void check_names(const Crd& proposed, const Crd* stored, CrdIndex& installed, FindingSink& sink) {
  auto wanted = claims_of(proposed.names);
  if (stored != nullptr) {
    for (const auto& held : claims_of(stored->names)) wanted.erase(held.first);
  }
  if (wanted.empty()) return;
  const Source names = proposed.source["spec"]["names"];
  // One holder in the group and one outside it are enough to report for each name.
  std::set<std::pair<NameClaim, bool>> reported;
  const ListStatus status = installed.for_each_name_holder(proposed, [&](const InstalledNames& other) {
    if (other.crd == proposed.name) return;
    const bool same_group = other.group == proposed.group;
    bool is_confirmed = false;
    for (const auto& held : claims_of(other.names)) {
      const auto conflict = wanted.find(held.first);
      if (conflict == wanted.end() || (!same_group && held.first.is_kind)) continue;
      if (reported.contains({conflict->first, same_group})) continue;
      if (!is_confirmed && !installed.still_holds(other)) return;
      reported.emplace(conflict->first, same_group);
      const Location place{fmt::format("spec.names.{}", conflict->second),
                           names[conflict->second].position()};
      const std::string name = quote(held.first.name);
      if (same_group) {
        sink.add(name_taken, place,
                 fmt::format("{} is taken by {}, so the API server will not accept this CRD's names", name,
                             quote(other.crd)),
                 "Choose another name.");
      } else if (!is_confirmed) {
        sink.add(name_shadows_other_group, place,
                 fmt::format("{} is also a name of {}, and kubectl picks only one of the two", name,
                             quote(other.crd)),
                 "Choose another name, or always write both with their groups.");
      }
      is_confirmed = true;
    }
  });
  if (status.complete()) return;
  sink.add(names_unchecked, {"spec.names", names.position()},
           "name conflicts were not checked: " + printable(status.cause), printable(status.fix))
      .is_incomplete = true;
}

const ServiceReference* conversion_service(const Crd* crd) {
  const bool has_one = crd != nullptr && crd->conversion.by_webhook() && crd->conversion.client &&
                       crd->conversion.client->service;
  return has_one ? &*crd->conversion.client->service : nullptr;
}

void check_service(const Crd& proposed, const Crd* stored, CrdIndex& installed, FindingSink& sink) {
  const ServiceReference* service = conversion_service(&proposed);
  const ServiceReference* earlier = conversion_service(stored);
  if (service == nullptr || (earlier != nullptr && earlier->name == service->name &&
                             earlier->namespace_name == service->namespace_name)) {
    return;
  }
  if (!installed.lacks_service(service->namespace_name, service->name)) return;
  const std::string elsewhere = installed.namespace_with_service(service->name);
  sink.add(conversion_service_missing,
           {"spec.conversion", proposed.conversion.client->source["service"].position()},
           fmt::format("the Service {} does not exist in the namespace {}, so conversions fail until it does",
                       quote(service->name), quote(service->namespace_name)),
           elsewhere.empty() ? "Create the Service, or correct its name and namespace."
                             : fmt::format("The inputs have it in the namespace {}. Make the two agree.",
                                           quote(elsewhere)));
}

}  // namespace

const RuleGroup conflict_rules{
    .title = "Against what is installed",
    .rules = {&name_taken, &name_shadows_other_group, &names_unchecked, &conversion_service_missing}};

std::map<NameClaim, std::string_view> claims_of(const Names& names) {
  std::map<NameClaim, std::string_view> claims{{{false, names.plural}, "plural"},
                                               {{false, names.singular}, "singular"},
                                               {{true, names.kind}, "kind"},
                                               {{true, names.list_kind}, "listKind"}};
  for (const std::string& name : names.short_names) claims.emplace(NameClaim{false, name}, "shortNames");
  std::erase_if(claims, [](const auto& entry) { return entry.first.name.empty(); });
  return claims;
}

bool share_a_name(const Names& one, const Names& other) {
  const auto claims = claims_of(one);
  return std::ranges::any_of(claims_of(other), [&](const auto& held) { return claims.contains(held.first); });
}

void check_conflicts(const Crd& proposed, const Crd* stored, CrdIndex& installed, FindingSink& sink) {
  check_names(proposed, stored, installed, sink);
  check_service(proposed, stored, installed, sink);
}

}  // namespace crdgate
