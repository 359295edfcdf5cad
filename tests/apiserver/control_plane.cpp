#include "tests/apiserver/control_plane.hpp"

#include <cstdlib>
#include <iostream>
#include <random>

#include <fmt/format.h>

#include "tests/support/wait.hpp"
#include "validation/document/text.hpp"
#include "validation/document/yaml.hpp"

namespace crdgate::test {
namespace {

std::string loopback_url() {
  return fmt::format("http://127.0.0.1:{}", free_port());
}

std::string random_token() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

std::string output_of(const Command& command) {
  const Outcome outcome = run(command);
  if (!outcome.ok()) throw std::runtime_error(command.front() + " failed: " + outcome.err);
  return outcome.out;
}

bool answers(ApiClient& client, const std::string& path) {
  try {
    client.stream({.path = path}, deadline_in(std::chrono::milliseconds(900)), [](const ChunkSource&) {});
    return true;
  } catch (const ClusterError&) {
    return false;
  }
}

std::filesystem::path find_binaries() {
  constexpr int skipped = 77;
  const Outcome found =
      Process({CRDGATE_SOURCE_DIR "/scripts/kubernetes-binaries"}).wait(std::chrono::minutes(12));
  if (found.ok()) return trim(found.out);
  const bool skip = found.status == skipped && !tools_are_required();
  std::cerr << (skip ? "SKIPPED" : "FAILED") << ": these tests need a real API server.\n" << found.err;
  std::exit(skip ? skipped : 1);
}

}  // namespace

ControlPlane::ControlPlane(std::filesystem::path binaries, bool notifies_progress)
    : binaries_(std::move(binaries)), etcd_url_(loopback_url()), port_(free_port()), token_(random_token()) {
  etcd_.emplace(Command{
      program("etcd"), "--data-dir=" + files_ / "etcd", "--listen-client-urls=" + etcd_url_,
      "--advertise-client-urls=" + etcd_url_, "--listen-peer-urls=" + loopback_url(), "--unsafe-no-fsync",
      std::string("--experimental-watch-progress-notify-interval=") + (notifies_progress ? "1s" : "1h")});
  for (const auto& [name, subject] : {std::pair<std::string, std::string>{"apiserver", "/CN=apiserver"},
                                      {"client", "/O=system:masters/CN=certified-admin"}}) {
    output_of({"openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-subj", subject,
               "-addext", "subjectAltName=IP:127.0.0.1,DNS:kubernetes", "-keyout", files_ / (name + ".key"),
               "-out", files_ / (name + ".crt")});
  }
  files_.write("tokens.csv", token_ + ",admin,admin,system:masters\n");
  client_ = std::make_unique<ApiClient>(load_kubeconfig(write_kubeconfig("kubeconfig", "")));
  start_api_server();
  release_ = Release::parse(client_->server_version(soon())).value();
}

void ControlPlane::start_api_server() {
  if (api_server_) return api_server_->signal(SIGCONT);
  api_server_.emplace(Command{
      program("kube-apiserver"), "--etcd-servers=" + etcd_url_, "--bind-address=127.0.0.1",
      "--advertise-address=127.0.0.1", fmt::format("--secure-port={}", port_),
      "--tls-cert-file=" + files_ / "apiserver.crt", "--tls-private-key-file=" + files_ / "apiserver.key",
      "--client-ca-file=" + files_ / "client.crt", "--token-auth-file=" + files_ / "tokens.csv",
      "--authorization-mode=RBAC", "--endpoint-reconciler-type=none",
      "--service-cluster-ip-range=127.96.0.0/16", "--service-account-key-file=" + files_ / "apiserver.key",
      "--service-account-signing-key-file=" + files_ / "apiserver.key",
      "--service-account-issuer=https://127.0.0.1"});
  const auto is_ready = [this] {
    return answers(*client_, "/readyz") && answers(*client_, "/api/v1/namespaces/default");
  };
  const auto has_died = [this] { return !api_server_->running() || !etcd_->running(); };
  if (!wait_until([&] { return has_died() || is_ready(); }, std::chrono::minutes(3)) || has_died()) {
    const std::string log = (etcd_->running() ? api_server_ : etcd_)->err();
    throw std::runtime_error("the control plane did not start:\n" +
                             log.substr(log.size() - std::min<std::size_t>(log.size(), 2000)));
  }
}

void ControlPlane::stop_api_server() {
  api_server_.reset();
}

std::string ControlPlane::write_kubeconfig(const std::string& name, const std::string& impersonated) const {
  return files_.write(name, fmt::format(R"(apiVersion: v1
kind: Config
current-context: test
contexts: [{{name: test, context: {{cluster: test, user: test}}}}]
clusters: [{{name: test, cluster: {{server: "https://127.0.0.1:{}", certificate-authority: apiserver.crt}}}}]
users: [{{name: test, user: {{token: "{}", as: "{}"}}}}]
)",
                                        port_, token_, impersonated));
}

