#pragma once

#include <span>

#include "validation/examples/example_object.hpp"
#include "validation/verdict/verdict.hpp"

namespace crdgate {

/// For an author's check: gives each error about a change of a field its example, or marks it as undecided.
/// `samples` are objects that the author has written, of any kind. The result depends on the arguments alone.
void add_examples(Verdict& verdict, std::span<const Value* const> samples, Release release);

}  // namespace crdgate
