#include "validation/objects/causes.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "validation/formats/go_text.hpp"
#include "validation/objects/violations.hpp"

namespace crdgate {
namespace {

std::string_view words_for(Cause::Reason reason) {
  switch (reason) {
    case Cause::Reason::invalid:
    case Cause::Reason::wrong_type: break;
    case Cause::Reason::required: return "Required value";
    case Cause::Reason::unsupported: return "Unsupported value";
    case Cause::Reason::forbidden: return "Forbidden";
    case Cause::Reason::duplicate: return "Duplicate value";
    case Cause::Reason::too_long: return "Too long";
    case Cause::Reason::too_many: return "Too many";
  }
  return "Invalid value";
}

std::string field_text(const Path& path) {
  if (path.is_root()) return "";
  const std::string above = field_text(*path.parent());
  switch (path.last_step()) {
    case Step::Kind::items: return fmt::format("{}[{}]", above, path.item_number());
    case Step::Kind::other_members: return fmt::format("{}[{}]", above, path.name());
    case Step::Kind::member: break;
  }
  return fmt::format("{}{}{}", above, above.empty() ? "" : ".", path.name());
}

}  // namespace

std::string Cause::text() const {
  // A fault in the types of the resource's own metadata is an error of Go's JSON decoder.
  if (check == Check::decoding && field.empty()) return detail;
  std::string whole = fmt::format("{}: {}", field, words_for(reason));
  if (!value.empty()) whole.append(": ").append(value);
  if (!detail.empty()) whole.append(": ").append(detail);
  return whole;
}

void Causes::add(Cause cause) {
  if (!is_full()) causes_.push_back(std::move(cause));
}

void Causes::add_invalid(Cause::Check check, std::string field, const Value& value, std::string detail) {
  add({check, Cause::Reason::invalid, std::move(field), shown(value), std::move(detail)});
}

void Causes::add_skipped_rules() {
  add_invalid(Cause::Check::rules, field(Path()), {},
              "some validation rules were not checked because the object was invalid; correct the existing "
              "errors to complete validation");
}

bool Causes::stop_rules() const {
  return std::ranges::any_of(causes_, [&](const Cause& cause) {
    using enum Cause::Reason;
    return cause.reason == wrong_type || cause.reason == required || cause.reason == too_long ||
           cause.reason == too_many ||
           (cause.reason == unsupported && release_ >= wording_since::enum_stops_rules);
  });
}

bool Causes::is_full() const {
  return causes_.size() >= max_violations;
}

std::vector<Cause> Causes::take() {
  std::vector<Cause> causes = std::exchange(causes_, {});
  std::ranges::stable_sort(causes, {}, &Cause::check);
  // A request that cannot be decoded is not validated.
  if (!causes.empty() && causes.front().check == Cause::Check::decoding) causes.resize(1);
  std::set<std::string> seen;
  std::erase_if(causes, [&](const Cause& cause) {
    // With no index in its words, a keyword is reported for the first item that breaks it.
    const bool ignores_value =
        cause.check == Cause::Check::schema && release_ < wording_since::indexes_in_causes;
    return !seen.insert(ignores_value ? cause.field + ' ' + cause.detail : cause.text()).second;
  });
  return causes;
}

std::string Causes::shown(const Value& value) const {
  const bool is_scalar = value.is_string() || value.is_number() || value.is_boolean();
  if (!is_scalar && release_ >= wording_since::json_values) return go_json(value);
  return value.is_null() ? R"("null")" : go_syntax(value);
}

std::string Causes::field(const Path& path) const {
  return path.is_root() && release_ >= wording_since::values_in_causes ? "<nil>" : field_text(path);
}

std::string Causes::too_long_detail(std::int64_t most) const {
  return fmt::format("may not be more than {} byte{}", most,
                     most == 1 && release_ >= wording_since::json_values ? "" : "s");
}

}  // namespace crdgate
