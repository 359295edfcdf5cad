#include "validation/model/finding_sink.hpp"

#include "validation/document/text.hpp"

namespace crdgate {

FindingSink::FindingSink(std::string_view crd, const Limits& limits)
    : crd_(printable(shorten(crd, 253))), meter_({.lacks_memory = limits.lacks_memory}) {}

Finding& FindingSink::add(const Rule& rule, Location place, std::string message, std::string fix) {
  if (findings_.size() == max_findings) {
    throw LimitExceeded("the CRD has more than the limit of " + count_of(max_findings, "finding"));
  }
  meter_.spend();
  meter_.make_room_in(findings_);
  findings_.push_back({.rule = &rule,
                       .crd = crd_,
                       .version = printable(shorten(place.version, 63)),
                       .field = std::move(place.field),
                       .message = std::move(message),
                       .fix = std::move(fix),
                       .position = place.position,
                       .inside_value = place.inside_value});
  return findings_.back();
}

}  // namespace crdgate
