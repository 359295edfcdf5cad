#include "validation/examples/value_maker.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace crdgate::examples {
namespace {

constexpr std::size_t longest_plain_string = 10'000;
/// Below that many levels, an invented value is plain.
constexpr int deepest_invention = 3;
/// Required lists within required lists can multiply to billions of values.
constexpr std::size_t most_plain_steps = 200'000;

std::size_t least_of(const CountRange& range, std::size_t at_most) {
  return std::min(static_cast<std::size_t>(std::max<std::int64_t>(range.min.value_or(0), 0)), at_most);
}

std::size_t size_of(const Value& container) {
  return container.items().size() + container.members().size();
}

bool is_untyped(const Schema& schema) {
  return schema.type.empty() && !schema.int_or_string;
}

std::size_t invent_count(const Clues& clues, Dice& dice, int depth) {
  constexpr std::array<std::size_t, 8> small{1, 1, 1, 2, 2, 2, 0, 3};
  const std::size_t count =
      !clues.counts.empty() && dice.one_in(depth == 0 ? 3 : 8) ? dice.pick(clues.counts) : dice.pick(small);
  return count <= (depth == 0 ? most_items : 10) ? count : 1;
}

}  // namespace

Value ValueMaker::plain(const PruningView& place) {
  meter_.spend();
  const Schema& schema = place.schema();
  if (schema.enumeration.empty() && schema.type == "object") return plain_object(place);
  if (schema.enumeration.empty() && schema.type == "array") {
    Value list = Value::array();
    fill(list, place, least_of(schema.bounds->item_count, most_items));
    return list;
  }
  return simple_values(place).front();
}

Value ValueMaker::plain_object(const PruningView& place) {
  const Schema& schema = place.schema();
  Value object = Value::object();
  for (const std::string_view name : schema.required) {
    const std::optional<PruningView> member = place.member(name);
    if (member && member->schema().default_value == nullptr) object.set(name, plain(*member));
  }
  if (schema.embedded_resource) {
    for (const auto& [name, usual] : {std::pair{"apiVersion", "example.com/v1"}, {"kind", "Example"}}) {
      const PruningView member = *place.member(name);
      object.set(name, validator_.accepts(usual, member.schema()) ? Value(usual) : plain(member));
    }
  }
  fill(object, place, least_of(schema.bounds->property_count, most_items));
  return object;
}

std::vector<Value> ValueMaker::scalars_to_try(const Schema& schema) {
  Clues own;
  own.add_schema(schema, {});
  std::vector<Value> values;
  if (const std::string_view sample = sample_of_format(schema.format); !sample.empty())
    values.emplace_back(sample);
  values.insert(values.end(), {"example", 1, true, 0, false});
  const std::size_t length = least_of(schema.bounds->length, longest_plain_string);
  values.emplace_back(strings_.plain(schema.pattern, std::max<std::size_t>(length, 1)));
  for (const std::string& pattern : own.patterns) {
    values.emplace_back(strings_.plain(pattern, length));
    Dice dice(1);
    for (int i = 0; i < 8; ++i) values.emplace_back(strings_.random(pattern, dice));
  }
  // Common strings are easier to read than random ones.
  const auto after_plain_ones = values.end() - static_cast<std::ptrdiff_t>(9 * own.patterns.size());
  values.insert(after_plain_ones, common_strings().begin() + 1, common_strings().end());
  values.insert(values.end(), own.values.begin(), own.values.end());
  values.insert(values.end(),
                {2, -1, 0.5, 3, 1.5, 10, 100, 100'000, std::int64_t{1} << 31U, -100'000, 0.001});
  return values;
}

std::span<const Value> ValueMaker::simple_values(const PruningView& place) {
  const Schema& schema = place.schema();
  const auto known = simple_values_.find(&schema);
  if (known != simple_values_.end()) return known->second;
  std::vector<Value> values = schema.enumeration.empty()
                                  ? scalars_to_try(schema)
                                  : std::vector<Value>(schema.enumeration.begin(), schema.enumeration.end());
  Value first = values.front();
  // A format makes an API server take a string for any type.
  std::erase_if(values, [&](const Value& value) {
    return (value.is_string() && !place.may_be("string")) || !validator_.accepts(value, schema);
  });
  if (values.empty()) values.push_back(std::move(first));
  return simple_values_.emplace(&schema, std::move(values)).first->second;
}

