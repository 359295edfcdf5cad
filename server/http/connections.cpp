#include "server/http/connections.hpp"

#include <limits>
#include <memory>
#include <optional>
#include <sstream>

#include <boost/asio/append.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <fmt/format.h>

#include "certs/identity.hpp"
#include "server/admission/reviewer.hpp"
#include "server/admission/spec_comparison.hpp"
#include "server/http/body_buffer.hpp"
#include "server/telemetry/log.hpp"

namespace crdgate {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using namespace std::chrono_literals;
using asio::awaitable;
using asio::ip::tcp;
using boost::system::error_code;
using Lease = MemorySemaphore::Lease;
using Parser = http::request_parser<http::buffer_body>;

/// Longer than the API server's 90 s: it does not send a review again on a connection that closed under it.
constexpr auto idle_limit = 120s;
/// For a handshake, the headers, each piece of a body, and taking an answer.
constexpr auto step_limit = 4s;
constexpr std::size_t buffer_size = 16384;
constexpr const char* too_many_reviews = "too many reviews are in progress";

/// A pod's memory includes what waits unread in its sockets, and left to itself the kernel would hold whole
/// reviews there. The first few connections get enough for a distant API server. The kernel
/// doubles these sizes.
asio::socket_base::receive_buffer_size receive_buffer_among(std::size_t connections) {
  return asio::socket_base::receive_buffer_size((connections <= 8 ? 192 : 32) * 1024);
}

template <typename Stream>
awaitable<void> send(Stream& stream, const HttpAnswer& answer, bool keep_alive) {
  http::response<http::string_body> response;
  response.result(answer.status);
  response.set(http::field::content_type, answer.content_type);
  if (answer.status == too_many_requests) response.set(http::field::retry_after, "1");
  if (answer.status == method_not_allowed) response.set(http::field::allow, "POST");
  response.keep_alive(keep_alive);
  response.body() = answer.body;
  response.prepare_payload();
  // In one piece, the headers and the body share a TLS record and a packet.
  const std::string text = (std::ostringstream() << response).str();
  co_await asio::async_write(stream, asio::buffer(text), asio::use_awaitable);
}

/// Closing a socket that has unread input resets it, and the peer may lose the answer. So drain the input
/// first.
awaitable<void> linger(tcp::socket& socket, ConnectionTable::Entry& entry) {
  entry.idle(step_limit);
  socket.shutdown(tcp::socket::shutdown_send);
  std::string discarded(buffer_size, '\0');
  for (error_code end; !end;) co_await socket.async_read_some(asio::buffer(discarded), into(end));
}

/// Whether the peer sent something that is not HTTP, rather than going away.
bool is_bad_http(const error_code& error) {
  return error.category() == make_error_code(http::error::bad_method).category() &&
         error != http::error::end_of_stream && error != http::error::partial_message;
}

HttpAnswer answer_bad_http(const error_code& error) {
  return plain_answer(error == http::error::header_limit ? 431 : 400, "malformed HTTP: " + error.message());
}

std::function<void()> closer(tcp::socket& socket) {
  return [&socket] {
    error_code ignored;
    std::ignore = socket.close(ignored);
  };
}

/// Waits until the lease's request is decided, or the timer expires.
awaitable<bool> await_grant(const Lease& lease, asio::steady_timer& timer) {
  while (lease.state() == Lease::State::queued && time_until(timer.expiry()) > 0ms) {
    error_code cancelled;
    co_await timer.async_wait(into(cancelled));
  }
  co_return lease.state() == Lease::State::granted;
}

class ReviewConnection {
 public:
  ReviewConnection(tcp::socket socket, Shared& shared)
      : shared_(shared),
        stream_(std::move(socket), shared.tls),
        entry_(shared.review_connections, closer(stream_.next_layer())),
        timer_(stream_.get_executor()) {}

  awaitable<void> serve() {
    // GCC 12 miscompiles a co_await inside a condition.
    bool is_open = co_await shake_hands();
    while (is_open) is_open = co_await exchange();
    co_await linger(stream_.next_layer(), entry_);
  }

 private:
  awaitable<bool> shake_hands() {
    stream_.next_layer().set_option(tcp::no_delay(true));
    stream_.next_layer().set_option(receive_buffer_among(shared_.review_connections.size()));
    if (!shared_.identity.present(stream_.native_handle())) co_return false;
    entry_.await_peer(step_limit);
    error_code error;
    co_await stream_.async_handshake(asio::ssl::stream_base::server, into(error));
    if (error.category() != asio::error::get_ssl_category()) co_return !error;

    shared_.metrics.count(ErrorReason::handshake);
    log(LogLevel::debug, "TLS handshake failed", Value::object({{"error", error.message()}}));
    if (ERR_GET_REASON(error.value()) == SSL_R_HTTP_REQUEST) {
      const HttpAnswer answer = plain_answer(400, "this port takes HTTPS, and the request was plain HTTP");
      co_await send(stream_.next_layer(), answer, false);
    }
    co_return false;
  }

