#include "cluster/client/connection.hpp"

#include <array>
#include <charconv>
#include <future>
#include <limits>
#include <sstream>
#include <thread>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/write.hpp>
#include <fmt/format.h>

#include "cluster/client/socks.hpp"
#include "validation/document/base64.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using ErrorCode = boost::system::error_code;

[[noreturn]] void fail_to_connect(const std::string& cause, ErrorCode code = {}) {
  ClusterError error(ClusterError::Kind::unreachable, cause);
  error.was_dropped = code == asio::error::eof || code == asio::error::connection_reset ||
                      code == asio::error::broken_pipe || code == asio::ssl::error::stream_truncated ||
                      code == http::error::end_of_stream;
  throw std::move(error);
}

/// A blocking byte stream, as Asio and Beast take one. Layers stack: TLS may run inside a proxy's TLS.
class Layer {
 public:
  // NOLINTBEGIN(readability-identifier-naming): Asio's names.
  using executor_type = asio::io_context::executor_type;
  using lowest_layer_type = Layer;
  // NOLINTEND(readability-identifier-naming)

  explicit Layer(asio::io_context& io) : io_(io) {}
  virtual ~Layer() = default;

  executor_type get_executor() { return io_.get_executor(); }
  Layer& lowest_layer() { return *this; }

  template <typename Buffers>
  std::size_t read_some(const Buffers& buffers, ErrorCode& error) {
    return receive(*asio::buffer_sequence_begin(buffers), error);
  }
  template <typename Buffers>
  std::size_t write_some(const Buffers& buffers, ErrorCode& error) {
    return transmit(*asio::buffer_sequence_begin(buffers), error);
  }
  // Beast's stream concept asks for these too, but never calls them.
  template <typename Buffers>
  std::size_t read_some(const Buffers& buffers);
  template <typename Buffers>
  std::size_t write_some(const Buffers& buffers);

 private:
  virtual std::size_t receive(asio::mutable_buffer buffer, ErrorCode& error) = 0;
  virtual std::size_t transmit(asio::const_buffer buffer, ErrorCode& error) = 0;

  asio::io_context& io_;
};

class Socket final : public Layer {
 public:
  Socket(asio::io_context& io, std::string peer) : Layer(io), socket_(io), peer_(std::move(peer)) {}

  void connect(const Url& url) {
    const std::vector<tcp::endpoint> endpoints = resolve(url);
    ErrorCode error = asio::error::host_not_found;
    for (std::size_t i = 0; error && i < endpoints.size(); ++i) {
      // An address that drops packets must leave time for the others.
      const auto share = time_until(context_.deadline) / static_cast<int>(endpoints.size() - i);
      socket_ = tcp::socket(get_executor());
      socket_.async_connect(endpoints[i], [this](ErrorCode result) { result_ = {result, 0}; });
      const bool is_done = completes_by(deadline_in(share));
      if (!is_done && i + 1 == endpoints.size()) throw timed_out();
      error = is_done ? result_->error : asio::error::timed_out;
    }
    if (error) fail_to_connect(fmt::format("cannot connect to {}: {}", url.authority(), error.message()));
    socket_.set_option(tcp::no_delay(true));
  }

  /// The limits are left out: they refer to one job, and a connection outlives it.
  void set_context(const CallContext& context) { context_ = {context.deadline, context.stop}; }

 private:
  struct Result {
    ErrorCode error;
    std::size_t size;
  };

  ClusterError timed_out() const {
    return {ClusterError::Kind::timeout, fmt::format("{} did not answer in time", peer_)};
  }

  std::vector<tcp::endpoint> resolve(const Url& url) const {
    ErrorCode is_name;
    const auto address = asio::ip::make_address(url.host, is_name);
    if (!is_name) return {{address, static_cast<std::uint16_t>(url.port)}};

    // getaddrinfo cannot be interrupted, so it runs on a thread that is left to end by itself.
    std::packaged_task lookup([url] {
      asio::io_context own;
      ErrorCode error;
      const auto found = tcp::resolver(own).resolve(url.host, std::to_string(url.port), error);
      if (error) fail_to_connect(fmt::format("cannot look up {}: {}", printable(url.host), error.message()));
      return std::vector<tcp::endpoint>(found.begin(), found.end());
    });
    auto result = lookup.get_future();
    std::thread(std::move(lookup)).detach();
    while (result.wait_for(stop_poll_interval) != std::future_status::ready) {
      context_.throw_if_stopped();
      if (deadline_in({}) >= context_.deadline) throw timed_out();
    }
    return result.get();
  }

