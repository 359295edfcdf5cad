#include "certs/identity.hpp"

#include <list>
#include <mutex>

#include <fmt/format.h>

#include "certs/authority.hpp"
#include "certs/secret.hpp"
#include "certs/token.hpp"
#include "certs/webhook_configuration.hpp"
#include "tests/apiserver/control_plane.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/stub_server.hpp"
#include "tests/support/wait.hpp"
#include "validation/document/base64.hpp"

namespace crdgate::test {
namespace {

using namespace std::chrono_literals;

/// What the chart renders, with the chart's grants, and replicas behind the Service. Each call goes to the
/// next replica on a new connection, so that the API server checks a certificate every time.
class Install {
 public:
  explicit Install(const std::string& name)
      : name_(name),
        as_account_(load_kubeconfig(plane_.kubeconfig_for(name, fmt::format(R"(
- {{apiGroups: [""], resources: [secrets], resourceNames: [{0}], verbs: [get, update]}}
- {{apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations],
   resourceNames: [{0}], verbs: [get, patch]}})",
                                                                            name)))) {
    const int port = free_port();
    plane_.create(fmt::format(R"(apiVersion: v1
kind: Secret
metadata: {{name: {0}}}
---
apiVersion: v1
kind: Service
metadata: {{name: {0}}}
spec: {{ports: [{{port: {1}}}]}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {{name: {0}}}
webhooks:
- name: identity.example.com
  clientConfig: {{service: {{namespace: default, name: {0}, port: {1}}}}}
  rules: [{{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}}]
  objectSelector: {{matchLabels: {{install: {0}}}}}
  admissionReviewVersions: [v1]
  sideEffects: None
)",
                              name, port));
    const Value service = plane_.client().get("/api/v1/namespaces/default/services/" + name, soon());
    service_.emplace([this](Peer& peer) { answer(peer); }, std::string(service["spec"]["clusterIP"].text()),
                     port);
  }

  ~Install() { plane_.kubectl({"delete", "validatingwebhookconfiguration", name_}); }

  Identity& add_replica(IdentityOptions options = {}) {
    options.secret = "default/" + name_;
    options.webhook_configuration = name_;
    options.interval = 200ms;
    options.log = [this](bool /*is_problem*/, const std::string& message) {
      const std::scoped_lock lock(log_mutex_);
      log_ += message + '\n';
    };
    const std::scoped_lock lock(mutex_);
    return replicas_.emplace_back(std::move(options), &as_account_);
  }

  bool all_ready() const { return std::ranges::all_of(replicas_, &Identity::ready); }

  /// "reviewed", or why the API server's call failed.
  std::string call() const {
    const Value metadata =
        Value::object({{"name", "probe"}, {"labels", Value::object({{"install", name_}})}});
    try {
      plane_.client().create("/api/v1/namespaces/default/configmaps?dryRun=All",
                             Value::object({{"metadata", metadata}}), soon());
      return "the webhook was not called";
    } catch (const ClusterError& error) {
      return error.code == 400 ? "reviewed" : error.what();
    }
  }

  bool settles() const {
    return wait_until([this] {
      return all_ready() &&
             std::ranges::all_of(replicas_, [this](const auto&) { return call() == "reviewed"; });
    });
  }

  /// Calls steadily until `done`, and gives the first failure, if any.
  std::string failure_until(const std::function<bool()>& done) const {
    std::string result;
    if (!wait_until([&] { return (result = call()) != "reviewed" || done(); }, 90s)) {
      return "it never happened";
    }
    return result == "reviewed" ? "" : result;
  }

  std::string log() const {
    const std::scoped_lock lock(log_mutex_);
    return log_;
  }
  bool has_logged(const std::string& text) const { return log().find(text) != std::string::npos; }

  Value secret_data() const { return plane_.client().get(secret_path(), soon())["data"]; }
  WebhookCall published() const { return calls_of(plane_.client().get(configuration_path(), soon())).at(0); }

  /// The emergency switch. Gives the configuration as the chart would render it again.
  Value switch_off() const {
    Value configuration = plane_.client().get(configuration_path(), soon());
    configuration.set("metadata", Value::object({{"name", name_}}));
    Value& client = *configuration.find("webhooks")->items().front().find("clientConfig");
    client.erase("caBundle");
    client.find("service")->erase("path");
    REQUIRE(plane_.kubectl({"delete", "validatingwebhookconfiguration", name_}).ok());
    return configuration;
  }

