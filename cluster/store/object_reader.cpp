#include "cluster/store/object_reader.hpp"

#include <fmt/format.h>

namespace crdgate {
namespace {

using namespace std::chrono_literals;

/// Small, since it is read again if the rest comes from the cache. Most kinds have fewer objects.
constexpr std::size_t first_page_size = 50;
/// Paging through fewer takes about as long as waiting for the cache.
constexpr std::size_t fewest_from_cache = 2000;
/// The API server waits 3 s for its cache, and etcd may report its progress only every 5 s. For this many
/// objects, a second wait costs much less than paging.
constexpr std::size_t fewest_worth_a_second_wait = 20'000;

/// The API server sends a bookmark two seconds before a watch is due to end.
constexpr auto watch_for_bookmark = 3s;
constexpr auto watch_for_silence = 1s;

ItemVisitor visitor_of(ObjectSink& sink) {
  return {[&sink](Value object) { sink.add(std::move(object)); },
          [&sink](const Value& metadata, std::string_view cause) { sink.add_unchecked(metadata, cause); },
          sink.projection()};
}

/// Passes on only the objects that were written after `revision`.
ItemVisitor visitor_of_newer(ObjectSink& sink, std::uint64_t revision) {
  const auto is_newer = [revision](const Value& metadata) {
    const std::uint64_t written_at = revision_of(metadata);
    return written_at == 0 || written_at > revision;
  };
  return {[&sink, is_newer](Value object) {
            if (is_newer(object["metadata"])) sink.add(std::move(object));
          },
          [&sink, is_newer](const Value& metadata, std::string_view cause) {
            if (is_newer(metadata)) sink.add_unchecked(metadata, cause);
          },
          sink.projection()};
}

ListPosition position_of(const Pager& pager) {
  return {pager.revision(), pager.total()};
}

}  // namespace

void ObjectReader::read_one(const ObjectName& name, ObjectSink& sink) const {
  Pager(client_, {.path = list_.path_of(name)}).read_next(context_, visitor_of(sink));
}

std::optional<ListPosition> ObjectReader::read_first(ObjectSink& sink) const {
  return read_first_page(sink, visitor_of(sink));
}

std::optional<ListPosition> ObjectReader::catch_up_with_first(ListPosition from, ObjectSink& written) const {
  return read_first_page(written, visitor_of_newer(written, from.revision));
}

std::optional<ListPosition> ObjectReader::read_first_page(const ObjectSink& sink,
                                                          const ItemVisitor& visitor) const {
  Pager pager(client_, {.path = list_.path(),
                        .metadata_only = sink.needs_only_metadata(),
                        .page_size = first_page_size,
                        .obeys_retry_after = false});
  pager.read_next(context_, visitor);
  return pager.has_ended() ? std::optional(position_of(pager)) : std::nullopt;
}

ListPosition ObjectReader::read_all(ObjectSink& sink) const {
  std::optional<Pager> pager = pager_for(sink);
  pager->set_page_size(first_page_size);
  read_next_page(*pager, sink);
  const std::size_t total = pager->total();
  if (total > 0) sink.expect(total);

  // The watch cache spares the API server decoding each object, which is three quarters of the cost.
  const std::uint64_t current = pager->revision();
  if (total >= fewest_from_cache &&
      (cache_reaches(current) || (total >= fewest_worth_a_second_wait && cache_reaches(current)))) {
    sink.restart();
    if (const auto position = read_from_cache(current, sink)) return *position;
    sink.restart();
    pager.emplace(pager_for(sink));
  }
  pager->set_page_size(usual_page_size);
  while (!pager->has_ended()) read_next_page(*pager, sink);
  return position_of(*pager);
}

Pager ObjectReader::pager_for(ObjectSink& sink) const {
  return {client_, {.path = list_.path(), .metadata_only = sink.needs_only_metadata()}, [&sink] {
            sink.restart();
          }};
}

void ObjectReader::read_next_page(Pager& pager, ObjectSink& sink) const {
  with_retries(context_, is_about_to_end_, [&] { pager.read_next(context_, visitor_of(sink)); });
}

/// Nothing if the list fails or is older than `revision`, as it can be behind a load balancer.
std::optional<ListPosition> ObjectReader::read_from_cache(std::uint64_t revision, ObjectSink& sink) const {
  // A cache ignores the page size. An API server that has no cache pages through etcd.
  Pager pager(client_, {.path = list_.path() + "?resourceVersion=0",
                        .metadata_only = sink.needs_only_metadata(),
                        .obeys_retry_after = false});
  try {
    do {
      pager.read_next(context_, visitor_of(sink));
      if (pager.revision() < revision) return std::nullopt;
    } while (!pager.has_ended());
    return ListPosition{pager.revision(), pager.total(), true};
  } catch (const ClusterError& error) {
    if (error.kind == ClusterError::Kind::cancelled) throw;
    return std::nullopt;
  }
}

/// Asks for a list of no objects that is no older than `revision`. A revision counts the writes to every
/// kind, so the cache of an idle kind reaches it only if etcd reports its progress.
bool ObjectReader::cache_reaches(std::uint64_t revision) const {
  if (revision == 0) return false;
  try {
    // With a `limit`, the list would go to etcd.
    const ApiCall probe{
        .path = fmt::format("{}&resourceVersion={}", list_.path_of({"default", "-"}), revision),
        .obeys_retry_after = false};
    return revision_of(client_.call(probe, context_.within(5s))["metadata"]) >= revision;
  } catch (const ClusterError& error) {
    if (error.kind == ClusterError::Kind::cancelled) throw;
    return false;
  }
}

std::uint64_t ObjectReader::current_revision() const {
  Pager pager(client_, {.path = list_.path(), .metadata_only = true, .page_size = 1}, [] {});
  with_retries(context_, is_about_to_end_,
               [&] { pager.read_next(context_, {[](const Value& /*object*/) {}}); });
  return pager.revision();
}

std::optional<ListPosition> ObjectReader::catch_up(ListPosition from, Vouching vouching,
                                                   ObjectSink& written) const {
  if (from.count <= usual_page_size) return catch_up_by_list(from, written);
  const std::uint64_t current = current_revision();
  // A revision goes back when etcd is restored from a backup.
  if (from.revision == 0 || current < from.revision) return std::nullopt;
  if (current == from.revision) return from;

  // A watch is served by the cache, so it can reach the current revision only if the cache does.
  const bool can_reach = cache_reaches(current);
  const bool is_cheap_to_list = from.count < fewest_from_cache;
  // A cache that was current and no longer gets there may be stalled, so its silence shows nothing.
  const bool must_reach = vouching == Vouching::required || from.cache_was_current;
  Watch watch(client_, list_.path(), written.needs_only_metadata(), from.revision);
  const WatchEnd end =
      can_reach || !(must_reach || is_cheap_to_list)
          ? follow(watch, current, can_reach ? watch_for_bookmark : watch_for_silence, written)
          : WatchEnd::silent;

  const auto count = std::max<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(from.count) + watch.growth(), 0);
  const ListPosition reached{watch.revision(), static_cast<std::size_t>(count), end == WatchEnd::current};
  if (end == WatchEnd::current) return reached;
  if (is_cheap_to_list) return catch_up_by_list(from, written);
  const bool may_stay =
      end == WatchEnd::forbidden ? vouching == Vouching::if_possible : end == WatchEnd::silent && !must_reach;
  return may_stay ? std::optional(reached) : std::nullopt;
}

