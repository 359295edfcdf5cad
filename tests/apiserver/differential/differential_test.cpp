// crdgate's verdicts on random cases, against what a real API server does with them. CRDGATE_SEED is the
// first case's seed; CRDGATE_MUTATIONS and CRDGATE_UPGRADES are the numbers of cases.

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include <fmt/format.h>

#include "cluster/store/cluster_store.hpp"
#include "tests/apiserver/control_plane.hpp"
#include "tests/apiserver/differential/definitions.hpp"
#include "tests/apiserver/differential/schemas.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/wait.hpp"
#include "validation/verdict/samples.hpp"
#include "validation/verdict/verdict.hpp"

namespace crdgate::test {
namespace {

const Policy usual_policy;

AnalysisOptions setting() {
  return {.policy = usual_policy, .target = control_plane().release(), .wants_info = false};
}

/// Why the server refuses a write, or "".
std::string refusal_of(std::string_view method, const std::string& path, const Value& body) {
  try {
    control_plane().client().call({.method = method, .path = path, .body = to_json(body)}, soon());
    return {};
  } catch (const ClusterError& error) {
    // Some CRDs make the server's handler panic, and drop the connection.
    if (error.kind != ClusterError::Kind::refused) control_plane().client().server_version(soon());
    return error.what();
  }
}

std::string first_error(const Findings& findings, std::optional<Category> category = {}) {
  for (const Finding& one : findings) {
    if (one.severity == Severity::error && one.rule->category == category.value_or(one.rule->category)) {
      return fmt::format("{} at {}: {}", one.rule->id, one.field, one.message);
    }
  }
  return {};
}

std::string predicted_refusal(const Value& manifest, const Value& installed = {}) {
  const Crd proposed = read_crd(manifest);
  const Crd stored = read_crd(installed);
  const Request request{.stored = installed.is_null() ? nullptr : &stored, .proposed = &proposed};
  return first_error(analyze(request, setting()).findings, Category::invalid);
}

std::string path_of(const Value& crd) {
  return fmt::format("{}/{}", crds_path, crd["metadata"]["name"].text());
}

void uninstall(const Value& crd) {
  control_plane().client().call({.method = "DELETE", .path = path_of(crd)}, soon());
}

/// An update must carry the version of what it replaces.
Value as_update_of(Value crd, const Value& installed) {
  const Value current = control_plane().client().get(path_of(installed), soon());
  crd.find("metadata")->set("resourceVersion", current["metadata"]["resourceVersion"]);
  return crd;
}

/// Up to 1.22 the server loses its place in the JSON after a null in an enum, and below `items` it reads keys
/// in any case. crdgate does not imitate either.
bool trips_old_decoder(const Value& crd) {
  const std::string json = to_json(crd);
  return control_plane().release() < Release{23} &&
         (json.find(R"("enum":[null])") != std::string::npos || json.find("maxlength") != std::string::npos);
}

TEST_CASE("a mutated CRD is invalid if and only if the API server refuses it", "[differential]") {
  const Seeds seeds("CRDGATE_MUTATIONS", 500);
  const auto base_of_updates = [](std::uint64_t number) {
    Dice dice(number);
    Value crd = random_crd(dice, fmt::format("updated-{}.example.com", number), control_plane().release());
    // The server would call the conversion webhook of an installed CRD.
    crd.find("spec")->erase("conversion");
    return crd;
  };
  constexpr std::uint64_t bases = 4;
  std::vector<Value> installed;
  installed.reserve(bases);
  for (std::uint64_t i = 0; i < bases; ++i) {
    installed.push_back(control_plane().create_object(base_of_updates(i)));
  }

  std::map<std::string, std::uint64_t> tally;
  for (std::uint64_t seed = seeds.first; seed < seeds.first + seeds.count; ++seed) {
    Dice dice(seed);
    const bool is_update = dice.one_in(5);
    const Value stored = is_update ? installed[seed % bases] : Value();
    Value crd = is_update ? base_of_updates(seed % bases)
                          : random_crd(dice, "created.example.com", control_plane().release());
    if (control_plane().release() < Release{22} && dice.one_in(2)) crd = as_v1beta1(std::move(crd));
    const std::string collection =
        fmt::format("/apis/{}/customresourcedefinitions", crd["apiVersion"].text());
    std::string changes;
    for (std::size_t count = 1 + dice.below(2); count > 0; --count) changes += mutate_crd(dice, crd) + "; ";
    if (is_update && crd["metadata"]["name"] != stored["metadata"]["name"]) continue;
    if (trips_old_decoder(crd)) continue;

    const std::string query = "?dryRun=All&fieldValidation=Strict";
    const std::string refusal =
        is_update
            ? refusal_of("PUT", fmt::format("{}/{}{}", collection, stored["metadata"]["name"].text(), query),
                         as_update_of(crd, stored))
            : refusal_of("POST", collection + query, crd);
    const std::string prediction = predicted_refusal(crd, stored);
    ++tally[refusal.empty() ? "accepted" : "refused"];
    INFO(fmt::format("seed {}{}: {}\nserver: {}\ncrdgate: {}\n{}", seed, is_update ? ", an update" : "",
                     changes, refusal, prediction, to_json(crd)));
    CHECK(prediction.empty() == refusal.empty());
  }
  for (const Value& crd : installed) uninstall(crd);
  fmt::print("{} mutations: {} accepted, {} refused\n", seeds.count, tally["accepted"], tally["refused"]);
  CHECK(std::min(tally["accepted"], tally["refused"]) >= seeds.count / 10);
}

/// crdgate must name an object that is certainly harmed, and must not name one with no harm. A warning may
/// name one that is slightly harmed.
enum class Harm { none, slight, certain };

// The oracle for loss. It works on the schema's JSON and on what the server answers, and shares no code with
// crdgate. It lists each leaf of the object that the server no longer shows, and then asks whether the user
// had said anything by that leaf.

/// A scalar, or an empty list or object, and the way to it.
struct Leaf {
  /// Each step down: the value and its schema, and whether the schema above names it in `properties`.
  struct Level {
    const Value* value;
    const Value* schema;
    bool is_declared;
    /// Whether the server still shows a value here.
    bool remains;
  };

