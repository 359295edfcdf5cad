// One table of losses, which `diff`, the webhook, the audit and `migrate` must all judge alike.

#include <fmt/format.h>

#include "tests/apiserver/registration.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/widgets.hpp"

namespace crdgate::test {
namespace {

constexpr bool is_lost = true;
constexpr bool is_not_lost = false;

/// The storage version moves from v1beta1 to v1, while one object holds a value in the field `a` of `top`.
struct StorageMove {
  std::string_view name;
  bool loses_data;
  std::string_view top;
  std::string_view old_schema;
  std::string_view value;
  /// Empty if v1 has no such field.
  std::string_view new_schema;

  std::string group() const { return fmt::format("{}.agreement.example", name); }
  std::string crd_name() const { return "widgets." + group(); }

  Value crd(bool has_moved) const {
    const auto version = [&](std::string_view label, bool is_storage, std::string_view schema) {
      return fmt::format(
          "{{name: {}, served: true, storage: {}, schema: {{openAPIV3Schema: {{type: object, properties: {{{}: {{type: object, properties: {{other: {{type: integer}}, {}{}}}}}}}}}}}}}",
          label, is_storage, top, schema.empty() ? "" : "a: ", schema);
    };
    Value manifest = widget_crd(Example::Part::spec, fmt::format("{{group: {}, versions: [{}, {}]}}", group(),
                                                                 version("v1beta1", !has_moved, old_schema),
                                                                 version("v1", has_moved, new_schema)));
    manifest.find("metadata")->set("name", crd_name());
    return manifest;
  }

  Value object() const {
    return yaml(fmt::format(
        "{{apiVersion: {}/v1beta1, kind: Widget, metadata: {{name: holder, namespace: default}}, {}: {{other: 1, a: {}}}}}",
        group(), top, value));
  }

