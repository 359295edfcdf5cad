#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/model/shown_lengths.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

using Part = Example::Part;

constexpr Rule scale_path_malformed{
    "scale-path-malformed",
    Category::invalid,
    Severity::error,
    "A path of the scale subresource is missing, or has the wrong prefix.",
    "`specReplicasPath` must be under `.spec`, `statusReplicasPath` under `.status`, "
    "and `labelSelectorPath` under either.",
    {.part = Part::scale,
     .bad = "specReplicasPath: spec.replicas",
     .good = "specReplicasPath: .spec.replicas"},
};

constexpr Rule scale_path_undeclared{
    "scale-path-undeclared",
    Category::defect,
    Severity::error,
    "A path of the scale subresource points to a field that is pruned, or into a list.",
    "The API server does not check the paths against the schema. "
    "Scaling then fails, or reports success and changes nothing. "
    "A path is only names joined by dots: it has no indexes or wildcards.",
    {.part = Part::scale,
     .bad = "labelSelectorPath: .status.labelSelector",
     .good = "labelSelectorPath: .status.selector"},
};

constexpr Rule scale_replicas_not_integer{
    "scale-replicas-not-integer",
    Category::defect,
    Severity::error,
    "A replicas path points to a field that cannot be an integer.",
    "The schema refuses an integer there and the scale subresource refuses anything else, "
    "so the field can never be set.",
    {.part = Part::scale,
     .bad = "statusReplicasPath: .status.selector",
     .good = "statusReplicasPath: .status.replicas"},
};

constexpr Rule scale_selector_not_string{
    "scale-selector-not-string",
    Category::defect,
    Severity::error,
    "`labelSelectorPath` points to a field that cannot be a string.",
    "It must hold a selector in its text form, such as `app=web`, not a `matchLabels` object. "
    "Otherwise the field can never be set, and autoscalers find no pods.",
    {.part = Part::scale,
     .bad = "labelSelectorPath: .spec.selector",
     .good = "labelSelectorPath: .status.selector"},
};

constexpr Rule scale_selector_missing{
    "scale-selector-missing",
    Category::defect,
    Severity::warning,
    "The scale subresource has no `labelSelectorPath`.",
    "`kubectl scale` works, but a HorizontalPodAutoscaler fails with `InvalidSelector`.",
    {.part = Part::scale, .bad = "labelSelectorPath: null", .good = "labelSelectorPath: .status.selector"},
};

constexpr Rule scale_replicas_optional{
    "scale-replicas-optional",
    Category::defect,
    Severity::warning,
    "The field at `specReplicasPath` is neither required nor defaulted.",
    "For an object that leaves it out, reading the scale gives a 500: autoscalers fail, "
    "and so does evicting its pods under a PodDisruptionBudget.",
    {.part = Part::scale,
     .bad = "specReplicasPath: .spec.spares",
     .good = "specReplicasPath: .spec.replicas"},
};

/// One of the three paths of the scale subresource, what it must point to, and what fails otherwise.
struct ScalePath {
  std::string_view key;
  std::string_view Scale::* path;
  bool under_spec;
  bool under_status;
  std::string_view type;
  std::string_view consequence;
};

constexpr std::array<ScalePath, 3> scale_paths{{
    {"specReplicasPath", &Scale::spec_replicas_path, true, false, "integer",
     "kubectl scale and autoscalers fail, and so does evicting pods under a PodDisruptionBudget"},
    {"statusReplicasPath", &Scale::status_replicas_path, false, true, "integer",
     "kubectl scale and autoscalers always see 0 replicas running"},
    {"labelSelectorPath", &Scale::label_selector_path, true, true, "string",
     "the scale has no selector, and autoscalers cannot find the pods"},
}};

struct Target {
  /// Empty if the path points to no field, and then `problem` says why.
  std::optional<PruningView> view;
  std::string problem;
  bool optional = false;
};

Target follow(PruningView view, std::string_view path) {
  Target target;
  std::string reached;
  for (const std::string_view name : split(path.substr(1), '.')) {
    if (!view.may_be("object")) {
      return {.problem = fmt::format("{} has the type {}, and the path cannot go into it", quote(reached),
                                     quote(view.schema().type))};
    }
    const auto member = view.member(name);
    const bool below_top = !reached.empty();
    reached.append(".").append(name);
    if (!member) return {.problem = fmt::format("{} is not declared, so it is pruned", quote(reached))};
    const bool always_present = view.schema().is_required(name) || member->schema().default_value != nullptr;
    target.optional = target.optional || (below_top && !always_present);
    view = *member;
  }
  target.view = view;
  return target;
}

void check_target(RuleContext& in, const Version& version, const ScalePath& kind, std::string_view path,
                  const Location& location) {
  const Target target =
      follow(PruningView::root(version.schema.get(), !in.crd.preserve_unknown_fields), path);
  const bool is_selector = kind.type == "string";
  const std::string wanted =
      is_selector ? "a string that holds the selector as text, such as app=web" : "an integer";
  if (!target.view) {
    in.flag(
        scale_path_undeclared, location,
        fmt::format("{} points to no field: {}. As a result, {}", kind.key, target.problem, kind.consequence),
        fmt::format("Declare the field as {}, or correct the path.", wanted));
  } else if (!target.view->may_be(kind.type)) {
    in.flag(is_selector ? scale_selector_not_string : scale_replicas_not_integer, location,
            fmt::format(
                "{} points to a field of type {}, not \"{}\", so the field can never be set. As a result, {}",
                kind.key, quote(target.view->schema().type), kind.type, kind.consequence),
            fmt::format("Point it at {}.", wanted));
  } else if (target.optional && kind.path == &Scale::spec_replicas_path) {
    in.flag(scale_replicas_optional, location,
            "the replicas field is optional and has no default; without it, autoscalers fail, "
            "and so does evicting pods under a PodDisruptionBudget",
            "Give the field a default, or make it required.");
  }
}

void check_scale(RuleContext& in, const Version& version) {
  const Scale* scale = version.scale();
  if (scale == nullptr) return;
  for (const ScalePath& kind : scale_paths) {
    const std::string_view path = scale->*kind.path;
    const Location location{path.empty() ? fmt::format("spec.versions[*].subresources.scale.{}", kind.key)
                                         : printable(shorten(path, shown_length::path)),
                            scale->source[kind.key].position(), version.name};
    if (path.empty() && kind.path == &Scale::label_selector_path) {
      if (!version.served) continue;
      in.flag(scale_selector_missing, location,
              "there is no labelSelectorPath, so autoscalers cannot find the pods",
              "Point labelSelectorPath at a string in status that holds the pods' selector.");
    } else if (!(kind.under_spec && path.starts_with(".spec.")) &&
               !(kind.under_status && path.starts_with(".status."))) {
      const char* prefix = !kind.under_status ? R"(".spec.")"
                           : kind.under_spec  ? R"(".spec." or ".status.")"
                                              : R"(".status.")";
      in.flag(scale_path_malformed, location,
              path.empty() ? fmt::format("{} is missing", kind.key)
                           : fmt::format("{} does not start with {}", kind.key, prefix),
              fmt::format("Use a path that starts with {}.", prefix));
    } else if (version.served) {
      check_target(in, version, kind, path, location);
    }
  }
}

}  // namespace

const RuleGroup scale_rules{
    .title = "The scale subresource",
    .rules = {&scale_path_malformed, &scale_path_undeclared, &scale_replicas_not_integer,
              &scale_selector_not_string, &scale_selector_missing, &scale_replicas_optional},
    .check_version = check_scale};

}  // namespace crdgate