/// An item of a keyed list is known by its keys, so it spells out those that have a default too.
Value ValueMaker::with_keys(Value item, const PruningView& list) {
  for (const std::string_view key : list.schema().list_map_keys) {
    const Schema* declared = list.items().schema().property(key);
    if (declared != nullptr && declared->default_value != nullptr && item.is_object() &&
        item.find(key) == nullptr)
      item.set(key, *declared->default_value);
  }
  return item;
}

Value ValueMaker::numbered(Value value, const PruningView& place, std::size_t number) {
  meter_.spend();
  const Schema& schema = place.schema();
  if (number == 0) return value;
  if (value.is_object() && schema.enumeration.empty()) {
    value.for_each_member([&](std::string_view key, Value& member) {
      if (const auto below = place.member(key); below && !place.is_resource())
        member = numbered(std::move(member), *below, number);
    });
    return value;
  }
  if (value.is_array()) return value;
  Dice dice(static_cast<std::uint32_t>(number));
  const auto offset = static_cast<std::int64_t>(number);
  const bool can_count = value.is_integer() && std::abs(value.number()) < 0x1p62;
  for (Value other : {can_count ? Value(value.integer() + offset)
                                : Value(std::string(value.text()) + std::to_string(number)),
                      Value(strings_.random(schema.pattern, dice))}) {
    if (other.kind() == value.kind() && other != Value("") && validator_.accepts(other, schema)) return other;
  }
  const std::span<const Value> simple = simple_values(place);
  return simple[number % simple.size()];
}

/// Adds plain items or members, until there are `count` or the schema has no more.
void ValueMaker::fill(Value& container, const PruningView& place, std::size_t count) {
  if (size_of(container) >= count) return;
  const std::size_t steps_before = steps_;
  const auto wants_more = [&] {
    return size_of(container) < count && ++steps_ - steps_before < most_plain_steps;
  };
  if (container.is_array()) {
    while (wants_more()) container.push(numbered(plain_item(place), place.items(), size_of(container)));
    return;
  }
  for (const Property& property : place.schema().properties) {
    const bool is_managed = place.is_resource() && is_resource_field(property.name);
    if (!is_managed && container.find(property.name) == nullptr && wants_more())
      container.set(property.name, plain(place.member(property)));
  }
  const std::optional<PruningView> entry = place.other_members();
  for (std::size_t number = 1; entry && wants_more(); ++number)
    container.set("key" + std::to_string(number), plain(*entry));
}

void ValueMaker::reach(Value& value, const PruningView& place, WayView way) {
  if (way.empty()) return;
  if (!way.front() && place.schema().type == "array") {
    if (value.items().empty()) value.push(plain_item(place));
    return reach(value.items().front(), place.items(), way.subspan(1));
  }
  const std::string key = way.front().value_or("key1");
  const std::optional<PruningView> member = place.member(key);
  if (!member || !place.may_be("object")) return;
  Value* below = value.find(key);
  reach(below != nullptr ? *below : value.set(key, plain(*member)), *member, way.subspan(1));
}

void ValueMaker::vary(Value& value, const PruningView& place, WayView way, const Clues& clues, Dice& dice) {
  meter_.spend();
  if (way.empty()) {
    value = invent(place, {clues, dice});
  } else if (place.schema().type == "array" || (value.is_array() && !way.front())) {
    const std::size_t size = value.items().size();
    const bool has_room = std::cmp_less(size, place.schema().bounds->item_count.max.value_or(most_items));
    if (size == 0 || (has_room && dice.one_in(5)))
      value.push(size > 0 && dice.one_in(2) ? dice.pick(value.items()) : plain_item(place));
    const std::size_t index = value.items().size() > size ? size : dice.below(size);
    vary(value.items()[index], place.items(), way.subspan(1), clues, dice);
  } else if (place.may_be("object")) {
    if (!value.is_object()) value = plain_object(place);
    vary_member(value, place, way, {clues, dice});
  }
}

void ValueMaker::vary_member(Value& object, const PruningView& place, WayView way, const Draw& draw) {
  const bool reuses_key = !way.front() && !object.members().empty() && !draw.dice.one_in(4);
  const std::string key = way.front()  ? *way.front()
                          : reuses_key ? draw.dice.pick(object.members()).key
                                       : invent_key(draw);
  const std::optional<PruningView> member = place.member(key);
  if (!member) return;
  const bool is_needed = place.schema().is_required(key) && member->schema().default_value == nullptr;
  Value* below = object.find(key);
  if (way.size() == 1 && !is_needed && draw.dice.one_in(below != nullptr ? 3 : 8)) return object.erase(key);
  vary(below != nullptr ? *below : object.set(key, plain(*member)), *member, way.subspan(1), draw.clues,
       draw.dice);
}

