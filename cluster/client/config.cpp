#include "cluster/client/config.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include <fmt/format.h>

#include "cluster/client/url.hpp"
#include "system/file.hpp"
#include "validation/document/base64.hpp"
#include "validation/document/text.hpp"
#include "validation/document/yaml.hpp"

namespace crdgate {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const std::string& cause) {
  throw ClusterError(ClusterError::Kind::configuration, cause);
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// A cluster, a user or a context, and the file that it came from.
struct Entry {
  [[noreturn]] void reject(const Value& where, std::string_view cause) const {
    fail(fmt::format("{}:{}: {}", printable(file), where.position.line, cause));
  }

  const Value& typed(std::string_view key, Value::Kind kind) const {
    const Value& member = value[key];
    if (!member.is_null() && member.kind() != kind) {
      reject(member, fmt::format("{} must be {}, not {}", key, describe(kind), describe(member.kind())));
    }
    return member;
  }

  std::string text(std::string_view key) const { return std::string(typed(key, Value::Kind::string).text()); }

  std::vector<std::string> texts(std::string_view key) const {
    std::vector<std::string> result;
    for (const Value& item : typed(key, Value::Kind::array).items()) {
      if (!item.is_string()) reject(item, fmt::format("each of {} must be a string: put it in quotes", key));
      result.emplace_back(item.text());
    }
    return result;
  }

  /// A relative path starts at the kubeconfig's folder.
  std::string path(std::string_view key) const {
    const std::string given = text(key);
    return given.empty() ? given : (fs::absolute(file).parent_path() / given).string();
  }

  /// What KEY-data holds, or else the file that KEY names.
  std::string content(const std::string& key) const {
    const std::string data_key = key + "-data";
    if (text(data_key).empty()) return path(key).empty() ? "" : read_small_file(path(key));
    const auto bytes = from_base64(text(data_key));
    if (!bytes) reject(value[data_key], data_key + " is not base64");
    return *bytes;
  }

  const Value& value;
  const std::string& file;
};

/// Kubeconfig files, of which the first to define a thing wins.
class Kubeconfigs {
 public:
  explicit Kubeconfigs(std::vector<std::string> files) : files_(std::move(files)) {
    for (const std::string& file : files_) {
      try {
        std::vector<Document> documents = parse_documents(read_small_file(file));
        roots_.push_back(documents.empty() ? Value::object() : std::move(documents.front().value));
      } catch (const ParseError& error) {
        fail(fmt::format("{}:{}: {}", printable(file), error.position.line, error.what()));
      }
      if (!roots_.back().is_object()) fail(printable(file) + " is not a kubeconfig");
    }
  }

  std::string current_context() const {
    for (std::size_t i = 0; i < roots_.size(); ++i) {
      std::string name = Entry{roots_[i], files_[i]}.text("current-context");
      if (!name.empty()) return name;
    }
    fail(fmt::format("no current-context is set in {}: choose one with --context", file_names()));
  }

  bool defines(const std::string& kind, std::optional<std::string_view> name = std::nullopt) const {
    return std::ranges::any_of(roots_, [&](const Value& root) {
      return std::ranges::any_of(root[kind + "s"].items(),
                                 [&](const Value& item) { return !name || item["name"].text() == name; });
    });
  }

  Entry find(const std::string& kind, const std::string& name) const {
    const std::string list = kind + "s";
    std::vector<std::string> known;
    for (std::size_t i = 0; i < roots_.size(); ++i) {
      for (const Value& item : roots_[i][list].items()) {
        if (item["name"].text() == name) return {item[kind], files_[i]};
        known.push_back(quote(item["name"].text()));
      }
    }
    fail(fmt::format("there is no {} {} in {}{}", kind, quote(name), file_names(),
                     known.empty() ? "" : ", only " + list_some(known, 8)));
  }

 private:
  std::string file_names() const { return printable(list_some(files_, 4)); }

