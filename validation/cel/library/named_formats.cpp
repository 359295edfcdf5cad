#include <algorithm>

#include <fmt/format.h>

#include "validation/cel/library/library.hpp"
#include "validation/formats/formats.hpp"
#include "validation/formats/name_complaints.hpp"

namespace crdgate::cel {
namespace {

template <NameCheck Check>
Complaints check_prefix(std::string_view text, Release release) {
  return Check(as_whole_name(text), release);
}

struct FormatDefinition {
  std::string_view name;
  /// The length of pattern that the run-time cost assumes.
  std::uint64_t pattern_size;
  /// If null, it is the schema format of that name.
  NameCheck check;
  std::string_view complaint;
};

constexpr std::array<FormatDefinition, 13> format_definitions{{
    {"dns1123Label", 30, host_label_complaints},
    {"dns1123Subdomain", 60, subdomain_complaints},
    {"dns1035Label", 30, dns_label_complaints},
    {"dns1123LabelPrefix", 30, check_prefix<host_label_complaints>},
    {"dns1123SubdomainPrefix", 60, check_prefix<subdomain_complaints>},
    {"dns1035LabelPrefix", 30, check_prefix<dns_label_complaints>},
    {"qualifiedName", 60, qualified_name_complaints},
    {"labelValue", 40, label_value_complaints},
    {"uri", 1103, nullptr, "invalid URI for request"},
    {"uuid", 70, nullptr, "does not match the UUID format"},
    {"byte", 84, nullptr, "invalid base64"},
    {"date", 71, nullptr, "invalid date"},
    {"datetime", 71, nullptr, "invalid datetime"},
}};

struct NamedFormat final : Opaque {
  explicit NamedFormat(const FormatDefinition& of) : definition(&of) {}

  Value equals(const Opaque& other) const override {
    return Value::boolean(definition == static_cast<const NamedFormat&>(other).definition);
  }

  const FormatDefinition* definition;
};

const FormatDefinition& definition_of(const Value& format) {
  return *opaque_cast<NamedFormat>(format).definition;
}

Value validate(Call call) {
  const FormatDefinition& format = definition_of(call[0]);
  std::vector<Value> complaints;
  if (format.check != nullptr) {
    for (const std::string& one : format.check(call[1].text(), call.runtime.release()))
      complaints.push_back(call.runtime.string(one));
  } else if (!has_format(call[1].text(), format.name, call.runtime.release())) {
    complaints.push_back(Value::string(format.complaint));
  }
  return complaints.empty() ? Value::none() : call.runtime.optional(call.runtime.list(complaints));
}

template <std::size_t Index>
Value format_constant(Call call) {
  return make_opaque(call.runtime, Kind::format, NamedFormat(format_definitions[Index]));
}

}  // namespace

void add_named_formats(FunctionTable& table) {
  constexpr Since since{32};
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    (table.add(fmt::format("format.{}() -> Format", format_definitions[Index].name), since, unit_price,
               format_constant<Index>),
     ...);
  }(std::make_index_sequence<format_definitions.size()>());
  table.add("format.named(string) -> optional<Format>", since, unit_price, [](Call c) {
    const auto* found = std::ranges::find(format_definitions, c[0].text(), &FormatDefinition::name);
    return found != format_definitions.end()
               ? c.runtime.optional(make_opaque(c.runtime, Kind::format, NamedFormat(*found)))
               : Value::none();
  });
  constexpr Price validating{
      [](const CallSite& site) { return CallEstimate{scaled(traversal(site.max(1)), 32)}; },
      [](Call c) {
        return traversal(size_of(c.runtime, c[1]) + 1) * scaled(definition_of(c[0]).pattern_size, 0.25);
      }};
  table.add("Format.validate(string) -> optional<list<string>>", since, validating, validate);
}

}  // namespace crdgate::cel
