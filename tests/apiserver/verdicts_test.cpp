// What the rules say of the API server, and what denials tell users to do, tried on a real one.

#include <algorithm>

#include <fmt/format.h>

#include "tests/apiserver/registration.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/wait.hpp"
#include "tests/support/widgets.hpp"
#include "validation/document/json.hpp"
#include "validation/verdict/catalogue.hpp"
#include "validation/verdict/verdict.hpp"

namespace crdgate::test {
namespace {

using Part = Example::Part;

/// What the server answers to a call, or "" if it succeeds.
std::string refusal_of(const ApiCall& call) {
  try {
    control_plane().client().call(call, soon());
    return "";
  } catch (const ClusterError& error) {
    return error.what();
  }
}

std::string dry_run_refusal(const std::string& collection, const Value& object) {
  return refusal_of(
      {.method = "POST", .path = collection + "?dryRun=All&fieldValidation=Strict", .body = to_json(object)});
}

/// A widget CRD in a group of its own, so that no test meets another's.
struct Widgets {
  explicit Widgets(std::string_view tag)
      : group(fmt::format("{}.verdicts.example", tag)), name("widgets." + group) {}

  Value crd(Part part, std::string_view fragment) const {
    Value result = widget_crd(part, fragment);
    merge_patch(result, yaml(fmt::format("{{metadata: {{name: {}}}, spec: {{group: {}}}}}", name, group)));
    return result;
  }

  Value object(std::string_view content) const {
    Value result = yaml(content);
    merge_patch(
        result,
        yaml(fmt::format("{{apiVersion: {}/v1, kind: Widget, metadata: {{name: one, namespace: default}}}}",
                         group)));
    return result;
  }

  void install(Part part, std::string_view fragment, std::string_view stored = {}) const {
    control_plane().create_object(crd(part, fragment));
    if (!stored.empty()) control_plane().create_object(object(stored));
  }

  Outcome apply(Part part, std::string_view fragment) const {
    return control_plane().kubectl({"apply", "--validate=false", "-f", "-"}, to_json(crd(part, fragment)));
  }

  std::string collection() const { return fmt::format("/apis/{}/v1/namespaces/default/widgets", group); }

