#include "tests/support/webhook.hpp"

#include <stdexcept>
#include <thread>

#include <fmt/format.h>

#include "system/deadline.hpp"
#include "tests/support/wait.hpp"
#include "validation/document/json.hpp"
#include "validation/document/text.hpp"

namespace crdgate::test {
namespace {

Command joined(std::initializer_list<Command> parts) {
  Command whole;
  for (const Command& part : parts) whole.insert(whole.end(), part.begin(), part.end());
  return whole;
}

}  // namespace

bool asks_to_retry(const HttpReply& reply) {
  return reply.status == 429 ||
         (reply.status == 200 && parse_json(reply.body)["response"]["status"]["code"] == 429);
}

Webhook::Webhook(const Command& flags, const Command& launcher)
    : process_(
          joined({launcher,
                  {crdgate_program(), "serve", "--bind-address=127.0.0.1", fmt::format("--port={}", port_),
                   fmt::format("--health-port={}", health_port_), "--tls-ca-output-file=" + ca_file()},
                  flags}),
          // Tests that run in a pod must not touch its cluster.
          {.env = {{"KUBERNETES_SERVICE_HOST", std::nullopt}}}) {
  const auto has_started = [this] { return !process_.running() || !logged("listening").empty(); };
  if (!wait_until(has_started) || !process_.running()) {
    throw std::runtime_error("crdgate serve did not start: " + process_.err());
  }
}

std::unique_ptr<Connection> Webhook::connect() const {
  auto connection = std::make_unique<Connection>(port_);
  connection->start_tls(ca_file());
  return connection;
}

HttpReply Webhook::post(std::string_view body, std::string_view target) const {
  return connect()->post(target, body);
}

HttpReply Webhook::health(std::string_view path) const {
  return Connection(health_port_).get(path);
}

Value Webhook::ask(std::string_view review) const {
  const HttpReply reply = post(review);
  const Value answer = reply.status == 200 ? parse_json(reply.body) : Value();
  if (answer["kind"].text() != "AdmissionReview" || answer["response"]["uid"].text() != review_uid) {
    throw std::runtime_error(fmt::format("a failed call: HTTP {} {}", reply.status, reply.body));
  }
  return answer["response"];
}

Value Webhook::await_verdict(std::string_view review, std::string_view target) const {
  for (const Deadline end = deadline_in(std::chrono::minutes(2));;) {
    const HttpReply reply = post(review, target);
    if (!asks_to_retry(reply)) return parse_json(reply.body)["response"];
    if (deadline_in({}) > end) throw std::runtime_error("no verdict came: " + reply.body);
    const Value answer = reply.status == 200 ? parse_json(reply.body) : Value();
    std::this_thread::sleep_for(std::chrono::seconds(
        std::max<std::int64_t>(answer["response"]["status"]["details"]["retryAfterSeconds"].integer(), 1)));
  }
}

double Webhook::metric(std::string_view series) const {
  const std::string text = health("/metrics").body;
  const auto found = text.find(fmt::format("\n{} ", series));
  return found == std::string::npos ? -1 : std::stod(text.substr(found + series.size() + 2));
}

std::vector<Value> Webhook::logged(std::string_view message) const {
  std::string log = process_.err();
  // The last line may be half written.
  log.erase(log.rfind('\n') + 1);
  std::vector<Value> lines;
  for (const std::string_view line : split(log, '\n')) {
    if (line.find(fmt::format(R"("msg":"{}")", message)) != std::string_view::npos) {
      lines.push_back(parse_json(line));
    }
  }
  return lines;
}

}  // namespace crdgate::test
