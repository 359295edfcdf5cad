#include "cluster/client/watch.hpp"

#include <fmt/format.h>

#include "cluster/client/paging.hpp"

namespace crdgate {
namespace {

constexpr std::string_view metadata_events =
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
/// For the events that are still on their way when the server ends the watch.
constexpr std::chrono::seconds time_for_last_events{20};

[[noreturn]] void throw_error_event(const Value& status) {
  const int code = static_cast<int>(status["code"].integer());
  throw ClusterError(ClusterError::Kind::refused, fmt::format("the API server ended a watch with {}", code),
                     code, status);
}

}  // namespace

Watch::Watch(ApiClient& client, std::string path, bool metadata_only, std::uint64_t revision)
    : client_(client), path_(std::move(path)), metadata_only_(metadata_only), revision_(revision) {}

bool Watch::follow(std::uint64_t goal, std::chrono::seconds length, const CallContext& context,
                   const ItemVisitor& visitor) {
  ApiCall call{.path =
                   fmt::format("{}?watch=true&allowWatchBookmarks=true&resourceVersion={}&timeoutSeconds={}",
                               path_, revision_, length.count())};
  if (metadata_only_) call.accept = metadata_events;

  const Projection identity = identity_projection();
  const ItemVisitor error{throw_error_event};
  const ItemVisitor only_revision{.on_item = [this](const Value& object) { advance_to(object["metadata"]); },
                                  .projection = &identity};
  const ItemVisitor written{[&](Value object) {
                              advance_to(object["metadata"]);
                              visitor.on_item(std::move(object));
                            },
                            [&](const Value& metadata, std::string_view cause) {
                              advance_to(metadata);
                              visitor.on_past_limit(metadata, cause);
                            },
                            visitor.projection};
  bool saw_write = false;
  bool is_bookmark = false;
  const auto visitor_for = [&](std::string_view type) -> const ItemVisitor& {
    if (type == "ERROR") return error;
    is_bookmark = type == "BOOKMARK";
    if (is_bookmark) return only_revision;
    saw_write = true;
    if (type == "DELETED") {
      --growth_;
      return only_revision;
    }
    if (type == "ADDED") ++growth_;
    return written;
  };
  // The writes of one etcd transaction share a revision, so an event at the goal may not be the last.
  const auto wants_more = [&] { return revision_ < goal || (revision_ == goal && !is_bookmark); };

  // The margin allows for a server whose clock runs a little fast.
  const Deadline earliest_end = deadline_in(std::chrono::milliseconds(length) * 9 / 10);
  client_.stream(call, context.within(length + time_for_last_events), [&](const ChunkSource& source) {
    parse_json_events(source, visitor_for, wants_more, context.limits);
  });
  // A server or a proxy that cuts a watch ends it like any other, and that must not pass for silence.
  if (!saw_write && revision_ < goal && deadline_in({}) < earliest_end) {
    throw ClusterError(ClusterError::Kind::unreadable, "the watch of later writes was cut short");
  }
  return saw_write;
}

void Watch::advance_to(const Value& metadata) {
  const std::uint64_t revision = revision_of(metadata);
  if (revision == 0)
    throw ClusterError(ClusterError::Kind::unreadable, "a watch event has no resourceVersion");
  revision_ = std::max(revision_, revision);
}

}  // namespace crdgate
