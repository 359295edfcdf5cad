#include "cluster/migrate/rights.hpp"

#include <vector>

#include <fmt/format.h>

#include "cluster/client/backoff.hpp"
#include "cluster/store/access_review.hpp"
#include "validation/document/text.hpp"

namespace crdgate {

void Rights::require(std::string_view verb, std::string_view group, std::string_view resource,
                     const ObjectName& object) {
  const std::vector<std::string_view> parts = split(resource, '/');
  const std::string_view subresource = parts.size() > 1 ? parts.back() : "";
  const std::string right = printable(
      fmt::format("{} {}{}.{}{}{}", verb, subresource.empty() ? "" : fmt::format("the {} of ", subresource),
                  parts.front(), group, object.namespace_name.empty() ? "" : " in ", object.namespace_name));
  if (granted_.contains(right) || missing_.contains(right)) return;
  const auto is_refused = [&](std::string_view name) {
    const Value attributes = Value::object({{"verb", verb},
                                            {"group", group},
                                            {"resource", parts.front()},
                                            {"subresource", subresource},
                                            {"namespace", object.namespace_name},
                                            {"name", name}});
    const CallContext context(deadline_in(std::chrono::minutes(1)));
    bool answer = false;
    with_retries(context, {}, [&] { answer = refuses(client_.unpaced(), attributes, context); });
    return answer;
  };
  if (!is_refused("")) {
    granted_.insert(right);
  } else if (verb == "create" || is_refused(object.name)) {
    // A role can name the objects that it covers, but not for a create.
    missing_.insert(right);
  }
}

}  // namespace crdgate
