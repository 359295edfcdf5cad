#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "validation/model/release.hpp"

namespace crdgate {

/// What the API server says of a name, in its own words. Empty if the name is valid.
using Complaints = std::vector<std::string>;
using NameCheck = Complaints (*)(std::string_view, Release);

// The kinds of name are those of model/names.hpp.
Complaints dns_label_complaints(std::string_view text, Release release);
Complaints host_label_complaints(std::string_view text, Release release);
Complaints subdomain_complaints(std::string_view text, Release release);
Complaints label_value_complaints(std::string_view text, Release release);
Complaints qualified_name_complaints(std::string_view text, Release release);

/// What the server checks in place of the start of a name, such as `generateName`.
std::string as_whole_name(std::string_view prefix);

}  // namespace crdgate
