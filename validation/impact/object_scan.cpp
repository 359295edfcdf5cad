#include "validation/impact/object_scan.hpp"

#include <algorithm>

#include "validation/document/json.hpp"
#include "validation/impact/scan_projection.hpp"

namespace crdgate {
namespace {

constexpr std::size_t most_in_a_batch = 50;
constexpr std::size_t most_batch_bytes = std::size_t{256} << 10U;

/// True also if the tally has more objects than names, since this one may be among those.
bool may_hold(const ObjectTally& tally, const Value& metadata) {
  return tally.count > tally.named.size() ||
         std::ranges::any_of(tally.named, [&](const HarmedObject& object) {
           return object.name == metadata["name"].text() &&
                  object.namespace_name == metadata["namespace"].text();
         });
}

}  // namespace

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
                       std::size_t most_named, ScanResult earlier, Observer observe, ObjectSource* source)
    : scan_(scan),
      projection_(projection_for(scan)),
      most_named_(most_named),
      judge_(plan, scan, validator, meter, source != nullptr && source->is_export()),
      observe_(std::move(observe)),
      result_(std::move(earlier)) {
  auto converter =
      source != nullptr && scan.needs_round_trips() ? source->converter_for(*plan.stored) : nullptr;
  if (converter) round_trips_.emplace(plan, scan.pairs.front(), std::move(converter), meter);
}

void ObjectScan::add(Value object) {
  if (round_trips_) {
    batch_bytes_ += to_json(object).size();
    batch_.push_back(std::move(object));
    if (batch_.size() == most_in_a_batch || batch_bytes_ >= most_batch_bytes) try_batch();
    return;
  }
  const Value identity =
      Value::object({{"namespace", object["metadata"]["namespace"]}, {"name", object["metadata"]["name"]}});
  record(identity, judge_.judge(std::move(object)));
}

void ObjectScan::try_batch() {
  const std::vector<Value> objects = std::exchange(batch_, {});
  batch_bytes_ = 0;
  std::vector<Harm> harms = round_trips_->try_on(objects);
  for (std::size_t i = 0; i < objects.size(); ++i)
    record(objects[i]["metadata"], {Harms{{0, std::move(harms[i])}}});
}

void ObjectScan::add_unchecked(const Value& metadata, std::string_view cause) {
  record(metadata, judge_.judge_unreadable(cause));
}

void ObjectScan::expect(std::size_t total) {
  result_.expected = total;
  observe_(result_, ScanNews::list);
}

void ObjectScan::restart() {
  batch_.clear();
  batch_bytes_ = 0;
  result_.status = ListStatus::unfinished();
  result_.seen = 0;
  for (std::vector<Impact>& of_pair : result_.impacts) {
    for (Impact& impact : of_pair) {
      impact = {.harmed = std::move(impact.harmed)};
      for (const auto& [level, tally] : impact.harmed) unconfirmed_.emplace(&impact, level);
    }
  }
  observe_(result_, ScanNews::list);
}

void ObjectScan::set_status(ListStatus status) {
  if (round_trips_ && status.complete()) {
    try_batch();
    // The objects are named as unchecked too. As a failed read, the result serves no later apply.
    if (const auto& failure = round_trips_->failure())
      status = {ListStatus::Outcome::failed, "the conversion webhook failed", failure->fix};
  }
  if (status.complete()) {
    // Later writes may have added or deleted objects. Files have no revision, and no later writes.
    if (result_.status.complete() && status.position.revision != 0) result_.seen = status.position.count;
    for (const auto& [impact, level] : std::exchange(unconfirmed_, {})) {
      impact->harmed.erase(level);
      if (level == HarmLevel::serious) --result_.harmful_changes;
    }
  }
  result_.status = std::move(status);
  observe_(result_, ScanNews::list);
}

void ObjectScan::record(const Value& metadata, const std::vector<Harms>& harms) {
  const bool is_later_write = result_.status.complete();
  for (std::size_t pair = 0; pair < harms.size(); ++pair) {
    for (const auto& [change, harm] : harms[pair]) {
      Impact& impact = result_.impacts[pair][change];
      if (harm.level == HarmLevel::serious && impact.worst() != HarmLevel::serious) ++result_.harmful_changes;
      if (is_later_write) {
        record_write(impact, metadata, harm);
        continue;
      }
      if (unconfirmed_.erase({&impact, harm.level}) > 0) impact.harmed.erase(harm.level);
      impact.add(metadata, harm, most_named_);
    }
  }
  ++(is_later_write ? later_writes_ : result_.seen);
  observe_(result_, ScanNews::object);
}

/// Leaves out what may have been counted for this object already.
void ObjectScan::record_write(Impact& impact, const Value& metadata, Harm harm) const {
  const auto tally = impact.harmed.find(harm.level);
  if (tally != impact.harmed.end() && may_hold(tally->second.objects, metadata)) harm.level = HarmLevel::none;
  if (harm.gap.possible <= impact.gap.possible && may_hold(impact.unchecked, metadata)) harm.gap = {};
  impact.add(metadata, harm, most_named_);
}

}  // namespace crdgate