  std::vector<Level> levels;
};

void collect_missing_leaves(const Value& before, const Value* after, const Value& schema, bool is_declared,
                            Leaf& way, std::vector<Leaf>& missing) {
  way.levels.push_back({&before, &schema, is_declared, after != nullptr});
  if (before.items().empty() && before.members().empty() && after == nullptr) missing.push_back(way);
  for (std::size_t i = 0; i < before.items().size(); ++i) {
    const bool remains = after != nullptr && i < after->items().size();
    collect_missing_leaves(before.items()[i], remains ? &after->items()[i] : nullptr, schema["items"], false,
                           way, missing);
  }
  for (const auto& [key, value] : before.members()) {
    const Value* declared = schema["properties"].find(key);
    // The API server declares these itself in an embedded resource.
    const bool is_built_in = schema["x-kubernetes-embedded-resource"].boolean() &&
                             (key == "apiVersion" || key == "kind" || key == "metadata");
    const Value* shown = after != nullptr ? after->find(key) : nullptr;
    const bool is_replaced_null = shown != nullptr && value.is_null() && !shown->is_null();
    collect_missing_leaves(value, is_replaced_null ? nullptr : shown,
                           declared != nullptr ? *declared : schema["additionalProperties"],
                           declared != nullptr || is_built_in, way, missing);
  }
  way.levels.pop_back();
}

Harm harm_by_missing(const Leaf& leaf) {
  for (const auto& [value, schema, is_declared, remains] : leaf.levels) {
    if (remains) continue;
    // The user chose this key, or added this item.
    if (!is_declared) return Harm::certain;
    if (const Value* preset = schema->find("default"); preset != nullptr && *preset == *value)
      return Harm::slight;
  }
  const std::string json = to_json(*leaf.levels.back().value);
  return json == "null" || json == R"("")" || json == "[]" || json == "{}" ? Harm::slight : Harm::certain;
}

Harm loss_between(const Value& before, const Value& after, const Value& schema) {
  Leaf way;
  std::vector<Leaf> missing;
  collect_missing_leaves(before, &after, schema, true, way, missing);
  Harm harm = Harm::none;
  for (const Leaf& leaf : missing) harm = std::max(harm, harm_by_missing(leaf));
  return harm;
}

/// A CRD with stored objects, and a change to its schema.
class Upgrade {
 public:
  explicit Upgrade(std::uint64_t seed)
      : seed_(seed), dice_(seed), group_(fmt::format("upgrade-{}.example.com", seed)) {
    old_schema_ = random_object_schema(dice_, 3);
    for (std::size_t count = dice_.below(6); count > 0; --count) change(old_schema_);
    new_schema_ = old_schema_;
    for (std::size_t count = 1 + dice_.below(2); count > 0; --count) changes_ += change(new_schema_) + "; ";
    installed_ = control_plane().create_object(widget_crd(group_, old_schema_));
  }