  void empty_secret() const { patch(secret_path(), R"({"data": null})", "application/merge-patch+json"); }
  void change_client(const std::string& json) const {
    patch(configuration_path(),
          R"({"webhooks": [{"name": "identity.example.com", "clientConfig": )" + json + "}]}",
          "application/strategic-merge-patch+json");
  }

 private:
  std::string secret_path() const { return "/api/v1/namespaces/default/secrets/" + name_; }
  std::string configuration_path() const {
    return "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/" + name_;
  }
  void patch(const std::string& path, const std::string& body, std::string_view type) const {
    plane_.client().call({.method = "PATCH", .path = path, .body = body, .content_type = type}, soon());
  }

  const Identity& next_replica() {
    const std::scoped_lock lock(mutex_);
    return *std::next(replicas_.begin(), static_cast<std::ptrdiff_t>(turn_++ % replicas_.size()));
  }

  void answer(Peer& peer) {
    const Identity& replica = next_replica();
    if (!peer.start_tls([&](ssl_st* tls) { return replica.present(tls); })) return;
    const auto request = peer.next_request();
    if (!request) return;
    const std::string target = request->line.substr(std::string_view("POST ").size());
    const Value denial = Value::object(
        {{"apiVersion", "admission.k8s.io/v1"},
         {"kind", "AdmissionReview"},
         {"response",
          Value::object({{"uid", parse_json(request->body)["request"]["uid"]}, {"allowed", false}})}});
    peer.respond(replica.admits(target.substr(0, target.find('?'))) ? 200 : 403, to_json(denial),
                 "Connection: close\r\n");
  }

  ControlPlane& plane_ = control_plane();
  std::string name_;
  ApiClient as_account_;
  mutable std::mutex log_mutex_;
  std::string log_;
  std::mutex mutex_;
  std::size_t turn_ = 0;
  std::list<Identity> replicas_;
  std::optional<StubServer> service_;
};

TEST_CASE("replicas that start together agree, and rotate everything with no failed call") {
  Install install("rotating");
  const IdentityOptions options{
      .lifetimes = {.authority = 18s, .certificate = 4s, .token = 4s, .overlap = 2s}};
  const Identity& first = install.add_replica(options);
  install.add_replica(options);
  install.add_replica(options);
  REQUIRE(install.settles());
  const WebhookCall before = install.published();
  CHECK(read_certificates(before.bundle).size() == 1);
  CHECK_FALSE(first.admits("/validate"));

  const std::string failure = install.failure_until(
      [&] { return install.published().bundle.find(before.bundle) == std::string::npos; });
  INFO(install.log());
  CHECK(failure.empty());
  CHECK_FALSE(first.admits(before.path));
  CHECK_THAT(install.log(), !has_text(std::string(token_in(before.path))));
}

TEST_CASE("an emptied Secret, bundle or path is repaired, and an outage only delays a rotation") {
  Install install("repaired");
  const IdentityOptions options{.lifetimes = {.overlap = 2s}};
  const Identity& first = install.add_replica(options);
  install.add_replica(options);
  REQUIRE(install.settles());
  const WebhookCall before = install.published();

  install.change_client(R"({"caBundle": null, "service": {"path": null}})");
  CHECK(wait_until([&] { return install.published().path == before.path; }));
  CHECK(install.published().bundle == before.bundle);
  CHECK(install.settles());

  install.empty_secret();
  CHECK(install.failure_until([&] { return !first.admits(before.path); }) == "");
  CHECK(to_pem(SecretContent::read(install.secret_data()).previous_authorities) == before.bundle);

  // As after `helm upgrade --force-replace`, which also starts a replica that remembers nothing.
  install.empty_secret();
  install.change_client(R"({"caBundle": null, "service": {"path": null}})");
  install.add_replica(options);
  CHECK(install.settles());

  // The outage begins in the middle of a rotation, with a server that only hangs.
  const std::string rotating = install.published().path;
  install.empty_secret();
  REQUIRE(wait_until([&] { return install.secret_data().find("next-token") != nullptr; }));
  control_plane().freeze_api_server();
  CHECK(wait_until([&] { return install.has_logged("did not answer in time"); }));
  CHECK(first.admits(rotating));

  const auto failures = first.status().failures;
  control_plane().stop_api_server();
  const Identity& late = install.add_replica(options);
  CHECK(wait_until([&] { return first.status().failures > failures && late.status().failures > 0; }));
  CHECK(first.ready());
  CHECK_FALSE(late.ready());
  control_plane().start_api_server();
  CHECK(install.settles());
  CHECK(install.failure_until([&] { return !first.admits(rotating); }) == "");
  CHECK(install.has_logged("cannot read the webhook configuration repaired: cannot connect"));
  CHECK(install.has_logged("the problem with the cluster is resolved"));
}

