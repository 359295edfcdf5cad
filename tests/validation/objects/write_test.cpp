#include "validation/objects/write.hpp"

#include <string>
#include <vector>

#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "validation/document/json.hpp"
#include "validation/document/yaml.hpp"
#include "validation/objects/stored_object.hpp"

namespace crdgate::test {
namespace {

Value one_document(const std::string& yaml) {
  return parse_documents("---\n" + yaml).at(0).value;
}

/// A CRD with the status subresource, and writes to its one version.
class Writer {
 public:
  Writer(std::string_view properties, int minor, std::string_view more_versions = "")
      : crd_(read_crd(one_document(fmt::format(
            "{{apiVersion: apiextensions.k8s.io/v1, spec: {{group: example.com, scope: Namespaced, names: {{kind: Widget}}, "
            "versions: [{{name: v1, served: true, storage: {}, subresources: {{status: {{}}}}, "
            "schema: {{openAPIV3Schema: {{type: object, properties: {}}}}}}}, {}]}}}}",
            more_versions.empty(), properties, more_versions)))),
        validator_(Release{minor}, patterns_, meter_) {}

  /// The objects are written without their braces, and are named `w` unless they have metadata.
  WriteResult write(WriteKind kind, std::string_view object, std::string_view old = "") {
    const Value stored = resource(old);
    return write_object(
        {.kind = kind,
         .crd = crd_,
         .version = crd_.versions.front(),
         .object = resource(object),
         .old = kind == WriteKind::create ? nullptr : &stored,
         .on_unknown_field = [&](const Path& path, const Value&) { unknown.push_back(path.str()); }},
        validator_);
  }

  /// The refusal after "is invalid: ", or else the stored object without its metadata.
  std::string outcome(WriteKind kind, std::string_view object, std::string_view old = "") {
    WriteResult result = write(kind, object, old);
    CHECK(result.is_refused() == !result.refusal.empty());
    if (!result.is_accepted()) return result.refusal.substr(result.refusal.find(": ") + 2);
    result.stored->erase("metadata");
    return to_json(*result.stored);
  }

  /// What a scan says of a stored object.
  bool scan_finds_frozen(std::string_view stored) {
    bool is_frozen = false;
    ViolationSink keywords =
        ViolationSink::passing_to([&](const Violation& one) { is_frozen |= one.blocks_updates; });
    validator_.check_keywords(resource(stored), crd_.versions.front(), keywords);
    ViolationSink rules;
    check_rules_for(Write::metadata_update, resource(stored), crd_.versions.front(), validator_, rules);
    return is_frozen || !rules.found().violations.empty();
  }

  std::vector<std::string> unknown;

 private:
  static Value resource(std::string_view members) {
    Value object = one_document(fmt::format("{{{}}}", members));
    if (object.find("metadata") == nullptr) object.set("metadata", Value::object({{"name", "w"}}));
    return object;
  }

  Crd crd_;
  WorkMeter meter_;
  Patterns patterns_{meter_};
  Validator validator_;
};

constexpr std::string_view sized = R"({
    spec: {type: object, properties: {size: {type: integer, maximum: 5}, mode: {type: string, default: fast}}},
    status: {type: object, default: {}, properties: {seen: {type: integer, maximum: 5}, note: {type: string}}}})";

TEST_CASE("a create is pruned and defaulted, and drops the status") {
  Writer writer(sized, 34);
  CHECK(writer.outcome(WriteKind::create, "spec: {size: 1, sise: 2, mode: ~}, status: {seen: 9}") ==
        R"({"spec":{"mode":"fast","size":1},"status":{}})");
  CHECK(writer.unknown == std::vector<std::string>{".spec.sise"});
  const WriteResult named =
      writer.write(WriteKind::create, "metadata: {generateName: a-, labels: {}, uid: u}");
  CHECK(to_json((*named.stored)["metadata"]) ==
        R"({"generateName":"a-","generation":1,"name":"a-x7k2p","namespace":"default"})");
  CHECK(
      writer.write(WriteKind::create, "metadata: {}").refusal ==
      R"(Widget.example.com "" is invalid: metadata.name: Required value: name or generateName is required)");
}

