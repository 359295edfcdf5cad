#include <algorithm>

#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/support/reviews.hpp"
#include "tests/validation/scenario.hpp"
#include "validation/document/text.hpp"
#include "validation/document/work_meter.hpp"
#include "validation/verdict/catalogue.hpp"
#include "validation/verdict/reply.hpp"
#include "validation/verdict/waiver.hpp"

namespace crdgate::test {
namespace {

using Part = Example::Part;
using Outcome = ListStatus::Outcome;

constexpr std::string_view with_zone =
    "{type: object, properties: {size: {type: integer}, zone: {type: string}}}";
constexpr std::string_view without_zone = "{type: object, properties: {size: {type: integer}}}";
constexpr std::string_view short_zone =
    "{type: object, properties: {size: {type: integer}, zone: {type: string, maxLength: 1}}}";

/// The removal of a field that one stored object uses.
struct Removal : Scenario {
  explicit Removal(std::string_view waiver_on_stored = "") {
    update(Part::field, with_zone, without_zone);
    store.add("{spec: {zone: confidential}}");
    if (!waiver_on_stored.empty()) annotate(waiver_on_stored);
  }

  void annotate(std::string_view waiver) {
    Value document = *stored->document;
    document.find("metadata")->set("annotations", Value::object({{std::string(waiver_annotation), waiver}}));
    stored = read_crd(std::move(document));
  }
};

TEST_CASE("the decision table") {
  enum Change { drops, refuses, deletes };
  const auto severity = [](Change change, bool harmed, Outcome outcome, std::string_view policy = "") {
    Scenario scenario;
    scenario.use_policy(policy);
    scenario.update(Part::field, with_zone, change == drops ? without_zone : short_zone);
    if (change == deletes) scenario.proposed.reset();
    if (harmed) scenario.store.add("{spec: {zone: north}}");
    scenario.store.objects_reading = {outcome, "a cause", "A remedy."};
    const Findings findings = scenario.verdict().findings;
    return findings.empty() ? "nothing" : name_of(findings.front().severity);
  };
  struct Row {
    Change change;
    std::string_view unharmed;
  };
  for (const Row& row : {Row{drops, "warning"}, Row{refuses, "warning"}, Row{deletes, "nothing"}}) {
    INFO(row.change);
    CHECK(severity(row.change, true, Outcome::complete) == "error");
    CHECK(severity(row.change, true, Outcome::failed, "unverified: warn") == "error");
    CHECK(severity(row.change, false, Outcome::complete, "unverified: deny") == row.unharmed);
    for (const Outcome unread : {Outcome::not_allowed, Outcome::unavailable, Outcome::failed}) {
      for (const char* policy : {"", "unverified: auto", "unverified: deny"})
        CHECK(severity(row.change, false, unread, policy) == "error");
      CHECK(severity(row.change, false, unread, "unverified: warn") == "warning");
    }
  }
}

TEST_CASE("with no store only the webhook can be told to warn, and an API's author gets an error") {
  Removal scenario;
  scenario.options.objects = nullptr;
  CHECK(scenario.summary() == Lines{"error field-removed .spec.zone"});
  scenario.use_policy("unverified: warn");
  CHECK(scenario.summary() == Lines{"warning field-removed .spec.zone"});
  scenario.options.origin = AnalysisOptions::Origin::manifest;
  CHECK(scenario.summary() == Lines{"error field-removed .spec.zone"});
}

TEST_CASE("a scan that runs out of time says how far it got") {
  Scenario scenario;
  scenario.update(Part::field, with_zone, without_zone);
  scenario.store.add("{spec: {size: 1}}");
  scenario.store.objects.resize(5000, scenario.store.objects.front());
  scenario.options.limits.expired = [&] { return !scenario.store.scans.empty(); };
  const Finding finding = scenario.verdict().findings.at(0);
  CHECK(finding.severity == Severity::error);
  CHECK_THAT(finding.message, has_text("were not all checked (") && has_text("timed out"));
}

TEST_CASE("changes are reported even once time has run out") {
  Scenario shrunk;
  shrunk.update(Part::field, object_of(repeated(R"("f#": {"type": "string"})", 5000)), without_zone);
  shrunk.options.limits.expired = [&] { return !shrunk.store.scans.empty(); };
  CHECK(shrunk.summary().size() == 5000);
}

TEST_CASE("a path of more than 4 KiB loses its middle") {
  const auto at_depth = [](std::size_t levels) {
    Scenario scenario;
    scenario.create(Part::field,
                    nested(R"({"type": "object", "properties": {")" + std::string(99, 'n') + "\": ",
                           R"({"type": "object"})", "}}", levels));
    return scenario.verdict().findings.at(0).field;
  };
  CHECK(at_depth(40).size() == 4005);
  CHECK(at_depth(41).size() == 1210);
  CHECK_THAT(at_depth(100), has_text("n[...].n"));
}

TEST_CASE("an update that leaves spec alone is allowed, whatever the policy") {
  Scenario scenario;
  scenario.use_policy("rules: {waiver-malformed: error}");
  constexpr std::string_view malformed = "{metadata: {annotations: {crdgate.dev/allow: nonsense}}}";
  scenario.create(Part::crd, malformed);
  CHECK(scenario.verdict().denies());
  scenario.update(Part::crd, "{}", malformed);
  CHECK(scenario.summary() == Lines{"warning waiver-malformed metadata.annotations"});
}

TEST_CASE("a wrongly typed value hides only what depends on it, and nothing silences that") {
  Scenario scenario;
  scenario.options.origin = AnalysisOptions::Origin::manifest;
  scenario.use_policy("exemptions: [{crds: ['*'], rules: [wrong-type, not-checked]}]");
  scenario.create(Part::field,
                  "{type: object, properties: {a: {type: object, required: [b], properties: [b]},\n"
                  " c: {type: string, maxLength: '9', enum: [1]}, d: {type: [string]}}}");
  CHECK(scenario.summary() == Lines{"error enum-unsatisfiable .spec.c", "warning not-checked"});

  scenario.use_policy("");
  scenario.store.add("{spec: {zone: north}}");
  scenario.update(Part::field,
                  "{type: object, title: 1, properties: {size: {type: integer}, zone: {type: string}}}",
                  "{type: object, title: 1, properties: {size: {type: integer}}}");
  CHECK(scenario.summary() ==
        Lines{"error field-removed .spec.zone", "warning not-checked", "warning not-checked"});
  scenario.update(Part::field, with_zone, "{type: object, properties: [zone]}");
  CHECK(scenario.summary() == Lines{"error wrong-type .spec", "error not-checked"});

  CHECK_THROWS_WITH(read_policy("rules: {not-checked: off}"), has_text("must be warning or error"));
}

TEST_CASE("warnings fold only if their evidence is alike, and what was not checked is cut last") {
  Removal scenario;
  scenario.use_policy("unverified: warn");
  scenario.store.objects.clear();
  scenario.store.objects_reading = {Outcome::not_allowed, "it is forbidden", "Allow it."};
  const Finding unchecked = scenario.verdict().findings.at(0);
  scenario.store.objects_reading = {};
  const Finding harmless = scenario.verdict().findings.at(0);
  CHECK(warning_lines({{harmless, harmless}}, false).size() == 1);
  CHECK_THAT(warning_lines({{harmless, unchecked}}, false).at(1),
             has_text("were not checked: it is forbidden"));

  Verdict crowded;
  for (const Rule* rule : rule_sections()[2].rules) {
    crowded.findings.push_back(
        {.rule = rule, .severity = Severity::warning, .message = std::string(2000, 'm')});
  }
  for (const Rule* rule : rule_sections()[4].rules) {
    crowded.findings.push_back(
        {.rule = rule, .severity = Severity::warning, .message = std::string(2000, 'm')});
  }
  crowded.findings.push_back(unchecked);
  crowded.findings.back().message.insert(0, 2000, 'm');
  const Lines lines = warning_lines(crowded, false);
  CHECK_THAT(lines.back(), has_text("more; crdgate diff"));
  CHECK_THAT(lines.at(lines.size() - 2), has_text("(not all was checked)"));
}

TEST_CASE("a value that is refused under status alone is a warning that names the objects") {
  Scenario scenario;
  scenario.update(Part::root, "{type: object, properties: {status: {type: string}, id: {type: string}}}",
                  "{type: object, properties: {status: {type: string, maxLength: 1}, id: {type: string}}}");
  scenario.store.add("{status: ready}");
  CHECK(scenario.summary() == Lines{"warning constraint-tightened .status"});
  CHECK(scenario.verdict().findings.front().objects.at(0).qualified_name() == "prod/widget-1");
}

TEST_CASE("a CRD that is terminating, or was never served, may be deleted unread") {
  for (const auto* state :
       {"{metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}}",
        "{status: {conditions: [{type: Established, status: 'False', reason: NotAccepted}]}}"}) {
    Scenario scenario;
    scenario.install(widget_crd(Part::crd, state));
    scenario.store.objects_reading = {Outcome::failed, "404", ""};
    CHECK(scenario.summary().empty());
  }
  Scenario unestablished_but_served;
  unestablished_but_served.install(widget_crd(
      Part::crd, "{status: {conditions: [{type: Established, status: 'False', reason: InvalidCABundle}]}}"));
  unestablished_but_served.store.add("{spec: {}}");
  CHECK(unestablished_but_served.summary() == Lines{"error crd-deleted"});
}

TEST_CASE("old faults never block, but the same fault at a new field does") {
  constexpr std::string_view faulty = "{type: object, required: [a], properties: {b: {type: string}}}";
  Scenario scenario;
  scenario.update(Part::field, faulty,
                  "{type: object, required: [a], properties: {b: {type: string, description: B.}}}");
  CHECK(scenario.summary() == Lines{"warning old-faults"});
  scenario.options.origin = AnalysisOptions::Origin::manifest;
  CHECK(scenario.summary().empty());
  scenario.options.origin = AnalysisOptions::Origin::api_server;
  scenario.update(Part::field, faulty, faulty);
  CHECK(scenario.summary().empty());
  scenario.update(
      Part::field, faulty,
      "{type: object, required: [a], properties: {b: {type: string}, c: {type: string, enum: [1]}}}");
  CHECK(scenario.summary() == Lines{"error enum-unsatisfiable .spec.c", "warning old-faults"});
}

TEST_CASE("the webhook defers to an API server that knows more") {
  Scenario scenario;
  scenario.create(Part::field, "{type: string, x-kubernetes-from-the-future: true}");
  CHECK(scenario.summary().empty());
  scenario.create(Part::field, "{type: decimal}");
  scenario.options.cluster = newest_release;
  CHECK(scenario.summary() == Lines{"error type-unknown .spec"});
  scenario.options.cluster = Release{newest_release.minor + 1};
  CHECK(scenario.summary() == Lines{"warning type-unknown .spec"});
  scenario.use_policy("kubeVersion: '1.29'");
  CHECK(scenario.summary() == Lines{"warning type-unknown .spec"});
}

TEST_CASE("a feature that the cluster has switched on is a fault only against the policy's older release") {
  Scenario scenario;
  scenario.create(Part::version, "{selectableFields: [{jsonPath: .spec.size}]}");
  scenario.options.cluster = Release{30};
  CHECK(scenario.summary().empty());
  scenario.use_policy("kubeVersion: '1.29'");
  CHECK(scenario.summary() == Lines{"error field-too-new spec.versions[*].selectableFields"});
}

TEST_CASE("a clash with a CRD that has just gone is none") {
  Scenario scenario;
  scenario.create(Part::crd, "{}");
  scenario.store.installed.push_back(
      {"gadgets.example.com", "example.com", {.plural = "gadgets", .kind = "Widget"}});
  CHECK(scenario.summary() == Lines{"error name-taken spec.names.kind"});
  scenario.store.names_are_stale = true;
  CHECK(scenario.summary().empty());
}

TEST_CASE("a waiver covers its rule, its field and its generation") {
  for (const auto* waiver : {"field-removed", "field-removed@3", "field-removed:.spec",
                             " enum-narrowed , field-removed:.spec.zone@3"}) {
    INFO(waiver);
    const Verdict verdict = Removal(waiver).verdict();
    CHECK(verdict.findings.empty());
    CHECK(verdict.suppressions.size() == 1);
  }
  for (const auto* waiver :
       {"field-retyped", "field-removed@2", "field-removed:.spec.zo", "field-removed@three", "*"}) {
    INFO(waiver);
    CHECK(Removal(waiver).verdict().denies());
  }
  Removal switched_off("field-removed");
  switched_off.use_policy("waivers: false");
  CHECK(switched_off.verdict().denies());
  CHECK_THAT(override_hint(switched_off.verdict(), switched_off.request(), switched_off.policy),
             has_text("exemptions"));
}

TEST_CASE("no annotation waives the policy's scopes") {
  Scenario scenario;
  scenario.use_policy("scopes: [{groups: [example.com], require: Cluster}]");
  scenario.create(Part::crd, "{metadata: {annotations: {crdgate.dev/allow: scope-against-policy}}}");
  CHECK(scenario.verdict().denies());
}

TEST_CASE("an exemption applies where all that it names matches") {
  const auto denies = [](std::string_view exemption) {
    Removal scenario;
    scenario.use_policy(fmt::format("exemptions: [{}]", exemption));
    return scenario.verdict().denies();
  };
  CHECK_FALSE(denies("{crds: ['*.example.com'], rules: [field-removed], fields: [.spec]}"));
  CHECK_FALSE(denies("{users: [bob], groups: [platform]}"));
  CHECK_FALSE(denies("{users: ['ali*']}"));
  CHECK(denies("{crds: ['*.example.org']}"));
  CHECK(denies("{crds: ['*'], rules: [crd-deleted]}"));
  CHECK(denies("{crds: ['*'], fields: [.spec.size]}"));
  CHECK(denies("{crds: ['*'], users: [bob]}"));
}

TEST_CASE("the policy sets severities, for advice too") {
  Removal scenario;
  scenario.use_policy("rules: {field-removed: off}");
  CHECK(scenario.summary().empty());
  scenario.stored.reset();
  scenario.use_policy("rules: {integer-unbounded: error}");
  CHECK(scenario.summary() == Lines{"error integer-unbounded .spec.size"});
}

TEST_CASE("a bad policy is refused with its line and the nearest match") {
  const auto error_of = [](std::string_view text) -> std::string {
    try {
      read_policy(text);
    } catch (const ParseError& error) {
      return fmt::format("{}: {}", error.position.line, error.what());
    }
    return "read";
  };
  CHECK(error_of("waivers: true\nexemption: []") ==
        R"(2: unknown key "exemption"; did you mean "exemptions"?)");
  CHECK(error_of("rules:\n  field-remove: warning") ==
        R"(2: unknown rule "field-remove"; did you mean "field-removed"?)");
  CHECK_THAT(error_of("rules: {field-removed: warn}"), has_text("unknown severity"));
  CHECK_THAT(error_of("exemptions:\n- crds: [a]\n  rules: [nonsense]"), has_text("3: unknown rule"));
  CHECK_THAT(error_of("exemptions: [{reason: all}]"),
             has_text("needs crds, rules, changes, files, users or groups"));
  CHECK_THAT(error_of("exemptions: [{crds: a.example.com}]"), has_text("crds must be a list"));
  CHECK_THAT(error_of("kubeVersion: 1.30"), has_text("in quotes"));
  CHECK_THAT(error_of("scopes: [{groups: [a], require: namespaced}]"),
             has_text("did you mean \"Namespaced\""));
  CHECK_THAT(error_of("waivers: true\nwaivers: false"), has_text("2: "));
  CHECK(error_of("\xEF\xBB\xBF# Ours\r\n---\r\nrules:\r\nexemptions: []\r\n---\r\n") == "read");
  CHECK(error_of("") == "read");
}

TEST_CASE("a denial stands alone, and holds no stored value") {
  Removal scenario("crd-deleted@1");
  for (int i = 0; i < 6; ++i) scenario.store.add("{spec: {zone: confidential}}");
  scenario.store.add("{spec: {size: 1}}");
  CHECK(
      denial_message(scenario.verdict(), scenario.request(), scenario.policy) ==
      "crdgate found 1 error in widgets.example.com:\n"
      "- [field-removed] .spec.zone in v1: the field is removed; 7 of 8 stored widgets would lose data: "
      "prod/widget-1, prod/widget-2, prod/widget-3, prod/widget-4, prod/widget-5 and 2 more\n"
      "  Fix: Back those objects up and clear the field in them first, or stay on the installed release.\n"
      "To let this one change through, run:\n"
      "  kubectl annotate crd widgets.example.com --overwrite "
      "crdgate.dev/allow=field-removed:.spec.zone@3 crdgate.dev/allow-until=2026-01-01T01:00:00Z\n  # and then try again");
}

TEST_CASE("what a denial suggests works, whatever the field is called") {
  constexpr std::string_view odd_name = R"("a,b@1'\"$(x)\e\n")";
  Scenario update;
  update.update(
      Part::field,
      fmt::format("{{type: object, properties: {{size: {{type: integer}}, {}: {{type: integer}}}}}}",
                  odd_name),
      without_zone);
  update.store.add(fmt::format("{{spec: {{{}: 1}}}}", odd_name));
  const Verdict verdict = update.verdict();
  const Waiver waiver{"field-removed", verdict.findings.at(0).field, 3};
  CHECK_THAT(override_hint(verdict, update.request(), update.policy),
             has_text(shell_word("crdgate.dev/allow=" + waiver.str())));
  CHECK(parse_waivers(waiver.str() + ",crd-deleted").at(0).covers(verdict.findings.front(), 3));

  Scenario create;
  create.create(
      Part::field,
      fmt::format("{{type: object, required: [{}], properties: {{size: {{type: integer}}}}}}", odd_name));
  const std::string advice = override_hint(create.verdict(), create.request(), create.policy);
  create.use_policy("exemptions:" + advice.substr(advice.find('\n')));
  CHECK(create.verdict().findings.empty());
}

TEST_CASE("denials and warnings fit their budgets, however many findings there are and however long") {
  std::string properties;
  for (int i = 0; i < 40; ++i) {
    for (const auto* schema : {"{type: object}", "{type: string, enum: [1]}", "{type: string, pattern: 'a^'}",
                               "{type: string, format: x}", "{}", "{type: string, maxLength: -1}",
                               "{type: string, pattern: a}", "{type: string, maxItems: 1}", "{type: x}"}) {
      properties += fmt::format("\"{}\\e\\t{:é<400}\": {}, ", properties.size(), "", schema);
    }
  }
  Scenario scenario;
  scenario.create(Part::field, fmt::format("{{type: object, properties: {{{}}}}}", properties));
  const Verdict verdict = scenario.verdict();
  const auto is_control = [](char c) { return c >= 0 && c < ' ' && c != '\n'; };

  const std::string denial = denial_message(verdict, scenario.request(), scenario.policy);
  CHECK(denial.size() <= 4000);
  CHECK(std::ranges::none_of(denial, is_control));
  CHECK_THAT(denial, has_text("found 200 errors") && has_text("39 more like it") &&
                         has_text("add this under exemptions"));

  const Lines warnings = warning_lines(verdict, true);
  std::size_t total = 0;
  for (const std::string& line : warnings) {
    total += line.size();
    CHECK(line == printable(line));
  }
  CHECK(total <= 4096);
  CHECK(warnings.front().starts_with("crdgate would deny this"));
  CHECK_THAT(warnings.back(), has_text("more; crdgate diff"));
}

}  // namespace
}  // namespace crdgate::test
