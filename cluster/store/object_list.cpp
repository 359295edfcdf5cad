#include "cluster/store/object_list.hpp"

#include <charconv>
#include <optional>

#include <fmt/format.h>

#include "cluster/client/backoff.hpp"
#include "cluster/client/paging.hpp"
#include "cluster/client/url.hpp"

namespace crdgate {
namespace {

using namespace std::chrono_literals;

/// Small, since it is read again if the rest comes from the cache. Most kinds have fewer objects.
constexpr std::size_t first_page_size = 50;
/// Paging through fewer takes about as long as finding out whether the cache is up to date.
constexpr std::size_t fewest_from_cache = 1000;
constexpr int most_restarts = 3;

class ObjectReader {
 public:
  ObjectReader(ApiClient& client, const ObjectList& list, const CallContext& context,
               const RequestAccess& request_access, const ObjectVisitor& visitor)
      : client_(client), list_(list), context_(context), request_access_(request_access), visitor_(visitor) {}

  void read() {
    const Value first = read_next_page(first_page_size);
    if (token_.empty()) return;
    const auto remaining =
        static_cast<std::size_t>(std::max<std::int64_t>(first["remainingItemCount"].integer(), 0));
    const std::size_t total = passed_ + remaining;
    if (remaining > 0) visitor_.on_total(total);
    if (remaining >= fewest_from_cache && read_from_cache(revision_of(first), total)) return;
    do read_next_page(ListQuery().page_size);
    while (!token_.empty());
  }

 private:
  /// The watch cache spares the API server decoding each object, which is three quarters of the cost.
  bool read_from_cache(std::uint64_t current_revision, std::size_t total) {
    try {
      if (!cache_has_caught_up(current_revision)) return false;
      restart();
      // A cache ignores the limit. Without one, the API server pages through etcd.
      const Value cached =
          read_once({.path = list_.path() + "?resourceVersion=0", .obeys_retry_after = false});
      if (!token_.empty()) return false;
      if (revision_of(cached) >= current_revision || passed_ == total) return true;
    } catch (const ClusterError& error) {
      if (error.kind == ClusterError::Kind::cancelled) throw;
      if (!token_.empty()) return false;
    }
    restart();
    return false;
  }

  /// A revision counts the writes to every kind, so the cache of an idle kind stays behind the current one.
  /// That is told from lag by its standing still.
  bool cache_has_caught_up(std::uint64_t current_revision) {
    const ListQuery probe{.path = list_.path_of({"default", "-"}) + "&resourceVersion=0",
                          .page_size = 1,
                          .page_timeout = 5s,
                          .obeys_retry_after = false};
    std::uint64_t previous = 0;
    for (int look = 0; look < 10; ++look) {
      if (look > 0) context_.sleep(100ms);
      const std::uint64_t cached =
          revision_of(read_page(client_, probe, "", context_, {[](const Value&) {}}));
      if (cached == 0 || current_revision == 0) return false;
      if (cached >= current_revision || cached == std::exchange(previous, cached)) return true;
    }
    return false;
  }

  Value read_next_page(std::size_t size) {
    Value metadata;
    with_retries(
        context_,
        [&](const ClusterError& error) { return error.code == 403 && request_access_ && request_access_(); },
        [&] {
          try {
            metadata = read_once({.path = list_.path(), .page_size = size});
          } catch (const ClusterError& error) {
            if (error.kind != ClusterError::Kind::cancelled) prepare_retry(error);
            throw;
          }
        });
    return metadata;
  }

  /// A token names a snapshot, so the same page comes again, and `read_once` skips what was passed of it.
  void prepare_retry(const ClusterError& error) {
    // For a snapshot that has expired, the server offers to go on from the same key in a newer one.
    const std::string_view offered = error.status["metadata"]["continue"].text();
    const bool has_expired = error.code == 410;
    if (has_expired && !offered.empty() && passed_of_page_ == 0) {
      token_ = offered;
    } else if (has_expired || (token_.empty() && passed_ > 0)) {
      // With no restart left, the error repeats until it has lasted.
      if (token_.empty() || ++restarts_ <= most_restarts) restart();
    }
  }

  Value read_once(ListQuery query) {
    query.metadata_only = visitor_.needs_only_metadata;
    std::size_t arrived = 0;
    const auto is_new = [&] {
      if (++arrived <= passed_of_page_) return false;
      ++passed_of_page_;
      ++passed_;
      return true;
    };
    const ItemVisitor unseen{[&](Value object) {
                               if (is_new()) visitor_.on_item(std::move(object));
                             },
                             [&](const Value& metadata, std::string_view cause) {
                               if (is_new()) visitor_.on_past_limit(metadata, cause);
                             },
                             visitor_.projection};
    Value metadata = read_page(client_, query, token_, context_, unseen);
    token_ = metadata["continue"].text();
    passed_of_page_ = 0;
    return metadata;
  }

  void restart() {
    visitor_.on_restart();
    token_.clear();
    passed_ = passed_of_page_ = 0;
  }

  ApiClient& client_;
  const ObjectList& list_;
  const CallContext& context_;
  const RequestAccess& request_access_;
  const ObjectVisitor& visitor_;
  /// Where the next page starts. Empty before the first page, and after the last.
  std::string token_;
  std::size_t passed_ = 0;
  std::size_t passed_of_page_ = 0;
  int restarts_ = 0;
};

}  // namespace

ObjectList::ObjectList(const Crd& crd, std::string_view version)
    : prefix_(fmt::format("/apis/{}/{}", url_escape(crd.group), url_escape(version))),
      plural_(url_escape(crd.names.plural)),
      is_namespaced_(crd.scope != "Cluster") {}

std::string ObjectList::path() const {
  return fmt::format("{}/{}", prefix_, plural_);
}

std::string ObjectList::path_of(const ObjectName& object) const {
  return fmt::format("{}?fieldSelector=metadata.name%3D{}", collection_of(object), url_escape(object.name));
}

std::string ObjectList::item_path(const ObjectName& object) const {
  return fmt::format("{}/{}", collection_of(object), url_escape(object.name));
}

std::string ObjectList::collection_of(const ObjectName& object) const {
  return fmt::format("{}{}/{}", prefix_,
                     is_namespaced_ ? "/namespaces/" + url_escape(object.namespace_name) : "", plural_);
}

ObjectName name_of_object(const Value& object) {
  return {std::string(object["metadata"]["namespace"].text()),
          std::string(object["metadata"]["name"].text())};
}

bool read_first_objects(ApiClient& client, const ObjectList& list, const CallContext& context,
                        const ObjectVisitor& visitor) {
  const ListQuery query{.path = list.path(),
                        .metadata_only = visitor.needs_only_metadata,
                        .page_size = first_page_size,
                        .obeys_retry_after = false};
  return read_page(client, query, "", context, visitor)["continue"].text().empty();
}

void read_all_objects(ApiClient& client, const ObjectList& list, const CallContext& context,
                      const RequestAccess& request_access, const ObjectVisitor& visitor) {
  ObjectReader(client, list, context, request_access, visitor).read();
}

}  // namespace crdgate
