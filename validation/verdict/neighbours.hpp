#pragma once

#include "validation/rules/inspection.hpp"
#include "validation/verdict/store.hpp"

namespace crdgate {

extern const Family neighbour_rules;

/// Holds what is new in a CRD, names and conversion Service, against what else is installed.
void check_neighbours(const Crd& proposed, const Crd* stored, Store& store, Report& report);

}  // namespace crdgate
