#include "tests/validation/scenario.hpp"

#include <fmt/format.h>

namespace crdgate::test {
namespace {

using Part = Example::Part;

constexpr std::string_view sound_crd = R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {size: {type: integer}}}
)";

constexpr std::string_view scalable_version = R"(
subresources:
  status: {}
  scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas, labelSelectorPath: .status.selector}
schema:
  openAPIV3Schema:
    properties:
      spec:
        properties:
          replicas: {type: integer, default: 1}
          spares: {type: integer}
          selector: {type: object, additionalProperties: {type: string}}
      status: {type: object, properties: {replicas: {type: integer}, selector: {type: string}}}
)";

/// A JSON merge patch.
void patch(Value& target, const Value& changes) {
  if (!changes.is_object() || !target.is_object()) {
    target = changes;
    return;
  }
  for (const auto& [key, value] : changes.members()) {
    if (value.is_null()) {
      target.erase(key);
    } else {
      patch(target.find(key) != nullptr ? *target.find(key) : target.set(key, {}), value);
    }
  }
}

}  // namespace

Value yaml(std::string_view text) {
  return parse_documents(fmt::format("# YAML, even if it starts like JSON\n{}", text)).at(0).value;
}

Value widget_crd(Part part, std::string_view fragment) {
  Value crd = yaml(sound_crd);
  const Value change = fragment.empty() || fragment == "{}" ? Value::object() : yaml(fragment);
  Value& version = crd.find("spec")->find("versions")->items().front();
  Value& root = *version.find("schema")->find("openAPIV3Schema");
  switch (part) {
    case Part::field:
    case Part::resource: root.find("properties")->set("spec", change); break;
    case Part::root: root = change; break;
    case Part::scale:
      patch(version, yaml(scalable_version));
      patch(*version.find("subresources")->find("scale"), change);
      break;
    case Part::version: patch(version, change); break;
    case Part::spec: patch(*crd.find("spec"), change); break;
    case Part::crd: patch(crd, change); break;
    case Part::deletion: break;
  }
  return crd;
}

Reading FakeStore::for_each_object(const Crd& /*crd*/, std::string_view version,
                                   const std::function<void(Value)>& visit) {
  scans.emplace_back(version);
  for (const Value& object : objects) visit(object);
  return objects_reading;
}

Reading FakeStore::count_objects(const Crd& /*crd*/, std::string_view version, std::size_t samples,
                                 std::size_t& count, const std::function<void(Value)>& visit) {
  scans.emplace_back(version);
  count = objects.size();
  for (std::size_t i = 0; i < std::min(samples, count); ++i) visit(objects[i]);
  return objects_reading;
}

Reading FakeStore::for_each_crd(const std::function<void(const InstalledNames&)>& visit) {
  for (const InstalledNames& names : installed) visit(names);
  return names_reading;
}

void FakeStore::add(std::string_view content) {
  Value object = yaml(fmt::format(
      "{{apiVersion: example.com/v1, kind: Widget, metadata: {{namespace: prod, name: widget-{}}}}}",
      objects.size() + 1));
  const Value own = yaml(content);
  for (const auto& [key, value] : own.members()) object.set(key, value);
  objects.push_back(std::move(object));
}

void Scenario::create(Part part, std::string_view fragment) {
  proposed = read_crd(widget_crd(part, fragment));
}

void Scenario::update(Part part, std::string_view before, std::string_view after) {
  install(widget_crd(part, before));
  create(part, after);
}

void Scenario::install(const Value& manifest) {
  Value established = yaml(
      "{metadata: {uid: a1, generation: 3}, status: {conditions: [{type: Established, status: 'True'}]}}");
  patch(established, manifest);
  stored = read_crd(std::move(established));
}

Request Scenario::request() const {
  return {.stored = stored ? &*stored : nullptr,
          .proposed = proposed ? &*proposed : nullptr,
          .user = user,
          .groups = groups};
}

Verdict Scenario::verdict() {
  return judge(request(), setting);
}

std::vector<std::string> Scenario::summary() {
  std::vector<std::string> lines;
  for (const Finding& finding : verdict().findings) {
    if (finding.severity < Severity::warning) continue;
    lines.push_back(fmt::format("{} {}{}{}", name_of(finding.severity), finding.rule->id,
                                finding.field.empty() ? "" : " ", finding.field));
  }
  return lines;
}

}  // namespace crdgate::test