  /// Offers the server random objects, which tries the validator on them too.
  void store_objects() {
    const Crd crd = read_crd(installed_);
    for (int i = 0; i < 12; ++i) {
      const Value object = widget(fmt::format("w{}", i), random_value(dice_, old_schema_));
      const std::string kubectls_refusal =
          refusal_of("POST", widgets() + "?dryRun=All&fieldValidation=Strict", object);
      const std::string refusal = refusal_of("POST", widgets(), object);
      Findings findings = SampleChecker(setting()).check({object}, crd);
      const std::string any_error = first_error(findings);
      std::erase_if(findings, [](const Finding& one) { return one.rule->id == "sample-field-dropped"; });
      INFO(fmt::format("seed {}\nserver: {}\nif strict: {}\ncrdgate: {}\nschema: {}\nspec: {}", seed_,
                       refusal, kubectls_refusal, any_error, to_json(old_schema_), to_json(object["spec"])));
      CHECK(first_error(findings).empty() == refusal.empty());
      // Before 1.25 the server ignores `fieldValidation`.
      if (control_plane().release() >= Release{25}) CHECK(any_error.empty() == kubectls_refusal.empty());
    }
  }

  /// Asks crdgate, then applies the change and looks at each object. Returns the worst that happened.
  Harm try_out(CrdNameCache& names) {
    ApiClient& client = control_plane().client();
    const Crd stored = read_crd(installed_);
    const Crd proposed = read_crd(widget_crd(group_, new_schema_));
    ClusterStore store(client, names, soon());
    AnalysisOptions with_store = setting();
    with_store.objects = &store;
    with_store.installed = &store;
    const Verdict verdict = analyze({.stored = &stored, .proposed = &proposed}, with_store);
    std::set<std::string, std::less<>> named;
    for (const Finding& finding : verdict.findings) {
      for (const HarmedObject& object : finding.objects) named.insert(object.name);
    }

    const Value before = client.get(widgets(), soon());
    std::map<std::string_view, bool> was_valid;
    for (const Value& object : before["items"].items()) {
      was_valid[object["metadata"]["name"].text()] = is_valid(object);
    }
    apply();

    INFO(fmt::format("seed {}: {}\nold: {}\nnew: {}\ncrdgate: {}", seed_, changes_, to_json(old_schema_),
                     to_json(new_schema_), first_error(verdict.findings)));
    Harm worst = Harm::none;
    for (const Value& object : before["items"].items()) {
      const std::string_view name = object["metadata"]["name"].text();
      const Harm harm = harm_to(object, was_valid[name]);
      INFO(fmt::format("{}: {}", name, to_json(object["spec"])));
      if (harm != Harm::slight) CHECK(named.contains(name) == (harm == Harm::certain));
      worst = std::max(worst, harm);
    }
    if (worst != Harm::slight) {
      CHECK(first_error(verdict.findings, Category::upgrade).empty() == (worst == Harm::none));
    }
    uninstall(installed_);
    return worst;
  }

