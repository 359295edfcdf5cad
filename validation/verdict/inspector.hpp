#pragma once

#include "validation/rules/rule_context.hpp"
#include "validation/verdict/severity.hpp"
#include "validation/verdict/verdict.hpp"

namespace crdgate {

/// Runs the rules about one CRD or sample, for the release that the options name. It keeps the patterns and
/// CEL rules that it has compiled, so the options and every CRD must outlive it.
class Inspector {
 public:
  explicit Inspector(const AnalysisOptions& options);

  /// What is wrong with the proposed CRD in itself, less what was wrong with the stored one. One finding in
  /// `sink` sums up the faults that both have.
  Findings new_faults(const Request& request, const SeverityContext& context, FindingSink& sink);
  Findings faults_of_sample(const Document& resource, const Crd& crd, const Value* stored);

  WorkMeter& meter() { return meter_; }

 private:
  RuleOptions rule_options_for(const Crd& crd, bool converted_from_v1beta1) const;
  Findings faults_of(const Crd& crd, const Crd* stored, std::span<const YamlWarning> yaml_warnings,
                     const RuleOptions& rule_options, std::span<const RuleGroup* const> groups);

  const AnalysisOptions& options_;
  std::optional<Release> target_;
  Release release_;
  WorkMeter meter_;
  Patterns patterns_;
  Validator validator_;
};

}  // namespace crdgate
