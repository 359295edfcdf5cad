#include "validation/impact/scan_projection.hpp"

#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/validation/scenario.hpp"
#include "validation/document/json.hpp"

namespace crdgate::test {
namespace {

/// What a scan reads of one object's `.spec`, if the port's schema changes and `.spec` has these further
/// keywords.
std::string spec_read(std::string_view old_port, std::string_view new_port, std::string_view keywords = "") {
  const auto crd_with = [&](std::string_view port) {
    return read_crd(widget_crd(
        Example::Part::field,
        fmt::format("{{type: object, {} properties: {{zone: {{type: string}}, routes: {{type: array, items: "
                    "{{type: object, properties: {{host: {{type: string}}, {}}}}}}}}}}}",
                    keywords, port)));
  };
  WorkMeter meter;
  const Plan plan = plan_update(crd_with(old_port), crd_with(new_port), meter);
  const Value read =
      project(yaml("{metadata: {name: a, labels: {b: c}, managedFields: [{}]}, status: {ready: true}, "
                   "spec: {zone: z, routes: [{host: h, port: 1}]}}"),
              projection_for(plan.scans.at(0)));
  CHECK(to_json(read["metadata"]) == R"({"name":"a"})");
  CHECK(read.find("status") == nullptr);
  return to_json(read["spec"]);
}

TEST_CASE("a scan reads only what the update can affect") {
  const std::string_view port = "port: {type: integer}";
  const std::string_view bounded = "port: {type: integer, maximum: 5}";
  const std::string whole = R"({"routes":[{"host":"h","port":1}],"zone":"z"})";
  CHECK(spec_read(port, bounded) == R"({"routes":[{"port":1}]})");
  CHECK(spec_read(port, "") == R"({"routes":[{"host":"h","port":1}]})");

  CHECK(spec_read(port, bounded, "anyOf: [{required: [zone]}, {required: [routes]}],") == whole);
  CHECK(spec_read(port, "", "minProperties: 2,") == whole);
  CHECK(spec_read(
            port, "port: {type: integer, default: 1}",
            "x-kubernetes-validations: [{rule: 'self.routes.all(r, !has(r.port) || has(self.zone))'}],") ==
        whole);
}

}  // namespace
}  // namespace crdgate::test
