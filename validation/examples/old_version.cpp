#include "validation/examples/old_version.hpp"

#include <string>
#include <utility>

#include <fmt/format.h>

#include "validation/impact/convert.hpp"
#include "validation/impact/lost_values.hpp"
#include "validation/model/names.hpp"
#include "validation/objects/normalize.hpp"
#include "validation/objects/stored_object.hpp"
#include "validation/objects/write.hpp"

namespace crdgate::examples {

OldVersion::OldVersion(const Crd& crd, const Version& version, Validator& validator)
    : crd_(crd), version_(version), validator_(validator), rule_ways_(ways_to_rules(version.schema.get())) {}

void OldVersion::identify(Value& object) const {
  const std::string_view name = object["metadata"]["name"].text();
  object.set("metadata", Value::object({{"name", is_dns_subdomain(name) ? name : example_name}}));
  object.set("apiVersion", fmt::format("{}/{}", crd_.group, version_.name));
  object.set("kind", crd_.names.kind);
}

std::vector<const Clues*> OldVersion::faults_of(const Value& object) {
  std::vector<const Clues*> faults;
  if (!version_.schema) return faults;
  Value defaulted = object;
  apply_defaults(defaulted, *version_.schema, validator_.meter());
  Way at;
  find_keyword_faults(defaulted, *version_.schema, at, faults);
  ViolationSink sink = ViolationSink::passing_to([&](const Violation& violation) {
    const auto [clues, is_new] = clues_.try_emplace(violation.rule);
    if (is_new) clues->second.add_rule(*violation.rule, rule_ways_.at(violation.rule));
    faults.push_back(&clues->second);
  });
  check_rules_for(Write::restore, defaulted, version_, validator_, sink);
  return faults;
}

void OldVersion::find_keyword_faults(const Value& value, const Schema& schema, Way& at,
                                     std::vector<const Clues*>& faults) {
  ViolationSink sink;
  validator_.check_node(value, schema, Path(), false, sink);
  if (const std::size_t count = sink.found().violations.size(); count > 0) {
    const auto [clues, is_new] = clues_.try_emplace(&schema);
    if (is_new) {
      clues->second.add_schema(schema, at);
      clues->second.add_way(at);
    }
    faults.insert(faults.end(), count, &clues->second);
  }
  at.emplace_back();
  for (const Value& item : value.items()) {
    if (schema.items) find_keyword_faults(item, *schema.items, at, faults);
  }
  for (const auto& [key, member] : value.members()) {
    at.back() = schema.property(key) != nullptr ? Way::value_type(key) : std::nullopt;
    if (const Schema* below = schema.member(key)) find_keyword_faults(member, *below, at, faults);
  }
  at.pop_back();
}

/// Not even an empty value may go, here or on the way to storage.
bool OldVersion::keeps_whole(const Value& object) {
  bool is_whole = true;
  for (const Version* version : {&version_, crd_.storage_version()}) {
    if (version != nullptr)
      convert(object, crd_, *version, validator_.meter(),
              [&](const Path&, const Value&) { is_whole = false; });
  }
  return is_whole;
}

std::optional<Value> OldVersion::store(const Value& object) {
  std::optional<Value> stored = write_object({WriteKind::create, crd_, version_, object}, validator_).stored;
  if (const Value* status = object.find("status"); stored && status != nullptr && version_.has_status()) {
    Value with_status = *stored;
    with_status.set("status", *status);
    stored = write_object({WriteKind::status, crd_, version_, std::move(with_status), &*stored}, validator_)
                 .stored;
  }
  const bool is_whole =
      stored && keeps_whole(object) && lost_values(object, *stored, version_.schema.get()).empty();
  return is_whole ? stored : std::nullopt;
}

bool OldVersion::allows_edit(const Value& stored, const Value& edited) {
  return keeps_whole(edited) &&
         write_object({WriteKind::update, crd_, version_, edited, &stored}, validator_).is_accepted();
}

}  // namespace crdgate::examples
