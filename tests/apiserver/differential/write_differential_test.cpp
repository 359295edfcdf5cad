// Random updates and status writes, done by crdgate and by a real API server. CRDGATE_SEED is the first CRD's
// seed, and CRDGATE_WRITES the number of writes.

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include <fmt/format.h>

#include "tests/apiserver/control_plane.hpp"
#include "tests/apiserver/differential/definitions.hpp"
#include "tests/apiserver/differential/schemas.hpp"
#include "tests/support/catch.hpp"
#include "validation/objects/write.hpp"
#include "validation/verdict/verdict.hpp"

namespace crdgate::test {
namespace {

using WriteTally = std::map<std::string, std::uint64_t>;

/// Without what the server makes up.
Value without_server_metadata(Value object) {
  for (const char* key : {"uid", "resourceVersion", "creationTimestamp", "managedFields"})
    object.find("metadata")->erase(key);
  return object;
}

/// The Status of a refusal, or null.
Value refusal_of_put(const std::string& path, const Value& object) {
  try {
    control_plane().client().replace(path, object, soon());
    return {};
  } catch (const ClusterError& error) {
    return error.status.is_null() ? Value::object({{"message", error.what()}}) : error.status;
  }
}

/// The server reports the causes of sibling fields in a random order.
bool has_same_words(const WriteResult& predicted, const Value& status) {
  std::set<std::string> ours;
  std::set<std::string> servers;
  for (const Cause& cause : predicted.causes) ours.insert(cause.text());
  for (const Value& cause : status["details"]["causes"].items())
    servers.insert(fmt::format("{}: {}", cause["field"].text(), cause["message"].text()));
  const std::string_view message = status["message"].text();
  return predicted.refusal == message ||
         (servers.size() > 1 && ours == servers && std::ranges::is_permutation(predicted.refusal, message));
}

/// Whether the server takes the CRD, which tries crdgate's verdict on it too.
bool is_taken(const Value& manifest) {
  std::string refusal;
  try {
    control_plane().client().create(crds_path + "?dryRun=All", manifest, soon());
  } catch (const ClusterError& error) {
    // Some CRDs make the server's handler panic, and drop the connection.
    refusal = error.what();
  }
  const Crd crd = read_crd(manifest);
  const Policy policy;
  const Verdict verdict = analyze(
      {.proposed = &crd}, {.policy = policy, .target = control_plane().release(), .wants_info = false});
  const auto fault = std::ranges::find(verdict.findings, Category::invalid,
                                       [](const Finding& one) { return one.rule->category; });
  const std::string prediction = fault != verdict.findings.end() ? fault->message : "";
  INFO(fmt::format("server: {}\ncrdgate: {}\n{}", refusal, prediction,
                   to_json(manifest["spec"]["versions"].items().back())));
  CHECK(prediction.empty() == refusal.empty());
  return refusal.empty();
}

/// With `items` on another type than a list, and a rule above that, 1.29 panics at every request.
bool has_stray_items(const Value& schema) {
  return (schema.find("items") != nullptr && schema["type"].text() != "array") ||
         std::ranges::any_of(schema.members(), [](const Member& one) { return has_stray_items(one.value); });
}

/// A CRD with two versions. Objects are stored through `v0`, which lacks most of the constraints of `v1`, so
/// many are invalid by the time that they are written through `v1`. Either may be the storage version.
class WriteHistory {
 public:
  explicit WriteHistory(std::uint64_t seed)
      : seed_(seed), dice_(seed), group_(fmt::format("writes-{}.example.com", seed)) {
    has_status_ = !dice_.one_in(6);
    stores_lax_version_ = dice_.one_in(4);
    lax_ = literal("{type: object, properties: {}}");
    for (const char* part : {"spec", "status"})
      lax_.find("properties")->set(part, random_object_schema(dice_, 3));
    strict_ = lax_;
    for (std::size_t count = 2 + dice_.below(12); count > 0; --count) tighten();
    crd_ = read_crd(control_plane().create_object(manifest_with(strict_)));
  }

