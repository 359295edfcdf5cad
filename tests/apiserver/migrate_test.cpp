#include <atomic>
#include <future>
#include <set>

#include <fmt/format.h>

#include "system/pem.hpp"
#include "tests/apiserver/registration.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/stub_server.hpp"
#include "tests/support/wait.hpp"
#include "tests/support/widgets.hpp"
#include "validation/document/base64.hpp"
#include "validation/document/text.hpp"

namespace crdgate::test {
namespace {

/// A CRD on its way from v1beta1 to v1.
struct Retirement {
  enum class Stage { stores_old, stores_new, old_unserved, old_removed };

  explicit Retirement(std::string_view tag)
      : group(fmt::format("{}.migrate.example", tag)), name("widgets." + group) {}

  Outcome install(Stage stage) const {
    const auto version = [](std::string_view label, bool served, bool storage, std::string_view fields) {
      return fmt::format(
          "{{name: {}, served: {}, storage: {}, schema: {{openAPIV3Schema: {{type: object, properties: "
          "{{spec: {{type: object, properties: {{zone: {{type: string}}, count: {{type: integer}}, "
          "{}}}}}}}}}}}}}",
          label, served, storage, fields);
    };
    const std::string old =
        version("v1beta1", stage < Stage::old_unserved, stage == Stage::stores_old, old_fields);
    const Value crd = yaml(fmt::format(
        "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: {}}}, "
        "spec: {{group: {}, "
        "scope: Namespaced, names: {{plural: widgets, kind: Widget}}, conversion: {}, versions: [{}, {}]}}}}",
        name, group, conversion, version("v1", true, stage != Stage::stores_old, new_fields),
        stage == Stage::old_removed ? "" : old));
    if (stage != Stage::stores_old)
      return control_plane().kubectl({"apply", "--validate=false", "-f", "-"}, to_json(crd));
    control_plane().create_object(crd);
    return {};
  }

  std::string path(std::string_view version, std::string_view object) const {
    return fmt::format("/apis/{}/{}/namespaces/default/widgets/{}", group, version, object);
  }
  Value get(std::string_view object) const {
    return control_plane().client().get(path("v1", object), soon());
  }

  /// The server's refusal, or "".
  std::string apply(std::string_view manager, std::string_view version, std::string_view object,
                    std::string_view spec) const {
    try {
      control_plane().client().call(
          {.method = "PATCH",
           .path = fmt::format("{}?fieldManager={}", path(version, object), manager),
           .body = fmt::format("apiVersion: {}/{}\nkind: Widget\nmetadata: {{name: {}}}\nspec: {}", group,
                               version, object, spec),
           .content_type = "application/apply-patch+yaml"},
          soon());
      return "";
    } catch (const ClusterError& error) {
      return error.what();
    }
  }

  void update(std::string_view manager, std::string_view version, std::string_view object,
              std::string_view patch) const {
    control_plane().client().call({.method = "PATCH",
                                   .path = fmt::format("{}?fieldManager={}", path(version, object), manager),
                                   .body = to_json(yaml(patch)),
                                   .content_type = "application/merge-patch+json"},
                                  soon());
  }

  Command crdgate(Command arguments) const {
    arguments.insert(arguments.begin() + 1, {name, "--kubeconfig", control_plane().kubeconfig()});
    arguments.insert(arguments.begin(), crdgate_program());
    return arguments;
  }

  std::string stored_versions() const {
    return to_json(control_plane().client().get(crds_path + "/" + name, soon())["status"]["storedVersions"]);
  }

  /// Each entry as "manager version fields".
  std::set<std::string> owners(std::string_view object) const {
    std::set<std::string> entries;
    const Value stored = get(object);
    for (const Value& entry : stored["metadata"]["managedFields"].items()) {
      std::string text =
          fmt::format("{} {}", entry["manager"].text(), split(entry["apiVersion"].text(), '/').back());
      for (const Member& field : entry["fieldsV1"]["f:spec"].members())
        text += field.key == "." ? "" : " " + field.key.substr(2);
      entries.insert(text);
    }
    return entries;
  }

