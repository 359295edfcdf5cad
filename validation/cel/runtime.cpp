#include "validation/cel/runtime.hpp"

#include <fmt/format.h>

namespace crdgate::cel {

Panic::Panic(const char* message, std::string_view go_type)
    : std::runtime_error(message),
      server_words(fmt::format("internal error: runtime error: hash of unhashable type {}", go_type)) {}

Value Runtime::list(const std::vector<Value>& items) {
  spend(items.size());
  return Value::list(arena_.copy(items));
}

std::string_view Runtime::keep(std::string_view text) {
  spend_on(text);
  return arena_.copy(text);
}

void Runtime::refuse_work() {
  throw LimitExceeded(
      fmt::format("the CEL rules take more than the limit of {} million steps", max_steps / 1'000'000));
}

Runtime::Nesting::Nesting(Runtime& runtime) : runtime_(runtime) {
  constexpr std::size_t max_depth = 600;
  if (runtime.depth_ == max_depth) {
    throw LimitExceeded(fmt::format("a CEL value is nested deeper than the limit of {} levels", max_depth));
  }
  ++runtime.depth_;
}

}  // namespace crdgate::cel
