#include "validation/impact/object_scan.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "validation/document/text.hpp"

namespace crdgate {

ScanResult ScanResult::unstarted(const PlannedScan& scan) {
  ScanResult result;
  for (const VersionPair& pair : scan.pairs) result.impacts.emplace_back(pair.diff.changes.size());
  return result;
}

bool ScanResult::checked_all() const {
  const auto has_no_gap = [](const Impact& impact) { return impact.unchecked.count == 0; };
  return status.complete() && std::ranges::all_of(impacts, [&](const auto& of_pair) {
           return std::ranges::all_of(of_pair, has_no_gap);
         });
}

ObjectScan::ObjectScan(const Plan& plan, const PlannedScan& scan, Validator& validator, WorkMeter& meter,
                       std::size_t most_named)
    : plan_(plan), scan_(scan), most_named_(most_named), result_(ScanResult::unstarted(scan)) {
  if (scan.reads_only_metadata()) return;
  for (const VersionPair& pair : scan.pairs) simulators_.emplace_back(plan, scan, pair, validator, meter);
}

void ObjectScan::add(Value object) {
  if (scan_.reads_only_metadata()) {
    for (std::size_t pair = 0; pair < scan_.pairs.size(); ++pair) {
      record_use(result_.impacts[pair].front(), object["metadata"], scan_.pairs[pair]);
    }
    ++result_.seen;
    return;
  }
  if (plan_.stored->conversion.by_webhook() && version_of(object["apiVersion"]) != scan_.read_at->name) {
    ++unconverted_;
    return;
  }
  const Value identity =
      Value::object({{"namespace", object["metadata"]["namespace"]}, {"name", object["metadata"]["name"]}});
  const auto try_pair = [&](std::size_t pair, Value subject) {
    for (const auto& [change, harm] : simulators_[pair].simulate(std::move(subject))) {
      record(result_.impacts[pair][change], identity, harm);
    }
  };
  for (std::size_t pair = 1; pair < simulators_.size(); ++pair) try_pair(pair, object);
  try_pair(0, std::move(object));
  ++result_.seen;
}

void ObjectScan::add_unchecked(const Value& metadata, std::string_view cause) {
  Harm harm;
  harm.unchecked = cause;
  for (std::vector<Impact>& of_pair : result_.impacts) {
    for (Impact& impact : of_pair) record(impact, metadata, harm);
  }
  ++result_.seen;
}

void ObjectScan::restart() {
  unconverted_ = 0;
  expect(std::exchange(result_, ScanResult::unstarted(scan_)).expected);
}

void ObjectScan::record_use(Impact& impact, const Value& metadata, const VersionPair& ended) {
  const VersionUse use(metadata, ended.before->name);
  if (!use.is_any()) return;
  const bool breaks_every_apply = ended.after == nullptr && use.has_entry && use.is_applied_server_side;
  const bool is_harmed = use.is_applied() || breaks_every_apply;
  add_user_of_version(is_harmed ? impact.harmed : impact.barely_harmed, metadata, use, most_named_);
  (is_harmed ? impact.managers_of_harmed : impact.managers_of_barely_harmed).add(use.managers());
  if (is_harmed && !std::exchange(impact.beyond_status, true)) ++result_.harmful_changes;
}

void ObjectScan::record(Impact& impact, const Value& metadata, const Harm& harm) {
  using Effect = HarmedObject::Effect;
  if (harm.is_any()) {
    const bool loses_data = harm.loss == Loss::data;
    impact.harmed.add(metadata, loses_data ? Effect::loses_data : Effect::invalid, harm.path, harm.frozen,
                      most_named_);
    impact.lose_data += loses_data ? 1 : 0;
    impact.invalid += harm.invalid ? 1 : 0;
    impact.frozen += harm.frozen ? 1 : 0;
    impact.status_frozen = impact.status_frozen || harm.status_frozen;
    if (harm.beyond_status && !std::exchange(impact.beyond_status, true)) ++result_.harmful_changes;
  } else if (harm.loss == Loss::empty_object) {
    impact.barely_harmed.add(metadata, Effect::loses_data, harm.path, false, most_named_);
  }
  if (harm.unchecked.empty()) return;
  if (impact.unchecked.count == 0) impact.unchecked_cause = harm.unchecked;
  impact.unchecked.add(metadata, Effect::invalid, "", false, names_in_a_message);
}

ScanResult ObjectScan::finish(ListStatus listing) && {
  result_.status = std::move(listing);
  if (result_.status.complete() && unconverted_ > 0) {
    result_.status = {ListStatus::Outcome::unavailable,
                      fmt::format("{} in another version, which only the conversion webhook can convert",
                                  unconverted_ == 1 ? "1 is" : fmt::format("{} are", unconverted_)),
                      fmt::format("Export them at version {}.", quote(scan_.read_at->name))};
  }
  return std::move(result_);
}

}  // namespace crdgate
