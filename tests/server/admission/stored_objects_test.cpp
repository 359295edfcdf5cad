// The webhook against an API server whose lists fail in the ways that a real one will not on demand.

#include <future>
#include <tuple>

#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/support/stub_server.hpp"
#include "tests/support/wait.hpp"
#include "tests/support/webhook.hpp"
#include "validation/document/json.hpp"

namespace crdgate::test {
namespace {

using Answer = std::function<void(const Peer::Request&, Peer&)>;

constexpr std::string_view stored_value = "hunter2";

Answer refusing(int code, const std::string& message = "", const std::string& headers = "") {
  const Value status =
      Value::object({{"kind", "Status"}, {"message", fmt::format("{} {}", message, stored_value)}});
  return [=](const Peer::Request& /*request*/, Peer& peer) { peer.respond(code, to_json(status), headers); };
}

Answer after_one_page(const Answer& then) {
  return [=](const Peer::Request& request, Peer& peer) {
    if (request.line.find("continue=") != std::string::npos) return then(request, peer);
    peer.respond(200, R"({"items": [{"metadata": {"name": "harmless"}}], "metadata": {"continue": "more"}})");
  };
}

TEST_CASE("each way in which a list fails is denied, with a cause and a fix") {
  struct Case {
    Answer answer;
    std::string cause;
    std::string fix;
  };
  const std::vector<Case> cases{
      {refusing(403), "is not allowed (403)", "--verb=list,watch"},
      {refusing(401), "rejected the credentials", "Renew"},
      {refusing(404), "does not serve them (404)", "established"},
      {after_one_page(refusing(410)), "expired between two pages", "Try again"},
      {refusing(500, "conversion webhook for example.com/v1 failed:"), "conversion webhook failed",
       "Fix that webhook"},
      {refusing(500, "cannot decode"), "failed to list them (500)", "kubectl get"},
      {refusing(429, "", "Retry-After: 1\r\n"), "overloaded (429)", "less busy"},
      {refusing(504), "timed out", "less busy"},
      {[](const auto&, Peer& peer) { peer.write("nonsense\r\n\r\n"); }, "the connection to",
       "can be reached"},
      {[](const auto&, Peer& peer) { peer.respond(200, "{}"); }, "is not a list", "kubectl get"}};

  // Each error must last for seconds before it counts, so the cases run side by side.
  const auto answers_to = [](const Case& given) {
    const StubServer api(StubServer::for_each_request([&given](const Peer::Request& request, Peer& peer) {
      if (request.line.starts_with("GET /apis/example.com/")) return given.answer(request, peer);
      peer.respond(200, R"({"gitVersion": "v1.34.0", "items": [], "metadata": {}})");
    }));
    const TempFolder folder;
    const Webhook webhook({"--kubeconfig", folder.write("kubeconfig", api.kubeconfig())});
    const std::string before = installed_widgets(R"("a": {"type": "integer"}, "b": {"type": "string"})");
    const auto ask = [&](const std::string& after, const char* target) {
      return std::async(std::launch::async, [&webhook, review = review_of(after, before), target] {
        return webhook.await_verdict(review, target);
      });
    };
    auto removal = ask(installed_widgets(R"("a": {"type": "integer"})"), "/validate");
    auto narrowing = ask(
        installed_widgets(R"("a": {"type": "integer", "maximum": 5}, "b": {"type": "string"})"), "/validate");
    auto deletion = ask("", "/validate?timeout=3s");
    return std::tuple(removal.get(), narrowing.get(), deletion.get());
  };
  std::vector<std::future<std::tuple<Value, Value, Value>>> answers;
  answers.reserve(cases.size());
  for (const Case& given : cases)
    answers.push_back(std::async(std::launch::async, answers_to, std::cref(given)));

  for (std::size_t i = 0; i < cases.size(); ++i) {
    const Case& given = cases[i];
    INFO(given.cause);
    const auto [to_removal, to_narrowing, to_deletion] = answers[i].get();
    for (const Value* answer : {&to_removal, &to_narrowing, &to_deletion}) {
      CHECK((*answer)["status"]["code"].integer() == 403);
      CHECK_THAT(to_json(*answer), !has_text(std::string(stored_value)));
    }
    for (const Value* answer : {&to_removal, &to_narrowing}) {
      CHECK_THAT(to_json(*answer), has_text(given.cause) && has_text(given.fix));
    }
  }
}

TEST_CASE("a deletion whose count runs out of time, or whose CRD is not served yet, gets no verdict") {
  std::atomic<bool> is_ready = false;
  const bool is_slow = GENERATE(true, false);
  const StubServer api(StubServer::for_each_request([&](const Peer::Request& request, Peer& peer) {
    if (is_ready || !request.line.starts_with("GET /apis/example.com/")) {
      return peer.respond(200, R"({"gitVersion": "v1.34.0", "items": [], "metadata": {}})");
    }
    if (!is_slow) peer.respond(404, "404 page not found");
  }));
  Value stored = parse_json(installed_widgets(""));
  stored.find("metadata")->set("uid", "1");
  if (!is_slow) stored.find("status")->erase("conditions");
  const TempFolder folder;
  const Webhook webhook({"--kubeconfig", folder.write("kubeconfig", api.kubeconfig())});
  const std::string deletion = review_of("", to_json(stored));
  CHECK_THAT(webhook.post(deletion, "/validate?timeout=4s").body,
             has_text(R"("code":429)") && has_text("could not count"));
  is_ready = true;
  CHECK(webhook.ask(deletion)["allowed"] == true);
}

TEST_CASE("a faulty create is left to the API server only if a consistent read finds the CRD, and it stays") {
  const auto [now, is_left] = GENERATE(table<std::string, bool>(
      {{R"({"metadata":{"name":"workers.example.com"}})", true},
       {R"({"metadata":{"name":"workers.example.com","deletionTimestamp":"2026-01-01T00:00:00Z"}})", false},
       {"", false}}));
  const StubServer api(StubServer::for_each_request([item = now](const Peer::Request& request, Peer& peer) {
    const bool is_cached = request.line.find("resourceVersion=0") != std::string::npos;
    peer.respond(200, fmt::format(R"({{"gitVersion": "v1.34.0", "items": [{}], "metadata": {{}}}})",
                                  is_cached ? example_crd("broken") : item));
  }));
  const TempFolder folder;
  const Webhook webhook({"--kubeconfig", folder.write("kubeconfig", api.kubeconfig()), "--audit-interval=0"});
  CHECK(webhook.ask(review_of(example_crd("broken")))["allowed"] == is_left);
}

TEST_CASE("a denied dry run, which leaves no Event, is in the log with its message, and in the metrics") {
  const Webhook webhook;
  const std::string dry_run = R"("dryRun":true,)";
  CHECK(webhook.ask(review_of(example_crd("fixed"), "", dry_run))["allowed"] == true);
  const Value denied = webhook.ask(review_of(example_crd("broken"), "", dry_run));
  REQUIRE(wait_until([&] { return webhook.logged("review").size() == 2; }));
  const std::vector<Value> lines = webhook.logged("review");
  CHECK(lines[0]["denial"].is_null());
  CHECK(lines[1]["level"] == "warning");
  CHECK_THAT(std::string(lines[1]["denial"].text()), has_text("labelSelectorPath"));
  CHECK(lines[1]["denial"] == denied["status"]["message"]);
  CHECK(webhook.metric(R"(crdgate_reviews_total{decision="denied",dry_run="true",operation="create"})") == 1);
}

}  // namespace
}  // namespace crdgate::test
