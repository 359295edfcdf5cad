#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/process.hpp"
#include "tests/support/reviews.hpp"
#include "tests/support/tls_client.hpp"
#include "validation/document/value.hpp"

namespace crdgate::test {

/// Whether the reply tells the API server, or its client, to try again.
bool asks_to_retry(const HttpReply& reply);

/// The built `crdgate serve`, ready on loopback with a certificate of its own making.
class Webhook {
 public:
  /// `launcher` goes before the command, to change the limits that it runs under.
  explicit Webhook(const Command& flags = {}, const Command& launcher = {});

  int port() const { return port_; }
  int health_port() const { return health_port_; }
  std::string ca_file() const { return files_ / "ca.crt"; }
  Process& process() { return process_; }

  std::unique_ptr<Connection> connect() const;
  /// On a new connection.
  HttpReply post(std::string_view body, std::string_view target = "/validate?timeout=10s") const;
  HttpReply health(std::string_view path) const;

  /// The `response` of the answer to a review. Throws if the API server would count the call as failed.
  Value ask(std::string_view review) const;
  /// The same, asking again after each "not yet" and its pause, as kubectl does.
  Value await_verdict(std::string_view review, std::string_view target = "/validate?timeout=10s") const;

  /// The value of a series, written as /metrics has it, or -1 if there is none.
  double metric(std::string_view series) const;
  /// The lines of the log that have this `msg`.
  std::vector<Value> logged(std::string_view message) const;

 private:
  TempFolder files_;
  int port_ = free_port();
  int health_port_ = free_port();
  Process process_;
};

}  // namespace crdgate::test