ListPosition ObjectReader::catch_up_by_list(ListPosition from, ObjectSink& written) const {
  // An object that comes again after a restart is taken for another write.
  Pager pager(client_, {.path = list_.path(), .metadata_only = written.needs_only_metadata()}, [] {});
  const ItemVisitor newer = visitor_of_newer(written, from.revision);
  while (!pager.has_ended())
    with_retries(context_, is_about_to_end_, [&] { pager.read_next(context_, newer); });
  return position_of(pager);
}

/// A cache that lags keeps sending writes, so this goes on until one watch of that `length` has none.
ObjectReader::WatchEnd ObjectReader::follow(Watch& watch, std::uint64_t goal, std::chrono::seconds length,
                                            ObjectSink& written) const {
  std::optional<WatchEnd> end;
  const auto watch_once = [&] {
    try {
      const bool saw_write = watch.follow(goal, length, context_, visitor_of(written));
      if (!saw_write) end = WatchEnd::silent;
      if (watch.revision() >= goal) end = WatchEnd::current;
    } catch (const ClusterError& error) {
      if (error.code != 410) throw;
      end = WatchEnd::expired;
    }
  };
  try {
    while (!end) with_retries(context_, is_about_to_end_, watch_once);
    return *end;
  } catch (const ClusterError& error) {
    if (error.code != 403) throw;
    return WatchEnd::forbidden;
  }
}

}  // namespace crdgate