  std::vector<std::string> files_;
  std::vector<Value> roots_;
};

void read_cluster(const Entry& cluster, ClusterConfig& config) {
  config.server = cluster.text("server");
  config.authorities = cluster.content("certificate-authority");
  config.tls_server_name = cluster.text("tls-server-name");
  config.skip_tls_verification = cluster.typed("insecure-skip-tls-verify", Value::Kind::boolean).boolean();
  config.proxy = cluster.text("proxy-url");
  if (config.server.empty()) cluster.reject(cluster.value, "the cluster has no server");
  if (config.skip_tls_verification && !config.authorities.empty()) {
    cluster.reject(cluster.value,
                   "a cluster cannot have both a certificate-authority and insecure-skip-tls-verify");
  }
}

Value cluster_for_plugin(const Entry& cluster, const ClusterConfig& config) {
  Value info = Value::object();
  for (const char* key : {"server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url"}) {
    if (const Value* member = cluster.value.find(key)) info.set(key, *member);
  }
  if (!config.authorities.empty()) info.set("certificate-authority-data", to_base64(config.authorities));
  for (const Value& extension : cluster.value["extensions"].items()) {
    if (extension["name"].text() == "client.authentication.k8s.io/exec") {
      info.set("config", extension["extension"]);
    }
  }
  return info;
}

ExecPlugin read_plugin(const Entry& exec) {
  ExecPlugin plugin{.api_version = exec.text("apiVersion"),
                    .command = exec.text("command"),
                    .arguments = exec.texts("args"),
                    .install_hint = exec.text("installHint")};
  if (plugin.api_version != "client.authentication.k8s.io/v1" &&
      plugin.api_version != "client.authentication.k8s.io/v1beta1") {
    exec.reject(
        exec.value,
        fmt::format("exec has apiVersion {}; client.authentication.k8s.io/v1 and v1beta1 are supported",
                    quote(plugin.api_version)));
  }
  if (plugin.command.empty()) exec.reject(exec.value, "exec has no command");
  if (plugin.command.find('/') != std::string::npos) plugin.command = exec.path("command");
  for (const Value& item : exec.typed("env", Value::Kind::array).items()) {
    const Entry entry{item, exec.file};
    plugin.environment.emplace_back(entry.text("name"), entry.text("value"));
  }
  const std::string mode = exec.text("interactiveMode");
  if (mode == "Never") {
    plugin.input = ExecPlugin::Input::never;
  } else if (mode == "Always") {
    plugin.input = ExecPlugin::Input::always;
  } else if (!mode.empty() && mode != "IfAvailable") {
    exec.reject(exec.value["interactiveMode"], "interactiveMode must be Never, IfAvailable or Always");
  }
  return plugin;
}

NamedTexts impersonation_of(const Entry& user) {
  NamedTexts headers;
  if (!user.text("as").empty()) headers.emplace_back("Impersonate-User", user.text("as"));
  if (!user.text("as-uid").empty()) headers.emplace_back("Impersonate-Uid", user.text("as-uid"));
  for (const std::string& group : user.texts("as-groups")) headers.emplace_back("Impersonate-Group", group);
  const Entry extra{user.typed("as-user-extra", Value::Kind::object), user.file};
  for (const Member& member : extra.value.members()) {
    for (const std::string& value : extra.texts(member.key)) {
      headers.emplace_back("Impersonate-Extra-" + url_escape(member.key), value);
    }
  }
  return headers;
}

void read_user(const Entry& user, const Entry& cluster, ClusterConfig& config) {
  if (const Value& provider = user.value["auth-provider"]; !provider.is_null()) {
    user.reject(provider, fmt::format("auth-provider {} is not supported: use an exec plugin or a token",
                                      quote(provider["name"].text())));
  }
  config.client_certificate = user.content("client-certificate");
  config.client_key = user.content("client-key");
  config.token = trim(user.text("token"));
  config.token_file = user.path("tokenFile");
  config.headers = impersonation_of(user);
  const std::string name = user.text("username");
  if (!name.empty()) {
    config.headers.emplace_back("Authorization", "Basic " + to_base64(name + ':' + user.text("password")));
  }

  // As in kubectl, a plugin is run only if the user has no other credentials.
  const Entry exec{user.typed("exec", Value::Kind::object), user.file};
  if (exec.value.is_null() ||
      !(config.client_certificate + config.token + config.token_file + name).empty()) {
    return;
  }
  config.exec = read_plugin(exec);
  if (exec.value["provideClusterInfo"].boolean()) config.exec->cluster = cluster_for_plugin(cluster, config);
}

std::string default_file_list() {
  const std::string listed = variable("KUBECONFIG");
  return listed.empty() ? variable("HOME") + "/.kube/config" : listed;
}

std::vector<std::string> existing_files(const std::string& list) {
  std::vector<std::string> files;
  for (const std::string_view file : split(list, ':')) {
    std::error_code unreadable;
    if (fs::exists(file, unreadable) || unreadable) files.emplace_back(file);
  }
  return files;
}

}  // namespace

ClusterConfig load_kubeconfig(const std::string& file, const std::string& context,
                              const std::string& account_folder) {
  std::vector<std::string> files = file.empty() ? existing_files(default_file_list()) : std::vector{file};
  if (files.empty()) {
    if (auto own = context.empty() ? in_pod_config(account_folder) : std::nullopt) return std::move(*own);
    fail(fmt::format("there is no kubeconfig at {}: name one with --kubeconfig or KUBECONFIG",
                     printable(default_file_list())));
  }
  const Kubeconfigs kubeconfigs(std::move(files));
  if (!kubeconfigs.defines("cluster") && context.empty()) {
    if (auto own = in_pod_config(account_folder)) return std::move(*own);
  }
  const Entry chosen = kubeconfigs.find("context", context.empty() ? kubeconfigs.current_context() : context);
  const Entry cluster = kubeconfigs.find("cluster", chosen.text("cluster"));
  ClusterConfig config;
  read_cluster(cluster, config);
  // As in kubectl, a user that is not defined has no credentials.
  if (kubeconfigs.defines("user", chosen.text("user")))
    read_user(kubeconfigs.find("user", chosen.text("user")), cluster, config);

  if (config.server.find("://") == std::string::npos) {
    const bool has_tls =
        config.skip_tls_verification || !config.authorities.empty() || !config.client_certificate.empty();
    config.server.insert(0, has_tls ? "https://" : "http://");
  }
  if (const auto url = Url::parse(config.server); url && config.proxy.empty()) {
    config.proxy = proxy_from_environment(*url);
  }
  config.namespace_name = chosen.text("namespace");
  return config;
}

std::optional<ClusterConfig> in_pod_config(const std::string& account_folder) {
  const std::string host = variable("KUBERNETES_SERVICE_HOST");
  const std::string port = variable("KUBERNETES_SERVICE_PORT");
  std::error_code unreadable;
  if (host.empty() || port.empty() || !fs::exists(account_folder, unreadable)) return std::nullopt;
  const bool is_ipv6 = host.find(':') != std::string::npos;
  ClusterConfig config{.server = fmt::format("https://{}:{}", is_ipv6 ? '[' + host + ']' : host, port),
                       .authorities = read_small_file(account_folder + "/ca.crt"),
                       .authorities_file = account_folder + "/ca.crt",
                       .token_file = account_folder + "/token",
                       .is_in_pod = true};
  if (const auto url = Url::parse(config.server)) config.proxy = proxy_from_environment(*url);
  return config;
}

}  // namespace crdgate
