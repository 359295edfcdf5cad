#include "validation/model/names.hpp"

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/formats/formats.hpp"
#include "validation/formats/url.hpp"
#include "validation/objects/metadata.hpp"
#include "validation/rules/built_in_names.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

using Part = Example::Part;

constexpr Rule name_mismatch{
    "name-mismatch",
    Category::invalid,
    Severity::error,
    "`metadata.name` is not the plural and the group, joined by a dot.",
    "The API server finds a resource's definition by that name, and refuses any other.",
    {.part = Part::crd,
     .bad = "metadata: {name: widget.example.com}",
     .good = "metadata: {name: widgets.example.com}"},
};

constexpr Rule name_malformed{
    "name-malformed",
    Category::invalid,
    Severity::error,
    "The group, a name, a short name or a category is missing or malformed.",
    "They become parts of URLs. The group is a domain with a dot in it, and the others are DNS labels; "
    "only `kind` and `listKind` may have capitals, and they must differ.",
    {.part = Part::spec, .bad = "names: {shortNames: [WG]}", .good = "names: {shortNames: [wg]}"},
};

constexpr Rule group_unapproved{
    "group-unapproved",
    Category::invalid,
    Severity::error,
    "A group under `k8s.io` or `kubernetes.io` has no usable `api-approved.kubernetes.io` annotation.",
    "Those groups are reserved for APIs that the Kubernetes project has reviewed.",
    {.part = Part::crd,
     .bad = R"(
metadata: {name: widgets.example.k8s.io}
spec: {group: example.k8s.io}
)",
     .good = R"(
metadata: {name: widgets.example.x-k8s.io}
spec: {group: example.x-k8s.io}
)"},
};

constexpr Rule metadata_malformed{
    "metadata-malformed",
    Category::invalid,
    Severity::error,
    "A label, annotation, finalizer, owner reference or timestamp of the CRD is malformed.",
    "The API server validates a CRD's metadata like that of any other object.",
    {.part = Part::crd,
     .bad = R"(
metadata:
  labels: {chart: app-1.0+build}
)",
     .good = R"(
metadata:
  labels: {chart: app-1.0_build}
)"},
};

constexpr Rule name_shadows_built_in{
    "name-shadows-built-in",
    Category::defect,
    Severity::warning,
    "A plural, singular or short name is also a built-in resource's.",
    "kubectl resolves such a name to only one of the two, "
    "so commands act on the wrong resource or miss this one.",
    {.part = Part::spec, .bad = "names: {shortNames: [svc]}", .good = "names: {shortNames: [wsvc]}"},
};

void check_label(RuleContext& in, std::string_view key, std::string_view name, bool any_case = false) {
  if (is_dns_label(any_case ? lower_case(name) : name)) return;
  in.flag(name_malformed, in.in_spec(fmt::format("names.{}", key)),
          name.empty() ? "the name is missing" : fmt::format("{} is not a DNS label", quote(name)),
          fmt::format("Use at most 63 {}letters, digits and inner hyphens, starting with a letter.",
                      any_case ? "" : "lower-case "));
}

void check_syntax(RuleContext& in) {
  const Crd& crd = in.crd;
  const Names& names = crd.names;
  if (!is_dns_subdomain(crd.group) || crd.group.find('.') == std::string_view::npos) {
    in.flag(name_malformed, in.in_spec("group"),
            crd.group.empty() ? "the group is missing"
                              : fmt::format("{} is not a domain with at least one dot", quote(crd.group)),
            "Use a lower-case domain that you own, such as example.com.");
  }
  check_label(in, "plural", names.plural);
  check_label(in, "kind", names.kind, true);
  // singular and listKind default to forms of the kind, so a malformed kind is reported only once.
  if (names.singular != lower_case(names.kind)) check_label(in, "singular", names.singular);
  if (is_dns_label(lower_case(names.kind))) check_label(in, "listKind", names.list_kind, true);
  for (const std::string& name : names.short_names) check_label(in, "shortNames", name);
  for (const std::string& name : names.categories) check_label(in, "categories", name);
  if (!names.kind.empty() && names.kind == names.list_kind) {
    in.flag(name_malformed, in.in_spec("names.listKind"), "listKind is the same as kind",
            "Leave listKind out, so that it becomes the kind followed by List.");
  }
}

