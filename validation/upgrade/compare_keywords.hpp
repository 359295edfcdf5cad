#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "validation/model/schema.hpp"
#include "validation/upgrade/change.hpp"

namespace crdgate {

/// Receives a change whose place the caller knows: the keyword that changed, its rule and risk, and a clause.
using OnKeywordChange = std::function<void(Keyword, const Rule&, Risk, std::string what)>;

/// Compares what two schemas say of a value itself. Its type, its members and its items are the walk's to
/// compare.
void compare_keywords(const Schema& before, const Schema& after, const OnKeywordChange& on_change);

}  // namespace crdgate
