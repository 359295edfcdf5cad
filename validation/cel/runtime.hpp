#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "validation/cel/arena.hpp"
#include "validation/cel/value.hpp"
#include "validation/document/work_meter.hpp"
#include "validation/formats/pattern.hpp"
#include "validation/model/release.hpp"

namespace crdgate::cel {

/// What the server lets one evaluation cost, and all those of one write.
inline constexpr std::uint64_t evaluation_cost_limit = 1'000'000;
inline constexpr std::uint64_t write_cost_limit = 10'000'000;

/// An error that costs little quotes no more of a text than this, even in the server's words.
inline constexpr std::size_t longest_text_in_error = 1024;

class CostLimitExceeded : public std::exception {};

/// The server's evaluator panics here. Unlike an error value, no `||` gets past that.
class Panic : public std::runtime_error {
 public:
  /// Go's maps cannot have a key of that type.
  Panic(const char* message, std::string_view go_type);

  std::string server_words;
};

/// What functions run in: memory for their results, the server's count of cost, and crdgate's own limits.
/// Past one of crdgate's limits it throws LimitExceeded, whose message holds no value.
class Runtime {
 public:
  Runtime(Release release, Arena& arena, Patterns& patterns, WorkMeter& meter)
      : release_(release), arena_(arena), patterns_(patterns), meter_(meter) {}

  Release release() const { return release_; }
  Arena& arena() { return arena_; }
  Patterns& patterns() { return patterns_; }

  Value string(std::string_view text) { return Value::string(keep(text)); }
  Value bytes(std::string_view text) { return Value::bytes(keep(text)); }
  Value error(std::string_view message) { return Value::error(keep(message)); }
  Value error(std::string_view message, const std::string& server_words) {
    const std::string_view terminated = keep({server_words.c_str(), server_words.size() + 1});
    return Value::error(keep(message), &terminated.front());
  }
  Value list(const std::vector<Value>& items);
  Value optional(const Value& content) { return Value::optional(&arena_.make(content)); }

  /// Adds to the cost of this evaluation. Throws CostLimitExceeded.
  void charge(std::uint64_t cost) {
    if (cost > evaluation_cost_limit - cost_) throw CostLimitExceeded();
    cost_ += cost;
  }
  std::uint64_t cost() const { return cost_; }
  void reset_cost() { cost_ = 0; }

  /// Counts work, which the cost does not always reflect: `size()` of a long string costs 1.
  void spend(std::size_t steps) {
    steps_ += steps;
    if (steps_ > max_steps) refuse_work();
    meter_.spend(steps);
  }
  void spend_on(std::string_view text) { spend(1 + (text.size() / bytes_in_step)); }

  /// Held while a function is inside a list or a map, since a rule can nest them without end.
  class Nesting {
   public:
    explicit Nesting(Runtime& runtime);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --runtime_.depth_; }

   private:
    Runtime& runtime_;
  };

 private:
  static constexpr std::size_t max_steps = 100'000'000;
  static constexpr std::size_t bytes_in_step = 32;

  [[noreturn]] static void refuse_work();
  std::string_view keep(std::string_view text);

  Release release_;
  Arena& arena_;
  Patterns& patterns_;
  WorkMeter& meter_;
  std::uint64_t cost_ = 0;
  std::size_t steps_ = 0;
  std::size_t depth_ = 0;
};

/// The error of a function that has no overload for its arguments, unless `cause` is an error itself.
inline Value no_overload(const Value& cause = {}) {
  return cause.is_error() ? cause : Value::error("no such overload");
}

}  // namespace crdgate::cel
