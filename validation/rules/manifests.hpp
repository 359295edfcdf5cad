#pragma once

#include <span>

#include "validation/document/yaml.hpp"
#include "validation/rules/rule_context.hpp"

namespace crdgate {

/// Rules for what only the CLI sees: how a file was written, and the custom resources beside a CRD.
extern const RuleGroup manifest_rules;

void check_yaml_warnings(std::span<const YamlWarning> yaml_warnings, FindingSink& sink);

/// Holds a custom resource to the inspection's CRD, as a create would, or an apply to `stored`, of which
/// no message shows a value.
void check_sample(RuleContext& in, Value resource, const Value* stored = nullptr);

}  // namespace crdgate