Outcome ControlPlane::kubectl(Command arguments, std::string input) const {
  arguments.insert(arguments.begin(),
                   {program("kubectl"), "--kubeconfig=" + kubeconfig(), "--cache-dir=" + files_ / "cache"});
  return run(arguments, {.input = std::move(input)});
}

std::string ControlPlane::collection_of(const Value& object) {
  const std::string_view api_version = object["apiVersion"].text();
  const std::string base = fmt::format("/{}/{}", api_version == "v1" ? "api" : "apis", api_version);
  const std::string_view given_namespace = object["metadata"]["namespace"].text();
  std::string collection;
  const auto discover = [&] {
    if (!answers(*client_, base)) return false;
    const Value discovery = client_->get(base, soon());
    for (const Value& resource : discovery["resources"].items()) {
      const std::string_view name = resource["name"].text();
      if (resource["kind"] != object["kind"] || name.find('/') != std::string_view::npos) continue;
      collection = resource["namespaced"].boolean()
                       ? fmt::format("{}/namespaces/{}/{}", base,
                                     given_namespace.empty() ? "default" : given_namespace, name)
                       : fmt::format("{}/{}", base, name);
    }
    return !collection.empty();
  };
  if (!wait_until(discover)) throw std::runtime_error(base + " does not serve " + to_json(object["kind"]));
  return collection;
}

Value ControlPlane::create_object(const Value& object) {
  const std::string collection = collection_of(object);
  Value created = client_->create(collection, object, soon());
  if (object["kind"].text() != "CustomResourceDefinition") return created;
  const std::string path = fmt::format("{}/{}", collection, created["metadata"]["name"].text());
  const auto has_settled = [&] {
    created = client_->get(path, soon());
    return std::ranges::any_of(created["status"]["conditions"].items(), [](const Value& condition) {
      const bool holds = condition["status"].text() == "True";
      return condition["type"].text() == (holds ? "Established" : "NamesAccepted");
    });
  };
  if (!wait_until(has_settled)) throw std::runtime_error(path + " was not established");
  return created;
}

void ControlPlane::create(std::string_view manifests) {
  for (const Document& document : parse_documents(manifests)) create_object(document.value);
}

std::string ControlPlane::kubeconfig_for(const std::string& user, std::string_view rules) {
  Value granted =
      parse_documents(fmt::format("rules:\n{}{}", trim(rules).starts_with('[') ? "  " : "", rules))
          .at(0)
          .value["rules"];
  // The authorizer learns of a role a moment after it is written. This harmless grant shows when it has.
  granted.push(parse_json(R"({"nonResourceURLs": ["/openid/v1/jwks"], "verbs": ["get"]})"));
  create_object(Value::object({{"apiVersion", "rbac.authorization.k8s.io/v1"},
                               {"kind", "ClusterRole"},
                               {"metadata", Value::object({{"name", user}})},
                               {"rules", granted}}));
  create(fmt::format(R"(apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{name: "{0}"}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "{0}"}}
subjects: [{{apiGroup: rbac.authorization.k8s.io, kind: User, name: "{0}"}}]
)",
                     user));
  std::string file = write_kubeconfig("kubeconfig-" + user, user);
  ApiClient as_user(load_kubeconfig(file));
  const auto is_bound = [&] {
    try {
      as_user.stream({.path = "/openid/v1/jwks", .accept = "*/*"}, soon(), [](const ChunkSource&) {});
      return true;
    } catch (const ClusterError& error) {
      return error.code != 403;
    }
  };
  if (!wait_until(is_bound)) throw std::runtime_error(user + " was not given its role");
  return file;
}

ControlPlane& control_plane() {
  static const std::filesystem::path binaries = find_binaries();
  static ControlPlane shared(binaries);
  // A test that failed in the middle of an outage must not take the others with it.
  shared.start_api_server();
  return shared;
}

}  // namespace crdgate::test
