#include "cluster/client/config.hpp"

#include <cstdlib>

#include "cluster/client/client.hpp"
#include "cluster/client/url.hpp"
#include "system/timestamp.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace crdgate::test {
namespace {

/// Leaves only these of the variables that configure a client set, for as long as it lives.
class Variables {
 public:
  explicit Variables(const NamedTexts& given) {
    for (const char* name :
         {"KUBECONFIG", "HOME", "KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT", "HTTPS_PROXY",
          "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy"}) {
      if (const char* value = std::getenv(name)) before_.emplace_back(name, value);
      unsetenv(name);
    }
    set(given_ = given);
  }

  ~Variables() {
    for (const auto& [name, value] : given_) unsetenv(name.c_str());
    set(before_);
  }

 private:
  static void set(const NamedTexts& variables) {
    for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  }

  NamedTexts before_;
  NamedTexts given_;
};

std::string kubeconfig_with(const std::string& cluster, const std::string& user) {
  return "current-context: c\ncontexts: [{name: c, context: {cluster: k, user: u}}]\n"
         "clusters: [{name: k, cluster: {" +
         cluster + "}}]\nusers: [{name: u, user: {" + user + "}}]\n";
}

TEST_CASE("kubeconfigs merge as for kubectl: the first to define a name wins, with its own folder") {
  const TempFolder folder;
  folder.write("b/ca.crt", "from b");
  const std::string first =
      folder.write("a/config",
                   "\xEF\xBB\xBF# saved on Windows\r\ncurrent-context: ''\r\nclusters: null\r\n"
                   "users:\r\n- name: u\r\n  user: {tokenFile: token}\r\n");
  const std::string second = folder.write("b/config", R"({
    "current-context": "one",
    "contexts": [{"name": "one", "context": {"cluster": "k", "user": "u"}},
                 {"name": "two", "context": {"cluster": "k", "user": "plugged"}}],
    "clusters": [{"name": "k", "cluster": {"server": "k.test:6443", "certificate-authority": "ca.crt",
        "extensions": [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": "x"}}]}}],
    "users": [{"name": "u", "user": {"token": "shadowed"}},
              {"name": "plugged", "user": {"exec": {"apiVersion": "client.authentication.k8s.io/v1beta1",
                 "command": "bin/login", "env": null, "provideClusterInfo": true}}}]})");
  const Variables variables(
      {{"KUBECONFIG", folder / "absent" + "::" + folder.write("empty", "") + ":" + first + ":" + second}});

  const ClusterConfig merged = load_kubeconfig();
  CHECK(merged.server == "https://k.test:6443");
  CHECK(merged.authorities == "from b");
  CHECK(merged.token.empty());
  CHECK(merged.token_file == folder / "a/token");
  CHECK(load_kubeconfig(second).token == "shadowed");

  const ExecPlugin plugin = load_kubeconfig("", "two").exec.value();
  CHECK(plugin.command == folder / "b/bin/login");
  CHECK(plugin.cluster["config"]["audience"].text() == "x");
  CHECK_THROWS_WITH(load_kubeconfig("", "three"), has_text("no context \"three\"") && has_text("\"one\""));
}

TEST_CASE("the home kubeconfig is the default, and a pod has its service account") {
  const TempFolder folder;
  folder.write("account/ca.crt", "authority");
  {
    const Variables outside({{"HOME", folder.path()}});
    CHECK_FALSE(in_pod_config(folder / "account"));
    CHECK_THROWS_WITH(load_kubeconfig(), has_text("no kubeconfig at " + folder / ".kube/config"));
    folder.write(".kube/config", kubeconfig_with("server: 'https://home.test'", ""));
    CHECK(load_kubeconfig().server == "https://home.test");
  }
  const Variables inside({{"KUBERNETES_SERVICE_HOST", "::1"}, {"KUBERNETES_SERVICE_PORT", "443"}});
  const ClusterConfig own = in_pod_config(folder / "account").value();
  CHECK(own.server == "https://[::1]:443");
  CHECK(own.authorities == "authority");
  CHECK(own.token_file == folder / "account/token");
  CHECK_FALSE(in_pod_config(folder / "not-mounted"));
  CHECK(load_kubeconfig(folder.write("empty", "kind: Config\nclusters: null\n"), "", folder / "account")
            .server == own.server);
  CHECK(load_kubeconfig(folder / ".kube/config", "", folder / "account").server == "https://home.test");
}

TEST_CASE("a context's user need not be defined") {
  const TempFolder folder;
  const std::string text = kubeconfig_with("server: 'https://k.test'", "");
  CHECK(load_kubeconfig(folder.write("config", text.substr(0, text.find("users:")))).token.empty());
}

TEST_CASE("a kubeconfig that cannot be used says where and why") {
  const TempFolder folder;
  const std::string server = "server: 'https://k.test'";
  for (const auto& [content, complaint] : NamedTexts{
           {"", "no current-context"},
           {"- a", "is not a kubeconfig"},
           {"a: [\nb: }", "config:2: "},
           {kubeconfig_with("", ""), "config:3: the cluster has no server"},
           {kubeconfig_with("server: 'ftp://k.test'", ""), "is not an https or http URL"},
           {kubeconfig_with(server + ", proxy-url: 'socks4://a:pw@p'", ""), "the proxy is not"},
           {kubeconfig_with(server + ", certificate-authority: gone", ""), "gone: No such file"},
           {kubeconfig_with(server + ", certificate-authority: /dev/zero", ""), "larger than 16 MiB"},
           {kubeconfig_with(server + ", certificate-authority-data: '!'", ""), "is not base64"},
           {kubeconfig_with(server + ", certificate-authority-data: YQ==", ""), "no certificate in PEM form"},
           {kubeconfig_with(server + ", certificate-authority-data: YQ==, insecure-skip-tls-verify: true",
                            ""),
            "cannot have both"},
           {kubeconfig_with(server, "token: 12"), "config:4: token must be a string"},
           {kubeconfig_with(server, "client-key-data: YQ=="), "the client certificate cannot be used"},
           {kubeconfig_with(server, "auth-provider: {name: oidc}"),
            "auth-provider \"oidc\" is not supported"},
           {kubeconfig_with(server, "exec: {apiVersion: v1alpha1, command: x}"),
            "apiVersion \"v1alpha1\""}}) {
    CHECK_THROWS_WITH(ApiClient(load_kubeconfig(folder.write("config", content))), has_text(complaint));
  }
  CHECK_THROWS_WITH(load_kubeconfig(folder.path()), has_text("Is a directory"));
}

TEST_CASE("NO_PROXY is read as Go reads it") {
  const Variables variables(
      {{"https_proxy", "proxy.test:3128"},
       {"NO_PROXY",
        "corp.test, .svc,*.wild.test,192.0.2.0/25,ported.test:6443,2001:db8::1,2001:db8:1::9/50,x/8"}});
  for (const char* direct :
       {"corp.test", "a.CORP.test", "x.svc", "a.wild.test", "192.0.2.127:6443", "ported.test:6443",
        "[2001:db8:0::1]", "[2001:db8:1:3fff::1]", "localhost", "127.9.0.1", "[::1]:443"}) {
    INFO(direct);
    CHECK(proxy_from_environment(Url::parse(std::string("https://") + direct).value()).empty());
  }
  for (const char* proxied :
       {"notcorp.test", "svc", "wild.test", "192.0.2.128", "[2001:db8:1:4000::1]", "ported.test"}) {
    INFO(proxied);
    CHECK(proxy_from_environment(Url::parse(std::string("https://") + proxied).value()) ==
          "http://proxy.test:3128");
  }
  CHECK(proxy_from_environment(Url::parse("http://plain.test").value()).empty());
}

TEST_CASE("a URL is split as Go splits it") {
  const Url url = Url::parse("HTTP://me:p@s%2Fs@@10.0.0.1.Proxy.test/a@b%20c//").value();
  CHECK(url.scheme == "http");
  CHECK(url.user == "me");
  CHECK(url.password == "p@s/s@");
  CHECK(url.authority() == "10.0.0.1.proxy.test:80");
  CHECK(url.path == "/a@b%20c");
  CHECK(Url::parse("https://[::1]:6443").value().host == "::1");
  CHECK(Url::parse("https://1.2.3.4a:6443").value().authority() == "1.2.3.4a:6443");
  CHECK(Url::parse("https://k.test:/").value().port == 443);
  for (const char* text :
       {"", "k.test", "https:k.test", "https://", "https://k.test:0", "https://k.test:65537",
        "https://k.test:100000", "https://k.test:x", "https://k .test"}) {
    CAPTURE(text);
    CHECK_FALSE(Url::parse(text));
  }
}

TEST_CASE("a timestamp is read in any zone and written in UTC") {
  CHECK(format_timestamp(parse_timestamp("2031-03-01T00:30:00.25+01:00").value()) == "2031-02-28T23:30:00Z");
  for (const char* text : {"", "2031-03-01", "2031-03-01T00:30:00", "2031-03-01T00:30:00Zx"}) {
    CHECK_FALSE(parse_timestamp(text));
  }
}

}  // namespace
}  // namespace crdgate::test