TEST_CASE("after the emergency switch a new replica is ready, and it serves once the configuration is back") {
  Install install("switched");
  install.add_replica();
  REQUIRE(install.settles());
  const Value configuration = install.switch_off();

  const Identity& late = install.add_replica();
  CHECK(wait_until([&] { return late.ready(); }));
  CHECK(install.has_logged("the webhook configuration switched does not exist, so no CRD is reviewed"));
  CHECK_FALSE(late.admits("/validate"));

  control_plane().create(to_json(configuration));
  CHECK(install.settles());
}

TEST_CASE("a replica that was ready for lack of a configuration is not, under one that does not trust it") {
  Install install("distrusted");
  const Value configuration = install.switch_off();
  const TempFolder folder;
  const KeyPair pair =
      sign_certificate(make_authority(1h, current_time()), {"distrusted.default.svc"}, 1h, current_time());
  const Identity& replica =
      install.add_replica({.certificate_file = folder.write("tls.crt", to_pem(pair.chain)),
                           .key_file = folder.write("tls.key", to_pem(pair.key))});
  CHECK(wait_until([&] { return replica.ready(); }));

  control_plane().create(to_json(configuration));
  CHECK(wait_until([&] { return !replica.ready(); }));
}

TEST_CASE("with a certificate from files, only the token is kept, and readiness waits for the bundle") {
  Install install("injected");
  const TempFolder folder;
  const KeyPair authority = make_authority(1h, current_time());
  const KeyPair pair = sign_certificate(authority, {"injected.default.svc"}, 1h, current_time());
  const Identity& replica =
      install.add_replica({.certificate_file = folder.write("tls.crt", to_pem(pair.chain)),
                           .key_file = folder.write("tls.key", to_pem(pair.key))});
  const auto inject = [&install](const KeyPair& signer) {
    install.change_client(fmt::format(R"({{"caBundle": "{}"}})", to_base64(to_pem(signer.chain))));
  };

  CHECK(wait_until([&] { return install.has_logged("has no caBundle yet"); }));
  inject(make_authority(1h, current_time()));
  CHECK(wait_until(
      [&] { return install.has_logged("would refuse the certificate for injected.default.svc"); }));
  CHECK_FALSE(replica.ready());
  inject(authority);
  CHECK(install.settles());
  CHECK(install.published().bundle == to_pem(authority.chain));
  CHECK(install.secret_data().find("ca.key") == nullptr);
  CHECK_FALSE(replica.admits("/validate"));
}

TEST_CASE("a user's own token is neither stored nor published, and one in a URL is") {
  const TempFolder folder;
  const std::string token = random_token();
  Install own("own-token");
  own.change_client(fmt::format(R"({{"service": {{"path": "/validate/{}"}}}})", token));
  own.add_replica({.token_file = folder.write("token", token)});
  CHECK(own.settles());
  CHECK(own.secret_data().find("token") == nullptr);

  Install by_url("by-url");
  const std::string origin = fmt::format("https://127.0.0.1:{}", free_port());
  by_url.change_client(fmt::format(R"({{"service": null, "url": "{}/validate"}})", origin));
  const Identity& replica = by_url.add_replica();
  CHECK(wait_until([&] { return replica.ready(); }));
  CHECK(by_url.published().origin == origin);
  CHECK(replica.admits(by_url.published().path));
}

}  // namespace
}  // namespace crdgate::test
