#pragma once

#include <span>

#include "validation/document/yaml.hpp"
#include "validation/rules/inspection.hpp"

namespace crdgate {

/// Rules for what only the CLI sees: how a file was written, and the custom resources beside a CRD.
extern const Family manifest_rules;

void check_surprises(std::span<const Surprise> surprises, Report& report);

/// Holds a custom resource to the inspection's CRD, as a create would.
void check_sample(Inspection& in, Value resource);

}  // namespace crdgate