  void run(std::uint64_t writes, WriteTally& tally) {
    WorkMeter meter;
    Patterns patterns(meter);
    Validator validator(control_plane().release(), patterns, meter);
    for (std::uint64_t i = 0; i < writes; ++i) {
      if (i % 5 == 0) store_new_object();
      compare_write(has_status_ && dice_.one_in(2) ? WriteKind::status : WriteKind::update, validator, tally);
    }
    // A finalizer would hold the CRD, and with it one of the API server's few workers that delete CRDs.
    for (const std::string& path : with_finalizers_) {
      control_plane().client().call({.method = "PATCH",
                                     .path = path,
                                     .body = R"({"metadata": {"finalizers": null}})",
                                     .content_type = "application/merge-patch+json"},
                                    soon());
    }
    control_plane().client().call({.method = "DELETE", .path = crds_path + "/widgets." + group_}, soon());
  }

 private:
  Value manifest_with(const Value& strict) const {
    const auto version = [](const char* name, bool is_storage, const Value& schema) {
      return Value::object({{"name", name},
                            {"served", true},
                            {"storage", is_storage},
                            {"schema", Value::object({{"openAPIV3Schema", schema}})}});
    };
    Value tested = version("v1", !stores_lax_version_, strict);
    if (has_status_) tested.set("subresources", literal("{status: {}}"));
    Value crd = widget_crd(group_, {});
    crd.find("spec")->set("versions", Value::array({version("v0", stores_lax_version_, lax_), tested}));
    return crd;
  }

  /// Tries changes until one leaves a CRD that the server takes.
  void tighten() {
    while (true) {
      Value changed = strict_;
      if (dice_.one_in(2)) {
        add_random_rule(dice_, changed);
      } else {
        mutate_schema(dice_, *changed.find("properties")->find(dice_.one_in(2) ? "spec" : "status"), false);
      }
      if (has_stray_items(changed) || !is_taken(manifest_with(changed))) continue;
      strict_ = std::move(changed);
      return;
    }
  }

  std::string path_at(std::string_view version) const {
    return fmt::format("/apis/{}/{}/widgets/{}", group_, version, name_);
  }

  /// Tries objects until the server stores one that it can read back.
  void store_new_object() {
    std::string refusal;
    for (int attempt = 0; attempt < 200; ++attempt) {
      name_ = fmt::format("w{}", ++objects_);
      Value widget = Value::object({{"apiVersion", group_ + "/v0"},
                                    {"kind", "Widget"},
                                    {"metadata", Value::object({{"name", name_}})}});
      for (const char* part : {"spec", "status"}) {
        if (!dice_.one_in(8))
          widget.set(part, random_value(dice_, (dice_.one_in(2) ? lax_ : strict_)["properties"][part]));
      }
      try {
        control_plane().client().create(fmt::format("/apis/{}/v0/widgets", group_), widget, soon());
        control_plane().client().get(path_at("v1"), soon());
        return;
      } catch (const ClusterError& error) {
        refusal = error.what();
      }
    }
    FAIL("seed " << seed_ << ": no object was stored: " << refusal);
  }

  Value edited(Value object) {
    for (std::size_t count = dice_.below(4); count > 0; --count) {
      const char* part = dice_.one_in(2) ? "spec" : "status";
      if (dice_.one_in(15)) {
        object.erase(part);
      } else {
        object.set(part, edited_value(dice_, object[part], strict_["properties"][part]));
      }
    }
    if (dice_.one_in(4)) {
      const Value& change =
          dice_.pick_from(R"([{labels: {a: b}}, {labels: {a: c}}, {labels: {}}, {labels: {a: 'b c'}},
        {annotations: {a: b}}, {annotations: {'a b': c}}, {finalizers: [a.io/b]}, {generation: 7}, {other: 1}])");
      object.find("metadata")->set(change.members().front().key, change.members().front().value);
    }
    return object;
  }