  /// One request and its answer. Returns whether another may follow.
  awaitable<bool> exchange() {
    if (buffer_.size() == 0) {
      entry_.idle(idle_limit);
      buffer_.commit(co_await stream_.async_read_some(buffer_.prepare(buffer_size), asio::use_awaitable));
    }
    Parser parser;
    // BodyBuffer enforces the limit instead, so that a review that is past it still gets an answer.
    parser.body_limit(std::numeric_limits<std::uint64_t>::max());
    HttpAnswer answer;
    try {
      entry_.await_peer(step_limit);
      co_await http::async_read_header(stream_, buffer_, parser, asio::use_awaitable);
      answer = co_await route(parser);
    } catch (const boost::system::system_error& error) {
      if (!is_bad_http(error.code())) throw;
      shared_.metrics.count(ErrorReason::malformed);
      answer = answer_bad_http(error.code());
    }

    const bool keep_alive = parser.is_done() && parser.keep_alive() && !shared_.is_stopping &&
                            parser.get().method() == http::verb::post;
    entry_.await_peer(step_limit);
    co_await send(stream_, answer, keep_alive);
    if (!keep_alive) {
      // Send close_notify, but do not wait for the reply: the peer may still be sending its body.
      SSL_set_shutdown(stream_.native_handle(), SSL_RECEIVED_SHUTDOWN);
      co_await stream_.async_shutdown(asio::use_awaitable);
    }
    co_return keep_alive;
  }

  awaitable<HttpAnswer> route(Parser& parser) {
    const auto& request = parser.get();
    if (!shared_.identity.admits(path_of(request.target()))) {
      shared_.metrics.count(ErrorReason::wrong_path);
      co_return plain_answer(
          404, "reviews are answered only at /validate, followed by the caller token if there is one");
    }
    if (request.method() != http::verb::post) {
      shared_.metrics.count(ErrorReason::malformed);
      co_return plain_answer(method_not_allowed, "send an AdmissionReview with POST");
    }
    const ReviewDeadlines deadlines(request.target());
    if (boost::beast::iequals(request[http::field::expect], "100-continue")) {
      constexpr std::string_view go_on = "HTTP/1.1 100 Continue\r\n\r\n";
      co_await asio::async_write(stream_, asio::buffer(go_on), asio::use_awaitable);
    }
    co_return co_await review(parser, deadlines);
  }

  awaitable<HttpAnswer> review(Parser& parser, ReviewDeadlines deadlines) {
    // The wait for memory is a timer, which any thread can have cancelled.
    const auto timer = std::make_shared<asio::steady_timer>(stream_.get_executor());
    Lease lease(shared_.memory, [timer] { asio::post(timer->get_executor(), [timer] { timer->cancel(); }); });
    const auto length = parser.content_length();
    BodyBuffer body(length ? std::optional(*length) : std::nullopt, shared_.memory);

    for (bool is_first = true, is_whole = false; !is_whole; is_first = false) {
      const std::size_t unfilled = co_await read_piece(parser, body.begin_piece(), body.is_too_large());
      body.end_piece(unfilled);
      if (is_first) shared_.reviewer.shed_calls().restore_deadlines(body.text(), deadlines);
      if (body.is_too_large()) co_return co_await decline_too_large(parser, body, deadlines);
      is_whole = parser.is_done();
      if (is_whole) body.end_body();

      entry_.serve();
      timer->expires_at(lease.held() == 0 ? deadlines.admit : deadlines.begin);
      lease.request(is_whole ? body.estimate_for_review() : body.needed_for_next_piece(),
                    body.expected_for_review());
      const bool is_granted = co_await await_grant(lease, *timer);
      if (!is_granted || time_until(deadlines.finish) <= 0ms) {
        co_return shed(body.text(), deadlines,
                       is_granted ? "the request arrived too slowly" : too_many_reviews);
      }
    }

    Review review{deadlines, std::make_shared<const std::string>(body.take_body())};
    std::optional<HttpAnswer> answer;
    while (!answer) {
      answer = co_await work_on(review, lease);
      if (answer) break;
      lease.end_job(0);
      co_await await_scan(review);
      timer->expires_at(deadlines.resume);
      lease.request(body.estimate_for_review(), body.expected_for_review());
      const bool is_granted = co_await await_grant(lease, *timer);
      if (!is_granted) answer = shed(*review.body, review.deadlines, too_many_reviews);
    }
    if (answer->status == 200) entry_.mark_as_api_server();
    co_return std::move(*answer);
  }

  awaitable<void> await_scan(const Review& review) {
    while (!review.wait_is_over()) {
      timer_.expires_after(stop_poll_interval);
      co_await timer_.async_wait(asio::use_awaitable);
    }
  }

  HttpAnswer shed(std::string_view body, const ReviewDeadlines& deadlines, const std::string& cause) {
    return shared_.reviewer.decline(decode_envelope(body), deadlines, ErrorReason::overload, cause);
  }

