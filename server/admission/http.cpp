#include "server/admission/http.hpp"

#include <algorithm>

#include <boost/url/parse.hpp>

#include "system/duration.hpp"

namespace crdgate {
namespace {

using namespace std::chrono_literals;

/// A webhook's `timeoutSeconds` is 10 by default, and at most 30.
std::chrono::milliseconds timeout_in(std::string_view target) {
  const auto url = boost::urls::parse_origin_form(target);
  if (!url) return 10s;
  const auto parameter = url->params().find("timeout");
  const auto timeout = parameter != url->params().end() ? parse_duration((*parameter).value) : std::nullopt;
  return timeout > 0ms ? std::min<std::chrono::milliseconds>(*timeout, 30s) : 10s;
}

}  // namespace

HttpAnswer plain_answer(unsigned status, std::string_view line) {
  return {status, "text/plain; charset=utf-8", std::string(line) + '\n'};
}

std::string_view path_of(std::string_view target) {
  return target.substr(0, target.find('?'));
}

ReviewDeadlines::ReviewDeadlines(std::string_view target)
    : start(std::chrono::steady_clock::now()), timeout(timeout_in(target)) {
  // The API server rounds the time that it has left up to a whole second.
  const auto usable = std::max(timeout / 2, timeout * 9 / 10 - 1s);
  early_denial = start + usable / 8;
  admit = start + usable * 3 / 8;
  begin = start + usable * 3 / 4;
  resume = start + usable * 7 / 8;
  last_call = start + usable * 31 / 32;
  finish = start + usable;
}

}  // namespace crdgate
