#include "tests/support/webhook.hpp"

#include <stdexcept>

#include <fmt/format.h>

#include "tests/support/wait.hpp"
#include "validation/document/json.hpp"
#include "validation/document/text.hpp"
#include "validation/document/yaml.hpp"

namespace crdgate::test {
namespace {

Command joined(std::initializer_list<Command> parts) {
  Command whole;
  for (const Command& part : parts) whole.insert(whole.end(), part.begin(), part.end());
  return whole;
}

}  // namespace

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

std::string review_of(std::string_view object, std::string_view old_object, std::string_view more) {
  const std::string_view operation = old_object.empty() ? "CREATE" : object.empty() ? "DELETE" : "UPDATE";
  return fmt::format(
      R"({{"kind":"AdmissionReview","apiVersion":"admission.k8s.io/v1","request":{{"uid":"{}",)"
      R"("kind":{{"group":"apiextensions.k8s.io","version":"v1","kind":"CustomResourceDefinition"}},)"
      R"("resource":{{"group":"apiextensions.k8s.io","version":"v1","resource":"customresourcedefinitions"}},)"
      R"("operation":"{}","userInfo":{{"username":"alice","groups":["developers"]}},{}"object":{},"oldObject":{}}}}})",
      review_uid, operation, more, object.empty() ? "null" : object,
      old_object.empty() ? "null" : old_object);
}

std::string widgets_crd(std::string_view schema, std::size_t versions) {
  std::vector<std::string> listed;
  for (std::size_t number = 1; number <= versions; ++number) {
    listed.push_back(fmt::format(R"({{"name":"v{}","served":true,"storage":{},"schema":{{"openAPIV3Schema":)"
                                 R"({{"type":"object","properties":{{"spec":{}}}}}}}}})",
                                 number, number == 1, schema));
  }
  return fmt::format(
      R"({{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition",)"
      R"("metadata":{{"name":"widgets.example.com"}},"spec":{{"group":"example.com","scope":"Namespaced",)"
      R"("names":{{"plural":"widgets","singular":"widget","kind":"Widget","listKind":"WidgetList"}},)"
      R"("versions":[{}]}}}})",
      fmt::join(listed, ","));
}

std::string example_crd(std::string_view name) {
  return to_json(
      parse_documents(content_of(fmt::format(CRDGATE_SOURCE_DIR "/examples/{}.yaml", name))).at(0).value);
}

std::string object_of(const std::string& properties) {
  return R"({"type":"object","properties":{)" + properties + "}}";
}

std::string nested(std::string_view before, std::string_view middle, std::string_view after,
                   std::size_t count) {
  std::string text;
  for (std::size_t level = 0; level < count; ++level) text += before;
  text += middle;
  for (std::size_t level = 0; level < count; ++level) text += after;
  return text;
}

std::string repeated(std::string_view pattern, std::size_t count) {
  const std::vector<std::string_view> parts = split(pattern, '#');
  std::string text;
  for (std::size_t number = 0; number < count; ++number) {
    if (number > 0) text += ',';
    text +=
        parts.size() == 1 ? std::string(pattern) : fmt::to_string(fmt::join(parts, std::to_string(number)));
  }
  return text;
}

}  // namespace crdgate::test