  /// Runs the operation that has been started, whose handler sets `result_`. At the deadline or on a stop it
  /// closes the socket, and after a stop it throws.
  bool completes_by(Deadline deadline) {
    asio::io_context& io = get_executor().context();
    result_.reset();
    io.restart();
    {
      const std::stop_callback interrupt(context_.stop, [&io] { io.stop(); });
      io.run_until(deadline);
    }
    if (result_) return true;
    socket_.close();
    io.restart();
    io.run();
    context_.throw_if_stopped();
    return false;
  }

  std::size_t await_transfer(ErrorCode& error) {
    if (!completes_by(context_.deadline)) throw timed_out();
    error = result_->error;
    return result_->size;
  }

  std::size_t receive(asio::mutable_buffer buffer, ErrorCode& error) override {
    socket_.async_read_some(buffer, [this](ErrorCode result, std::size_t size) { result_ = {result, size}; });
    return await_transfer(error);
  }

  std::size_t transmit(asio::const_buffer buffer, ErrorCode& error) override {
    socket_.async_write_some(buffer,
                             [this](ErrorCode result, std::size_t size) { result_ = {result, size}; });
    return await_transfer(error);
  }

  tcp::socket socket_;
  std::string peer_;
  CallContext context_{Deadline()};
  std::optional<Result> result_;
};

class Tls final : public Layer {
 public:
  Tls(Layer& below, SSL_CTX* context)
      : Layer(below.get_executor().context()), stream_(below, open(context)) {}

  void handshake(const std::string& name, const std::optional<KeyPair>& client_certificate) {
    SSL* ssl = stream_.native_handle();
    if (client_certificate) use_key_pair(ssl, *client_certificate);
    if (is_ip_address(name)) {
      X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), name.c_str());
    } else {
      SSL_set1_host(ssl, name.c_str());
      SSL_set_tlsext_host_name(ssl, name.c_str());
    }
    ErrorCode error;
    std::ignore = stream_.handshake(asio::ssl::stream_base::client, error);
    if (!error) return;
    const long verdict = SSL_get_verify_result(ssl);
    if (verdict == X509_V_OK) {
      fail_to_connect(fmt::format("TLS with {} failed: {}", printable(name), error.message()), error);
    }
    fail_to_connect(fmt::format("the certificate of {} is not trusted: {}", printable(name),
                                X509_verify_cert_error_string(verdict)));
  }

 private:
  static SSL* open(SSL_CTX* context) {
    SSL* ssl = SSL_new(context);
    check_openssl(ssl != nullptr, "cannot set up TLS");
    return ssl;
  }

  std::size_t receive(asio::mutable_buffer buffer, ErrorCode& error) override {
    return stream_.read_some(buffer, error);
  }
  std::size_t transmit(asio::const_buffer buffer, ErrorCode& error) override {
    return stream_.write_some(buffer, error);
  }

  asio::ssl::stream<Layer&> stream_;
};

/// Beast would write a line break as it stands, which lets a user's text start a header of its own.
std::string_view as_header_text(std::string_view text) {
  constexpr std::size_t longest_text = std::size_t{63} << 10U;
  if (text.find_first_of(std::string_view("\r\n\0", 3)) != std::string_view::npos) {
    throw ClusterError(ClusterError::Kind::configuration, "a token or a name contains a line break");
  }
  if (text.size() > longest_text)
    throw ClusterError(ClusterError::Kind::configuration, "a token or a name is longer than 63 KiB");
  return text;
}

/// Failures of the system or of OpenSSL, such as running out of descriptors, become ClusterErrors too.
template <typename Step>
auto translating_errors(const Step& step) {
  try {
    return step();
  } catch (const ClusterError&) {
    throw;
  } catch (const std::runtime_error& error) {
    fail_to_connect(fmt::format("cannot use a connection: {}", error.what()));
  }
}

}  // namespace

class Connection::State {
 public:
  State(const Route& route, const std::optional<KeyPair>& client_certificate, const CallContext& context)
      : peer_(route.server.authority()), host_(route.server.host_header()), socket_(io_, peer_) {
    buffer_.reserve(piece_.size());
    socket_.set_context(context);
    socket_.connect(route.proxy.value_or(route.server));
    if (route.proxy && route.proxy->scheme == "socks5") {
      ask_socks_proxy(*route.proxy, route.server, std::bind_front(&State::write, this),
                      std::bind_front(&State::take, this));
    } else if (route.proxy) {
      // Like kubectl, verify the proxy against the cluster's CAs.
      if (route.proxy->scheme == "https") secure(proxy_tls_, route, route.proxy->host, std::nullopt);
      if (route.server.scheme == "https") {
        open_tunnel(*route.proxy, context);
      } else {
        forwarding_proxy_ = route.proxy;
      }
    }
    if (route.server.scheme == "https") secure(server_tls_, route, route.tls_name, client_certificate);
  }

