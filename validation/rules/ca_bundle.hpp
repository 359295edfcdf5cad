#pragma once

#include <string_view>

namespace crdgate {

/// Whether the API server can use a `caBundle`: it is empty, or PEM with a certificate in it.
bool is_usable_ca_bundle(std::string_view bundle);

}  // namespace crdgate
