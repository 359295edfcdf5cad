// The built program over a socket: what it answers, logs and counts.

#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/support/wait.hpp"
#include "tests/support/webhook.hpp"
#include "validation/document/json.hpp"

namespace crdgate::test {
namespace {

using namespace std::chrono_literals;

std::string message_of(const Value& response) {
  return std::string(response["status"]["message"].text());
}

std::string replaced(std::string text, std::string_view part, std::string_view by) {
  return text.replace(text.find(part), part.size(), by);
}

}  // namespace

TEST_CASE("enforce mode denies a broken CRD, and tells the log, the metrics and the audit log") {
  Webhook webhook;
  const Value denied = webhook.ask(review_of(example_crd("broken")));
  CHECK(denied["allowed"] == false);
  CHECK(denied["status"]["code"] == 403);
  CHECK_THAT(message_of(denied), has_text(".status.selector"));
  CHECK(to_json(denied["auditAnnotations"]) ==
        R"({"decision":"denied","errors":"scale-selector-not-string"})");

  CHECK(to_json(webhook.ask(review_of(example_crd("fixed"), {}, R"("dryRun":true,)"))) ==
        fmt::format(R"({{"allowed":true,"auditAnnotations":{{"decision":"allowed"}},"uid":"{}"}})",
                    review_uid));

  const auto lines = webhook.logged("review");
  REQUIRE(lines.size() == 2);
  Value line = lines[0];
  CHECK(line["durationMicros"].integer() > 0);
  line.erase("durationMicros");
  line.erase("time");
  line.erase("denial");
  CHECK(to_json(line) ==
        fmt::format(R"({{"crd":"workers.example.com","decision":"denied","dryRun":false,)"
                    R"("errors":["scale-selector-not-string"],"level":"warning","mode":"enforce",)"
                    R"("msg":"review","operation":"create","uid":"{}","user":"alice","warnings":[]}})",
                    review_uid));
  for (const char* series :
       {R"(crdgate_reviews_total{decision="denied",dry_run="false",operation="create"})",
        R"(crdgate_reviews_total{decision="allowed",dry_run="true",operation="create"})",
        R"(crdgate_findings_total{rule="scale-selector-not-string",severity="error"})"}) {
    CAPTURE(series);
    CHECK(webhook.metric(series) == 1);
  }
  CHECK(webhook.metric("crdgate_review_duration_seconds_count") == 2);
  CHECK(webhook.metric(R"(crdgate_certificate_expiration_timestamp_seconds{certificate="serving"})") >
        static_cast<double>(std::time(nullptr)));
}

TEST_CASE("each kind of request gets its verdict, and in audit mode none is denied") {
  const std::string broken = example_crd("broken");
  const std::string fixed = example_crd("fixed");
  const std::string too_deep = widgets_crd(std::string(300, '[') + std::string(300, ']'));
  const std::string v1beta1 =
      R"({"apiVersion":"apiextensions.k8s.io/v1beta1","kind":"CustomResourceDefinition",
    "metadata":{"name":"olds.example.com"},
    "spec":{"group":"example.com","version":"v1","names":{"plural":"olds","kind":"Old"}}})";
  const std::string too_many_versions = widgets_crd("{}", 1001);
  struct Case {
    std::string name;
    std::string review;
    /// Empty if it is allowed.
    std::string denial;
  };
  const std::vector<Case> cases = {
      {"an update that breaks it", review_of(broken, fixed), ".status.selector"},
      {"an old fault", review_of(replaced(broken, R"("default":1)", R"("default":1,"title":"n")"), broken),
       ""},
      {"a deletion with no cluster to count in", review_of({}, fixed), "workers.example.com"},
      {"a v1beta1 CRD with no scope", review_of(v1beta1), "scope"},
      {"a write to status", review_of(broken, fixed, R"("subResource":"status",)"), ""},
      {"another kind", replaced(review_of(broken), "CustomResourceDefinition", "Pod"), ""},
      {"cut short", review_of(fixed).substr(0, 500), "malformed JSON"},
      {"no object", review_of({}), "no request.object"},
      {"no stored object", replaced(review_of(fixed), "CREATE", "UPDATE"), "no request.oldObject"},
      {"an unknown operation", replaced(review_of(fixed), "CREATE", "MAKE"), "request.operation"},
      {"too deep", review_of(too_deep), "limit of 256 levels"},
      {"too deep, in a write to status", review_of(too_deep, too_deep, R"("subResource":"status",)"), ""},
      {"past a limit of the model", review_of(too_many_versions), "limit of 1000"},
      {"past a limit, with spec unchanged", review_of(too_many_versions, too_many_versions), ""},
  };

  Webhook enforcing;
  Webhook auditing({"--mode=audit"});
  for (const auto& [name, review, denial] : cases) {
    CAPTURE(name);
    const Value enforced = enforcing.ask(review);
    CHECK(enforced["allowed"] == denial.empty());
    CHECK_THAT(message_of(enforced), has_text(denial));

    const Value audited = auditing.ask(review);
    CHECK(audited["allowed"] == true);
    if (denial.empty()) continue;
    CHECK(audited["auditAnnotations"]["decision"] == "would-deny");
    CHECK_THAT(to_json(audited["warnings"]), has_text("would"));
  }

  const std::string older = replaced(review_of(fixed), "admission.k8s.io/v1", "admission.k8s.io/v1beta1");
  CHECK(parse_json(enforcing.post(older).body)["apiVersion"] == "admission.k8s.io/v1beta1");
}

