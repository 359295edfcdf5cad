#include "validation/rules/bundles.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "validation/document/text.hpp"

namespace crdgate {
namespace {

using Part = Example::Part;

constexpr Rule separator_missing{
    "separator-missing",
    Category::defect,
    Severity::error,
    "Two documents follow each other with no `---` between them.",
    "kubectl reads them as one, in which the second's keys win. "
    "It reports success, and never applies the first.",
    {.part = Part::following_text,
     .bad = R"(
apiVersion: v1
kind: Service
metadata: {name: webhook}
spec: {}
)",
     .good = R"(
---
apiVersion: v1
kind: Service
metadata: {name: webhook}
spec: {}
)"},
};

constexpr Rule crd_defined_twice{
    "crd-defined-twice",
    Category::defect,
    Severity::warning,
    "The inputs hold copies of one CRD whose `spec` differs.",
    "kubectl leaves whichever comes last installed, and Kustomize refuses the pair. "
    "Often one is a stale copy of a generated file.",
    {.part = Part::following_text,
     .bad = R"(
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object}
)",
     .good = R"(
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: gadgets, kind: Gadget}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object}
)"},
};

constexpr Rule sample_type_misspelt{
    "sample-type-misspelt",
    Category::defect,
    Severity::warning,
    "An object's `kind` or `apiVersion` is nearly that of a CRD among the inputs.",
    "kubectl finds no such resource, and crdgate cannot check the object.",
    {.part = Part::following_text,
     .bad = R"(
---
apiVersion: example.com/v1
kind: Widgte
metadata: {name: one}
)",
     .good = R"(
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: one}
)"},
};

constexpr Rule role_plural_misspelt{
    "role-plural-misspelt",
    Category::defect,
    Severity::warning,
    "A Role or a ClusterRole names a resource that is nearly the plural of a CRD among the inputs.",
    "The API server takes any name in a role, so the controller is forbidden to use its own kind.",
    {.part = Part::following_text,
     .bad = R"(
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: operator}
rules:
  - {apiGroups: [example.com], resources: [widget], verbs: [list]}
)",
     .good = R"(
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: operator}
rules:
  - {apiGroups: [example.com], resources: [widgets, gizmos], verbs: [list]}
)"},
};

constexpr Rule certificate_missing{
    "certificate-missing",
    Category::defect,
    Severity::warning,
    "A CRD's `cert-manager.io/inject-ca-from` has no namespace, or names none of the inputs' Certificates.",
    "No CA is injected into the CRD, so every conversion fails with an unknown authority.",
    {.part = Part::following_text,
     .bad = R"(
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gadgets.example.com
  annotations: {cert-manager.io/inject-ca-from: widgets/serving}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: gadgets, kind: Gadget}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: serving, namespace: tools}
)",
     .good = R"(
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gadgets.example.com
  annotations: {cert-manager.io/inject-ca-from: widgets/serving}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: gadgets, kind: Gadget}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: serving, namespace: widgets}
)"},
};

constexpr Rule too_large_for_helm{
    "too-large-for-helm",
    Category::advice,
    Severity::info,
    "The CRDs together would overflow a Helm release.",
    "Helm keeps a release's chart files and rendered templates, compressed, "
    "in one Secret of at most 1 MiB. Past that, every install and upgrade fails.",
    {.part = Part::following_text, .bad_description_length = 900'000, .good_description_length = 200'000},
};

/// One character is added, dropped or replaced, or two are swapped. Letter case does not count.
bool is_one_slip_from(std::string_view written, std::string_view wanted) {
  const std::string a = lower_case(written);
  const std::string b = lower_case(wanted);
  const auto [in_a, in_b] = std::ranges::mismatch(a, b);
  const std::string_view x(in_a, a.end());
  const std::string_view y(in_b, b.end());
  const auto after = [](std::string_view text, std::size_t count) {
    return text.substr(std::min(count, text.size()));
  };
  const bool is_swapped =
      x.size() >= 2 && y.size() >= 2 && x[0] == y[1] && x[1] == y[0] && after(x, 2) == after(y, 2);
  return is_swapped || after(x, 1) == y || x == after(y, 1) || after(x, 1) == after(y, 1);
}

/// "colon" of "colony", "colonys" and "colonies".
std::string without_plural_ending(std::string_view name) {
  const std::string lowered = lower_case(name);
  return lowered.substr(0, lowered.find_last_not_of("eisy") + 1);
}

/// The CRD that a role's resource was meant for, or null. Other CRDs of the group may be defined elsewhere,
/// so only a near miss counts.
const Crd* crd_meant_by_role(const Value& rule, std::string_view resource, std::span<const Crd* const> crds) {
  const Crd* meant = nullptr;
  for (const Crd* crd : crds) {
    if (std::ranges::count(rule["apiGroups"].items(), crd->group, &Value::text) == 0) continue;
    const std::string& plural = crd->names.plural;
    if (resource == plural) return nullptr;
    const bool is_near = is_one_slip_from(resource, plural) || resource == crd->name ||
                         without_plural_ending(resource) == without_plural_ending(plural);
    if (is_near && std::ranges::count(rule["resources"].items(), std::string_view(plural), &Value::text) == 0)
      meant = crd;
  }
  return meant;
}

}  // namespace

