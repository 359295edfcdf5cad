// What the advice says of the API server, tried on it.

#include <fmt/format.h>

#include "tests/apiserver/control_plane.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/widgets.hpp"
#include "validation/document/json.hpp"

namespace crdgate::test {
namespace {

Value install_advised(std::string_view group, Example::Part part, std::string_view fragment) {
  Value crd = widget_crd(part, fragment);
  merge_patch(crd, yaml(fmt::format("{{metadata: {{name: widgets.{0}}}, spec: {{group: {0}}}}}", group)));
  return control_plane().create_object(crd);
}

bool takes_widget(std::string_view group, std::string_view spec) {
  const std::string widget =
      fmt::format("apiVersion: {}/v1\nkind: Widget\nmetadata: {{name: a}}\nspec: {}", group, spec);
  return control_plane().kubectl({"create", "--dry-run=server", "--validate=false", "-f", "-"}, widget).ok();
}

TEST_CASE("the API server takes the values that a lenient format is said to take") {
  install_advised("formats.advice.example", Example::Part::field, R"(
type: object
properties:
  durations: {type: array, items: {type: string, format: duration}}
  uris: {type: array, items: {type: string, format: uri}}
  emails: {type: array, items: {type: string, format: email}}
  addresses: {type: array, items: {type: string, format: ipv4}}
  bytes: {type: array, items: {type: integer, format: uint8}})");
  CHECK(takes_widget(
      "formats.advice.example",
      "{durations: [2d, 1 week], uris: [/path, 'a:b'], emails: ['Name <a@b>'], addresses: [010.0.0.1, '::ffff:10.0.0.1'], bytes: [-1, 256]}"));
  CHECK_FALSE(takes_widget("formats.advice.example", "{durations: [soon]}"));
}

TEST_CASE("the API server stores no keyword that is false or empty") {
  const Value stored = install_advised("keywords.advice.example", Example::Part::field, R"(
{type: string, nullable: false, x-kubernetes-embedded-resource: false, x-kubernetes-int-or-string: false,
 exclusiveMinimum: false, exclusiveMaximum: false, uniqueItems: false, description: '', title: '', format: '', pattern: '',
 minLength: 0})");
  const Value& version = stored["spec"]["versions"].items().front();
  CHECK(to_json(version["schema"]["openAPIV3Schema"]["properties"]["spec"]) ==
        to_json(yaml("{minLength: 0, type: string}")));
}

TEST_CASE("the API server refuses a null for a required list, and takes one for an optional list") {
  install_advised("lists.advice.example", Example::Part::field, R"(
type: object
required: [pods]
properties:
  pods: {type: array, items: {type: string}}
  nodes: {type: array, items: {type: string}})");
  CHECK_FALSE(takes_widget("lists.advice.example", "{pods: null}"));
  CHECK(takes_widget("lists.advice.example", "{pods: [], nodes: null}"));
}

}  // namespace
}  // namespace crdgate::test
