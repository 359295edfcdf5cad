#include "validation/verdict/inspector.hpp"

#include <algorithm>

#include "validation/rules/manifests.hpp"
#include "validation/rules/ratcheting.hpp"
#include "validation/rules/rule_groups.hpp"
#include "validation/verdict/catalogue.hpp"
#include "validation/verdict/old_faults.hpp"
#include "validation/verdict/suppressions.hpp"
#include "validation/verdict/unreadable.hpp"

namespace crdgate {
namespace {

bool raises_advice(const Policy& policy) {
  return std::ranges::any_of(policy.rules, [](const auto& entry) {
    const Rule* rule = find_rule(entry.first);
    return rule != nullptr && rule->category == Category::advice && entry.second >= Severity::warning;
  });
}

}  // namespace

Inspector::Inspector(const AnalysisOptions& options)
    : options_(options),
      target_(options.target ? options.target : options.policy.kube_version),
      release_(std::min(
          {target_.value_or(newest_release), options.cluster.value_or(newest_release), newest_release})),
      meter_(options.limits),
      patterns_(meter_),
      validator_(release_, patterns_, meter_) {}

RuleOptions Inspector::rule_options_for(const Crd& crd, bool converted_from_v1beta1) const {
  return {.release = release_,
          .checks_availability =
              options_.is_manifest() || (target_ && (!options_.cluster || *target_ < *options_.cluster)),
          .is_manifest = options_.is_manifest(),
          .through_v1beta1 = crd.v1beta1.has_value() || converted_from_v1beta1,
          .wants_advice = options_.wants_info || raises_advice(options_.policy),
          .scopes = options_.policy.scopes};
}

Findings Inspector::faults_of(const Crd& crd, const Crd* stored, std::span<const YamlWarning> yaml_warnings,
                              const RuleOptions& rule_options, std::span<const RuleGroup* const> groups) {
  FindingSink sink(crd.name, options_.limits);
  RuleContext context{crd, stored, rule_options, patterns_, validator_, meter_, sink};
  if (!groups.empty()) inspect(context, groups);
  check_yaml_warnings(yaml_warnings, sink);
  if (options_.policy.waivers) check_waivers(crd, sink);
  Findings findings = sink.take();
  drop_findings_on_unreadable(findings, crd);
  return findings;
}

Findings Inspector::new_faults(const Request& request, const SeverityContext& context, FindingSink& sink) {
  const Crd& proposed = *request.proposed;
  const RuleOptions rule_options = rule_options_for(proposed, request.converted_from_v1beta1);
  RuleOptions stored_options = request.stored != nullptr
                                   ? rule_options_for(*request.stored, request.converted_from_v1beta1)
                                   : rule_options;
  stored_options.wants_advice = raises_advice(options_.policy);
  // With `spec` unchanged only metadata can be at fault, and an API server has checked that already.
  const bool needs_rules = !context.spec_unchanged || options_.is_manifest();
  Findings findings = faults_of(proposed, request.stored, request.origin.yaml_warnings, rule_options,
                                std::span(crd_rule_groups).first(needs_rules ? crd_rule_groups.size() : 0));

  // Of the stored CRD's faults, only those of the same kinds matter.
  const std::vector<const RuleGroup*> at_fault = groups_behind(findings);
  std::optional<Findings> of_stored;
  const auto stored_findings = [&]() -> const Findings& {
    if (!of_stored) {
      of_stored = request.stored != nullptr
                      ? faults_of(*request.stored, request.stored, request.origin.stored_yaml_warnings,
                                  stored_options, at_fault)
                      : Findings();
    }
    return *of_stored;
  };
  apply_ratcheting(findings, proposed, rule_options, stored_findings);
  assign_severities(findings, context);
  const auto is_serious = [](const Finding& finding) { return finding.severity >= Severity::warning; };
  if (request.stored != nullptr && std::ranges::any_of(findings, is_serious)) {
    Findings old = stored_findings();
    apply_ratcheting(old, *request.stored, stored_options, stored_findings);
    drop_preexisting(findings, old, proposed, sink);
  }
  return findings;
}

Findings Inspector::faults_of_sample(const Document& resource, const Crd& crd, const Value* stored) {
  FindingSink sink(crd.name, options_.limits);
  const RuleOptions rule_options = rule_options_for(crd, false);
  RuleContext context{crd, nullptr, rule_options, patterns_, validator_, meter_, sink};
  check_yaml_warnings(resource.yaml_warnings, sink);
  check_sample(context, resource.value, stored);
  Findings findings = sink.take();
  drop_findings_on_unreadable(findings, crd);
  return findings;
}

}  // namespace crdgate