const RuleGroup bundle_rules{.title = "Several documents together",
                             .rules = {&separator_missing, &crd_defined_twice, &sample_type_misspelt,
                                       &role_plural_misspelt, &certificate_missing, &too_large_for_helm}};

void check_separators(std::span<const YamlWarning> yaml_warnings, bool only_crds, FindingSink& sink) {
  for (const YamlWarning& warning : yaml_warnings) {
    if (warning.kind != YamlWarning::Kind::missing_separator || (only_crds && !warning.hides_a_crd()))
      continue;
    sink.add(separator_missing, {"", warning.position}, warning.message, warning.fix);
  }
}

void flag_differing_copy(const Crd& crd, std::string_view other_location, FindingSink& sink) {
  sink.add(
      crd_defined_twice, {"", crd.source.position()},
      fmt::format("the CRD is defined differently at {}, and whichever is applied last wins", other_location),
      "Make the copies agree, or leave one out with --exclude.");
}

const Crd* crd_meant_by(const Value& object, std::span<const Crd* const> crds) {
  const std::string_view api_version = object["apiVersion"].text();
  const std::string_view group = api_version.substr(0, api_version.find('/'));
  const std::string_view kind = object["kind"].text();
  const auto found = std::ranges::find_if(crds, [&](const Crd* crd) {
    if (kind == crd->names.kind) return is_one_slip_from(group, crd->group) || group == crd->name;
    return group == crd->group &&
           (is_one_slip_from(kind, crd->names.kind) || lower_case(kind) == crd->names.plural);
  });
  return found != crds.end() ? *found : nullptr;
}

void flag_near_miss(const Value& object, const Crd& meant, FindingSink& sink) {
  const bool is_kind = object["kind"].text() != meant.names.kind;
  const Value& written = object[is_kind ? "kind" : "apiVersion"];
  const Version* version = meant.readable_version();
  sink.add(sample_type_misspelt, {is_kind ? ".kind" : ".apiVersion", written.position},
           fmt::format("no CRD among the inputs has the {} {}, so this object was not checked",
                       is_kind ? "kind" : "apiVersion", quote(written.text())),
           fmt::format(
               "Did you mean {}?",
               quote(is_kind ? meant.names.kind
                             : fmt::format("{}/{}", meant.group, version != nullptr ? version->name : ""))))
      .is_incomplete = true;
}

void check_role(const Value& object, std::span<const Crd* const> crds, FindingSink& sink) {
  if (!object["apiVersion"].text().starts_with("rbac.authorization.k8s.io/")) return;
  std::set<std::string_view> reported;
  for (const Value& rule : object["rules"].items()) {
    for (const Value& written : rule["resources"].items()) {
      const std::string_view resource = written.text().substr(0, written.text().find('/'));
      const Crd* meant = crd_meant_by_role(rule, resource, crds);
      if (meant == nullptr || !reported.insert(resource).second) continue;
      sink.add(role_plural_misspelt, {".rules[*].resources", written.position},
               fmt::format("no CRD of {} among the inputs has the plural {}, so this grants nothing",
                           quote(meant->group), quote(resource)),
               fmt::format("Did you mean {}?", quote(meant->names.plural)));
    }
  }
}

void check_ca_injection(const Crd& crd, std::span<const Value* const> certificates, FindingSink& sink) {
  const Value& annotation = crd.metadata()["annotations"]["cert-manager.io/inject-ca-from"];
  const std::vector<std::string_view> parts = split(annotation.text(), '/');
  // No name has a capital or one of these signs, so an installer has yet to fill it in.
  const bool is_placeholder = annotation.text().find_first_of("${%") != std::string_view::npos ||
                              lower_case(annotation.text()) != annotation.text();
  if (annotation.text().empty() || is_placeholder) return;
  const Location place{"metadata.annotations", annotation.position};
  const std::string fix = "Name the conversion webhook's Certificate, as NAMESPACE/NAME.";
  if (parts.size() == 1) {
    sink.add(
        certificate_missing, place,
        fmt::format("cert-manager.io/inject-ca-from names {}, with no namespace", quote(annotation.text())),
        fix);
    return;
  }
  if (certificates.empty()) return;
  std::vector<std::string> names;
  for (const Value* certificate : certificates) {
    const std::string_view name = (*certificate)["metadata"]["name"].text();
    const std::string_view in_namespace = (*certificate)["metadata"]["namespace"].text();
    // An installer may yet give the Certificate a namespace, and Kustomize a prefix too.
    const bool has_namespace =
        in_namespace == parts.front() || in_namespace.empty() || in_namespace == "system";
    if (parts.size() == 2 && has_namespace &&
        (parts.back() == name || (in_namespace == "system" && parts.back().ends_with(name))))
      return;
    names.push_back(quote(fmt::format("{}/{}", in_namespace, name)));
  }
  sink.add(
      certificate_missing, place,
      fmt::format("cert-manager.io/inject-ca-from names {}, but the Certificates among the inputs are {}",
                  quote(annotation.text()), list_some(names, 3)),
      fix);
}

void flag_helm_release_size(const Crd& crd, FindingSink& sink) {
  sink.add(too_large_for_helm, {"", crd.source.position()},
           "in one Helm chart, the CRDs would overflow the 1 MiB Secret that holds its release",
           "Split them over several charts, keep them in crds/ rather than templates/, "
           "or shorten their descriptions.");
}

}  // namespace crdgate