  void compare_write(WriteKind kind, Validator& validator, WriteTally& tally) {
    ApiClient& client = control_plane().client();
    Value old = client.get(path_at(crd_.storage_version()->name), soon());
    old.set("apiVersion", group_ + "/v1");
    const Value sent = edited(old);
    const WriteResult predicted = write_object({kind, crd_, *crd_.version("v1"), sent, &old}, validator);
    const char* name = kind == WriteKind::status ? "status writes" : "updates";
    INFO(fmt::format("seed {}, among the {}\nschema: {}\nstorage: {}\nold: {}\nsent: {}\ncrdgate: {}", seed_,
                     name, to_json(strict_), crd_.storage_version()->name,
                     to_json(without_server_metadata(old)), to_json(without_server_metadata(sent)),
                     predicted.refusal));
    const std::string path = path_at("v1") + (kind == WriteKind::status ? "/status" : "");
    if (Value status = refusal_of_put(path, sent); !status.is_null()) {
      // The server compares fields in a random order, and stops at the first difference or error.
      for (int attempt = 0; attempt < 100 && !has_same_words(predicted, status); ++attempt)
        status = refusal_of_put(path, sent);
      INFO("server: " << status["message"].text());
      ++tally[fmt::format("refused {}", name)];
      CHECK(predicted.is_refused());
      const bool has_older_decoder = control_plane().release() < Release{23} && predicted.is_refused() &&
                                     predicted.causes.front().check == Cause::Check::decoding;
      if (!has_older_decoder) CHECK(has_same_words(predicted, status));
      return;
    }
    ++tally[fmt::format("accepted {}", name)];
    CHECK(predicted.is_accepted());
    if (!predicted.is_accepted()) return;
    const Value stored = client.get(path_at("v1"), soon());
    if (!stored["metadata"]["finalizers"].is_null()) with_finalizers_.push_back(path_at("v0"));
    CHECK(to_json(without_server_metadata(*predicted.stored)) == to_json(without_server_metadata(stored)));
    if (write_object({WriteKind::create, crd_, *crd_.version("v1"), stored}, validator).is_refused())
      ++tally["accepted that a create would refuse"];
  }

  std::uint64_t seed_;
  Dice dice_;
  std::string group_;
  bool has_status_;
  bool stores_lax_version_;
  Value lax_;
  Value strict_;
  Crd crd_;
  int objects_ = 0;
  std::string name_;
  std::vector<std::string> with_finalizers_;
};

TEST_CASE("a rule below another needs a type all the way down to it", "[differential][cel]") {
  if (!control_plane().release().has(Feature::cel_rules)) return;
  const auto takes = [](std::string_view outer_rules, std::string_view between) {
    const std::string inner = "{type: string, x-kubernetes-validations: [{rule: 'true'}]}";
    return is_taken(widget_crd(
        "typed.example.com",
        literal(fmt::format("{{type: object, x-kubernetes-validations: [{}], properties: {{a: {}}}}}",
                            outer_rules, fmt::format(fmt::runtime(between), inner)))));
  };
  for (const char* between : {"{{x-kubernetes-preserve-unknown-fields: true, properties: {{b: {}}}}}",
                              "{{type: number, items: {}}}"}) {
    CAPTURE(between);
    CHECK(takes("", between));
    CHECK_FALSE(takes("{rule: 'true'}", between));
  }
  CHECK(takes("{rule: 'true'}", "{{type: array, items: {}}}"));
}

TEST_CASE("an update or a status write gives the API server's verdict, stored object and words",
          "[differential][writes]") {
  // The generated rules have fields that the first releases with CEL lack.
  const Release release = control_plane().release();
  if (release.has(Feature::cel_rules) && release < Release{29}) return;
  const Seeds seeds("CRDGATE_WRITES", 500);
  constexpr std::uint64_t writes_of_crd = 25;
  // The server holds up each create for two seconds while its CRD is new, so CRDs are installed ahead.
  constexpr std::uint64_t batch_size = 40;
  WriteTally tally;
  for (std::uint64_t done = 0; done * writes_of_crd < seeds.count;) {
    std::vector<WriteHistory> batch;
    for (; batch.size() < batch_size && done * writes_of_crd < seeds.count; ++done)
      batch.emplace_back(seeds.first + done);
    for (WriteHistory& history : batch) history.run(writes_of_crd, tally);
  }
  for (const auto& [outcome, count] : tally) fmt::print("{} {}\n", count, outcome);
  for (const char* outcome :
       {"accepted updates", "refused updates", "accepted status writes", "refused status writes"})
    CHECK(tally[outcome] >= seeds.count / 25);
}

}  // namespace
}  // namespace crdgate::test
