#pragma once

#include <memory>
#include <string>

#include "validation/changes/change.hpp"
#include "validation/model/schema.hpp"

namespace crdgate {

/// The change, if a keyword of `after` may refuse a value that `before` took, or changes how field managers
/// share it. The value's type, members and items are left to the schema walk, which also fills in where the
/// change is. Most keywords give null, which is much cheaper to return than an empty `optional` of this size.
std::unique_ptr<Change> compare_keyword(const Schema& before, const Schema& after, Keyword keyword);

/// Whether the keyword only validates, so that a change of it is harmless if every stored value meets it.
bool only_validates(Keyword keyword);

/// A schema's own value, such as a default, as short JSON.
std::string shown_in_message(const Value& value);

}  // namespace crdgate