 private:
  /// Tries changes until one leaves a CRD that the server takes.
  std::string change(Value& schema) {
    while (true) {
      Value changed = schema;
      std::string account = mutate_schema(dice_, changed, false);
      if (changed == schema || !predicted_refusal(widget_crd(group_, changed)).empty()) continue;
      schema = std::move(changed);
      return account;
    }
  }

  std::string widgets() const { return fmt::format("/apis/{}/v1/widgets", group_); }

  Value widget(std::string_view name, const Value& spec) const {
    return Value::object({{"apiVersion", group_ + "/v1"},
                          {"kind", "Widget"},
                          {"metadata", Value::object({{"name", name}})},
                          {"spec", spec}});
  }

  bool is_valid(const Value& object) const {
    Value copy = widget("copy", object["spec"]);
    if (object.find("spec") == nullptr) copy.erase("spec");
    return refusal_of("POST", widgets() + "?dryRun=All", copy).empty();
  }

  /// The schema comes into force a moment after the update, together with a column that shows when.
  void apply() {
    Value crd = widget_crd(group_, new_schema_);
    crd.find("spec")
        ->find("versions")
        ->items()[0]
        .set("additionalPrinterColumns", literal("[{name: Applied, type: string, jsonPath: .kind}]"));
    control_plane().client().replace(path_of(crd), as_update_of(crd, installed_), soon());
    REQUIRE(wait_until([&] {
      try {
        const Value table = control_plane().client().call(
            {.path = widgets() + "?limit=99", .accept = "application/json;as=Table;g=meta.k8s.io;v=v1"},
            soon());
        return table["columnDefinitions"].items().back()["name"].text() == "Applied";
      } catch (const ClusterError& error) {
        return error.code == 500;
      }
    }));
  }

  Harm harm_to(const Value& before, bool was_valid) const {
    Value after;
    try {
      after = control_plane().client().get(fmt::format("{}/{}", widgets(), before["metadata"]["name"].text()),
                                           soon());
    } catch (const ClusterError& error) {
      if (error.code != 500) throw;
      return Harm::certain;
    }
    const Harm loss = loss_between(before["spec"], after["spec"], old_schema_);
    return is_valid(after) ? loss : std::max(loss, was_valid ? Harm::certain : Harm::slight);
  }

  std::uint64_t seed_;
  Dice dice_;
  std::string group_;
  Value old_schema_;
  Value new_schema_;
  std::string changes_;
  Value installed_;
};

TEST_CASE("an update names the objects that the API server then harms, and no others", "[differential]") {
  const Seeds seeds("CRDGATE_UPGRADES", 40);
  CrdNameCache names(control_plane().client());
  std::map<Harm, std::uint64_t> tally;
  // The server holds up each create for two seconds while its CRD is new, so CRDs are installed ahead.
  constexpr std::uint64_t batch_size = 40;
  for (std::uint64_t done = 0; done < seeds.count;) {
    std::vector<Upgrade> batch;
    for (; batch.size() < batch_size && done < seeds.count; ++done) batch.emplace_back(seeds.first + done);
    for (Upgrade& upgrade : batch) {
      upgrade.store_objects();
      ++tally[upgrade.try_out(names)];
    }
  }
  fmt::print("{} upgrades: {} harmful, {} harmless\n", seeds.count, tally[Harm::certain], tally[Harm::none]);
  CHECK(std::min(tally[Harm::certain], tally[Harm::none]) >= seeds.count / 10);
}

}  // namespace
}  // namespace crdgate::test
