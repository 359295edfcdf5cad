#include "validation/impact/object_scan.hpp"

#include <algorithm>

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
    : scan_(scan),
      most_named_(most_named),
      judge_(plan, scan, validator, meter),
      result_(ScanResult::unstarted(scan)) {}

void ObjectScan::add(Value object) {
  const Value identity =
      Value::object({{"namespace", object["metadata"]["namespace"]}, {"name", object["metadata"]["name"]}});
  record(identity, judge_.judge(std::move(object)));
}

void ObjectScan::add_unchecked(const Value& metadata, std::string_view cause) {
  record(metadata, judge_.judge_unreadable(cause));
}

void ObjectScan::restart() {
  const std::size_t expected = result_.expected;
  result_ = ScanResult::unstarted(scan_);
  result_.expected = expected;
}

void ObjectScan::record(const Value& metadata, const std::vector<Harms>& harms) {
  for (std::size_t pair = 0; pair < harms.size(); ++pair) {
    for (const auto& [change, harm] : harms[pair]) {
      Impact& impact = result_.impacts[pair][change];
      if (harm.level == HarmLevel::serious && impact.worst() != HarmLevel::serious) ++result_.harmful_changes;
      impact.add(metadata, harm, most_named_);
    }
  }
  ++result_.seen;
}

ScanResult ObjectScan::finish(ListStatus listing) && {
  result_.status = std::move(listing);
  return std::move(result_);
}

}  // namespace crdgate
