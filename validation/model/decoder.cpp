#include "validation/model/decoder.hpp"

#include <algorithm>
#include <utility>

#include "validation/document/text.hpp"

namespace crdgate {

void Decoding::record(DecodingFault fault, const Path& path, bool in_schema,
                      std::span<const std::string_view> known) {
  constexpr std::size_t most_of_a_kind = 200;
  const bool unknown = fault.kind == DecodingFault::Kind::unknown_field;
  if (++fault_counts.at(unknown ? 1 + static_cast<int>(fault.unreported) : 0) > most_of_a_kind) return;
  fault.version = version;
  fault.field = in_schema ? path.field() : path.key(fault.key).str();
  if (!in_schema && fault.field.starts_with('.')) fault.field.erase(0, 1);
  if (unknown) fault.hint = nearest(fault.key, known).value_or("");
  faults.push_back(std::move(fault));
}

bool Decoder::expect(std::string_view key, const Value& value, Value::Kind kind) {
  if (value.kind() == kind || (kind == Value::Kind::real && value.is_integer())) return true;
  if (!value.is_null()) wrong_type(key, value, describe(kind));
  return false;
}

void Decoder::wrong_type(std::string_view key, const Value& value, std::string_view expected,
                         bool looks_like_keyword) {
  decoding_.record({.kind = DecodingFault::Kind::wrong_type,
                    .key = key,
                    .hint = expected,
                    .found = value.kind(),
                    .looks_like_keyword = looks_like_keyword,
                    .position = value.position},
                   path_, in_schema_, {});
}

void Decoder::unknown(std::string_view key, const Value& value, std::span<const std::string_view> known) {
  decoding_.record({.kind = DecodingFault::Kind::unknown_field,
                    .key = key,
                    .found = value.kind(),
                    .unreported = unreported_,
                    .looks_like_property = in_schema_ && value["type"].is_string(),
                    .position = value.position},
                   path_, in_schema_, known);
}

std::optional<std::string_view> Decoder::text(std::string_view key, const Value& value) {
  return expect(key, value, Value::Kind::string) ? std::optional(value.text()) : std::nullopt;
}

std::optional<bool> Decoder::flag(std::string_view key, const Value& value) {
  return expect(key, value, Value::Kind::boolean) ? std::optional(value.boolean()) : std::nullopt;
}

std::optional<std::int64_t> Decoder::integer(std::string_view key, const Value& value) {
  return expect(key, value, Value::Kind::integer) ? std::optional(value.integer()) : std::nullopt;
}

std::optional<double> Decoder::number(std::string_view key, const Value& value) {
  return expect(key, value, Value::Kind::real) ? std::optional(value.number()) : std::nullopt;
}

std::span<const Value> Decoder::list(std::string_view key, const Value& value) {
  expect(key, value, Value::Kind::array);
  return value.items();
}

std::vector<std::string_view> Decoder::texts(std::string_view key, const Value& value) {
  std::vector<std::string_view> result;
  for (const Value& item : list(key, value)) {
    if (!item.is_string() && !item.is_null()) wrong_type(key, item, "a list of strings");
    result.push_back(item.text());
  }
  return result;
}

const Value& Fields::raw(std::string_view key) {
  known_.push_back(key);
  return object_[key];
}

std::optional<std::int64_t> Fields::integer32(std::string_view key) {
  const auto number = integer(key);
  if (number && !std::in_range<std::int32_t>(*number)) {
    decoder_.wrong_type(key, object_[key], "a 32-bit integer");
  }
  return number;
}

bool Fields::lacks(std::string_view key) const {
  return object_.find(key) == nullptr && std::ranges::count(known_, key) > 0;
}

void Fields::finish() {
  for (const auto& [key, value] : object_.members()) {
    if (std::ranges::find(known_, key) == known_.end()) decoder_.unknown(key, value, known_);
  }
}

}  // namespace crdgate
