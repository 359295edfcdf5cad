#include "validation/formats/pattern.hpp"

#include <array>
#include <map>
#include <utility>

#include <fmt/format.h>
#include <re2/re2.h>

#include "validation/document/text.hpp"
#include "validation/formats/class_reduction.hpp"
#include "validation/formats/go_regexp.hpp"
#include "validation/model/shown_lengths.hpp"

namespace crdgate {
namespace {

constexpr std::size_t kib = 1024;
constexpr std::size_t longest_pattern = 64 * kib;
/// Each class of a reduced pattern is spelt out, which makes it many times as long.
constexpr std::size_t longest_reduced_pattern = 512;
constexpr std::size_t heaviest_pattern = 100'000;
/// RE2 fills what it is allowed with cached states, so each pattern gets the least of these that it fits in.
constexpr std::array allowances{64 * kib, 256 * kib, 2048 * kib, 6144 * kib, 12'288 * kib};
/// While RE2 compiles a pattern that fills its allowance, it takes about this many times as much.
constexpr std::size_t compile_overhead = 7;
constexpr std::size_t most_compiled_bytes = 4096 * kib;
constexpr std::size_t most_fault_bytes = 512 * kib;
/// A search cannot be interrupted, and takes at worst a step for each byte and instruction.
constexpr std::size_t most_search_steps = 200'000'000;

std::unique_ptr<RE2> compile(const std::string& pattern, std::size_t allowance) {
  RE2::Options options;
  options.set_log_errors(false);
  options.set_never_capture(true);
  options.set_max_mem(static_cast<std::int64_t>(allowance));
  return std::make_unique<RE2>(pattern, options);
}

Re2Pattern translate(std::string_view pattern, Release release, WorkMeter& meter) {
  if (pattern.size() > longest_pattern) {
    throw LimitExceeded(fmt::format("a pattern is longer than the limit of {} KiB", longest_pattern / kib));
  }
  meter.spend(100 + (10 * pattern.size()));
  return translate_go_regexp(pattern, release);
}

[[noreturn]] void refuse_to_run(std::string_view pattern) {
  throw LimitExceeded(fmt::format("the pattern {} is past the limit of what can be run", quote(pattern)));
}

}  // namespace

struct Patterns::Cache {
  struct Compiled {
    /// Null if the pattern is malformed.
    std::unique_ptr<RE2> program;
    std::size_t bytes;
  };

  const Compiled& add(std::string_view pattern, const Re2Pattern& translated, WorkMeter& meter) {
    Compiled entry{nullptr, kib + pattern.size()};
    for (std::size_t i = 0; !translated.fault; ++i) {
      if (i == allowances.size() || translated.weight > heaviest_pattern) refuse_to_run(pattern);
      const std::size_t bytes = allowances.at(i) + (50 * translated.weight);
      meter.spend(allowances.at(i) / 64);
      meter.limits().make_room(bytes + ((compile_overhead - 1) * allowances.at(i)));
      auto program = compile(translated.text, allowances.at(i));
      if (program->error_code() == RE2::ErrorPatternTooLarge) continue;
      if (program->ok()) entry = {std::move(program), bytes};
      break;
    }
    // Each object meets the patterns in the same order, so dropping the least recently used would miss every
    // time.
    while (!compiled.empty() && compiled_bytes + entry.bytes > most_compiled_bytes) {
      compiled_bytes -= compiled.begin()->second.bytes;
      compiled.erase(compiled.begin());
    }
    compiled_bytes += entry.bytes;
    return compiled.emplace(pattern, std::move(entry)).first->second;
  }

  /// Compiles the pattern if need be, and counts the work of searching the text. Null if it is malformed.
  const RE2* prepare(std::string_view pattern, std::string_view text, WorkMeter& meter) {
    const auto known = compiled.find(pattern);
    const Compiled& entry = known != compiled.end()
                                ? known->second
                                : add(pattern, translate(pattern, newest_release, meter), meter);
    if (!entry.program) return nullptr;
    const std::size_t steps = text.size() * static_cast<std::size_t>(entry.program->ProgramSize());
    if (steps > most_search_steps) refuse_to_run(pattern);
    meter.spend(1 + (steps / 64));
    return entry.program.get();
  }

  std::map<std::string, Compiled, std::less<>> compiled;
  std::size_t compiled_bytes = 0;
  std::map<std::pair<Release, std::string>, std::optional<std::string>> faults;
  std::size_t fault_bytes = 0;
  ClassReduction reduction;
};

Patterns::Patterns(WorkMeter& meter) : meter_(meter), cache_(std::make_unique<Cache>()) {}
Patterns::~Patterns() = default;

std::optional<std::string> Patterns::fault(std::string_view pattern, Release release) {
  std::pair key{release, std::string(pattern)};
  if (const auto known = cache_->faults.find(key); known != cache_->faults.end()) return known->second;

  Re2Pattern translated = translate(pattern, release, meter_);
  if (!translated.fault) {
    // The parenthesis left open makes RE2 stop once it has parsed all the rest, which spares it compiling.
    const auto parsed = compile("(?:" + translated.outline, allowances.front());
    if (parsed->error_code() != RE2::ErrorMissingParen) {
      translated.fault = printable(shorten(parsed->error(), shown_length::phrase));
    }
  }
  cache_->fault_bytes += pattern.size() + (kib / 4);
  if (cache_->fault_bytes > most_fault_bytes) {
    cache_->faults.clear();
    cache_->fault_bytes = 0;
  }
  return cache_->faults[std::move(key)] = std::move(translated.fault);
}

bool Patterns::matches(std::string_view pattern, std::string_view text) {
  const auto search = [this](std::string_view expression, std::string_view subject) {
    const RE2* program = cache_->prepare(expression, subject, meter_);
    return program != nullptr && RE2::PartialMatch({subject.data(), subject.size()}, *program);
  };
  const auto is_member = [&search](const std::string& members, std::string_view character) {
    return search('[' + members + ']', character);
  };
  const auto reduced = pattern.size() <= longest_reduced_pattern
                           ? cache_->reduction.reduce(pattern, text, is_member)
                           : std::nullopt;
  return reduced ? search(reduced->pattern, reduced->text) : search(pattern, text);
}

std::optional<std::string_view> Patterns::find(std::string_view pattern, std::string_view text,
                                               std::size_t from) {
  const RE2* program = cache_->prepare(pattern, text.substr(from), meter_);
  re2::StringPiece match;
  if (program == nullptr ||
      !program->Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED, &match, 1)) {
    return std::nullopt;
  }
  return std::string_view(match.data(), match.size());
}

}  // namespace crdgate
