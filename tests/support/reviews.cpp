#include "tests/support/reviews.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/support/scratch.hpp"
#include "validation/document/json.hpp"
#include "validation/document/text.hpp"
#include "validation/document/yaml.hpp"

namespace crdgate::test {

std::string review_of(std::string_view object, std::string_view old_object, std::string_view more) {
  const std::string_view operation = old_object.empty() ? "CREATE" : object.empty() ? "DELETE" : "UPDATE";
  return fmt::format(
      R"({{"kind":"AdmissionReview","apiVersion":"admission.k8s.io/v1","request":{{"uid":"{}",)"
      R"("kind":{{"group":"apiextensions.k8s.io","version":"v1","kind":"CustomResourceDefinition"}},)"
      R"("resource":{{"group":"apiextensions.k8s.io","version":"v1","resource":"customresourcedefinitions"}},)"
      R"("operation":"{}","userInfo":{{"username":"alice","groups":["developers"]}},{}"object":{},"oldObject":{}}}}})",
      review_uid, operation, more, object.empty() ? "null" : object,
      old_object.empty() ? "null" : old_object);
}

std::string widgets_crd(std::string_view schema, std::size_t versions) {
  std::vector<std::string> listed;
  for (std::size_t number = 1; number <= versions; ++number) {
    listed.push_back(fmt::format(R"({{"name":"v{}","served":true,"storage":{},"schema":{{"openAPIV3Schema":)"
                                 R"({{"type":"object","properties":{{"spec":{}}}}}}}}})",
                                 number, number == 1, schema));
  }
  return fmt::format(
      R"({{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition",)"
      R"("metadata":{{"name":"widgets.example.com"}},"spec":{{"group":"example.com","scope":"Namespaced",)"
      R"("names":{{"plural":"widgets","singular":"widget","kind":"Widget","listKind":"WidgetList"}},)"
      R"("versions":[{}]}}}})",
      fmt::join(listed, ","));
}

std::string installed_widgets(std::string_view fields) {
  Value crd = parse_json(widgets_crd(fmt::format(R"({{"type": "object", "properties": {{{}}}}})", fields)));
  crd.set("status",
          parse_json(R"({"storedVersions": ["v1"], "acceptedNames": {"plural": "widgets", "kind": "Widget"},
                                   "conditions": [{"type": "Established", "status": "True"}]})"));
  return to_json(crd);
}

std::string example_crd(std::string_view name) {
  return to_json(
      parse_documents(content_of(fmt::format(CRDGATE_SOURCE_DIR "/examples/{}.yaml", name))).at(0).value);
}

std::string object_of(const std::string& properties) {
  return R"({"type":"object","properties":{)" + properties + "}}";
}

std::string nested(std::string_view before, std::string_view middle, std::string_view after,
                   std::size_t count) {
  std::string text;
  for (std::size_t level = 0; level < count; ++level) text += before;
  text += middle;
  for (std::size_t level = 0; level < count; ++level) text += after;
  return text;
}

std::string repeated(std::string_view pattern, std::size_t count) {
  const std::vector<std::string_view> parts = split(pattern, '#');
  std::string text;
  for (std::size_t number = 0; number < count; ++number) {
    if (number > 0) text += ',';
    text +=
        parts.size() == 1 ? std::string(pattern) : fmt::to_string(fmt::join(parts, std::to_string(number)));
  }
  return text;
}

}  // namespace crdgate::test