TEST_CASE("an update keeps the status, and a status write keeps the rest") {
  Writer writer(sized, 34);
  const std::string old = "spec: {size: 1}, status: {seen: 1}";
  const std::string sent = "spec: {size: 2}, status: {seen: 2}";
  CHECK(writer.outcome(WriteKind::update, sent, old) ==
        R"({"spec":{"mode":"fast","size":2},"status":{"seen":1}})");
  CHECK(writer.outcome(WriteKind::status, sent, old) ==
        R"({"spec":{"mode":"fast","size":1},"status":{"seen":2}})");
}

TEST_CASE("a write through another version keeps only what the storage version holds") {
  Writer writer(sized, 34, R"({name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object,
      properties: {spec: {type: object, properties: {size: {type: integer}, own: {type: string, default: a}}}}}}})");
  CHECK(writer.outcome(WriteKind::create, "spec: {size: 1}") == R"({"spec":{"size":1}})");
}

TEST_CASE("ratcheting begins with 1.30, and with 1.33 for a status write") {
  const auto accepts = [](int minor, WriteKind kind, std::string_view sent) {
    return Writer(sized, minor).write(kind, sent, "spec: {size: 9}, status: {seen: 9}").is_accepted();
  };
  CHECK_FALSE(accepts(29, WriteKind::update, "spec: {size: 9, mode: slow}"));
  CHECK(accepts(30, WriteKind::update, "spec: {size: 9, mode: slow}"));
  CHECK_FALSE(accepts(30, WriteKind::update, "spec: {size: 8}"));
  CHECK_FALSE(accepts(32, WriteKind::status, "status: {seen: 9, note: a}"));
  CHECK(accepts(33, WriteKind::status, "status: {seen: 9, note: a}"));
  CHECK_FALSE(accepts(33, WriteKind::status, "status: {seen: 8}"));
  CHECK(accepts(29, WriteKind::status, "status: {seen: 1}"));
}

TEST_CASE("a transition rule runs where there is an old value, or with optionalOldSelf") {
  Writer writer(R"-({spec: {type: object, properties: {
      a: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf, messageExpression: "'was ' + string(oldSelf)"}]},
      b: {type: integer, x-kubernetes-validations: [{rule: self > oldSelf.orValue(0), optionalOldSelf: true}]}}}})-",
                34);
  CHECK(writer.outcome(WriteKind::update, "spec: {a: 1}", "spec: {a: 2}") ==
        R"(spec.a: Invalid value: "integer": was 2)");
  CHECK(writer.write(WriteKind::update, "spec: {a: 1}", "spec: {}").passed_rules.empty());
  CHECK(writer.write(WriteKind::update, "spec: {a: 2}", "spec: {a: 2}").passed_rules.size() == 1);
  CHECK(writer.outcome(WriteKind::create, "spec: {b: 0}") ==
        R"(spec.b: Invalid value: "integer": failed rule: self > oldSelf.orValue(0))");
}

TEST_CASE("the rules of one write share a budget") {
  Writer writer(
      R"-({spec: {type: array, items: {type: string, x-kubernetes-validations: [{rule: "!self.contains(self + 'b')"}]}}})-",
      34);
  const auto items = [](int count) {
    std::string list = "spec: [";
    while (count-- > 0) list += std::string(9000, 'a') + ',';
    return list + ']';
  };
  CHECK(writer.write(WriteKind::create, items(12)).is_accepted());
  CHECK_THAT(writer.outcome(WriteKind::create, items(13)),
             has_text("spec[12]: ") && has_text("running out of cost budget"));
}