  std::string group;
  std::string name;
};

/// Runs the command that a denial ends with, through a shell and exactly as it was printed.
void paste_waiver(const Outcome& denial) {
  INFO(denial.err);
  const auto start = denial.err.rfind("kubectl annotate");
  REQUIRE(start != std::string::npos);
  const std::string folder = std::filesystem::path(control_plane().program("kubectl")).parent_path();
  const Outcome pasted = run({"/bin/sh", "-c", denial.err.substr(start)},
                             {.env = {{"PATH", folder},
                                      {"KUBECONFIG", control_plane().kubeconfig()},
                                      {"KUBECACHEDIR", control_plane().files() / "cache"}}});
  INFO(pasted.err);
  REQUIRE(pasted.ok());
}

TEST_CASE("the server refuses exactly those of the rules' examples that are called invalid") {
  const Policy policy;
  for (const RuleSection& family : rule_sections()) {
    for (const Rule* rule : family.rules) {
      const Example& example = rule->example;
      const bool stands_alone = example.before.empty() && example.policy.empty() &&
                                example.part != Part::crd && example.part != Part::deletion &&
                                example.part != Part::following_text && example.part != Part::packaging;
      if (!stands_alone) continue;
      for (const std::string_view fragment : {example.bad, example.good}) {
        INFO(fragment);
        const Crd crd = read_crd(Widgets("examples").crd(example.part, fragment));
        const Findings findings =
            analyze({.proposed = &crd}, {.policy = policy, .target = control_plane().release()}).findings;
        const bool called_invalid = std::ranges::any_of(
            findings, [](const Finding& f) { return f.rule->category == Category::invalid; });
        CHECK(dry_run_refusal(crds_path, *crd.document).empty() != called_invalid);
      }
    }
  }
}

TEST_CASE("a defect that is an error leaves no way to create the object") {
  struct Case {
    std::string_view tag;
    Part part;
    std::string_view fragment;
    std::vector<std::string_view> attempts;
  };
  const std::vector<Case> cases{
      {"status",
       Part::version,
       "{subresources: {status: {}}, schema: {openAPIV3Schema: {required: [status], properties: {status: "
       "{type: string, default: a}}}}}",
       {"{spec: {}}", "{status: b}"}},
      {"multiple", Part::field, "{type: number, multipleOf: -2}", {"{spec: 0}", "{spec: 4}", "{spec: -2.5}"}},
      {"defaulted",
       Part::field,
       "{type: object, maxProperties: 1, required: [a], properties: {a: {type: string}, b: {type: string, "
       "default: x}}}",
       {"{spec: {a: x}}", "{spec: {a: x, b: null}}", "{spec: {}}"}},
      {"enum",
       Part::field,
       "{type: string, nullable: true, enum: [true]}",
       {"{spec: null}", "{spec: 'true'}", "{spec: true}"}},
      {"all-of",
       Part::field,
       "{type: string, allOf: [{enum: [Low]}, {enum: [low]}]}",
       {"{spec: Low}", "{spec: low}"}},
      {"closed",
       Part::field,
       "{type: object, required: [a], additionalProperties: false}",
       {"{spec: {}}", "{spec: {a: 1}}"}},
  };
  const Policy policy;
  for (const auto& [tag, part, fragment, attempts] : cases) {
    INFO(fragment);
    const Widgets widgets(tag);
    const Crd crd = read_crd(widgets.crd(part, fragment));
    CHECK(analyze({.proposed = &crd}, {.policy = policy}).denies());
    widgets.install(part, fragment);
    for (const std::string_view attempt : attempts) {
      CHECK_THAT(dry_run_refusal(widgets.collection(), widgets.object(attempt)), has_text("is invalid"));
    }
  }
}

TEST_CASE("an object is called invalid or frozen exactly when the server then treats it so") {
  if (control_plane().release() < Release{25}) return;
  const auto schema = [](std::string_view constraint) {
    return fmt::format("{{type: object, properties: {{a: {{type: integer}}, b: {{type: integer}}}}, {}}}",
                       constraint);
  };
  const RegisteredWebhook webhook;
  int number = 0;
  for (const auto* constraint : {"required: [b]", "x-kubernetes-validations: [{rule: self.a > 1}]",
                                 "x-kubernetes-validations: [{rule: self.b > 1}]",
                                 "x-kubernetes-validations: [{rule: self.a > oldSelf.a}]"}) {
    INFO(constraint);
    const Widgets widgets(fmt::format("frozen-{}", ++number));
    widgets.install(Part::field, schema(""), "{spec: {a: 1}}");
    const Outcome denied = widgets.apply(Part::field, schema(constraint));
    const bool called_invalid = denied.err.find("would be invalid") != std::string::npos;
    const bool called_frozen = denied.err.find("frozen: default/one") != std::string::npos;
    paste_waiver(denied);
    REQUIRE(widgets.apply(Part::field, schema(constraint)).ok());

    Value copy = widgets.object("{spec: {a: 1}}");
    copy.find("metadata")->set("name", "two");
    const auto can_label = [&] {
      return control_plane().kubectl({"label", widgets.name, "one", "a=b", "--dry-run=server"}).ok();
    };
    // The new schema takes effect a moment after it is stored.
    REQUIRE(wait_until([&] { return !dry_run_refusal(widgets.collection(), copy).empty() || !can_label(); }));
    CHECK(called_invalid == !dry_run_refusal(widgets.collection(), copy).empty());
    CHECK(called_frozen == !can_label());
  }
}

TEST_CASE("the waiver in a denied update lets that change through, and no later one") {
  const RegisteredWebhook webhook;
  const Example& storage_move = find_rule("storage-version-smaller")->example;
  const std::vector<std::pair<std::string_view, Example>> updates{
      {"field-removed",
       {.bad = "{type: object, properties: {size: {type: integer}}}",
        .before =
            R"({type: object, properties: {size: {type: integer}, "it's $(a), \"b\"@1": {type: string}}})",
        .stored = R"({spec: {"it's $(a), \"b\"@1": kept}})"}},
      {"field-newly-required", find_rule("field-newly-required")->example},
      {"last-version-unserved", find_rule("last-version-unserved")->example},
      {"storage-version-smaller", storage_move},
      {"bounds-unsatisfiable",
       {.bad = "{type: integer, minimum: 2, maximum: 1}", .before = "{type: integer}"}},
  };
  for (const auto& [rule, update] : updates) {
    INFO(rule);
    const Widgets widgets(rule);
    widgets.install(update.part, update.before, update.stored);
    const Outcome denied = widgets.apply(update.part, update.bad);
    CHECK_THAT(denied.err, has_text(fmt::format("[{}]", rule)));
    paste_waiver(denied);
    const Outcome waived = widgets.apply(update.part, update.bad);
    CHECK(waived.ok());
    CHECK_THAT(waived.err, has_text("a waiver lets this through"));

    // A version that has been the storage version cannot be removed again.
    Value undone = widgets.crd(update.part, update.before);
    if (update.bad == storage_move.bad) {
      undone.find("spec")
          ->find("versions")
          ->push(
              yaml("{name: v2, served: false, storage: false, schema: {openAPIV3Schema: {type: object}}}"));
    }
    REQUIRE(control_plane().kubectl({"apply", "--validate=false", "-f", "-"}, to_json(undone)).ok());
    CHECK_THAT(widgets.apply(update.part, update.bad).err,
               has_text("denied the request") && has_text(fmt::format("[{}]", rule)));
  }
  CHECK(webhook.logged("waiver used").size() == updates.size());
  CHECK(wait_until([] {
    return control_plane()
               .kubectl({"get", "events", "-A", "--field-selector=reason=Waived"})
               .out.find("[field-removed]") != std::string::npos;
  }));
}

TEST_CASE("a CRD with objects cannot be deleted in any way, until its waiver is pasted") {
  const RegisteredWebhook webhook;
  const Widgets widgets("deleted");
  constexpr std::string_view labelled = "{metadata: {labels: {test: deletion}}}";
  widgets.install(Part::crd, labelled, "{spec: {size: 1}}");
  const auto remove = [&] { return control_plane().kubectl({"delete", "crd", widgets.name}); };

  CHECK_THAT(refusal_of({.method = "DELETE", .path = crds_path + "?labelSelector=test%3Ddeletion"}),
             has_text("1 stored object would be deleted"));
  CHECK_THAT(control_plane()
                 .kubectl({"replace", "--force", "--validate=false", "-f", "-"},
                          to_json(widgets.crd(Part::crd, labelled)))
                 .err,
             has_text("default/one"));

  paste_waiver(remove());
  REQUIRE(widgets
              .apply(Part::version,
                     "{additionalPrinterColumns: [{name: Size, type: integer, jsonPath: .spec.size}]}")
              .ok());
  const Outcome after_a_change = remove();
  CHECK_THAT(after_a_change.err, has_text("denied the request") && has_text("default/one"));
  paste_waiver(after_a_change);
  CHECK(remove().ok());
}

}  // namespace
}  // namespace crdgate::test