  ResponseHead send(const HttpRequest& request, const CallContext& context) {
    socket_.set_context(context);
    write(head_of(request));
    write(request.body);

    // An interim answer, such as 103, comes before the real one.
    do {
      parser_.emplace();
      parser_->header_limit(64 * 1024);
      parser_->body_limit(std::numeric_limits<std::uint64_t>::max());
      parser_->skip(request.method == "CONNECT");
      while (!parser_->is_header_done()) advance();
    } while (parser_->get().result_int() / 100 == 1);

    ResponseHead response{.code = static_cast<int>(parser_->get().result_int()),
                          .location = parser_->get()[http::field::location]};
    const auto wait = parser_->get()[http::field::retry_after];
    if (unsigned seconds = 0; std::from_chars(wait.begin(), wait.end(), seconds).ec == std::errc()) {
      response.retry_after = std::chrono::seconds(seconds);
    }
    for (const auto& field : parser_->get()) {
      if (field.name() == http::field::warning) response.warnings.emplace_back(field.value());
    }
    return response;
  }

  std::string_view read() {
    auto& body = parser_->get().body();
    body.data = piece_.data();
    body.size = piece_.size();
    while (body.size == piece_.size() && !parser_->is_done()) advance();
    return {piece_.data(), piece_.size() - body.size};
  }

  bool reusable() const { return parser_->is_done() && parser_->keep_alive(); }

 private:
  /// As one text, since each buffer of Beast's own writer would become a TLS record.
  std::string head_of(const HttpRequest& request) const {
    http::request_header<> head;
    head.method_string(request.method);
    head.target(as_header_text((forwarding_proxy_ ? "http://" + host_ : "") + request.target));
    head.set(http::field::host, as_header_text(request.method == "CONNECT" ? peer_ : host_));
    for (const auto& [name, value] : forwarding_proxy_ ? headers_for(*forwarding_proxy_) : NamedTexts())
      head.insert(name, value);
    for (const auto& [name, value] : request.headers)
      head.insert(as_header_text(name), as_header_text(value));
    if (!request.body.empty()) head.set(http::field::content_length, std::to_string(request.body.size()));
    std::ostringstream text;
    text << head;
    return std::move(text).str();
  }

  void check(ErrorCode error) const {
    if (error) fail_to_connect(fmt::format("the connection to {} failed: {}", peer_, error.message()), error);
  }

  void write(std::string_view bytes) {
    ErrorCode error;
    asio::write(*top_, asio::buffer(bytes), error);
    check(error);
  }

  std::string take(std::size_t count) {
    std::string bytes(count, '\0');
    ErrorCode error;
    asio::read(*top_, asio::buffer(bytes), error);
    check(error);
    return bytes;
  }

  void advance() {
    ErrorCode error;
    http::read_some(*top_, buffer_, *parser_, error);
    if (error != http::error::need_buffer) check(error);
  }

  void secure(std::optional<Tls>& layer, const Route& route, const std::string& name,
              const std::optional<KeyPair>& client_certificate) {
    layer.emplace(*top_, route.tls.get()).handshake(name, client_certificate);
    top_ = &*layer;
  }

  static NamedTexts headers_for(const Url& proxy) {
    if (proxy.user.empty()) return {};
    return {{"Proxy-Authorization", "Basic " + to_base64(proxy.user + ':' + proxy.password)}};
  }

  void open_tunnel(const Url& proxy, const CallContext& context) {
    const HttpRequest request{.method = "CONNECT", .target = peer_, .headers = headers_for(proxy)};
    if (const int code = send(request, context).code; code != 200) {
      fail_to_connect(
          fmt::format("the proxy {} answered {} when asked for {}", proxy.authority(), code, peer_));
    }
  }

  std::string peer_;
  std::string host_;
  /// A proxy takes plain HTTP requests itself, with no tunnel.
  std::optional<Url> forwarding_proxy_;
  asio::io_context io_{1};
  Socket socket_;
  std::optional<Tls> proxy_tls_;
  std::optional<Tls> server_tls_;
  Layer* top_ = &socket_;
  boost::beast::flat_buffer buffer_{std::size_t{128} << 10U};
  std::optional<http::response_parser<http::buffer_body>> parser_;
  std::array<char, std::size_t{32} << 10U> piece_{};
};

Connection::Connection(const Route& route, const std::optional<KeyPair>& client_certificate,
                       const CallContext& context)
    : state_(
          translating_errors([&] { return std::make_unique<State>(route, client_certificate, context); })) {}

Connection::~Connection() = default;

ResponseHead Connection::send(const HttpRequest& request, const CallContext& context) {
  return translating_errors([&] { return state_->send(request, context); });
}

std::string_view Connection::read() {
  return translating_errors([&] { return state_->read(); });
}

bool Connection::reusable() const {
  return state_->reusable();
}

}  // namespace crdgate