TEST_CASE("a refusal is worded as its release words it") {
  const std::string schema =
      R"({spec: {type: object, x-kubernetes-validations: [{rule: "true"}], properties: {
      tags: {type: array, items: {type: string, maxLength: 1}}}}})";
  const auto refusal = [&](int minor) {
    return Writer(schema, minor).outcome(WriteKind::create, "spec: {tags: [ab]}");
  };
  const std::string skipped =
      ": some validation rules were not checked because the object was invalid; correct the existing errors to complete validation]";
  CHECK(refusal(21) == R"(spec.tags: Invalid value: "ab": spec.tags in body should be at most 1 chars long)");
  CHECK(refusal(29) ==
        R"([spec.tags[0]: Too long: may not be longer than 1, <nil>: Invalid value: "null")" + skipped);
  CHECK(refusal(32) ==
        R"([spec.tags[0]: Too long: may not be more than 1 bytes, <nil>: Invalid value: "null")" + skipped);
  CHECK(refusal(34) ==
        R"([spec.tags[0]: Too long: may not be more than 1 byte, <nil>: Invalid value: null)" + skipped);
}

TEST_CASE("a rule's error has the server's words in the refusal, and crdgate's in the violation") {
  const WriteResult result =
      Writer(
          "{spec: {type: string, x-kubernetes-validations: [{rule: url(self).getScheme() == 'https', message: use TLS}]}}",
          34)
          .write(WriteKind::create, "spec: a b");
  CHECK_THAT(
      result.refusal,
      has_text(
          R"(URL parse error during conversion from string: parse "a b": invalid URI for request evaluating rule: use TLS)"));
  CHECK(result.violations.at(0).evaluated == R"("a b" is not a URL)");
}

TEST_CASE("an optional oldSelf is bare JSON, so some unchanged objects are unequal to it") {
  const auto accepts_unchanged = [](std::string_view object) {
    return Writer(R"-({spec: {type: object, x-kubernetes-preserve-unknown-fields: true,
        properties: {a: {type: string}, at: {type: string, format: date}},
        x-kubernetes-validations: [{rule: "!oldSelf.hasValue() || self == oldSelf.value()", optionalOldSelf: true}]}})-",
                  34)
        .write(WriteKind::update, object, object)
        .is_accepted();
  };
  CHECK(accepts_unchanged("spec: {a: b}"));
  CHECK_FALSE(accepts_unchanged("spec: {at: '2024-02-29'}"));
  CHECK_FALSE(accepts_unchanged("spec: {preserved: b}"));
}

TEST_CASE("an embedded resource whose metadata is no object cannot be decoded") {
  Writer writer(
      "{spec: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}}",
      34);
  CHECK_THAT(writer.outcome(WriteKind::create, "spec: {apiVersion: v1, kind: A, metadata: 1}"),
             has_text("cannot unmarshal number"));
  CHECK(writer.write(WriteKind::create, "spec: {apiVersion: v1, kind: A, metadata: {}}").is_accepted());
}

TEST_CASE("a write with a rule that cannot be run is neither accepted nor refused") {
  const WriteResult result =
      Writer("{spec: {type: string, x-kubernetes-validations: [{rule: isSemver(self)}]}}", 29)
          .write(WriteKind::create, "spec: 1.0.0");
  CHECK_FALSE(result.is_accepted());
  CHECK_FALSE(result.is_refused());
  CHECK(result.unchecked.size() == 1);
}

TEST_CASE("a scan calls an object frozen exactly if adding a label is refused") {
  const std::string schema = R"({spec: {type: object, properties: {
      small: {type: integer, maximum: 1},
      open: {type: object, required: [a], x-kubernetes-preserve-unknown-fields: true},
      rising: {type: integer, x-kubernetes-validations: [{rule: self > oldSelf}]},
      ports: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {type: object,
              properties: {name: {type: string}, port: {type: integer, maximum: 1}}}}}}})";
  const std::pair<std::string, bool> cases[] = {{"small: 2", false},
                                                {"open: {b: 1}", true},
                                                {"rising: 1", true},
                                                {"ports: [{name: a, port: 2}]", false},
                                                {"ports: [{name: a}, {name: a, port: 2}]", true}};
  for (const auto& [spec, is_frozen] : cases) {
    CAPTURE(spec);
    Writer writer(schema, 34);
    const std::string stored = fmt::format("spec: {{{}}}", spec);
    CHECK(writer.scan_finds_frozen(stored) == is_frozen);
    CHECK(writer.write(WriteKind::update, stored + ", metadata: {labels: {a: b}}", stored).is_refused() ==
          is_frozen);
  }
}

}  // namespace
}  // namespace crdgate::test
