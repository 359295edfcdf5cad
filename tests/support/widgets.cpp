#include "tests/support/widgets.hpp"

#include <random>

#include <fmt/format.h>

#include "validation/document/yaml.hpp"
#include "validation/model/example_crd.hpp"

namespace crdgate::test {
namespace {

using Part = Example::Part;

}  // namespace

void merge_patch(Value& target, const Value& changes) {
  if (!changes.is_object() || !target.is_object()) {
    target = changes;
    return;
  }
  for (const auto& [key, value] : changes.members()) {
    if (value.is_null()) {
      target.erase(key);
    } else {
      merge_patch(target.find(key) != nullptr ? *target.find(key) : target.set(key, {}), value);
    }
  }
}

Value yaml(std::string_view text) {
  return parse_documents(fmt::format("# YAML, even if it starts like JSON\n{}", text)).at(0).value;
}

std::string random_letters(std::size_t length) {
  std::minstd_rand random(1);
  std::string letters(length, ' ');
  for (char& letter : letters) letter = static_cast<char>('a' + random() % 26);
  return letters;
}

Value widget_crd(Part part, std::string_view fragment) {
  Value crd = yaml(crd_of_examples);
  const Value change = fragment.empty() || fragment == "{}" ? Value::object() : yaml(fragment);
  Value& version = crd.find("spec")->find("versions")->items().front();
  Value& root = *version.find("schema")->find("openAPIV3Schema");
  switch (part) {
    case Part::field:
    case Part::resource: root.find("properties")->set("spec", change); break;
    case Part::root: root = change; break;
    case Part::scale:
      merge_patch(version, yaml(scalable_version_of_examples));
      merge_patch(*version.find("subresources")->find("scale"), change);
      break;
    case Part::version: merge_patch(version, change); break;
    case Part::spec: merge_patch(*crd.find("spec"), change); break;
    case Part::crd: merge_patch(crd, change); break;
    case Part::deletion:
    case Part::following_text:
    case Part::packaging: break;
  }
  return crd;
}

}  // namespace crdgate::test
