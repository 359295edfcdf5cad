#include "cluster/store/object_reader.hpp"

#include <fmt/format.h>

#include "cluster/client/watch.hpp"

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

ListPosition position_of(const Pager& pager) {
  return {pager.revision(), pager.total()};
}

}  // namespace

void ObjectReader::read_one(const ObjectName& name, ObjectSink& sink) const {
  Pager(client_, {.path = list_.path_of(name)}).read_next(context_, visitor_of(sink));
}

std::optional<ListPosition> ObjectReader::read_first(ObjectSink& sink) const {
  Pager pager(client_, {.path = list_.path(),
                        .metadata_only = sink.needs_only_metadata(),
                        .page_size = first_page_size,
                        .obeys_retry_after = false});
  pager.read_next(context_, visitor_of(sink));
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
    return position_of(pager);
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

ObjectReader::Present ObjectReader::compare_with_present(ListPosition from) const {
  bool saw_write = false;
  const auto compare = [&](const Value& object) {
    const std::uint64_t written_at = revision_of(object["metadata"]);
    saw_write = saw_write || written_at == 0 || written_at > from.revision;
  };
  const Projection identity = identity_projection();
  Pager pager(client_, {.path = list_.path(),
                        .metadata_only = true,
                        .page_size = from.count <= usual_page_size ? usual_page_size : 1,
                        .obeys_retry_after = false});
  pager.read_next(context_, {.on_item = compare, .projection = &identity});
  const bool is_same_revision = from.revision != 0 && pager.revision() == from.revision;
  if (is_same_revision) return {from, true};
  return {position_of(pager), pager.has_ended() && !saw_write && pager.revision() >= from.revision};
}

std::optional<ListPosition> ObjectReader::confirm_unchanged(ListPosition from) const {
  const Present present = compare_with_present(from);
  return present.is_unchanged ? std::optional(present.position) : std::nullopt;
}

std::optional<ListPosition> ObjectReader::catch_up(ListPosition from, Vouching vouching,
                                                   ObjectSink& written) const {
  Present present;
  with_retries(context_, is_about_to_end_, [&] { present = compare_with_present(from); });
  if (present.is_unchanged) return present.position;
  const std::uint64_t current = present.position.revision;
  // A revision goes back when etcd is restored from a backup.
  if (from.revision == 0 || current < from.revision) return std::nullopt;

  // A watch is served by the cache, so it can reach the current revision only if the cache does.
  const bool can_reach = cache_reaches(current);
  if (!can_reach && vouching == Vouching::required) return std::nullopt;

  Watch watch(client_, list_.path(), written.needs_only_metadata(), from.revision);
  bool has_expired = false;
  try {
    // A cache that lags keeps sending writes, so the watch goes on until it is current or silent.
    for (bool saw_write = true; saw_write && !has_expired && watch.revision() < current;) {
      with_retries(context_, is_about_to_end_, [&] {
        try {
          saw_write = watch.follow(current, can_reach ? watch_for_bookmark : watch_for_silence, context_,
                                   visitor_of(written));
        } catch (const ClusterError& error) {
          if (error.code != 410) throw;
          has_expired = true;
        }
      });
    }
  } catch (const ClusterError& error) {
    if (error.code != 403) throw;
  }
  if (has_expired || (watch.revision() < current && vouching == Vouching::required)) return std::nullopt;
  const auto count = std::max<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(from.count) + watch.growth(), 0);
  return ListPosition{watch.revision(), static_cast<std::size_t>(count)};
}

}  // namespace crdgate
