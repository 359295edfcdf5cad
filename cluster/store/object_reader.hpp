#pragma once

#include <cstdint>
#include <optional>

#include "cluster/client/backoff.hpp"
#include "cluster/client/paging.hpp"
#include "cluster/store/object_list.hpp"
#include "validation/model/sources.hpp"

namespace crdgate {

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

  /// The current position, if one consistent list shows that no object was created or changed after `from`.
  std::optional<ListPosition> confirm_unchanged(ListPosition from) const;
  /// See ObjectSource::catch_up. An account that may not watch stays at `from`.
  std::optional<ListPosition> catch_up(ListPosition from, Vouching vouching, ObjectSink& written) const;

 private:
  struct Present {
    ListPosition position;
    /// False also if there are too many objects to tell.
    bool is_unchanged = false;
  };

  Pager pager_for(ObjectSink& sink) const;
  void read_next_page(Pager& pager, ObjectSink& sink) const;
  std::optional<ListPosition> read_from_cache(std::uint64_t revision, ObjectSink& sink) const;
  bool cache_reaches(std::uint64_t revision) const;
  Present compare_with_present(ListPosition from) const;

  ApiClient& client_;
  ObjectList list_;
  const CallContext& context_;
  IsAboutToEnd is_about_to_end_;
};

}  // namespace crdgate
