#include "validation/proofs/pattern_inclusion.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <map>
#include <set>
#include <utility>

#include <re2/re2.h>

#include "validation/proofs/pattern_syntax.hpp"

namespace crdgate {
namespace {

/// A pattern that names only ASCII treats all other code points alike, so an accented letter stands for them.
/// The exceptions are the Kelvin sign and the long s, which `(?i)` matches with k and s.
constexpr std::array<std::string_view, 3> symbols_beyond_ascii{"\u00E9", "\u212A", "\u017F"};
constexpr std::size_t ascii_symbols = 128;
using SymbolSet = std::bitset<ascii_symbols + symbols_beyond_ascii.size()>;

struct Undecided {};

class InclusionBudget {
 public:
  explicit InclusionBudget(WorkMeter& meter) : meter_(meter) {}

  void spend(std::size_t steps) {
    meter_.spend(steps);
    spent_ += steps;
    if (spent_ > most_inclusion_steps) throw Undecided();
  }

 private:
  WorkMeter& meter_;
  std::size_t spent_ = 0;
};

/// What each one-character pattern matches. RE2 is asked, so classes and case folding are read only there.
class Alphabet {
 public:
  explicit Alphabet(InclusionBudget& budget) : budget_(budget) {}

  const SymbolSet& symbols_of(const std::string& character) {
    const auto [entry, is_new] = sets_.try_emplace(character);
    if (!is_new) return entry->second;
    budget_.spend(1000);
    const RE2 program(character, RE2::Quiet);
    if (!program.ok()) throw Undecided();
    for (std::size_t symbol = 0; symbol < entry->second.size(); ++symbol) {
      const std::string text = symbol < ascii_symbols
                                   ? std::string(1, static_cast<char>(symbol))
                                   : std::string(symbols_beyond_ascii.at(symbol - ascii_symbols));
      entry->second[symbol] = RE2::FullMatch(text, program);
    }
    return entry->second;
  }

  /// One symbol for each group of symbols that no character seen so far tells apart.
  std::vector<std::size_t> representatives() const {
    std::set<std::string> seen;
    std::vector<std::size_t> symbols;
    for (std::size_t symbol = 0; symbol < SymbolSet().size(); ++symbol) {
      std::string membership;
      for (const auto& [character, set] : sets_) membership += set[symbol] ? '1' : '0';
      if (seen.insert(std::move(membership)).second) symbols.push_back(symbol);
    }
    return symbols;
  }

 private:
  InclusionBudget& budget_;
  std::map<std::string, SymbolSet> sets_;
};

/// The deterministic automaton of an unanchored search, built on demand from a Thompson automaton.
class SearchAutomaton {
 public:
  struct State {
    /// The instructions that wait for a character, sorted.
    std::vector<std::size_t> waiting;
    /// Whether the search succeeds if the text ends here.
    bool accepts = false;
    /// Whether it succeeds whatever follows.
    bool has_matched = false;

    auto operator<=>(const State&) const = default;
  };

  SearchAutomaton(const PatternNode& pattern, Alphabet& alphabet, InclusionBudget& budget)
      : alphabet_(alphabet), budget_(budget), program_{{Operation::match}}, entry_(compile(pattern, 0)) {
    visited_in_.resize(program_.size());
  }

  const State* start() { return state_of({entry_}, true); }

  const State* after(const State* state, std::size_t symbol) {
    if (state->has_matched) return state;
    const State*& known = transitions_[{state, symbol}];
    if (known != nullptr) return known;
    budget_.spend(state->waiting.size());
    // A match may also begin at the next character.
    std::vector<std::size_t> reached{entry_};
    for (const std::size_t at : state->waiting) {
      if (program_[at].symbols->test(symbol)) reached.push_back(program_[at].next);
    }
    return known = state_of(reached, false);
  }

 private:
  enum class Operation { match, character, fork, text_start, text_end };

  struct Instruction {
    Operation operation;
    std::size_t next = 0;
    std::size_t other = 0;
    const SymbolSet* symbols = nullptr;
  };

  std::size_t emit(Instruction instruction) {
    program_.push_back(instruction);
    return program_.size() - 1;
  }

