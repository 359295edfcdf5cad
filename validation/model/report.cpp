#include "validation/model/report.hpp"

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/model/budget.hpp"

namespace crdgate {

Report::Report(std::string_view crd, std::size_t max_mebibytes)
    : crd_(printable(shorten(crd, 253))), max_mebibytes_(max_mebibytes) {}

Finding& Report::add(const Rule& rule, Place place, std::string message, std::string fix) {
  bytes_ += sizeof(Finding) + crd_.size() + place.field.size() + message.size() + fix.size();
  if (bytes_ >> 20U >= max_mebibytes_) {
    throw LimitExceeded(fmt::format("the CRD's findings pass the limit of {} MiB", max_mebibytes_));
  }
  findings_.push_back({.rule = &rule,
                       .severity = rule.severity,
                       .crd = crd_,
                       .version = printable(shorten(place.version, 63)),
                       .field = std::move(place.field),
                       .message = std::move(message),
                       .fix = std::move(fix),
                       .position = place.position});
  return findings_.back();
}

}  // namespace crdgate
