#include "tests/fuzz/targets.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "server/admission/admission_review.hpp"
#include "validation/document/json.hpp"
#include "validation/document/text.hpp"
#include "validation/document/yaml.hpp"
#include "validation/formats/formats.hpp"
#include "validation/formats/pattern.hpp"
#include "validation/formats/url.hpp"
#include "validation/model/field_path.hpp"
#include "validation/model/path.hpp"
#include "validation/rules/json_path.hpp"
#include "validation/rules/pattern_shape.hpp"
#include "validation/verdict/reply.hpp"
#include "validation/verdict/verdict.hpp"

namespace crdgate::test {
namespace {

/// Small, so that aliases do not take up the fuzzer's time.
constexpr DocumentLimits limits{.values = 5000, .text_bytes = std::size_t{1} << 20U};
constexpr int most_looks_at_the_clock = 200;
constexpr std::size_t longest_denial = 4096;

void expect(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

bool has_controls(std::string_view text, std::string_view allowed = {}) {
  return std::ranges::any_of(text, [&](char c) {
    return static_cast<unsigned char>(c) < ' ' && allowed.find(c) == std::string_view::npos;
  });
}

std::vector<Document> documents_in(std::string_view input) {
  try {
    return parse_documents(input, limits);
  } catch (const ParseError& error) {
    expect(error.position.line > 0, "an error has a position");
    return {};
  }
}

ChunkSource in_pieces_of(std::string_view& input, std::size_t piece) {
  return [&input, piece] {
    return std::exchange(input, input.substr(std::min(piece, input.size()))).substr(0, piece);
  };
}

/// Nothing if it is not JSON. Given one byte at a time, the parser sees every byte of every string.
std::optional<Value> json_in(std::string_view input, std::size_t piece) {
  try {
    return parse_json(in_pieces_of(input, piece));
  } catch (const ParseError&) {
    return std::nullopt;
  }
}

/// Takes any bytes as a list, and valid JSON as its item.
void check_list_reader(std::string_view input, const std::optional<Value>& parsed) {
  Projection projection;
  projection.members["kind"] = nullptr;
  projection.members["request"] = std::make_unique<Projection>(identity_projection());
  const auto items_in = [&](std::string_view text) -> std::optional<Value> {
    Value items = Value::array();
    try {
      parse_json_list(in_pieces_of(text, 7), {.on_item = [&](Value item) { items.push(std::move(item)); },
                                              .projection = &projection});
      return items;
    } catch (const ParseError&) {
      return std::nullopt;
    }
  };
  items_in(input);
  if (!parsed) return;
  expect(items_in(R"({"items":[)" + to_json(*parsed) + "]}") ==
             Value::array({project(parse_json(to_json(*parsed)), projection)}),
         "projecting the text of an item is projecting its value");
}

struct ListStore : ObjectSource, CrdIndex {
  ListStatus for_each_object(const Crd& /*crd*/, std::string_view /*version*/, ObjectSink& sink) override {
    for (const Value& object : objects) sink.add(project(object, *sink.projection()));
    return {};
  }
  ListStatus count_objects(const Crd& /*crd*/, std::string_view /*version*/, std::size_t /*samples*/,
                           std::size_t& count, const std::function<void(Value)>& /*visit*/) override {
    count = objects.size();
    return {};
  }
  ListStatus for_each_name_holder(const Crd& /*crd*/,
                                  const std::function<void(const InstalledNames&)>& /*visit*/) override {
    return {};
  }
  bool lacks_service(std::string_view /*namespace_name*/, std::string_view /*name*/) override { return true; }

  std::vector<Value> objects;
};

/// Nothing if it is past a limit.
std::optional<Verdict> checked_verdict(const Request& request, AnalysisOptions::Origin origin,
                                       ListStore& store) {
  static const Policy policy;
  int looks = 0;
  try {
    const Limits in_time{.expired = [&] { return ++looks > most_looks_at_the_clock; }};
    Verdict verdict = analyze(
        request,
        {.policy = policy, .origin = origin, .objects = &store, .installed = &store, .limits = in_time});
    for (const Finding& finding : verdict.findings) {
      expect(!has_controls(finding.message + finding.fix + finding.field), "a finding is printable");
    }
    for (const std::string& line : warning_lines(verdict, true)) {
      expect(!has_controls(line), "a warning is printable");
    }
    if (verdict.denies()) {
      const std::string denial = denial_message(verdict, request, policy);
      expect(denial.size() <= longest_denial && !has_controls(denial, "\n"),
             "a denial is short and printable");
    }
    return verdict;
  } catch (const JobStopped&) {
    return std::nullopt;
  } catch (const LimitExceeded&) {
    return std::nullopt;
  }
}

Crd crd_around(const Value& spec_schema) {
  static const Value frame =
      parse_json(R"({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
    "metadata": {"name": "widgets.example.com", "generation": 1},
    "spec": {"group": "example.com", "scope": "Cluster", "names": {"plural": "widgets", "kind": "Widget"},
             "versions": [{"name": "v1", "served": true, "storage": true}]}})");
  Value crd = frame;
  Value& root = crd.find("spec")->find("versions")->items()[0].set("schema", {}).set("openAPIV3Schema", {});
  root.set("type", "object");
  root.set("properties", {}).set("spec", spec_schema);
  return read_crd(std::move(crd));
}

}  // namespace

void fuzz_review(std::string_view input) {
  const std::optional<Value> parsed = json_in(input, input.size());
  expect(parsed == json_in(input, 1), "taking strings past the parser changes nothing");
  check_list_reader(input, parsed);
  const AdmissionRequest review = decode_review(input);
  if (!review.can_be_answered()) return;
  const Value answer = parse_json(encode_review(review, {.denial = review.name}));
  expect(answer["response"]["uid"].text() == review.uid, "the answer repeats the uid");
  if (review.fault || review.out_of_scope || (review.object.is_null() && review.old_object.is_null())) return;

  const Crd stored = read_crd(review.old_object);
  const Crd proposed = read_crd(review.object);
  ListStore store;
  store.objects.push_back(review.object["status"]);
  checked_verdict({.stored = review.old_object.is_null() ? nullptr : &stored,
                   .proposed = review.object.is_null() ? nullptr : &proposed,
                   .user = review.user,
                   .converted_from_v1beta1 = review.converted_from_v1beta1},
                  AnalysisOptions::Origin::api_server, store);
}

void fuzz_yaml(std::string_view input) {
  for (Document& document : documents_in(input)) {
    for (const YamlWarning& yaml_warning : document.yaml_warnings) {
      expect(!has_controls(yaml_warning.message + yaml_warning.fix), "a surprise is printable");
    }
    if (!document.value.is_object()) continue;
    expect(parse_documents(to_json(document.value)).at(0).value == document.value,
           "as JSON it reads the same");
    if (!is_crd(document.value)) continue;
    const Crd crd = read_crd(std::move(document.value));
    ListStore store;
    checked_verdict({.proposed = &crd, .origin = {.yaml_warnings = document.yaml_warnings}},
                    AnalysisOptions::Origin::manifest, store);
  }
}

void fuzz_paths(std::string_view input) {
  const auto dotted = parse_field_path(input, false);
  expect(!dotted || dotted == parse_field_path(input, true),
         "quoting only adds to what a field path can say");
  parse_json_path(input);
  split_url(input);
  for (const std::string_view format : checked_format_names()) has_format(input, format, newest_release);

  const Path root;
  expect(!has_controls(root.key(input).str()) && is_within(root.key(input).str(), "."),
         "a path is printable");

  WorkMeter budget;
  Patterns patterns(budget);
  try {
    if (patterns.fault(input, newest_release)) return;
    alternatives_of(input);
    patterns.matches(input, input);
  } catch (const LimitExceeded&) {
    return;
  }
}

void fuzz_comparison(std::string_view input) {
  const std::vector<Document> documents = documents_in(input);
  if (documents.size() < 2) return;
  const Crd stored = crd_around(documents[0].value);
  const Crd proposed = crd_around(documents[1].value);
  ListStore store;
  for (const Document& spec : std::span(documents).subspan(2)) {
    store.objects.push_back(
        Value::object({{"apiVersion", "example.com/v1"}, {"kind", "Widget"}, {"spec", spec.value}}));
  }
  checked_verdict({.stored = &stored, .proposed = &proposed}, AnalysisOptions::Origin::manifest, store);
  const auto unchanged =
      checked_verdict({.stored = &stored, .proposed = &stored}, AnalysisOptions::Origin::api_server, store);
  expect(!unchanged || !unchanged->denies(), "an update that leaves spec alone is allowed");
}

}  // namespace crdgate::test
