#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "validation/cel/library/library.hpp"
#include "validation/document/text.hpp"
#include "validation/formats/go_text.hpp"

namespace crdgate::cel {
namespace {

/// As English is typeset, which is what the server's locale asks for.
std::string localized_fixed(double number, std::size_t precision) {
  // No double has more digits than this after its point.
  constexpr std::size_t most_digits = 1100;
  std::string text = fmt::format("{:.{}f}", std::abs(number), std::min(precision, most_digits));
  for (std::size_t at = std::min(text.find('.'), text.size()); at > 3; at -= 3) text.insert(at - 3, ",");
  return (number < 0 ? "-" : "") + text;
}

std::string localized_scientific(double number) {
  constexpr std::array<std::string_view, 10> superscripts{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  const std::string plain = fmt::format("{:.6e}", number == 0 ? 0.0 : number);
  const std::size_t mark = plain.find('e');
  std::string text = plain.substr(0, mark) + "×10" + (plain[mark + 1] == '-' ? "⁻" : "");
  for (const char digit : plain.substr(mark + 2)) text += superscripts.at(digit - '0');
  return text;
}

class Formatter {
 public:
  explicit Formatter(Runtime& runtime) : runtime_(runtime) {}

  Value run(std::string_view format, const Value& values) {
    std::size_t used = 0;
    while (!format.empty()) {
      const auto clause = take_clause(format);
      if (!clause) return Value::error("the format string has a malformed clause");
      text_ += clause->text;
      if (clause->verb == 0) continue;
      if (used == values.count()) return Value::error("format() has too few values");
      const Value value = item_at(runtime_, values, used++);
      if (!clause_takes(clause->verb, value.kind()) || !write(*clause, value)) {
        return runtime_.error(fmt::format("%{} cannot format this {}", clause->verb, name_of(value.kind())));
      }
    }
    return runtime_.string(text_);
  }

 private:
  bool append(std::string_view part) {
    runtime_.spend_on(part);
    runtime_.arena().require(text_.size() + part.size());
    text_ += part;
    return true;
  }

  bool write(const Clause& clause, const Value& value) {
    if (clause.verb == 's') return write_plain(value);
    if (clause.verb == 'f' || clause.verb == 'e') return write_real(clause, value);
    const std::string pattern = fmt::format("{{:{}{}}}", is_text(value.kind()) ? "02" : "", clause.verb);
    if (value.is(Kind::integer)) return append(fmt::format(fmt::runtime(pattern), value.as_int()));
    if (!is_text(value.kind())) return append(fmt::format(fmt::runtime(pattern), value.as_uint()));
    for (const char c : value.text())
      append(fmt::format(fmt::runtime(pattern), static_cast<unsigned char>(c)));
    return true;
  }

  bool write_real(const Clause& clause, const Value& value) {
    const bool is_word = value.is(Kind::string);
    if (is_word && value.text() != "NaN" && value.text() != "Infinity" && value.text() != "-Infinity")
      return false;
    const double number = is_word ? std::stod(std::string(value.text())) : value.as_double();
    const std::size_t precision = clause.precision.value_or(6);
    std::string text = std::isnan(number) ? "NaN" : number > 0 ? "∞" : "-∞";
    if (std::isfinite(number))
      text = clause.verb == 'f' ? localized_fixed(number, precision) : localized_scientific(number);
    if (clause.verb == 'f') return append(text);
    // The server passes the precision of %e on as a width.
    runtime_.arena().require(precision);
    return append(std::string(precision - std::min(precision, count_code_points(text)), ' ') + text);
  }

  bool write_plain(const Value& value) {
    if (value.is(Kind::null)) return append("null");
    if (value.is(Kind::type)) return append(value.text());
    if (value.is(Kind::list)) return write_list(value);
    if (value.is(Kind::map)) return write_map(value);
    const Value text = convert_to_string(runtime_, value);
    return !text.is_error() && append(text.text());
  }

  /// Inside a list or a map, values look more like CEL.
  bool write_nested(const Value& value) {
    const Runtime::Nesting nesting(runtime_);
    const bool is_time = value.is(Kind::duration) || value.is(Kind::timestamp);
    if (value.is(Kind::real) && std::isfinite(value.as_double()))
      return append(fmt::format("{:.6f}", value.as_double()));
    if (!is_time && !is_text(value.kind()) && !value.is(Kind::real)) return write_plain(value);
    const Value text = convert_to_string(runtime_, value);
    if (text.is_error()) return false;
    runtime_.spend(text.text().size());
    if (is_time) return append(fmt::format("{}({})", name_of(value.kind()), go_quoted(text.text())));
    return append(value.is(Kind::bytes) ? "b" : "") && append(go_quoted(text.text()));
  }

  bool write_list(const Value& list) {
    append("[");
    for (std::size_t i = 0; i < list.count(); ++i) {
      if (!append(i > 0 ? ", " : "") || !write_nested(item_at(runtime_, list, i))) return false;
    }
    return append("]");
  }

  bool write_map(const Value& map) {
    std::vector<std::pair<std::string, Value>> entries;
    const std::size_t start = text_.size();
    for (std::size_t i = 0; i < map.count(); ++i) {
      const auto entry = entry_at(runtime_, map, i);
      if (!entry || !(entry->key.is(Kind::string) || clause_takes('b', entry->key.kind()))) return false;
      write_nested(entry->key);
      entries.emplace_back(text_.substr(start), entry->value);
      text_.resize(start);
    }
    std::ranges::stable_sort(entries, {}, &std::pair<std::string, Value>::first);
    append("{");
    for (const auto& [key, value] : entries) {
      append(&key == &entries.front().first ? "" : ", ");
      if (!append(key + ":") || !write_nested(value)) return false;
    }
    return append("}");
  }

  Runtime& runtime_;
  std::string text_;
};

}  // namespace

std::optional<Clause> take_clause(std::string_view& format) {
  Clause clause;
  if (!format.starts_with('%') || format.starts_with("%%")) {
    const bool is_percent = format.starts_with('%');
    clause.text = format.substr(0, is_percent ? 1 : format.find('%'));
    format.remove_prefix(is_percent ? 2 : clause.text.size());
    return clause;
  }
  format.remove_prefix(1);
  if (format.starts_with('.')) {
    const auto [end, error] = std::from_chars(format.begin() + 1, format.end(), clause.precision.emplace());
    if (error != std::errc()) return std::nullopt;
    format = {end, format.end()};
  }
  if (format.find_first_of("sdfeboxX") != 0) return std::nullopt;
  clause.verb = format.front();
  format.remove_prefix(1);
  return clause;
}

bool clause_takes(char verb, Kind kind) {
  const bool is_integer = kind == Kind::integer || kind == Kind::unsigned_integer;
  if (kind == Kind::dyn) return true;
  switch (verb) {
    case 's':
      return is_ordered(kind) || kind == Kind::null || kind == Kind::list || kind == Kind::map ||
             kind == Kind::type;
    case 'f':
    case 'e': return kind == Kind::real || kind == Kind::string;
    case 'b': return is_integer || kind == Kind::boolean;
    case 'x':
    case 'X': return is_integer || is_text(kind);
    default: return is_integer;
  }
}

void add_string_format(FunctionTable& table) {
  table.add("string.format(list<dyn>) -> string", {30}, parsing_price,
            [](Call c) { return Formatter(c.runtime).run(c[0].text(), c[1]); });
}

}  // namespace crdgate::cel
