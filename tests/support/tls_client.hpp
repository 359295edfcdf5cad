#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

struct ssl_st;

namespace crdgate::test {

struct HttpReply {
  /// 0 if the connection ended instead.
  unsigned status = 0;
  /// By name in lower case.
  std::map<std::string, std::string> headers;
  std::string body;
};

/// One blocking connection that sends whatever it is told to, however wrong.
class Connection {
 public:
  /// Throws if it cannot connect.
  explicit Connection(int port, const std::string& host = "127.0.0.1");
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  /// Verifies the server against the authority in `ca_file`, unless that is empty. Throws if it fails.
  void start_tls(const std::string& ca_file);

  /// False if the connection has ended.
  bool send(std::string_view bytes);
  void stop_sending() const;
  HttpReply receive();

  HttpReply get(std::string_view target);
  HttpReply post(std::string_view target, std::string_view body);

 private:
  std::string host_;
  int socket_ = -1;
  std::shared_ptr<ssl_st> tls_;
  std::string unread_;
};

/// The request line and headers of a POST.
std::string post_head(std::string_view target, std::size_t length);

}  // namespace crdgate::test
