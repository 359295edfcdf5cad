#pragma once

#include <string>
#include <string_view>

#include "validation/model/sources.hpp"
#include "validation/rules/rule_context.hpp"

namespace crdgate {

extern const RuleGroup webhook_access_rules;

/// Reports a CRD whose objects the cluster's webhook may not list.
void check_webhook_access(const Crd& crd, CrdIndex& installed, FindingSink& sink);

/// What to do so that the service account `NAMESPACE:NAME` may list and watch the objects of an API group.
std::string list_grant_fix(std::string_view group, std::string_view account);

}  // namespace crdgate