  /// An update that leaves `spec` alone is allowed at any size that an API server can send. So the rest of an
  /// update is read, but not kept.
  awaitable<HttpAnswer> decline_too_large(Parser& parser, const BodyBuffer& body,
                                          const ReviewDeadlines& deadlines) {
    AdmissionRequest request = decode_envelope(body.text());
    if (request.operation == AdmissionRequest::Operation::update && !request.out_of_scope &&
        body.size() <= 2 * BodyBuffer::max_body) {
      SpecComparison specs;
      specs.add(body.text());
      std::string piece(buffer_size, '\0');
      while (!parser.is_done() && time_until(deadlines.finish) > 0ms) {
        const std::size_t unfilled = co_await read_piece(parser, piece, false);
        specs.add(std::string_view(piece).substr(0, piece.size() - unfilled));
      }
      if (!parser.is_done()) {
        co_return shared_.reviewer.decline(request, deadlines, ErrorReason::overload,
                                           "the request arrived too slowly");
      }
      request.keeps_spec = specs.finish();
    }
    const std::string cause =
        fmt::format("the request is larger than the limit of {} MiB", BodyBuffer::max_body >> 20U);
    co_return shared_.reviewer.decline(request, deadlines, ErrorReason::limit, cause);
  }

  /// Returns how much of the piece is left unfilled. One that `is_optional` gets a second, and may fail.
  awaitable<std::size_t> read_piece(Parser& parser, std::span<char> piece, bool is_optional) {
    if (parser.is_done()) co_return piece.size();
    auto& body = parser.get().body();
    body.data = piece.data();
    body.size = piece.size();
    entry_.await_peer(step_limit);
    if (is_optional) {
      timer_.expires_after(1s);
      timer_.async_wait([this](error_code cancelled) {
        if (!cancelled) std::ignore = stream_.next_layer().cancel(cancelled);
      });
    }
    error_code error;
    co_await http::async_read(stream_, buffer_, parser, into(error));
    timer_.cancel();
    if (error && error != http::error::need_buffer && !is_optional) throw boost::system::system_error(error);
    co_return body.size;
  }

  /// Runs the review on a worker.
  awaitable<std::optional<HttpAnswer>> work_on(Review& review, Lease& lease) {
    const auto start = [&shared = shared_, &review, &lease](auto resume) {
      shared.workers.post([&shared, &review, &lease, resume = std::move(resume),
                           until_freed = std::make_unique<Lease>(shared.memory)]() mutable {
        std::exception_ptr failure;
        std::optional<HttpAnswer> answer;
        try {
          answer = shared.reviewer.review(review, lease);
        } catch (const std::exception&) {
          failure = std::current_exception();
        }
        // Freeing is a sixth of a review's time, so the answer goes first.
        until_freed->take_over(lease);
        std::shared_ptr<const Plan> plan = std::move(review.spent_plan);
        asio::post(asio::append(std::move(resume), failure, std::move(answer)));
        plan.reset();
        shared.process.trim_if_large();
      });
    };
    using Signature = void(std::exception_ptr, std::optional<HttpAnswer>);
    return asio::async_initiate<decltype(asio::use_awaitable), Signature>(start, asio::use_awaitable);
  }

  Shared& shared_;
  asio::ssl::stream<tcp::socket> stream_;
  ConnectionTable::Entry entry_;
  /// Bounded, or a chunk's header could grow without end.
  boost::beast::flat_buffer buffer_{buffer_size};
  asio::steady_timer timer_;
};

HttpAnswer report(std::string_view path, const Shared& shared) {
  if (path == "/healthz") return plain_answer(200, "ok");
  if (path == "/readyz") {
    if (shared.is_stopping) return plain_answer(503, "shutting down");
    return shared.identity.ready()
               ? plain_answer(200, "ok")
               : plain_answer(503, "the certificate or the caller token is not published yet");
  }
  if (path != "/metrics") return plain_answer(404, "this port has /healthz, /readyz and /metrics");
  return {200, "text/plain; version=0.0.4; charset=utf-8",
          shared.metrics.scrape({shared.identity.status(), shared.review_connections.size(),
                                 shared.memory.reserved(), shared.process.resident()})};
}

}  // namespace

awaitable<void> serve_reviews(tcp::socket socket, Shared& shared) {
  ReviewConnection connection(std::move(socket), shared);
  co_await connection.serve();
}

awaitable<void> serve_health(tcp::socket socket, Shared& shared) {
  ConnectionTable::Entry entry(shared.health_connections, closer(socket));
  entry.idle(step_limit);
  boost::beast::flat_buffer buffer(buffer_size);
  Parser parser;
  error_code error;
  co_await http::async_read_header(socket, buffer, parser, into(error));
  if (error && !is_bad_http(error)) co_return;
  const HttpAnswer answer = error ? answer_bad_http(error) : report(path_of(parser.get().target()), shared);
  co_await send(socket, answer, false);
  co_await linger(socket, entry);
}

}  // namespace crdgate
