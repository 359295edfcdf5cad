// Whatever arrives, and however much of it, the server stays within its memory and answers the API server.

#include <future>
#include <list>

#include <fmt/format.h>

#include "server/admission/http.hpp"
#include "server/http/body_buffer.hpp"
#include "server/memory/process_memory.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/stub_server.hpp"
#include "tests/support/wait.hpp"
#include "tests/support/webhook.hpp"
#include "validation/document/json.hpp"

namespace crdgate::test {
namespace {

using namespace std::chrono_literals;

std::string with_example(const std::string& json) {
  return widgets_crd(R"({"type":"object","x-kubernetes-preserve-unknown-fields":true,"example":)" + json +
                     "}");
}

void check_memory(Webhook& webhook) {
  if (!CRDGATE_SANITIZED) CHECK(webhook.process().peak_memory_kib() < mib(128) / 1024);
}

}  // namespace

TEST_CASE("the costliest requests are analyzed, or refused by the name of a limit") {
  struct Case {
    std::string name;
    std::function<std::string()> crd;
    /// Empty if it is within the limits.
    std::string limit;
  };
  const std::vector<Case> cases = {
      {"past the body limit", [] { return with_example(std::string(mib(33), ' ') + "0"); }, "32 MiB"},
      {"tiny values", [] { return with_example("[" + repeated("0,0,0,0,0,0,0,0", mib(2) - 100) + "]"); },
       "limit"},
      {"one long string", [] { return with_example('"' + std::string(mib(31), 'x') + '"'); }, "24 MiB"},
      {"empty schemas", [] { return widgets_crd(R"({"allOf":[)" + repeated("{}", 300'000) + "]}"); },
       "limit"},
      {"the most that the API server escapes",
       [] { return with_example('"' + nested("\\u003c", "", "", mib(3)) + '"'); }, ""},
      {"a wide object", [] { return with_example("{" + repeated(R"("#":0)", 300'000) + "}"); }, ""},
      {"many schemas", [] { return widgets_crd(object_of(repeated(R"("f#":{"type":"string"})", 60'000))); },
       ""},
      {"the deepest schema",
       [] { return widgets_crd(nested(R"({"type":"array","items":)", R"({"type":"string"})", "}", 244)); },
       ""},
  };
  Webhook webhook;
  for (const auto& [name, crd, limit] : cases) {
    CAPTURE(name);
    const HttpReply reply = webhook.post(review_of(crd()), "/validate?timeout=30s");
    REQUIRE(reply.status == 200);
    const Value response = parse_json(reply.body)["response"];
    CAPTURE(reply.body);
    CHECK(response["allowed"] == limit.empty());
    CHECK_THAT(std::string(response["status"]["message"].text()), has_text(limit));
    check_memory(webhook);
  }
  CHECK(Webhook({"--mode=audit"}).ask(review_of(cases[0].crd()))["allowed"] == true);
}

TEST_CASE("many large reviews at once all get their answer, in turn") {
  const std::string review = review_of(widgets_crd(object_of(repeated(R"("f#":{"type":"string"})", 10'000))));
  Webhook webhook;
  std::vector<std::future<HttpReply>> replies(CRDGATE_SANITIZED ? 12 : 60);
  for (auto& reply : replies) {
    reply = std::async(std::launch::async, [&] {
      HttpReply answer{too_many_requests};
      for (int call = 0; call < 10 && asks_to_retry(answer); ++call) {
        answer = webhook.post(review, "/validate?timeout=30s");
      }
      return answer;
    });
  }
  CHECK(webhook.health("/readyz").status == 200);
  for (auto& reply : replies) CHECK_THAT(reply.get().body, has_text(R"("allowed":true)"));
  check_memory(webhook);
  CHECK(webhook.metric("crdgate_reserved_memory_bytes") == 0);
}

TEST_CASE("short reviews that each take much memory get their verdict or are shed, and never a wrong one") {
  const std::string list = R"("a":{"type":"array","items":{"type":"integer"}})";
  const std::string page = R"({"metadata":{"resourceVersion":"1"},"items":[{"apiVersion":"example.com/v1",)"
                           R"("metadata":{"name":"dense","resourceVersion":"1"},"spec":{"a":[)" +
                           repeated("0", CRDGATE_SANITIZED ? 50'000 : 400'000) + "]}}]}";
  const StubServer api_server(StubServer::for_each_request([&](const Peer::Request& request, Peer& peer) {
    peer.respond(
        200, request.line.find("/widgets?") != std::string::npos ? page : R"({"metadata":{},"items":[]})");
  }));
  const TempFolder files;
  Webhook webhook({"--kubeconfig=" + files.write("kubeconfig", api_server.kubeconfig())});
  const auto far_down_with = [](const std::string& name) {
    const std::string fields =
        repeated('"' + name + R"(":{"type":"object"})", CRDGATE_SANITIZED ? 700 : 5000);
    return nested(R"({"type":"object","properties":{")" + std::string(200, 'n') + "\":", object_of(fields),
                  "}}", 18);
  };
  const std::vector<std::pair<std::string, std::string>> reviews = {
      {"findings", review_of(widgets_crd(far_down_with("f#")))},
      {"changes", review_of(widgets_crd(far_down_with("new#")), widgets_crd(far_down_with("old#")))},
      {"a pattern",
       review_of(widgets_crd(R"({"type":"string","default":"a","pattern":"^(\\pL{1,20}){1,15}$"})"))},
      {"a stored object",
       review_of(widgets_crd(object_of(list)), widgets_crd(object_of(list + R"(,"b":{"type":"string"})")))}};
  for (const auto& entry : reviews) {
    CAPTURE(entry.first);
    std::vector<std::future<HttpReply>> replies(CRDGATE_SANITIZED ? 3 : worker_count);
    for (auto& reply : replies) {
      reply =
          std::async(std::launch::async, [&] { return webhook.post(entry.second, "/validate?timeout=30s"); });
    }
    std::size_t answered = 0;
    for (auto& future : replies) {
      const HttpReply reply = future.get();
      if (asks_to_retry(reply)) continue;
      CHECK_THAT(reply.body, has_text(R"("allowed":true)"));
      ++answered;
    }
    if (answered == 0) CHECK(webhook.await_verdict(entry.second, "/validate?timeout=30s")["allowed"] == true);
    check_memory(webhook);
  }
}

TEST_CASE("a review that gets no memory in time is shed, or in audit mode admitted") {
  const std::string mode = GENERATE("enforce", "audit");
  Webhook webhook({"--mode=" + mode, "--memory-limit=96Mi"});
  const auto hog = webhook.connect();
  hog->send(post_head("/validate?timeout=30s", mib(32)) + std::string(mib(8), ' '));
  REQUIRE(wait_until([&] { return webhook.metric("crdgate_reserved_memory_bytes") > mib(8); }));

  HttpReply reply =
      webhook.post(review_of(with_example(std::string(mib(5), ' ') + "0")), "/validate?timeout=1s");
  if (mode == "enforce") {
    CHECK(reply.status == 429);
    CHECK(reply.headers["retry-after"] == "1");
  } else {
    CHECK_THAT(reply.body, has_text(R"("allowed":true)") && has_text("without a review"));
  }
  CHECK(webhook.ask(review_of(example_crd("fixed")))["auditAnnotations"]["decision"] == "allowed");
  CHECK(webhook.metric(R"(crdgate_errors_total{reason="overload"})") == 1);
}

TEST_CASE("a shed call that is sent again is answered before the deadline of the first") {
  Webhook webhook({"--memory-limit=96Mi"});
  const auto hog = webhook.connect();
  hog->send(post_head("/validate?timeout=30s", mib(32)) + std::string(mib(8), ' '));
  REQUIRE(wait_until([&] { return webhook.metric("crdgate_reserved_memory_bytes") > mib(8); }));

  const std::string review = review_of(with_example(std::string(mib(1), ' ') + "0"));
  const auto start = std::chrono::steady_clock::now();
  REQUIRE(webhook.post(review, "/validate?timeout=3s").status == too_many_requests);
  std::this_thread::sleep_until(start + 2500ms);
  const HttpReply again = webhook.post(review, "/validate?timeout=3s");
  CHECK(std::chrono::steady_clock::now() - start < 3s);
  CHECK(again.status == 200);
  CHECK(asks_to_retry(again));
}

TEST_CASE("stalled clients, more than there are file descriptors, do not keep a review from its answer") {
  Webhook webhook({}, {"prlimit", "--nofile=64"});
  const std::string review = review_of(example_crd("fixed"));
  const auto api_server = webhook.connect();
  REQUIRE(api_server->post("/validate", review).status == 200);

  std::list<std::unique_ptr<Connection>> stalled;
  for (int round = 0; round < 16; ++round) {
    stalled.emplace_back(std::make_unique<Connection>(webhook.port()));
    stalled.emplace_back(std::make_unique<Connection>(webhook.port()))->send("\x16\x03\x01");
    stalled.emplace_back(std::make_unique<Connection>(webhook.health_port()))->send("GET /hea");
    stalled.emplace_back(webhook.connect())->send("POST /vali");
    stalled.emplace_back(webhook.connect())->send(post_head("/validate", mib(32)) + std::string(9000, ' '));
    stalled.emplace_back(webhook.connect())->send(post_head("/validate", 100));
    stalled.back()->stop_sending();
  }

  CHECK(api_server->post("/validate", review).status == 200);
  CHECK(webhook.ask(review)["allowed"] == true);
  CHECK(webhook.health("/readyz").status == 200);

  const auto last = webhook.connect();
  last->send(post_head("/validate", 100));
  CHECK(last->receive().status == 0);
  CHECK(wait_until([&] { return webhook.metric("crdgate_connections") == 1; }));
  CHECK(webhook.metric("crdgate_reserved_memory_bytes") == 0);
  CHECK(webhook.metric(R"(crdgate_errors_total{reason="stalled"})") >= 1);
}

TEST_CASE("a scan that cannot end gets \"not yet\" in time, and holds up no other review") {
  const bool hangs = GENERATE(true, false);
  std::atomic<bool> is_scanning = false;
  const std::string widget = R"({"metadata":{"name":"w#"},"spec":{"size":1}})";
  const StubServer api_server(StubServer::for_each_request([&](const Peer::Request& request, Peer& peer) {
    if (request.line.find("/widgets?") == std::string::npos) return peer.respond(200, R"({"items":[]})");
    is_scanning = true;
    if (hangs) return static_cast<void>(peer.read(1));
    peer.respond(200, R"({"metadata":{"continue":"more"},"items":[)" + repeated(widget, 500) + "]}");
  }));
  const TempFolder files;
  Webhook webhook({"--kubeconfig=" + files.write("kubeconfig", api_server.kubeconfig())});

  std::string combinators = R"({"minimum":0})";
  for (int depth = 0; depth < 10; ++depth) combinators = R"({"allOf":[)" + repeated(combinators, 2) + "]}";
  const std::string update =
      review_of(widgets_crd(object_of(R"("size":{"type":"integer",)" + combinators.substr(1))),
                widgets_crd(object_of(R"("size":{"type":"integer"},"colour":{"type":"string"})")));
  const auto api_server_side = webhook.connect();
  auto slow = std::async(std::launch::async, [&] {
    const auto start = std::chrono::steady_clock::now();
    HttpReply reply = api_server_side->post("/validate?a=b&timeout=4s", update);
    return std::pair(std::move(reply), std::chrono::steady_clock::now() - start);
  });
  REQUIRE(wait_until([&] { return is_scanning.load(); }));
  CHECK(webhook.ask(review_of(example_crd("fixed")))["allowed"] == true);
  CHECK(webhook.health("/readyz").status == 200);
  const auto [reply, duration] = slow.get();
  // It uses the time that it has, and answers before the API server would give up.
  CHECK(duration > 1500ms);
  CHECK(duration < 4s);
  CHECK_THAT(reply.body,
             has_text(R"("code":429)") && has_text("retryAfterSeconds") && has_text("still checking"));
  CHECK(webhook.logged("review").at(0)["decision"] == "allowed");
  check_memory(webhook);
}

TEST_CASE("past any limit, an update that leaves spec alone and a write to status are allowed") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"256 levels", with_example(nested("[", R"("\"}]")", "]", 300))},
      {"500000 values", with_example("[" + repeated("0", 260'000) + "]")},
      {"16 MiB of text", with_example('"' + std::string(mib(9), 'x') + '"')},
      {"32 MiB", with_example('"' + std::string(mib(17), 'x') + '"')},
      {"schemas", widgets_crd(R"({"allOf":[)" + repeated("{}", 70'001) + "]}")},
      {"1000 entries", widgets_crd("{}", 1001)},
      {"MiB of memory", widgets_crd(object_of(repeated(R"("f#":{"minimum":0})", 69'000)))},
  };
  Webhook usual;
  Webhook small({"--memory-limit=96Mi"});
  for (const auto& [limit, crd] : cases) {
    CAPTURE(limit);
    const Webhook& webhook = limit == "MiB of memory" ? small : usual;
    const auto ask = [&](const std::string& review) {
      return parse_json(webhook.post(review, "/validate?timeout=30s").body)["response"];
    };
    std::string stored = crd;
    stored.insert(stored.find(R"("name")"), R"("finalizers":["example.com/keep"],)");
    std::string changed = crd;
    changed.replace(changed.find("WidgetList"), 10, "WidgetLost");

    const Value admitted = ask(review_of(crd, stored));
    CHECK(admitted["allowed"] == true);
    CHECK_THAT(to_json(admitted["auditAnnotations"]), has_text(limit));
    CHECK(ask(review_of(changed, stored, R"("subResource":"status",)"))["allowed"] == true);
    CHECK_THAT(to_json(ask(review_of(changed, stored))["status"]), has_text(limit));
  }
}

TEST_CASE("a timeout that cannot be read gives a review the default time") {
  Webhook webhook;
  for (const std::string query : {"", "?timeout", "?timeout=", "?timeout=-1s", "?timeout=0", "?timeout=%",
                                  "?timeout=4000000000d", "?timeout=1m30s"}) {
    CAPTURE(query);
    CHECK_THAT(webhook.post(review_of(example_crd("fixed")), "/validate" + query).body,
               has_text(R"("decision":"allowed")"));
  }
}

}  // namespace crdgate::test