TEST_CASE("each use of a waiver or an exemption is logged with the user, and counted") {
  const TempFolder files;
  Webhook webhook(
      {"--policy=" + files.write("policy.yaml", "exemptions: [{groups: [admins], reason: on call}]")});
  const std::string broken = example_crd("broken");
  CHECK(webhook.ask(review_of(broken))["allowed"] == false);

  const Value exempted = webhook.ask(replaced(review_of(broken), "developers", "admins"));
  CHECK(exempted["allowed"] == true);
  CHECK(exempted["auditAnnotations"]["exempted"] == "scale-selector-not-string");
  const Value waived = webhook.ask(
      review_of(replaced(broken, R"("metadata":{)",
                         R"("metadata":{"annotations":{"crdgate.dev/allow":"scale-selector-not-string"},)")));
  CHECK(waived["allowed"] == true);
  CHECK(waived["auditAnnotations"]["waived"] == "scale-selector-not-string");

  for (const std::string kind : {"waiver", "exemption"}) {
    const auto lines = webhook.logged(kind + " used");
    REQUIRE(lines.size() == 1);
    CHECK(lines[0]["user"] == "alice");
    CHECK(lines[0]["reason"] == (kind == "waiver" ? "scale-selector-not-string" : "on call"));
    CHECK(webhook.metric("crdgate_" + kind + R"(s_total{rule="scale-selector-not-string"})") == 1);
  }
}

TEST_CASE("a caller's text stays text in the log") {
  Webhook webhook;
  webhook.ask(replaced(review_of(example_crd("fixed")), "alice", R"(a\"}\n{\u001b%v)"));
  CHECK(webhook.logged("review").at(0)["user"] == "a\"}\n{\x1b%v");
}

TEST_CASE("what is not a review gets a clear answer, and the server goes on") {
  const std::string sound = review_of(example_crd("fixed"));
  const auto posted = [](const std::string& body) { return post_head("/validate", body.size()) + body; };
  struct Case {
    std::string request;
    unsigned status;
    std::string answer;
  };
  const std::vector<Case> cases = {
      {posted(""), 400, "malformed JSON"},
      {posted("{\n nonsense"), 400, "line 2"},
      {posted("[]"), 400, "apiVersion"},
      {posted(R"({"apiVersion":"admission.k8s.io/v1","request":{}})"), 400, "request.uid"},
      {posted(std::string(1000, '[')), 413, "256 levels"},
      {post_head("/validate", 1ULL << 40U), 413, "32 MiB"},
      {post_head("/mutate", sound.size()) + sound, 404, "/validate"},
      {"GET /validate HTTP/1.1\r\n\r\n", 405, "POST"},
      {"GET /metrics HTTP/1.1\r\n\r\n", 404, "/validate"},
      {"hello\r\n\r\n", 400, "malformed HTTP"},
      {"POST /validate HTTP/1.1\r\nContent-Length: -1\r\n\r\n", 400, "malformed HTTP"},
      {"POST /validate HTTP/1.1\r\nX: " + std::string(20000, 'x') + "\r\n\r\n", 431, "header"},
      {fmt::format("POST /validate HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n{:x}\r\n{}\r\n0\r\n\r\n",
                   sound.size(), sound),
       200, R"("allowed":true)"},
  };
  Webhook webhook;
  for (const auto& [request, status, answer] : cases) {
    CAPTURE(request.substr(0, 200));
    const auto connection = webhook.connect();
    connection->send(request);
    const HttpReply reply = connection->receive();
    CHECK(reply.status == status);
    CHECK_THAT(reply.body, has_text(answer));
  }

  CHECK_THAT(Connection(webhook.port()).post("/validate", sound).body, has_text("HTTPS"));
  CHECK(webhook.health("/validate").status == 404);
  CHECK(webhook.health("/healthz").status == 200);
  CHECK(webhook.metric(R"(crdgate_errors_total{reason="wrong-path"})") == 2);
  CHECK(webhook.metric(R"(crdgate_errors_total{reason="limit"})") == 2);

  const auto kept = webhook.connect();
  kept->send(replaced(post_head("/validate", sound.size()), "Host", "Expect: 100-continue\r\nHost"));
  CHECK(kept->receive().status == 100);
  kept->send(sound + posted("{") + posted(sound));
  kept->stop_sending();
  for (const unsigned status : {200, 400, 200}) CHECK(kept->receive().status == status);
}

