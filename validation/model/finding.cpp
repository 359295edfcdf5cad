#include "validation/model/finding.hpp"

#include <array>

#include "validation/document/text.hpp"

namespace crdgate {

std::string_view name_of(Severity severity) {
  static constexpr std::array names{"off", "info", "warning", "error"};
  return names.at(static_cast<std::size_t>(severity));
}

std::string_view name_of(Category category) {
  static constexpr std::array names{"invalid", "defect", "upgrade", "advice"};
  return names.at(static_cast<std::size_t>(category));
}

std::string_view name_of(HarmedObject::Effect effect) {
  return effect == HarmedObject::Effect::loses_data ? "loses-data" : "invalid";
}

std::optional<Severity> severity_named(std::string_view name) {
  for (const Severity severity : {Severity::off, Severity::info, Severity::warning, Severity::error}) {
    if (name == name_of(severity)) return severity;
  }
  return std::nullopt;
}

std::string HarmedObject::qualified_name() const {
  return printable(namespace_name.empty() ? name : namespace_name + "/" + name);
}

}  // namespace crdgate
