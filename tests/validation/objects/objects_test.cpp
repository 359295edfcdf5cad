#include <string>
#include <tuple>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/support/catch.hpp"
#include "validation/document/json.hpp"
#include "validation/document/yaml.hpp"
#include "validation/formats/formats.hpp"
#include "validation/objects/metadata.hpp"
#include "validation/objects/normalize.hpp"
#include "validation/objects/validator.hpp"

namespace crdgate::test {
namespace {

constexpr Release observed{34};

Value flow_value(std::string_view text) {
  return parse_documents(fmt::format("- {}", text)).at(0).value.items()[0];
}

/// "path keyword, path keyword".
std::string summary(const Violations& violations) {
  std::vector<std::string> parts;
  for (const Violation& one : violations) {
    const Keyword* keyword = std::get_if<Keyword>(&one.constraint);
    const std::string_view of_server = one.breaks(ServerCheck::scale) ? "scale" : "metadata";
    parts.push_back(fmt::format("{} {}", one.path, keyword != nullptr ? name_of(*keyword) : of_server));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// A CRD whose `.a` has the schema under test.
struct Subject {
  explicit Subject(std::string_view schema, Release release = observed, std::string_view subresources = "{}")
      : crd(read_crd(
            flow_value(fmt::format("{{spec: {{versions: [{{subresources: {}, schema: {{openAPIV3Schema: "
                                   "{{properties: {{a: {}}}}}}}}}]}}}}",
                                   subresources, schema)))),
        validator(release, patterns, meter) {}

  const Version& version() const { return crd.versions.at(0); }
  const Schema& schema() const { return *version().schema->property("a"); }
  Violations check(const Value& value) {
    return validator.check_resource(Value::object({{"a", value}}), version()).violations;
  }

  Crd crd;
  WorkMeter meter;
  Patterns patterns{meter};
  Validator validator;
};

using Triple = std::tuple<std::string, std::string, std::string>;

TEST_CASE("a resource is pruned and defaulted as the API server does it") {
  const std::string preserve = "x-kubernetes-preserve-unknown-fields: true";
  const std::string embedded = "{x-kubernetes-embedded-resource: true}";
  const Triple cases[] = {
      {"{properties: {b: {}}}", "{b: {c: 1}, kind: x}", "{b: {}}"},
      {"{type: string}", "[{b: 1}, 2]", "[{}, 2]"},
      {"{additionalProperties: true}", "{b: {c: 1}, d: 1}", "{b: {}, d: 1}"},
      {"{additionalProperties: false}", "{b: 1}", "{b: 1}"},
      {"{properties: {b: {}}, " + preserve + "}", "{b: {c: 1}, d: {e: null}}", "{b: {}, d: {e: null}}"},
      {"{items: {items: {properties: {b: {}}}}, " + preserve + "}", "[[{b: {c: 1}, d: 1}]]",
       "[[{b: {}, d: 1}]]"},
      {"{additionalProperties: {}, " + preserve + "}", "{b: {c: 1}}", "{b: {}}"},
      {"{properties: {b: {}, c: {nullable: true, default: 1}, d: {default: 2}}}", "{b: ~, c: ~, d: ~}",
       "{c: ~, d: 2}"},
      {"{items: {default: 1}}", "[~, 2]", "[1, 2]"},
      {"{items: {}}", "[~]", "[~]"},
      {"{properties: {b: {default: {}, properties: {c: {default: 1}}}, d: {properties: {e: {default: 1}}}}}",
       "{}", "{b: {c: 1}}"},
      {embedded, "{kind: 1, apiVersion: v1, b: 1, metadata: {name: '', Name: x, uid: u, labels: {k: 1}}}",
       "{apiVersion: v1, metadata: {uid: u}}"},
      {embedded, "{metadata: {ownerReferences: [{name: o, b: 1}]}}",
       "{metadata: {ownerReferences: [{name: o}]}}"},
  };
  for (const auto& [schema, given, stored] : cases) {
    CAPTURE(schema, given);
    Subject subject(schema);
    Value resource = Value::object({{"a", flow_value(given)}, {"kind", "Kept"}});
    prune_resource(resource, subject.crd, subject.version());
    apply_defaults(resource, *subject.version().schema, subject.meter);
    CHECK(to_json(resource) == to_json(Value::object({{"a", flow_value(stored)}, {"kind", "Kept"}})));
  }
}

TEST_CASE("the field of what is dropped holds no key from the data") {
  const Subject subject("{additionalProperties: {items: {}}}");
  Value resource = flow_value("{a: {secret: [{hidden: 1}]}, metadata: {name: x, lables: {}}}");
  std::vector<std::string> told;
  prune_resource(resource, subject.crd, subject.version(),
                 [&](const Path& path, const Value&) { told.push_back(path.str() + " " + path.field()); });
  CHECK(told == std::vector<std::string>{".a.secret[0].hidden .a.*[*].*", ".metadata.lables .metadata.*"});
}

TEST_CASE("defaults that multiply stop at a limit") {
  std::string schema = "{}";
  for (int i = 0; i < 12; ++i) {
    schema = fmt::format("{{default: [~, ~, ~, ~, ~, ~, ~, ~], items: {}}}", schema);
  }
  Subject subject(schema);
  Value resource = Value::object();
  CHECK_THROWS_AS(apply_defaults(resource, *subject.version().schema, subject.meter), LimitExceeded);
}

TEST_CASE("values are validated with the API server's quirks") {
  const std::string embedded = "{x-kubernetes-embedded-resource: true}";
  const Triple cases[] = {
      {"{items: {type: integer}}", "[1, 5.0000000001, 1000000000.5, 1e19, 1e-12]", ".a[3] type, .a[4] type"},
      {"{items: {x-kubernetes-int-or-string: true}}", "[1, x, 1.5, ~]", ".a[2] type, .a[3] type"},
      {"{items: {type: string, format: uuid}}", "[[], 1, x]", ".a[1] type, .a[2] format"},
      {"{type: string, format: url}", "[]", ".a type"},
      {"{items: {enum: [1, A, ~], nullable: true}}", "[1.5, 65, ~, '1']", ".a[2] enum, .a[3] enum"},
      {"{items: {minimum: 0.5, maximum: 2.5, exclusiveMaximum: true}}", "[0, 0.4, 2, 2.4]",
       ".a[1] minimum, .a[2] maximum"},
      {"{maximum: 9223372036854775807}", "1", ".a maximum"},
      {"{items: {multipleOf: 2.5}}", "[4, 5, 7.5]", ".a[1] multipleOf"},
      {"{items: {multipleOf: 0.01}}", "[0.07, 19.99, -0.07, 1]",
       ".a[1] multipleOf, .a[2] multipleOf, .a[3] multipleOf"},
      {"{items: {minLength: 2, maxLength: 2}}", "[éé, é, abc, 1]", ".a[1] minLength, .a[2] maxLength"},
      {"{items: {pattern: 'b$'}}", R"([ab, "b\n"])", ".a[1] pattern"},
      {"{minItems: 1, maxProperties: 0}", "[]", ".a minItems"},
      {"{required: [b, c], maxProperties: 0}", "{b: ~}", ".a maxProperties, .a.c required"},
      {"{additionalProperties: false}", "{b: 1}", ".a.b additionalProperties"},
      {"{allOf: [{properties: {b: {type: string}}}], not: {required: [b]}}", "{b: 1}", ".a.b type, .a not"},
      {"{items: {anyOf: [{type: string}, {type: boolean}]}}", "[x, 1, ~]", ".a[1] anyOf"},
      {"{items: {oneOf: [{required: [b]}, {required: [c]}]}}", "[{b: 1}, {}, {b: 1, c: 1}]",
       ".a[1] oneOf, .a[2] oneOf"},
      {"{anyOf: [{format: ipv4}]}", "1", ".a anyOf"},
      {"{x-kubernetes-list-type: set}", "[1, '1', [1], 1, [1]]",
       ".a[3] x-kubernetes-list-type, .a[4] x-kubernetes-list-type"},
      {"{x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k, l]}",
       "[{k: 1, l: 1}, {k: 1, l: 2}, {k: 1, l: 1, m: 1}]", ".a[2] x-kubernetes-list-type"},
      {embedded, "{apiVersion: a/v1, kind: Pod, metadata: {name: 'Any:thing'}}", ""},
      {embedded, "{kind: a_b}",
       ".a.apiVersion x-kubernetes-embedded-resource, .a.kind x-kubernetes-embedded-resource"},
      {embedded, "{apiVersion: v1, kind: A, metadata: {name: a/b, labels: []}}",
       ".a.metadata.labels metadata, .a.metadata.name metadata"},
  };
  for (const auto& [schema, value, violations] : cases) {
    CAPTURE(schema, value);
    CHECK(summary(Subject(schema).check(flow_value(value))) == violations);
  }
}

TEST_CASE("from 1.36 a number must fit its format") {
  const std::string schema = "{type: integer, format: int32}";
  CHECK(Subject(schema, Release{35}).check(1LL << 31).empty());
  CHECK(Subject(schema, Release{36}).check(1LL << 31).at(0).detail == "must fit in int32");
  CHECK(Subject(schema, Release{36}).check(-(1LL << 31)).empty());
}

TEST_CASE("scale paths hold counts") {
  Subject subject("{}", observed,
                  "{scale: {specReplicasPath: .a.b, statusReplicasPath: .a.c, labelSelectorPath: .a.d}}");
  CHECK(summary(subject.check(flow_value("{b: 0, d: x}"))).empty());
  CHECK(summary(subject.check(flow_value("{b: -1, c: '1', d: {}}"))) == ".a.b scale, .a.c scale, .a.d scale");
}

TEST_CASE("a default is held to other rules than a resource") {
  const Triple cases[] = {
      {"{x-kubernetes-list-type: set}", "[1, 1]", ""},
      {"{x-kubernetes-int-or-string: true}", "true", ""},
      {"{type: boolean, format: unknown}", "text", ""},
      {"{type: string, format: k8s-short-name}", "A", ". format"},
      {"{required: [b], properties: {b: {default: 1}}}", "{}", ".b required"},
  };
  for (const auto& [schema, value, violations] : cases) {
    CAPTURE(schema, value);
    Subject subject(schema);
    CHECK(summary(subject.validator.check_default(flow_value(value), subject.schema(), false).violations) ==
          violations);
  }
}

TEST_CASE("long enums and sets take work in proportion, and violations are capped") {
  constexpr int count = 20'000;
  Value numbers;
  for (int i = 0; i < count; ++i) numbers.push(i * 2);
  const Value document = Value::object({{"items", Value::object({{"enum", numbers}})}});
  const Schema schema = read_schema(document);
  int looks_at_the_clock = 0;
  WorkMeter meter({.expired = [&] { return ++looks_at_the_clock > 1000; }});
  Patterns patterns(meter);
  Validator validator(observed, patterns, meter);
  CHECK(validator.accepts(numbers, schema));
  CHECK(repeated_items(numbers.items(), {}, meter).empty());
  CHECK(looks_at_the_clock > 0);
  CHECK_FALSE(validator.accepts(flow_value("[3]"), schema));
  CHECK(Subject("{items: {type: string}}").check(numbers).size() == max_violations);
}

TEST_CASE("metadata is held to the rules of every kind") {
  const std::pair<std::string, std::string> cases[] = {
      {"{labels: {a.io/b: '', c: d_e}, annotations: {A.io/B: ' '}, finalizers: [a.io/b]}", ""},
      {"{labels: {A.io/b: c, d: 'e f'}}", R"(.labels["A.io/b"] metadata, .labels.d metadata)"},
      {"{annotations: {a: " + std::string(262'144, 'x') + "}}", ".annotations metadata"},
      {"{finalizers: [orphan, foregroundDeletion, '']}", ".finalizers[2] metadata, .finalizers metadata"},
      {"{ownerReferences: [{apiVersion: a/, kind: A, name: a}]}",
       ".ownerReferences[0].apiVersion metadata, .ownerReferences[0].uid metadata"},
  };
  for (const auto& [metadata, violations] : cases) {
    CHECK(summary(check_metadata(flow_value(metadata), Path())) == violations);
  }
}

TEST_CASE("formats accept what the API server's do") {
  using Texts = std::vector<std::string>;
  const std::tuple<std::string, Texts, Texts> cases[] = {
      {"date", {"2024-02-29", "0000-01-01"}, {"2023-02-29", "2024-1-1"}},
      {"datetime", {"2024-01-01t00:00:00x5+99:99Tmore"}, {"2024-01-01T24:00:00Z", "2024-01-01T00:00:00"}},
      {"duration", {"0", "-1.5h", "1μs", "3 days", "P1D"}, {"", "5", "1y", "2hrs", "99999999999999999999s"}},
      {"byte", {"aGk=", "aGl="}, {"", "aGk", "aG k", "a==="}},
      {"uri",
       {"*", "/a b", "a:b c%", "http://u@[::1]:80/?%"},
       {"", "a/b", "/%z", "http://a b", "http://a:b", "http://[a", "http://a#b"}},
      {"email",
       {"a@b", " A. B <a@b> ", "\"a b\"@c (d)", "é@é", "a@[192.0.2.1]"},
       {"a", "a..b@c", "a@b, c@d", "a@[1.2]"}},
      {"hostname",
       {"a-", "a-b", "é+", "my-host.example"},
       {"my-host", "a.b", "a.b1", "a.com.", std::string(64, 'a')}},
      {"ip-v4", {"010.0.0.1", "::ffff:192.0.2.1"}, {"::1", "1.2.3", "256.0.0.1"}},
      {"ipv6", {"::", "::ffff:192.0.2.1"}, {"192.0.2.1", "[::1]", "fe80::1%eth0", "00001::"}},
      {"cidr", {"192.0.2.1/024", "::/128"}, {"192.0.2.1", "192.0.2.0/33"}},
      {"mac", {"00:11:22:33:44:5F", "0011.2233.4455"}, {"00:11-22:33:44:55", "00:11:22:33:44"}},
      {"uuid4", {"0123456789ab4cdeA0123456789abcde"}, {"01234567-89ab-4cde-c012-3456789abcde"}},
      {"isbn", {"0-8044-2957-X", "978 0321751041"}, {"080442957x", "9780321751042"}},
      {"creditcard", {"4111 1111 1111 1111"}, {"4111111111111112", "0000000000000000"}},
      {"ssn", {"123-45 6789"}, {"123456789"}},
      {"bsonobjectid", {std::string(24, 'F')}, {std::string(23, 'F')}},
      {"hexcolor", {"#fff", "00AAFF"}, {"#ffff"}},
      {"rgbcolor", {"rgb( 0,10 ,255)"}, {"rgb(01,0,0)", "RGB(0,0,0)", "rgb(256,0,0)"}},
      {"IPv4", {"anything"}, {}},
  };
  for (const auto& [format, good, bad] : cases) {
    for (const Texts* texts : {&good, &bad}) {
      for (const std::string& text : *texts) {
        CAPTURE(format, text);
        CHECK(has_format(text, format, observed) == (texts == &good));
      }
    }
  }
  CHECK_FALSE(is_checked_format("k8s-long-name", observed));
  CHECK(is_checked_format("k8s-long-name", Release{35}));
}

TEST_CASE("patterns are Go's") {
  WorkMeter meter;
  Patterns patterns(meter);
  for (const char* refused : {"(?=a)",       "(?<!a)",      "(?>a)",       "(?#a)",   "(?x)",
                              R"((a)\1)",    R"(\u0041)",   R"(\Z)",       R"(\h)",   R"(\C)",
                              R"(\xA)",      R"([\b])",     "[]",          "[^]",     "[z-a]",
                              R"([a-\d])",   "[[:word2:]]", R"(\p{Nope})", R"(\p)",   "*",
                              "a**",         "a++",         "a{3,1}",      "a{1001}", "a{1,99999999999}",
                              "(a{40}){40}", "(",           "a)",          ")(",      "(?P<é>a)",
                              "(?P<>a)",     "a\\"}) {
    CAPTURE(refused);
    CHECK(patterns.fault(refused, observed));
    CHECK_FALSE(patterns.matches(refused, "a"));
  }
  const std::pair<const char*, const char*> accepted[] = {
      {"(?P<n>a)(?<n>b)", "ab"},
      {"(?imsU)A", "a"},
      {R"(\A\Q(\C\E\x{e9}\012\z)", "(\\Cé\n"},
      {R"(\Q))", ")"},
      {"[]a(]", "("},
      {R"([\w-.])", "-"},
      {R"(\p{Letter}[\P{^uppercase_letter}]\p{ASCII})", "éÉa"},
      {"^*a{,2}", "a{,2}"},
      {R"(\\C[[:alpha:])])", "\\C)"},
      {R"(^\pL{1,253}$)", "é"}};
  for (const auto& [pattern, text] : accepted) {
    CAPTURE(pattern);
    CHECK(patterns.fault(pattern, observed) == std::nullopt);
    CHECK(patterns.matches(pattern, text));
  }
  CHECK_THAT(patterns.fault("(?<n>a)", Release{29}).value(), has_text("(?P<name>"));
  CHECK(patterns.fault(R"(\p{Letter})", Release{29}));
}

TEST_CASE("a pattern too costly to run is still read, and is refused when run") {
  WorkMeter meter;
  Patterns patterns(meter);
  std::string costly;
  for (int i = 0; i < 2000; ++i) costly += R"(\pL{1000})";
  CHECK_FALSE(patterns.fault(costly, observed));
  CHECK_THROWS_AS(patterns.matches(costly, "a"), LimitExceeded);
  for (int i = 0; i < 200; ++i) {
    CHECK(patterns.matches(fmt::format("^{}$", i % 100), std::to_string(i % 100)));
  }
}

}  // namespace
}  // namespace crdgate::test
