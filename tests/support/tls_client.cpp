#include "tests/support/tls_client.hpp"

#include <array>
#include <csignal>
#include <limits>
#include <stdexcept>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <fmt/format.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <unistd.h>

#include "validation/document/text.hpp"

namespace crdgate::test {

namespace http = boost::beast::http;

Connection::Connection(int port, const std::string& host) : host_(host) {
  std::signal(SIGPIPE, SIG_IGN);
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found) != 0) {
    throw std::runtime_error("cannot resolve " + host);
  }
  const std::shared_ptr<addrinfo> address(found, freeaddrinfo);
  socket_ = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connect(socket_, address->ai_addr, address->ai_addrlen) != 0) {
    close(socket_);
    throw std::runtime_error(fmt::format("cannot connect to port {} of {}", port, host));
  }
  const int on = 1;
  setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  const timeval patience{.tv_sec = 40};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    setsockopt(socket_, SOL_SOCKET, option, &patience, sizeof patience);
  }
}

Connection::~Connection() {
  close(socket_);
}

void Connection::start_tls(const std::string& ca_file) {
  const std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  if (!ca_file.empty()) {
    SSL_CTX_load_verify_file(context.get(), ca_file.c_str());
    SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  }
  tls_.reset(SSL_new(context.get()), SSL_free);
  SSL_set1_host(tls_.get(), host_.c_str());
  SSL_set_fd(tls_.get(), socket_);
  if (SSL_connect(tls_.get()) != 1) throw std::runtime_error("the TLS handshake with " + host_ + " failed");
}

bool Connection::send(std::string_view bytes) {
  const auto sent = tls_ ? SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size()))
                         : write(socket_, bytes.data(), bytes.size());
  return std::cmp_equal(sent, bytes.size());
}

void Connection::stop_sending() const {
  shutdown(socket_, SHUT_WR);
}

HttpReply Connection::receive() {
  http::response_parser<http::string_body> parser;
  parser.body_limit(std::numeric_limits<std::uint64_t>::max());
  parser.eager(true);
  while (!parser.is_done()) {
    boost::system::error_code error = http::error::need_more;
    if (!unread_.empty()) unread_.erase(0, parser.put(boost::asio::buffer(unread_), error));
    if (!error) continue;
    if (error != http::error::need_more) throw std::runtime_error("not HTTP: " + error.message());
    std::array<char, 16384> piece{};
    const auto size = tls_ ? SSL_read(tls_.get(), piece.data(), static_cast<int>(piece.size()))
                           : read(socket_, piece.data(), piece.size());
    if (size < 0 && errno == EAGAIN) throw std::runtime_error("the server neither answered nor closed");
    if (size <= 0) return {};
    unread_.append(piece.data(), size);
  }
  HttpReply reply{parser.get().result_int(), {}, std::move(parser.get().body())};
  for (const auto& field : parser.get()) reply.headers[lower_case(field.name_string())] = field.value();
  return reply;
}

HttpReply Connection::get(std::string_view target) {
  send(fmt::format("GET {} HTTP/1.1\r\nHost: crdgate\r\n\r\n", target));
  return receive();
}

HttpReply Connection::post(std::string_view target, std::string_view body) {
  if (send(post_head(target, body.size())) && !body.empty()) send(body);
  return receive();
}

std::string post_head(std::string_view target, std::size_t length) {
  return fmt::format(
      "POST {} HTTP/1.1\r\nHost: crdgate\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n",
      target, length);
}

}  // namespace crdgate::test
