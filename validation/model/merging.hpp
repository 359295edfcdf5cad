#pragma once

#include "validation/model/crd.hpp"

namespace crdgate {

/// Whether the server keeps one schema, the first, for all the versions of a v1 CRD. It does where they
/// differ at most in keywords that are empty.
bool merges_schemas(const Crd& crd);

}  // namespace crdgate
