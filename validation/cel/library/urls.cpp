#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>

#include <fmt/format.h>

#include "validation/cel/library/library.hpp"
#include "validation/document/text.hpp"
#include "validation/formats/address_formats.hpp"
#include "validation/formats/go_errors.hpp"

namespace crdgate::cel {
namespace {

struct Url final : Opaque {
  Value equals(const Opaque& other) const override {
    return Value::boolean(text == static_cast<const Url&>(other).text);
  }

  /// The whole, with its scheme and path as below.
  std::string text;
  std::string scheme;
  std::string host;
  std::string escaped_path;
  std::string query;
};

std::optional<std::string> percent_decode(std::string_view text, bool plus_is_space = false) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      result += plus_is_space && text[i] == '+' ? ' ' : text[i];
      continue;
    }
    const std::string_view digits = text.substr(i + 1, 2);
    unsigned char byte = 0;
    if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() != 2)
      return std::nullopt;
    result += static_cast<char>(byte);
    i += 2;
  }
  return result;
}

/// A path that is validly escaped stays as it is. Any other is decoded and escaped anew.
std::string escape_path(std::string_view path) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("-_.~$&+,/:;=@").find(c) != std::string_view::npos;
  };
  const auto is_valid = [&](char c) {
    return is_plain(c) || std::string_view("!'()*[]%").find(c) != std::string_view::npos;
  };
  if (std::ranges::all_of(path, is_valid)) return std::string(path);
  std::string result;
  for (const char c : percent_decode(path).value_or("")) {
    result += is_plain(c) ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return result;
}

Value make_url(Call call) {
  const std::string_view text = call[0].text();
  const std::string_view reference = text.substr(0, text.find('#'));
  const std::string_view fragment = text.substr(reference.size());
  // With no scheme, a request takes //host for a path, but a URL does not.
  const bool lacks_scheme = reference.starts_with("//") && !reference.starts_with("///");
  const std::string absolute = (lacks_scheme ? "x:" : "") + std::string(reference);
  const auto parts = parse_request_uri(absolute);
  if (!parse_request_uri(text) || !parts || !percent_decode(fragment))
    return malformed(call.runtime, text, "a URL",
                     "URL parse error during conversion from string: " + go_url_error(text));
  Url url;
  url.scheme = lacks_scheme ? "" : lower_case(parts->scheme);
  url.host = percent_decode(parts->host).value_or("");
  url.escaped_path = escape_path(parts->path);
  url.query = parts->query;
  url.text = absolute;
  if (!parts->path.empty())
    url.text.replace(parts->path.data() - absolute.data(), parts->path.size(), url.escaped_path);
  url.text.replace(0, parts->scheme.size(), url.scheme).append(fragment.size() > 1 ? fragment : "");
  const std::size_t bytes = 2 * url.text.size();
  return make_opaque(call.runtime, Kind::url, std::move(url), bytes);
}

const Url& url_of(Call call) {
  return opaque_cast<Url>(call[0]);
}

std::pair<std::string_view, std::string_view> split_port(std::string_view host) {
  std::string_view port;
  if (const auto colon = host.find_last_not_of("0123456789");
      colon != std::string_view::npos && host[colon] == ':') {
    port = host.substr(colon + 1);
    host = host.substr(0, colon);
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {host, port};
}

Value query_of(Call call) {
  call.runtime.spend(url_of(call).query.size());
  std::map<std::string, std::vector<Value>> parameters;
  for (const std::string_view pair : split(url_of(call).query, '&')) {
    if (pair.empty() || pair.find(';') != std::string_view::npos) continue;
    const std::string_view written_key = pair.substr(0, pair.find('='));
    const auto key = percent_decode(written_key, true);
    const auto value = percent_decode(pair.substr(std::min(pair.size(), written_key.size() + 1)), true);
    if (key && value) parameters[*key].push_back(call.runtime.string(*value));
  }
  std::vector<Entry> entries;
  entries.reserve(parameters.size());
  for (const auto& [key, values] : parameters)
    entries.push_back({call.runtime.string(key), call.runtime.list(values)});
  return make_map(call.runtime, std::move(entries));
}

}  // namespace

void add_urls(FunctionTable& table) {
  constexpr Price parsing{[](const CallSite& site) {
                            return CallEstimate{traversal(site.max(0)), site.known_since(32, site.size(0))};
                          },
                          one_pass};
  const auto add = [&](const char* signature, Implementation run) {
    table.add(signature, always, unit_price, run);
  };
  table.add("url(string) -> URL", always, parsing, make_url);
  add("isURL(string) -> bool", [](Call c) {
    c.runtime.spend(c[0].text().size());
    return Value::boolean(parse_request_uri(c[0].text()).has_value());
  });
  add("URL.getScheme() -> string", [](Call c) { return Value::string(url_of(c).scheme); });
  add("URL.getHost() -> string", [](Call c) { return Value::string(url_of(c).host); });
  add("URL.getHostname() -> string", [](Call c) { return Value::string(split_port(url_of(c).host).first); });
  add("URL.getPort() -> string", [](Call c) { return Value::string(split_port(url_of(c).host).second); });
  add("URL.getEscapedPath() -> string", [](Call c) { return Value::string(url_of(c).escaped_path); });
  add("URL.getQuery() -> map<string, list<string>>", query_of);
}

}  // namespace crdgate::cel
