#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

struct ssl_st;

namespace crdgate::test {

/// The server's end of one connection. Once the client has gone, reads give nothing and writes are lost.
class Peer {
 public:
  explicit Peer(int socket) : socket_(socket) {}

  struct Request {
    /// Such as "GET /version".
    std::string line;
    std::string head;
    std::string body;
  };

  /// `present` gives the connection its certificate. False if the handshake fails.
  bool start_tls(const std::function<bool(ssl_st*)>& present);

  /// Fewer only at the connection's end.
  std::string read(std::size_t count);
  bool write(std::string_view bytes);

  std::optional<Request> next_request();
  /// Each of `headers` ends in CRLF.
  void respond(int code, std::string_view body, std::string_view headers = "");

 private:
  bool fill();

  int socket_;
  std::shared_ptr<ssl_st> tls_;
  std::string unread_;
};

/// A server for what a real one will not do on demand. It runs `serve` in a thread for each connection.
class StubServer {
 public:
  /// Port 0 picks a free one.
  explicit StubServer(std::function<void(Peer&)> serve, const std::string& loopback_address = "127.0.0.1",
                      int port = 0);
  ~StubServer();

  /// Calls `answer` for each request, over plain HTTP.
  static std::function<void(Peer&)> for_each_request(std::function<void(const Peer::Request&, Peer&)> answer);

  int port() const { return port_; }
  std::string url(std::string_view scheme = "http") const;
  /// The content of a kubeconfig that names it.
  std::string kubeconfig() const;
  int connections() const { return connections_; }

 private:
  void accept_all();

  std::function<void(Peer&)> serve_;
  int port_;
  int listener_;
  std::atomic<int> connections_ = 0;
  std::thread acceptor_;
};

}  // namespace crdgate::test
