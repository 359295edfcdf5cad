#include "validation/objects/stored_object.hpp"

#include <algorithm>

namespace crdgate {

void check_rules_for(Write write, const Value& object, const Version& version, Validator& validator,
                     ViolationSink& sink) {
  if (!version.schema) return;
  const bool drops_status =
      write == Write::restore && version.has_status() && object.find("status") != nullptr;
  const bool root_rule_can_tell =
      !version.schema->cel_rules.empty() && (drops_status || write == Write::metadata_update);
  if (!root_rule_can_tell) {
    return validator.check_rules(object, version, write == Write::restore ? nullptr : &object, sink);
  }

  Value written = object;
  if (write == Write::metadata_update) {
    Value metadata = object["metadata"];
    metadata.set("finalizers", object["metadata"]["finalizers"]).push("crdgate.dev/probe");
    written.set("metadata", std::move(metadata));
    return validator.check_rules(written, version, &object, sink);
  }
  written.erase("status");
  validator.check_rules(written, version, nullptr, sink);
  ViolationSink with_status([](const Violation& violation) { return violation.is_in_status; });
  validator.check_rules(object, version, nullptr, with_status);
  Validation of_status = with_status.take();
  for (Violation& violation : of_status.violations) sink.add(std::move(violation));
  for (Violation& constraint : of_status.unchecked) sink.add_unchecked(std::move(constraint));
}

}  // namespace crdgate
