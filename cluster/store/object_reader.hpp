#pragma once

#include <cstdint>
#include <optional>

#include "cluster/client/backoff.hpp"
#include "cluster/client/paging.hpp"
#include "cluster/store/object_list.hpp"
#include "validation/model/sources.hpp"

namespace crdgate {

/// Small, since it is read again if the rest comes from the cache. Most kinds have fewer objects.
inline constexpr std::size_t first_page_size = 50;

/// Reads the objects of one list, holding one at a time. Every method throws ClusterError.
///
/// Whether a read is current is never inferred. The API server vouches for that in one of two ways: with a
/// consistent list, or with a cache or a watch that has reached the revision of a consistent list.
class ObjectReader {
 public:
  /// `client` and `context` must outlive this.
  ObjectReader(ApiClient& client, ObjectList list, const CallContext& context, IsAboutToEnd is_about_to_end)
      : client_(client),
        list_(std::move(list)),
        context_(context),
        is_about_to_end_(std::move(is_about_to_end)) {}

  /// Passes the object if it exists, in one attempt.
  void read_one(const ObjectName& name, ObjectSink& sink) const;
  /// Passes the first few objects, in one attempt. Returns nothing unless those are all.
  std::optional<ListPosition> read_first(ObjectSink& sink) const;
  /// Passes every object: from the watch cache if there are many and it is current, and else from etcd.
  ListPosition read_all(ObjectSink& sink) const;

  /// Passes those of the first few objects that are newer than `from`, in one attempt. Returns nothing unless
  /// there are no more objects.
  std::optional<ListPosition> catch_up_with_first(ListPosition from, ObjectSink& written) const;
  /// See ObjectSource::catch_up.
  std::optional<ListPosition> catch_up(ListPosition from, Vouching vouching, ObjectSink& written) const;

 private:
  struct Relisted {
    std::optional<ListPosition> position;
    /// The revision of the object that was written last.
    std::uint64_t last_write = 0;
  };

  std::optional<ListPosition> read_first_page(const ObjectSink& sink, const ItemVisitor& visitor) const;
  Pager pager_for(ObjectSink& sink) const;
  void read_next_page(Pager& pager, ObjectSink& sink) const;
  std::optional<ListPosition> read_from_cache(std::uint64_t revision, bool metadata_only,
                                              const ItemVisitor& visitor) const;
  void await_cache(std::uint64_t revision) const;
  bool cache_reaches(std::uint64_t revision, bool waits_twice) const;
  ListPosition current_position() const;
  Relisted catch_up_by_list(ListPosition from, ObjectSink& written) const;
  std::optional<ListPosition> follow_cache(ListPosition from, std::uint64_t goal,
                                           std::chrono::seconds silence, ObjectSink& written) const;
  std::optional<ListPosition> poll_cache(ListPosition from, ObjectSink& written) const;

  ApiClient& client_;
  ObjectList list_;
  const CallContext& context_;
  IsAboutToEnd is_about_to_end_;
};

}  // namespace crdgate
