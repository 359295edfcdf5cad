#include "cluster/store/object_reader.hpp"

#include <fmt/format.h>

#include "cluster/client/watch.hpp"

namespace crdgate {
namespace {

using namespace std::chrono_literals;

/// Paging through fewer takes about as long as waiting for the cache.
constexpr std::size_t fewest_from_cache = 2000;
/// Reading more by name takes longer than a list from the cache.
constexpr std::size_t most_polled_by_name = 50;
/// For this many objects, a second wait for the cache costs much less than paging.
constexpr std::size_t fewest_worth_a_second_wait = 20'000;

/// The API server sends a bookmark two seconds before a watch is due to end.
constexpr auto watch_for_bookmark = 3s;
constexpr auto watch_for_silence = 1s;

ItemVisitor visitor_of(ObjectSink& sink) {
  return {[&sink](Value object) { sink.add(std::move(object)); },
          [&sink](const Value& metadata, std::string_view cause) { sink.add_unchecked(metadata, cause); },
          sink.projection()};
}

bool is_written_after(std::uint64_t revision, const Value& metadata) {
  const std::uint64_t written_at = revision_of(metadata);
  return written_at == 0 || written_at > revision;
}

/// Passes on only the objects that were written after `revision`.
ItemVisitor visitor_of_newer(ObjectSink& sink, std::uint64_t revision) {
  return {[&sink, revision](Value object) {
            if (is_written_after(revision, object["metadata"])) sink.add(std::move(object));
          },
          [&sink, revision](const Value& metadata, std::string_view cause) {
            if (is_written_after(revision, metadata)) sink.add_unchecked(metadata, cause);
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
  if (total >= fewest_from_cache && cache_reaches(current, total >= fewest_worth_a_second_wait)) {
    sink.restart();
    if (const auto position = read_from_cache(current, sink.needs_only_metadata(), visitor_of(sink)))
      return *position;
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
std::optional<ListPosition> ObjectReader::read_from_cache(std::uint64_t revision, bool metadata_only,
                                                          const ItemVisitor& visitor) const {
  // A cache ignores the page size. An API server that has no cache pages through etcd.
  Pager pager(client_, {.path = list_.path() + "?resourceVersion=0",
                        .metadata_only = metadata_only,
                        .obeys_retry_after = false});
  try {
    do {
      pager.read_next(context_, visitor);
      if (pager.revision() < revision) return std::nullopt;
    } while (!pager.has_ended());
    return position_of(pager);
  } catch (const ClusterError& error) {
    if (error.kind == ClusterError::Kind::cancelled) throw;
    return std::nullopt;
  }
}

/// Asks for a list of no objects that is no older than `revision`. The API server waits 3 s for its cache.
void ObjectReader::await_cache(std::uint64_t revision) const {
  // With a `limit`, the list would go to etcd.
  const ApiCall probe{.path = fmt::format("{}&resourceVersion={}", list_.path_of({"default", "-"}), revision),
                      .obeys_retry_after = false};
  if (revision_of(client_.call(probe, context_.within(5s))["metadata"]) < revision)
    throw ClusterError(ClusterError::Kind::timeout, "the watch cache is behind");
}

/// A revision counts the writes to every kind, so the cache of an idle kind reaches it only if etcd reports
/// its progress, which it may do only every 5 s.
bool ObjectReader::cache_reaches(std::uint64_t revision, bool waits_twice) const {
  if (revision == 0) return false;
  try {
    await_cache(revision);
    return true;
  } catch (const ClusterError& error) {
    if (error.kind == ClusterError::Kind::cancelled) throw;
    return waits_twice && cache_reaches(revision, false);
  }
}

ListPosition ObjectReader::current_position() const {
  Pager pager(client_, {.path = list_.path(), .metadata_only = true, .page_size = 1}, [] {});
  with_retries(context_, is_about_to_end_,
               [&] { pager.read_next(context_, {[](const Value& /*object*/) {}}); });
  return position_of(pager);
}

std::optional<ListPosition> ObjectReader::catch_up(ListPosition from, Vouching vouching,
                                                   ObjectSink& written) const {
  const bool is_cheap_to_list = from.count < fewest_from_cache;
  if (from.count <= usual_page_size || (is_cheap_to_list && from.cache_lags))
    return catch_up_by_list(from, written).position;
  const ListPosition current = current_position();
  // A revision goes back when etcd is restored from a backup.
  if (from.revision == 0 || current.revision < from.revision) return std::nullopt;
  if (current.revision == from.revision) return from;

  if (from.cache_lags && vouching == Vouching::if_possible) {
    const std::optional<ListPosition> reached =
        follow_cache(from, current.revision, watch_for_silence, written);
    const bool has_missed_a_create =
        reached && reached->revision == from.revision && reached->count < current.count;
    if (!has_missed_a_create) return reached;
  } else if (cache_reaches(current.revision, !is_cheap_to_list)) {
    const std::optional<ListPosition> reached =
        follow_cache(from, current.revision, watch_for_bookmark, written);
    if (reached && reached->revision >= current.revision) return reached;
  }
  // A cache that stays behind may be idle or stalled, so its silence is no evidence.
  from.cache_lags = true;
  const auto [listed, last_write] = catch_up_by_list(from, written);
  if (!listed || is_cheap_to_list) return listed;
  // Only the cache can show what was written during a long list, so it must have all that came before.
  with_retries(context_, is_about_to_end_, [&, revision = last_write] { await_cache(revision); });
  return catch_up(*listed, Vouching::if_possible, written);
}

ObjectReader::Relisted ObjectReader::catch_up_by_list(ListPosition from, ObjectSink& written) const {
  // An object that comes again after a restart is taken for another write.
  Pager pager(client_, {.path = list_.path(), .metadata_only = written.needs_only_metadata()}, [] {});
  std::uint64_t last_write = 0;
  ItemVisitor newer = visitor_of_newer(written, from.revision);
  newer.on_item = [&last_write, pass_on = newer.on_item](Value object) {
    last_write = std::max(last_write, revision_of(object["metadata"]));
    pass_on(std::move(object));
  };
  while (!pager.has_ended())
    with_retries(context_, is_about_to_end_, [&] { pager.read_next(context_, newer); });
  if (pager.revision() < from.revision) return {};
  return {ListPosition{pager.revision(), pager.total(), from.cache_lags}, last_write};
}

/// Passes the writes that the watch cache has seen, until it reaches `goal` or has had none for `silence`.
/// Nothing if it no longer has them all.
std::optional<ListPosition> ObjectReader::follow_cache(ListPosition from, std::uint64_t goal,
                                                       std::chrono::seconds silence,
                                                       ObjectSink& written) const {
  Watch watch(client_, list_.path(), written.needs_only_metadata(), from.revision);
  bool saw_write = true;
  bool has_expired = false;
  const auto watch_once = [&] {
    try {
      saw_write = watch.follow(goal, silence, context_, visitor_of(written));
    } catch (const ClusterError& error) {
      if (error.code != 410) throw;
      has_expired = true;
    }
  };
  try {
    while (saw_write && !has_expired && watch.revision() < goal)
      with_retries(context_, is_about_to_end_, watch_once);
  } catch (const ClusterError& error) {
    if (error.code != 403) throw;
    return poll_cache(from, written);
  }
  if (has_expired) return std::nullopt;
  const auto count = std::max<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(from.count) + watch.growth(), 0);
  return ListPosition{watch.revision(), static_cast<std::size_t>(count), from.cache_lags};
}

/// Stands in for a watch, where the account may only list. The cache gives the metadata of all objects at a
/// sixtieth of the cost of paging, and that tells which were written.
std::optional<ListPosition> ObjectReader::poll_cache(ListPosition from, ObjectSink& written) const {
  std::vector<ObjectName> newer;
  const auto note_if_newer = [&](const Value& object) {
    if (newer.size() <= most_polled_by_name && is_written_after(from.revision, object["metadata"]))
      newer.push_back(name_of_object(object));
  };
  const Projection identity = identity_projection();
  std::optional<ListPosition> cached =
      read_from_cache(0, true, {.on_item = note_if_newer, .projection = &identity});
  if (cached && newer.size() > most_polled_by_name) {
    cached = read_from_cache(cached->revision, written.needs_only_metadata(),
                             visitor_of_newer(written, from.revision));
    newer.clear();
  }
  if (!cached) return std::nullopt;
  for (const ObjectName& name : newer)
    with_retries(context_, is_about_to_end_, [&] { read_one(name, written); });
  return cached->revision > from.revision ? ListPosition{cached->revision, cached->count, from.cache_lags}
                                          : from;
}

}  // namespace crdgate
