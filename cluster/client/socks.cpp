#include "cluster/client/socks.hpp"

#include <boost/asio/ip/address.hpp>
#include <fmt/format.h>

#include "system/error.hpp"

namespace crdgate {

void ask_socks_proxy(const Url& proxy, const Url& server, const std::function<void(std::string_view)>& write,
                     const std::function<std::string(std::size_t)>& take) {
  const auto refused = [&](std::string_view what) {
    throw ClusterError(ClusterError::Kind::unreachable,
                       fmt::format("the SOCKS proxy {} refused {}", proxy.authority(), what));
  };
  const auto counted = [](const std::string& text) {
    if (text.size() > 255)
      throw ClusterError(ClusterError::Kind::unreachable, "a name or a password is too long for SOCKS");
    return static_cast<char>(text.size()) + text;
  };
  write(proxy.user.empty() ? std::string{5, 1, 0} : std::string{5, 2, 0, 2});
  const char method = take(2)[1];
  if (method == 2) write('\1' + counted(proxy.user) + counted(proxy.password));
  if (method != 0 && (method != 2 || take(2)[1] != 0)) refused("the credentials");

  boost::system::error_code is_name;
  const auto address = boost::asio::ip::make_address(server.host, is_name);
  const auto text_of = [](const auto& bytes) { return std::string(bytes.begin(), bytes.end()); };
  const std::string target = is_name           ? '\3' + counted(server.host)
                             : address.is_v4() ? '\1' + text_of(address.to_v4().to_bytes())
                                               : '\4' + text_of(address.to_v6().to_bytes());
  write(std::string{5, 1, 0} + target + static_cast<char>(server.port >> 8) + static_cast<char>(server.port));
  const std::string reply = take(4);
  if (reply[1] != 0) refused("to connect to " + server.authority());
  const std::size_t bound_address = reply[3] == 1   ? 4
                                    : reply[3] == 4 ? 16
                                                    : static_cast<unsigned char>(take(1)[0]);
  take(bound_address + 2);
}

}  // namespace crdgate
