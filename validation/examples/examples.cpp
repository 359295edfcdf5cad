#include "validation/examples/examples.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "validation/changes/fingerprint.hpp"
#include "validation/examples/excerpt.hpp"
#include "validation/examples/search.hpp"
#include "validation/objects/normalize.hpp"

namespace crdgate {
namespace examples {
namespace {

/// In steps: for one change, and for all the changes of a CRD.
struct Allowance {
  std::size_t each;
  std::size_t all;
};

/// Most examples are found at once. Every change has had that chance before any gets a long search.
constexpr std::array passes{Allowance{30'000, 20'000'000}, Allowance{400'000, 4'000'000}};
constexpr std::size_t most_samples = 8;
constexpr std::size_t most_precedents = 4;

bool needs_example(const Finding& finding) {
  if (finding.severity != Severity::error || finding.change == nullptr || !finding.field.starts_with('.'))
    return false;
  return finding.change->risk == Risk::refuses_values || finding.change->risk == Risk::drops_data;
}

/// An API server has written these, so the object is no sample.
bool was_stored(const Value& object) {
  return !object["metadata"]["uid"].is_null() || !object["metadata"]["managedFields"].is_null();
}

class ExampleFinder {
 public:
  ExampleFinder(const Plan& plan, std::span<const Value* const> samples, Release release)
      : plan_(plan), all_samples_(samples), bench_(release) {
    for (const PlannedScan& scan : plan.scans) {
      for (const VersionPair& pair : scan.pairs) {
        for (const Change& change : pair.diff.changes) pairs_.emplace(&change, &pair);
      }
    }
  }

  void run(std::span<Finding* const> findings) {
    std::uint32_t seed = 0;
    for (const auto& [each, all] : passes) {
      ++seed;
      const std::size_t end = bench_.budget.spent() + all;
      for (Finding* finding : findings) {
        if (finding->example || bench_.budget.spent() >= end) continue;
        bench_.budget.allow(each);
        if (std::optional<ExampleObject> example = find(*finding->change, seed)) {
          choose_excerpt(*example, *finding->change);
          remember(*example, *finding->change);
          finding->example = std::make_shared<const ExampleObject>(std::move(*example));
        }
      }
    }
  }

 private:
  std::optional<ExampleObject> find(const Change& change, std::uint32_t seed) {
    const Crd& crd = *plan_.stored;
    const auto scanned = pairs_.find(&change);
    const VersionPair* pair = scanned != pairs_.end() ? scanned->second : nullptr;
    const Version* before = pair != nullptr ? pair->before : crd.version(change.version);
    const Version* through = before != nullptr && before->served ? before : crd.readable_version();
    const Version* after = plan_.proposed->version(change.version);
    if (through == nullptr || after == nullptr) return std::nullopt;

    UpdateSimulator* simulator =
        pair == nullptr
            ? nullptr
            : &simulators_.try_emplace(pair, plan_, *pair, bench_.validator, bench_.budget.meter())
                   .first->second;
    OldVersion& old_version =
        old_versions_.try_emplace(through, crd, *through, bench_.validator).first->second;
    const auto [rules, is_new] = new_rules_.try_emplace(after);
    if (is_new) rules->second = ways_to_rules(after->schema.get());
    try {
      return search({plan_, change, pair, simulator}, old_version, rules->second,
                    {samples_at(*through), precedents_for(change)}, bench_, seed);
    } catch (const LimitExceeded&) {
      return std::nullopt;
    }
  }

  std::vector<Value>& precedents_for(const Change& change) {
    return precedents_[{change.rule, values_of(change)}];
  }

  void remember(const ExampleObject& example, const Change& change) {
    std::vector<Value>& precedents = precedents_for(change);
    for (const Value* value : values_at(example.object, anchor_of(change))) {
      if (precedents.size() < most_precedents && std::ranges::count(precedents, *value) == 0)
        precedents.push_back(*value);
    }
  }

  const std::vector<Value>& samples_at(const Version& version) {
    const auto [entry, is_new] = samples_.try_emplace(&version);
    if (!is_new) return entry->second;
    const Crd& crd = *plan_.stored;
    const std::string api_version = fmt::format("{}/{}", crd.group, version.name);
    for (const Value* sample : all_samples_) {
      const bool fits =
          (*sample)["kind"].text() == crd.names.kind && (*sample)["apiVersion"].text() == api_version;
      if (fits && !was_stored(*sample) && entry->second.size() < most_samples)
        prune_resource(entry->second.emplace_back(*sample), crd, version);
    }
    return entry->second;
  }

  const Plan& plan_;
  std::span<const Value* const> all_samples_;
  Workbench bench_;
  std::unordered_map<const Change*, const VersionPair*> pairs_;
  std::map<const VersionPair*, UpdateSimulator> simulators_;
  std::map<const Version*, OldVersion> old_versions_;
  std::map<const Version*, RuleWays> new_rules_;
  std::map<const Version*, std::vector<Value>> samples_;
  std::map<std::pair<const Rule*, std::string>, std::vector<Value>> precedents_;
};

}  // namespace
}  // namespace examples

void add_examples(Verdict& verdict, std::span<const Value* const> samples, Release release) {
  std::vector<Finding*> errors;
  for (Finding& finding : verdict.findings) {
    if (examples::needs_example(finding)) errors.push_back(&finding);
  }
  if (errors.empty()) return;
  examples::ExampleFinder(*verdict.plan, samples, release).run(errors);
  for (Finding* finding : errors) {
    finding->is_undecided = !finding->example;
    if (finding->is_undecided) finding->message += "; no example was found, but it could not be proved safe";
  }
}

}  // namespace crdgate
