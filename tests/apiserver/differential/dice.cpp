#include "tests/apiserver/differential/dice.hpp"

#include <cstdlib>
#include <map>
#include <string>

#include "validation/document/yaml.hpp"

namespace crdgate::test {
namespace {

std::uint64_t number_from(const char* variable, std::uint64_t usual) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::stoull(text) : usual;
}

}  // namespace

const Value& Dice::pick_from(std::string_view list) {
  return pick(literal(list).items());
}

Seeds::Seeds(const char* count_variable, std::uint64_t usual_count)
    : first(number_from("CRDGATE_SEED", 1)), count(number_from(count_variable, usual_count)) {}

const Value& literal(std::string_view yaml) {
  static std::map<std::string, Value, std::less<>> known;
  auto found = known.find(yaml);
  if (found == known.end()) found = known.emplace(yaml, parse_documents(yaml).at(0).value).first;
  return found->second;
}

}  // namespace crdgate::test