  /// The API server's refusal of the move, or "".
  std::string make(std::string_view query) const {
    try {
      control_plane().client().call({.method = "PATCH",
                                     .path = fmt::format("{}/{}{}", crds_path, crd_name(), query),
                                     .body = to_json(Value::object({{"spec", crd(true)["spec"]}})),
                                     .content_type = "application/merge-patch+json"},
                                    soon());
      return "";
    } catch (const ClusterError& error) {
      return std::string(error.status["message"].text());
    }
  }
};

constexpr std::string_view map_of_texts = "{type: object, additionalProperties: {type: string}}";
constexpr std::string_view preserving = "{type: object, x-kubernetes-preserve-unknown-fields: true}";
constexpr std::string_view with_field_b = "{type: object, properties: {b: {type: string}}}";
constexpr std::string_view deprecated_text = "{type: string, description: 'Deprecated: use other.'}";
constexpr std::string_view list_with_field_b =
    "{type: array, items: {type: object, properties: {k: {type: string}, b: {type: string}}}}";
constexpr std::string_view list_without_field_b =
    "{type: array, items: {type: object, properties: {k: {type: string}}}}";

constexpr StorageMove storage_moves[] = {
    {"text", is_lost, "spec", "{type: string}", "x"},
    {"kept-text", is_not_lost, "spec", "{type: string}", "x", "{type: string}"},
    {"empty-text", is_not_lost, "spec", "{type: string}", "''"},
    {"zero", is_lost, "spec", "{type: integer}", "0"},
    {"null-value", is_not_lost, "spec", "{type: string, nullable: true}", "null"},
    {"not-the-default", is_lost, "spec", "{type: integer, default: 7}", "3650"},
    {"the-default", is_not_lost, "spec", "{type: integer, default: 7}", "7"},
    {"empty-choice", is_lost, "spec", "{type: object}", "{}"},
    {"empty-struct", is_not_lost, "spec", with_field_b, "{b: ''}"},
    {"map-key", is_lost, "spec", map_of_texts, "{role: ''}"},
    {"empty-map", is_not_lost, "spec", map_of_texts, "{}"},
    {"map-to-struct", is_lost, "spec", map_of_texts, "{role: ''}", with_field_b},
    {"map-fits-struct", is_not_lost, "spec", map_of_texts, "{b: ''}", with_field_b},
    {"null-entry", is_lost, "spec", "{type: object, additionalProperties: {type: string, nullable: true}}",
     "{role: null}", map_of_texts},
    {"defaulted-entry", is_lost, "spec",
     "{type: object, additionalProperties: {type: string, nullable: true}}", "{role: null}",
     "{type: object, additionalProperties: {type: string, default: x}}"},
    {"defaulted-item", is_lost, "spec", "{type: array, items: {type: string, nullable: true}}", "[null]",
     "{type: array, items: {type: string, default: x}}"},
    {"defaulted-key", is_lost, "spec", preserving, "{b: null}",
     "{type: object, x-kubernetes-preserve-unknown-fields: true, properties: {b: {type: string, default: x}}}"},
    {"preserved-key", is_lost, "spec", preserving, "{c: []}", with_field_b},
    {"preserved-fits", is_not_lost, "spec", preserving, "{b: x}", with_field_b},
    {"in-item", is_lost, "spec", list_with_field_b, "[{k: x}, {k: z, b: x}]", list_without_field_b},
    {"empty-in-item", is_not_lost, "spec", list_with_field_b, "[{k: x, b: ''}]", list_without_field_b},
    {"status", is_lost, "status", "{type: string}", "x"},
    {"deprecated-status", is_not_lost, "status", deprecated_text, "x"},
    {"deprecated-spec", is_lost, "spec", deprecated_text, "x"},
};

TEST_CASE("diff, the webhook, the audit and migrate agree on what is a loss") {
  ControlPlane& plane = control_plane();
  // The server holds up each create while its CRD is new, so all CRDs come first.
  for (const StorageMove& move : storage_moves) plane.create_object(move.crd(false));
  for (const StorageMove& move : storage_moves) {
    plane.client().create(fmt::format("/apis/{}/v1beta1/namespaces/default/widgets", move.group()),
                          move.object(), soon());
  }

  const TempFolder files;
  {
    const RegisteredWebhook webhook;
    for (const StorageMove& move : storage_moves) {
      const Outcome diff = run({crdgate_program(), "diff", files.write("old.json", to_json(move.crd(false))),
                                files.write("new.json", to_json(move.crd(true))), "--objects",
                                files.write("objects.json", to_json(move.object()))});
      const std::string denial = move.make("?dryRun=All");
      CAPTURE(move.name, diff.out, diff.err, denial);
      CHECK(diff.status == (move.loses_data ? 1 : 0));
      CHECK(denial.empty() != move.loses_data);
      if (!move.loses_data) continue;
      CHECK_THAT(diff.out, has_text("storage-version-smaller") && has_text("default/holder"));
      CHECK_THAT(denial, has_text("storage-version-smaller") && has_text("default/holder"));
    }
  }

  for (const StorageMove& move : storage_moves) REQUIRE(move.make("").empty());
  const std::string cluster = "--kubeconfig=" + plane.kubeconfig();
  for (const StorageMove& move : storage_moves) {
    const Outcome audit = run({crdgate_program(), "audit", move.crd_name(), "--scan-objects", cluster});
    const Outcome migration = run({crdgate_program(), "migrate", move.crd_name(), "--dry-run", cluster});
    CAPTURE(move.name, audit.out, audit.err, migration.out, migration.err);
    CHECK(audit.ok());
    CHECK((audit.out.find("stored-data-at-risk") != std::string::npos) == move.loses_data);
    CHECK(migration.status == (move.loses_data ? 1 : 0));
    if (!move.loses_data) continue;
    CHECK_THAT(audit.out, has_text("default/holder"));
    CHECK_THAT(migration.out,
               has_text("default/holder: it would ") && has_text(fmt::format(" .{}.a", move.top)));
  }
  for (const StorageMove& move : storage_moves) {
    plane.client().call({.method = "DELETE", .path = fmt::format("{}/{}", crds_path, move.crd_name())},
                        soon());
  }
}

}  // namespace
}  // namespace crdgate::test
