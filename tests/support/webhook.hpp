#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/process.hpp"
#include "tests/support/tls_client.hpp"
#include "validation/document/value.hpp"

namespace crdgate::test {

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

/// What the API server would send about CRDs written as JSON: a create has no `old_object`, a deletion no
/// `object`. `more` is further members of the request, each with a comma after it.
std::string review_of(std::string_view object, std::string_view old_object = {}, std::string_view more = {});
inline constexpr std::string_view review_uid = "7b0e4c1a-52d3-4f6e-8a19-c0ffee000001";

/// `widgets.example.com`, with `schema` as that of `.spec` in each version.
std::string widgets_crd(std::string_view schema, std::size_t versions = 1);

/// A file of the examples folder, as JSON.
std::string example_crd(std::string_view name);

/// The schema of an object with those properties.
std::string object_of(const std::string& properties);
/// `middle`, with `count` copies of `before` before it and as many of `after` after it.
std::string nested(std::string_view before, std::string_view middle, std::string_view after,
                   std::size_t count);
/// `count` copies of `pattern`, with commas between them and each one's number in place of any `#`.
std::string repeated(std::string_view pattern, std::size_t count);

}  // namespace crdgate::test