  /// Returns where the node's instructions begin. They lead on to `next`.
  std::size_t compile(const PatternNode& node, std::size_t next) {
    using Kind = PatternNode::Kind;
    budget_.spend(8);
    switch (node.kind) {
      case Kind::character:
        return emit({Operation::character, next, 0, &alphabet_.symbols_of(node.character)});
      case Kind::opaque: throw Undecided();
      case Kind::text_start: return emit({Operation::text_start, next});
      case Kind::text_end: return emit({Operation::text_end, next});
      case Kind::repeat: return compile_repeat(node, next);
      case Kind::sequence:
        for (std::size_t i = node.parts.size(); i > 0; --i) next = compile(node.parts[i - 1], next);
        return next;
      case Kind::alternatives: break;
    }
    std::size_t first = compile(node.parts.front(), next);
    for (std::size_t i = 1; i < node.parts.size(); ++i) {
      first = emit({Operation::fork, compile(node.parts[i], next), first});
    }
    return first;
  }

  std::size_t compile_repeat(const PatternNode& repeat, std::size_t next) {
    const PatternNode& part = repeat.parts.front();
    std::size_t first = next;
    if (repeat.max) {
      for (std::size_t i = repeat.min; i < *repeat.max; ++i) {
        first = emit({Operation::fork, compile(part, first), next});
      }
    } else {
      first = emit({Operation::fork, 0, next});
      const std::size_t body = compile(part, first);
      program_[first].next = body;
    }
    for (std::size_t i = 0; i < repeat.min; ++i) first = compile(part, first);
    return first;
  }

  /// Follows the instructions that read no character. Returns whether they reach a match.
  bool follow(std::vector<std::size_t> pending, bool at_start, bool at_end,
              std::vector<std::size_t>& waiting) {
    ++round_;
    while (!pending.empty()) {
      budget_.spend(1);
      const std::size_t at = pending.back();
      pending.pop_back();
      if (visited_in_[at] == round_) continue;
      visited_in_[at] = round_;
      const Instruction& instruction = program_[at];
      switch (instruction.operation) {
        case Operation::match: return true;
        case Operation::character: waiting.push_back(at); break;
        case Operation::fork: pending.insert(pending.end(), {instruction.next, instruction.other}); break;
        case Operation::text_start:
          if (at_start) pending.push_back(instruction.next);
          break;
        case Operation::text_end:
          if (at_end) pending.push_back(instruction.next);
          break;
      }
    }
    return false;
  }

  const State* state_of(const std::vector<std::size_t>& reached, bool at_start) {
    State state;
    if (follow(reached, at_start, false, state.waiting)) {
      state = {.accepts = true, .has_matched = true};
    } else {
      std::vector<std::size_t> unused;
      state.accepts = follow(reached, at_start, true, unused);
      std::ranges::sort(state.waiting);
    }
    return &*states_.insert(std::move(state)).first;
  }

  Alphabet& alphabet_;
  InclusionBudget& budget_;
  std::vector<Instruction> program_;
  std::size_t entry_;
  std::vector<std::size_t> visited_in_;
  std::size_t round_ = 0;
  std::set<State> states_;
  std::map<std::pair<const State*, std::size_t>, const State*> transitions_;
};

/// Searches the product of the two automata for a string that only `narrow` accepts.
bool language_includes(const PatternNode& wide_pattern, const PatternNode& narrow_pattern, WorkMeter& meter) {
  InclusionBudget budget(meter);
  Alphabet alphabet(budget);
  SearchAutomaton wide(wide_pattern, alphabet, budget);
  SearchAutomaton narrow(narrow_pattern, alphabet, budget);
  const std::vector<std::size_t> symbols = alphabet.representatives();

  std::vector pending{std::pair(wide.start(), narrow.start())};
  std::set seen(pending.begin(), pending.end());
  for (std::size_t i = 0; i < pending.size(); ++i) {
    const auto [in_wide, in_narrow] = pending[i];
    if (in_narrow->accepts && !in_wide->accepts) return false;
    if (in_wide->has_matched) continue;
    for (const std::size_t symbol : symbols) {
      budget.spend(8);
      const std::pair next(wide.after(in_wide, symbol), narrow.after(in_narrow, symbol));
      if (seen.insert(next).second) pending.push_back(next);
    }
  }
  return true;
}

}  // namespace

bool pattern_includes(std::string_view wide, std::string_view narrow, Patterns& patterns, WorkMeter& meter) {
  if (wide == narrow) return true;
  if (std::max(wide.size(), narrow.size()) > longest_compared_pattern) return false;
  if (patterns.fault(wide, newest_release) || patterns.fault(narrow, newest_release)) return false;
  meter.spend(wide.size() + narrow.size());
  const auto wide_pattern = parse_pattern(wide);
  const auto narrow_pattern = parse_pattern(narrow);
  try {
    return wide_pattern && narrow_pattern && language_includes(*wide_pattern, *narrow_pattern, meter);
  } catch (const Undecided&) {
    return false;
  }
}

}  // namespace crdgate