void check_own_name(RuleContext& in) {
  const Source metadata = in.crd.source["metadata"];
  const std::string expected = fmt::format("{}.{}", in.crd.names.plural, in.crd.group);
  const std::string_view prefix = in.crd.metadata()["generateName"].text();
  if (in.crd.name != expected) {
    in.flag(name_mismatch, {"metadata.name", metadata["name"].position()},
            fmt::format("the name is {}, but must be the plural and the group, joined by a dot",
                        quote(in.crd.name)),
            fmt::format("Name it {}.", quote(expected)));
  } else if (expected.size() > 253) {
    in.flag(name_malformed, {"metadata.name", metadata["name"].position()},
            "the name is longer than 253 bytes", "Shorten the plural or the group.");
  } else if (!prefix.empty() && prefix != expected && in.stored == nullptr) {
    in.flag(name_mismatch, {"metadata.generateName", metadata["generateName"].position()},
            "a CRD's name cannot be generated", "Remove generateName.");
  }
}

void check_own_metadata(RuleContext& in) {
  const Path root;
  for (const Violation& violation : check_metadata(in.crd.metadata(), root.key("metadata"))) {
    in.flag(metadata_malformed, {violation.path.substr(1), violation.position},
            "this field " + violation.detail, "Correct it or remove it.");
  }
  for (const std::string_view key : {"creationTimestamp", "deletionTimestamp"}) {
    const Value& time = in.crd.metadata()[key];
    if (!time.is_string() || has_format(time.text(), "date-time", in.options.release)) continue;
    in.flag(metadata_malformed, {fmt::format("metadata.{}", key), time.position},
            fmt::format("{} is not an RFC 3339 time", quote(time.text())),
            "Remove it: the API server sets it.");
  }
}

enum class Approval { missing, malformed, bypassed, approved };

Approval approval_of(const Crd& crd) {
  const std::string_view text = crd.annotation("api-approved.kubernetes.io");
  if (text.empty()) return Approval::missing;
  if (text.starts_with("unapproved")) return Approval::bypassed;
  const auto url = split_url(text);
  return url && !url->host.empty() ? Approval::approved : Approval::malformed;
}

void check_approval(RuleContext& in) {
  const std::string dotted = fmt::format(".{}", in.crd.group);
  if (!dotted.ends_with(".k8s.io") && !dotted.ends_with(".kubernetes.io")) return;
  const Approval approval = approval_of(in.crd);
  if (approval == Approval::approved || approval == Approval::bypassed || in.options.through_v1beta1) return;
  if (in.stored != nullptr && approval == approval_of(*in.stored)) return;
  in.flag(group_unapproved, {"metadata.annotations", in.crd.source["metadata"]["annotations"].position()},
          fmt::format("the group {} is protected, and the annotation api-approved.kubernetes.io is {}",
                      quote(in.crd.group), approval == Approval::missing ? "missing" : "not a URL"),
          "Use a group of your own, or set the annotation to the URL of the approval or to \"unapproved\".");
}

void check_shadowing(RuleContext& in) {
  const Names& names = in.crd.names;
  const auto shadows = [&](std::string_view key, std::string_view name) {
    const auto built_in = built_in_resource_named(name);
    if (built_in) {
      in.flag(name_shadows_built_in, in.in_spec(fmt::format("names.{}", key)),
              fmt::format("{} is also a name of the built-in {}, and kubectl picks only one of the two",
                          quote(name), *built_in),
              fmt::format("Choose another name, or always write {} in full.", quote(in.crd.name)));
    }
    return built_in.has_value();
  };
  if (!shadows("plural", names.plural)) shadows("singular", names.singular);
  for (const std::string& name : names.short_names) shadows("shortNames", name);
}

void check_names(RuleContext& in) {
  check_syntax(in);
  check_own_name(in);
  check_own_metadata(in);
  check_approval(in);
  check_shadowing(in);
}

}  // namespace

const RuleGroup name_rules{.title = "Names and metadata",
                           .rules = {&name_mismatch, &name_malformed, &group_unapproved, &metadata_malformed,
                                     &name_shadows_built_in},
                           .check_crd = check_names};

}  // namespace crdgate