  std::string group;
  std::string name;
  std::string old_fields = "size: {type: integer}";
  std::string new_fields = old_fields;
  std::string conversion = "{strategy: None}";
};

using Stage = Retirement::Stage;
using Owners = std::set<std::string>;

TEST_CASE("a version is retired with a writer running and migrate killed halfway, and nothing is lost") {
  constexpr int count = 40;
  const Retirement crd("whole");
  crd.install(Stage::stores_old);
  const auto object = [](int i) { return fmt::format("w{:02}", i); };
  for (int i = 0; i < count; ++i) {
    REQUIRE(crd.apply("flux", "v1beta1", object(i), fmt::format("{{size: {}}}", i)).empty());
    crd.update("operator", "v1beta1", object(i), "{spec: {zone: north}}");
    crd.update("operator", "v1", object(i), "{spec: {count: 0}}");
  }
  const std::string manifest = fmt::format(
      "{{apiVersion: {}/v1beta1, kind: Widget, metadata: {{name: by-hand}}, spec: {{size: 1}}}}", crd.group);
  REQUIRE(control_plane().kubectl({"apply", "--validate=false", "-f", "-"}, to_json(yaml(manifest))).ok());
  const RegisteredWebhook webhook;
  REQUIRE(crd.install(Stage::stores_new).ok());
  CHECK_THAT(crd.install(Stage::old_unserved).err,
             has_text("denied") && has_text("\"flux\", \"kubectl-client-side-apply\""));

  const Value untouched = crd.get(object(0));
  CHECK_THAT(run(crd.crdgate({"migrate", "--retire", "v1beta1", "--dry-run", "--rate", "1000"})).out,
             has_text("Would rewrite 41 of 41"));
  CHECK(crd.get(object(0)) == untouched);

  std::atomic<bool> is_over = false;
  auto writer = std::async(std::launch::async, [&] {
    int round = 0;
    while (!is_over && round < 10'000) {
      ++round;
      for (int i = 0; i < count; ++i)
        crd.update("operator", "v1", object(i), fmt::format("{{spec: {{count: {}}}}}", round));
    }
    return round;
  });
  Process killed(crd.crdgate({"migrate", "--retire", "v1beta1", "--rate", "25"}));
  CHECK(wait_until([&] { return crd.owners(object(5)).contains("flux v1 size"); }));
  killed.stop(SIGKILL);
  CHECK(crd.owners(object(count - 1)).contains("flux v1beta1 size"));
  CHECK(crd.stored_versions() == R"(["v1beta1","v1"])");
  const Outcome resumed = run(crd.crdgate({"migrate", "--retire", "v1beta1"}));
  is_over = true;
  const int last_round = writer.get();
  CHECK_THAT(resumed.out, has_text("must change their manifests to v1:\n  \"flux\""));
  REQUIRE(resumed.ok());
  CHECK(crd.stored_versions() == R"(["v1"])");

  CHECK(crd.install(Stage::old_unserved).ok());
  REQUIRE(crd.install(Stage::old_removed).ok());
  CHECK(crd.owners("by-hand") == Owners{"kubectl-client-side-apply v1 size"});
  for (int i = 0; i < count; ++i) {
    CHECK(crd.get(object(i))["spec"] ==
          yaml(fmt::format("{{size: {}, zone: north, count: {}}}", i, last_round)));
    CHECK(crd.owners(object(i)) == Owners{"flux v1 size", "operator v1 count zone"});
    CHECK(crd.apply("flux", "v1", object(i), "{size: 99}").empty());
  }
  CHECK_THAT(crd.apply("other", "v1", object(0), "{size: 1}"), has_text("conflict with \"flux\""));
}

TEST_CASE("objects that name a version which is gone are found and repaired") {
  const Retirement crd("gone");
  crd.install(Stage::stores_old);
  REQUIRE(crd.apply("flux", "v1", "one", "{size: 1}").empty());
  crd.update("operator", "v1beta1", "one", "{spec: {zone: north}}");
  REQUIRE(crd.install(Stage::stores_new).ok());
  REQUIRE(run(crd.crdgate({"migrate"})).ok());
  REQUIRE(crd.install(Stage::old_removed).ok());
  int size = 1;
  REQUIRE(wait_until([&] {
    return crd.apply("flux", "v1", "one", fmt::format("{{size: {}}}", ++size))
               .find("invalid group/version") != std::string::npos;
  }));
  CHECK_THAT(run(crd.crdgate({"audit", "--scan-objects"})).out,
             has_text("[removed-version-in-objects]") && has_text("default/one"));

  CHECK(run(crd.crdgate({"migrate"})).ok());
  CHECK(crd.owners("one") == Owners{"flux v1 size", "operator v1 zone"});
  CHECK(crd.apply("flux", "v1", "one", "{size: 0}").empty());
  CHECK_THAT(run(crd.crdgate({"migrate"})).out, has_text("Nothing to migrate"));
}

TEST_CASE("migrate writes nothing if an object would lose data or be refused") {
  Retirement crd("blocked");
  crd.new_fields = "other: {type: integer}";
  crd.install(Stage::stores_old);
  REQUIRE(crd.apply("flux", "v1beta1", "fine", "{zone: a}").empty());
  REQUIRE(crd.apply("flux", "v1beta1", "lossy", "{size: 1}").empty());
  CHECK_THAT(run(crd.crdgate({"migrate", "--retire", "v1beta1"})).err, has_text("is the storage version"));
  REQUIRE(crd.install(Stage::stores_new).ok());
  CHECK_THAT(run(crd.crdgate({"migrate", "--retire", "v1bta1"})).err, has_text("has no version"));
  const Value untouched = crd.get("fine");

  const Outcome lossy = run(crd.crdgate({"migrate", "--retire", "v1beta1"}));
  CHECK(lossy.status == 1);
  CHECK_THAT(lossy.out, has_text("default/lossy: it would lose .spec.size") && !has_text("default/fine"));
  const std::string reader = control_plane().kubeconfig_for(
      "migrate-reader", "[{apiGroups: ['*'], resources: ['*'], verbs: [get, list]}]");
  CHECK_THAT(run({crdgate_program(), "migrate", crd.name, "--kubeconfig", reader}).out,
             has_text("default/fine: the API server answered 403"));
  REQUIRE(crd.install(Stage::old_unserved).ok());
  CHECK_THAT(run(crd.crdgate({"migrate"})).err, has_text("Serve \"v1beta1\" again"));
  CHECK(crd.get("fine") == untouched);
  CHECK(crd.stored_versions() == R"(["v1beta1","v1"])");
}

TEST_CASE("migrate leaves alone an object whose owners any write would wipe") {
  Retirement crd("retyped");
  crd.install(Stage::stores_old);
  REQUIRE(crd.apply("flux", "v1beta1", "one", "{size: 1}").empty());
  crd.old_fields = crd.new_fields = "size: {type: string}";
  REQUIRE(crd.install(Stage::stores_new).ok());
  REQUIRE(wait_until([&] { return run(crd.crdgate({"migrate", "--dry-run"})).status == 1; }));
  CHECK(run(crd.crdgate({"migrate"})).status == 1);
  CHECK(crd.owners("one") == Owners{"flux v1beta1 size"});
}

TEST_CASE("migrate trims nothing if the CRD changes meanwhile") {
  Retirement crd("changed");
  crd.install(Stage::stores_old);
  for (const char* object : {"a", "b", "c", "d", "e"})
    REQUIRE(crd.apply("flux", "v1beta1", object, "{size: 1}").empty());
  REQUIRE(crd.install(Stage::stores_new).ok());
  Process running(crd.crdgate({"migrate", "--retire", "v1beta1", "--rate", "3"}));
  REQUIRE(wait_until([&] { return crd.owners("a").contains("flux v1 size"); }));
  control_plane().client().call({.method = "PATCH",
                                 .path = crds_path + "/" + crd.name,
                                 .body = R"({"spec": {"names": {"categories": ["all"]}}})",
                                 .content_type = "application/merge-patch+json"},
                                soon());
  CHECK_THAT(running.wait().out, has_text("The CRD changed meanwhile"));
  CHECK(crd.stored_versions() == R"(["v1beta1","v1"])");
}

/// v1 calls `size` `replicas`, and has no `legacy`.
Value converted(Value object, std::string_view api_version) {
  const bool to_old = api_version.ends_with("v1beta1");
  object.set("apiVersion", api_version);
  if (Value* spec = object.find("spec")) {
    if (const Value* moved = spec->find(to_old ? "replicas" : "size"))
      spec->set(to_old ? "size" : "replicas", *moved);
    spec->erase(to_old ? "replicas" : "size");
    spec->erase("legacy");
  }
  return object;
}

void serve_conversions(Peer& peer) {
  const TempFolder& files = control_plane().files();
  const auto present = [&](ssl_st* connection) {
    use_key_pair(connection,
                 read_key_pair(content_of(files / "apiserver.crt"), content_of(files / "apiserver.key")));
    return true;
  };
  if (!peer.start_tls(present)) return;
  while (const auto request = peer.next_request()) {
    Value review = parse_json(request->body);
    Value response = Value::object(
        {{"uid", review["request"]["uid"]}, {"result", Value::object({{"status", "Success"}})}});
    Value& objects = response.set("convertedObjects", Value::array());
    for (const Value& object : review["request"]["objects"].items())
      objects.push(converted(object, review["request"]["desiredAPIVersion"].text()));
    review.set("response", std::move(response));
    peer.respond(200, to_json(review), "Content-Type: application/json\r\n");
  }
}

TEST_CASE("with a conversion webhook, migrate sees what it drops, and follows what it renames") {
  Retirement crd("webhook");
  const std::string authority = to_base64(content_of(control_plane().files() / "apiserver.crt"));
  const StubServer converter(serve_conversions);
  crd.old_fields = "size: {type: integer}, legacy: {type: string}";
  crd.new_fields = "replicas: {type: integer}";
  crd.conversion = fmt::format(
      "{{strategy: Webhook, webhook: {{conversionReviewVersions: [v1], clientConfig: {{url: '{}', caBundle: "
      "{}}}}}}}",
      converter.url("https"), authority);
  crd.install(Stage::stores_old);
  REQUIRE(crd.apply("flux", "v1beta1", "one", "{size: 3, zone: a}").empty());
  crd.update("operator", "v1beta1", "one", "{spec: {legacy: kept}}");
  REQUIRE(crd.install(Stage::stores_new).ok());
  REQUIRE(wait_until([&] { return run(crd.crdgate({"migrate", "--dry-run"})).status == 1; }));
  CHECK_THAT(run(crd.crdgate({"migrate", "--retire", "v1beta1"})).out,
             has_text("default/one: it would lose .spec.legacy"));

  crd.update("operator", "v1beta1", "one", "{spec: {legacy: null}}");
  REQUIRE(run(crd.crdgate({"migrate", "--retire", "v1beta1"})).ok());
  crd.conversion = "{strategy: None, webhook: null}";
  REQUIRE(crd.install(Stage::old_removed).ok());
  CHECK(crd.get("one")["spec"] == yaml("{replicas: 3, zone: a}"));
  CHECK(crd.owners("one") == Owners{"flux v1 replicas zone"});
  CHECK(crd.apply("flux", "v1", "one", "{replicas: 4}").empty());
}

}  // namespace
}  // namespace crdgate::test
