#pragma once

#include <utility>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "server/http/connection_table.hpp"
#include "server/http/listener.hpp"
#include "server/http/workers.hpp"

namespace crdgate {

/// What the connections of both ports share. Its own members are for the I/O thread only.
struct Shared : Services {
  Shared(const Services& services, boost::asio::ssl::context context, std::size_t most_connections)
      : Services(services),
        tls(std::move(context)),
        review_connections(most_connections),
        health_connections(most_connections / 4) {}

  boost::asio::ssl::context tls;
  ConnectionTable review_connections;
  ConnectionTable health_connections;
  bool is_stopping = false;
  Workers workers;
};

/// Each speaks HTTP on one connection until it ends. Throws boost::system::system_error if it breaks.
boost::asio::awaitable<void> serve_reviews(boost::asio::ip::tcp::socket socket, Shared& shared);
boost::asio::awaitable<void> serve_health(boost::asio::ip::tcp::socket socket, Shared& shared);

/// Awaits an operation whose failure is expected, and so is not thrown.
inline auto into(boost::system::error_code& error) {
  return boost::asio::redirect_error(boost::asio::use_awaitable, error);
}

}  // namespace crdgate