Value ValueMaker::invent(const PruningView& place, const Draw& draw) {
  meter_.spend(2);
  const Schema& schema = place.schema();
  if (schema.nullable && schema.enumeration.empty() && draw.dice.one_in(8)) return {};
  if (!schema.enumeration.empty()) return invent_scalar(place, draw);
  const std::string_view type =
      is_untyped(schema) ? draw.dice.pick(std::array{"", "", "object", "array"}) : schema.type;
  if (type != "object" && type != "array") return invent_scalar(place, draw);
  if (draw.depth >= deepest_invention) return plain(place);
  return type == "array" ? invent_list(place, draw) : invent_object(place, draw);
}

Value ValueMaker::invent_scalar(const PruningView& place, const Draw& draw) {
  const Schema& schema = place.schema();
  const bool can_be_any_string = schema.enumeration.empty() && place.may_be("string");
  constexpr int attempts = 4;
  for (int attempt = 0; attempt < attempts && !draw.dice.one_in(3); ++attempt) {
    const bool makes_string = can_be_any_string && (draw.clues.values.empty() || draw.dice.one_in(2));
    if (!makes_string && draw.clues.values.empty()) break;
    Value value = makes_string ? Value(invent_string(schema, draw)) : draw.dice.pick(draw.clues.values);
    meter_.spend(1 + (value.text().size() / 64));
    if ((!value.is_string() || place.may_be("string")) && validator_.accepts(value, schema)) return value;
  }
  return draw.dice.pick_early(simple_values(place));
}

std::string ValueMaker::invent_string(const Schema& schema, const Draw& draw) {
  const auto& [clues, dice, depth] = draw;
  if (!clues.counts.empty() && dice.one_in(2)) return strings_.plain(schema.pattern, dice.pick(clues.counts));
  std::string text;
  if (!schema.pattern.empty() && !dice.one_in(4)) {
    text = strings_.random(schema.pattern, dice);
  } else if (!clues.patterns.empty() && dice.one_in(2)) {
    text = strings_.random(dice.pick(clues.patterns), dice);
  } else if (!clues.values.empty()) {
    text = dice.pick(clues.values).text();
  }
  // A constant may stand for a prefix, a suffix or a separator, and a pattern need not be anchored.
  if (dice.one_in(3)) text.insert(0, dice.pick_early(common_strings()));
  if (dice.one_in(3)) text.append(dice.pick_early(common_strings()));
  return text;
}

std::string ValueMaker::invent_key(const Draw& draw) {
  static const Schema any_key{.type = "string"};
  std::string key(invent_scalar(PruningView::root(&any_key, true), draw).text());
  return key.empty() ? "key1" : key;
}

Value ValueMaker::invent_list(const PruningView& place, const Draw& draw) {
  const CountRange& range = place.schema().bounds->item_count;
  std::size_t count = std::max(invent_count(draw.clues, draw.dice, draw.depth), least_of(range, most_items));
  if (range.max >= 0) count = std::min(count, static_cast<std::size_t>(*range.max));
  Value list = Value::array();
  constexpr std::size_t most_invented = 3;
  for (std::size_t i = 0; i < count && count <= most_invented; ++i)
    list.push(i > 0 && draw.dice.one_in(4) ? list.items().back()
                                           : with_keys(invent(place.items(), draw.deeper()), place));
  fill(list, place, count);
  return list;
}

Value ValueMaker::invent_object(const PruningView& place, const Draw& draw) {
  const Schema& schema = place.schema();
  Value object = plain_object(place);
  if (draw.dice.one_in(3)) return object;
  for (int i = 0; i < 2 && !schema.properties.empty(); ++i) {
    const Property& property = draw.dice.pick(schema.properties);
    if ((i == 0 || draw.dice.one_in(2)) && !(place.is_resource() && is_resource_field(property.name)))
      object.set(property.name, invent(place.member(property), draw.deeper()));
  }
  if (const auto entry = place.other_members(); entry && (schema.properties.empty() || draw.dice.one_in(2))) {
    const std::string key = invent_key(draw);
    if (schema.property(key) == nullptr) object.set(key, invent(*entry, draw.deeper()));
  }
  if (draw.dice.one_in(2)) fill(object, place, invent_count(draw.clues, draw.dice, draw.depth));
  return object;
}

}  // namespace crdgate::examples