TEST_CASE("with a caller token, no other path gets a review, and the token is never logged") {
  const TempFolder files;
  const std::string token(32, 'a');
  Webhook webhook({"--caller-token-file=" + files.write("tokens", token + "\n"), "--log-level=debug"});
  const std::string review = review_of(example_crd("fixed"));
  CHECK(webhook.post(review, "/validate/" + token + "?timeout=10s").status == 200);
  CHECK(webhook.post(review, "/validate").status == 404);
  CHECK(webhook.post(review, "/validate/" + std::string(32, 'b')).status == 404);
  CHECK_THAT(webhook.process().err() + webhook.health("/metrics").body, !has_text(token));
}

TEST_CASE("TLS starts at 1.2, or at 1.3 if asked") {
  const auto shakes_hands = [](const Webhook& webhook, const std::string& version) {
    return run({"openssl", "s_client", "-connect", fmt::format("127.0.0.1:{}", webhook.port()), version,
                "-cipher", "DEFAULT:@SECLEVEL=0"})
        .ok();
  };
  const Webhook usual;
  CHECK_FALSE(shakes_hands(usual, "-tls1_1"));
  CHECK(shakes_hands(usual, "-tls1_2"));
  const Webhook strict({"--tls-min-version=1.3"});
  CHECK_FALSE(shakes_hands(strict, "-tls1_2"));
  CHECK(shakes_hands(strict, "-tls1_3"));
}

TEST_CASE("on SIGTERM it turns unready, goes on serving, announces each close and drains") {
  Webhook webhook({"--shutdown-delay=1h"});
  const std::string review = review_of(example_crd("fixed"));
  const auto kept = webhook.connect();
  const auto idle = webhook.connect();
  CHECK_FALSE(kept->post("/validate", review).headers.contains("connection"));
  CHECK(webhook.health("/readyz").status == 200);

  webhook.process().signal(SIGTERM);
  REQUIRE(wait_until([&] { return webhook.health("/readyz").status == 503; }));
  CHECK(webhook.health("/healthz").status == 200);
  CHECK(kept->post("/validate", review).headers["connection"] == "close");
  CHECK(kept->receive().status == 0);

  const auto unfinished = webhook.connect();
  unfinished->send(post_head("/validate", review.size()) + review.substr(0, 100));
  // A second signal ends the delay.
  webhook.process().signal(SIGTERM);
  CHECK(idle->receive().status == 0);
  unfinished->send(review.substr(100));
  CHECK(unfinished->receive().status == 200);
  CHECK(webhook.process().wait().status == 0);
}

TEST_CASE("a bad flag, policy or certificate stops start-up, naming the file and the cause") {
  const TempFolder files;
  const std::string policy = files.write("policy.yaml", "waivers: true\nrulez: {}\n");
  const std::string junk = files.write("junk.pem", "junk");
  const Webhook other;
  const std::vector<std::pair<Command, std::vector<std::string>>> cases = {
      {{"--mode=warn"}, {"--mode", "audit"}},
      {{"--port=70000"}, {"--port"}},
      {{"--shutdown-delay=5"}, {"--shutdown-delay", "5s"}},
      {{"--memory-limit=64Mi"}, {"--memory-limit", "96Mi"}},
      {{"--policy=" + policy}, {"policy.yaml:2", "rulez"}},
      {{"--policy=" + files / "absent.yaml"}, {"absent.yaml", "No such file"}},
      {{"--tls-cert-file=" + junk, "--tls-private-key-file=" + junk}, {"junk.pem"}},
      {{"--kubeconfig=" + files / "absent"}, {"absent"}},
      {{"--bind-address=nowhere"}, {"nowhere"}},
      {{"--bind-address=127.0.0.1", fmt::format("--port={}", other.port())}, {"already in use"}},
  };
  for (const auto& [flags, words] : cases) {
    Command command = {crdgate_program(), "serve"};
    command.insert(command.end(), flags.begin(), flags.end());
    const Outcome outcome = Process(command, {.env = {{"KUBERNETES_SERVICE_HOST", std::nullopt}}}).wait(20s);
    CAPTURE(flags);
    CHECK(outcome.status == 2);
    for (const std::string& word : words) CHECK_THAT(outcome.err, has_text(word));
  }
}

}  // namespace crdgate::test
