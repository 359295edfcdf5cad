#include "validation/proofs/implied_bounds.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "validation/formats/numbers.hpp"

namespace crdgate {
namespace {

/// The least and the greatest number of one kind, both included.
template <typename Number>
struct Extremes {
  Number least = std::numeric_limits<Number>::lowest();
  Number greatest = std::numeric_limits<Number>::max();
};

/// The server truncates a bound before it compares an integer, so integers and reals have their own extremes.
std::pair<Extremes<std::int64_t>, Extremes<double>> extremes_of(const StoredValues& values,
                                                                WorkMeter& meter) {
  Extremes<std::int64_t> integers;
  Extremes<double> reals;
  for (const Schema* met : values.facts(meter).met) {
    meter.spend();
    const Bounds& bounds = *met->bounds;
    if (const auto low = bounds.minimum) {
      integers.least = std::max(integers.least, truncate_as_go(*low) + (bounds.exclusive_minimum ? 1 : 0));
      reals.least = std::max(reals.least, bounds.exclusive_minimum ? std::nextafter(*low, HUGE_VAL) : *low);
    }
    if (const auto high = bounds.maximum) {
      if (std::abs(*high) < 0x1p63) {
        integers.greatest =
            std::min(integers.greatest, truncate_as_go(*high) - (bounds.exclusive_maximum ? 1 : 0));
      }
      reals.greatest =
          std::min(reals.greatest, bounds.exclusive_maximum ? std::nextafter(*high, -HUGE_VAL) : *high);
    }
  }
  return {integers, reals};
}

std::vector<Value> extreme_numbers(const StoredValues& values, WorkMeter& meter) {
  const auto [integers, reals] = extremes_of(values, meter);
  std::vector<Value> extremes;
  if (values.may_be("integer")) extremes.insert(extremes.end(), {integers.least, integers.greatest});
  if (values.may_be("number")) extremes.insert(extremes.end(), {reals.least, reals.greatest});
  return extremes;
}

}  // namespace

bool implies_minimum(const StoredValues& values, const Schema& schema, WorkMeter& meter) {
  const Bounds& bounds = *schema.bounds;
  return !bounds.minimum || std::ranges::all_of(extreme_numbers(values, meter), [&](const Value& number) {
    return meets_minimum(number, *bounds.minimum, bounds.exclusive_minimum);
  });
}

bool implies_maximum(const StoredValues& values, const Schema& schema, WorkMeter& meter) {
  const Bounds& bounds = *schema.bounds;
  return !bounds.maximum || std::ranges::all_of(extreme_numbers(values, meter), [&](const Value& number) {
    return meets_maximum(number, *bounds.maximum, bounds.exclusive_maximum);
  });
}

bool implies_number_format(const StoredValues& values, const Schema& schema, WorkMeter& meter) {
  const NumberType type{schema.type, schema.format};
  return std::ranges::all_of(extreme_numbers(values, meter),
                             [&](const Value& number) { return type.holds(number); });
}

bool has_fitting_bounds(const Schema& schema) {
  const NumberType type{schema.type, schema.format};
  const auto fits = [&](std::optional<double> bound) { return !bound || type.holds(*bound); };
  return fits(schema.bounds->minimum) && fits(schema.bounds->maximum) && fits(schema.bounds->multiple_of);
}

bool leave_no_number(const StoredValues& values, WorkMeter& meter) {
  const auto [integers, reals] = extremes_of(values, meter);
  return (!values.may_be("integer") || integers.least > integers.greatest) &&
         (!values.may_be("number") || reals.least > reals.greatest);
}

CountRange implied_integers(const StoredValues& values, WorkMeter& meter) {
  const Extremes<std::int64_t> integers = extremes_of(values, meter).first;
  return {integers.least, integers.greatest};
}

CountRange implied_count(const StoredValues& values, CountRange Bounds::* count, WorkMeter& meter) {
  const StoredValues::Facts& facts = values.facts(meter);
  CountRange range{.min = 0};
  if (count == &Bounds::property_count) {
    range.min = std::ssize(facts.required);
    const PruningView& view = values.view();
    if (!view.other_members() && !view.is_resource()) range.max = std::ssize(view.schema().properties);
  }
  for (const Schema* met : facts.met) {
    meter.spend();
    const CountRange& own = (*met->bounds).*count;
    range.min = std::max(range.min, own.min);
    if (own.max && (!range.max || *own.max < *range.max)) range.max = own.max;
  }
  return range;
}

}  // namespace crdgate
