#include "cluster/store/crd_name_cache.hpp"

#include <algorithm>

namespace crdgate {

CrdNameCache::Snapshot CrdNameCache::current(const CallContext& context) {
  const auto asked = std::chrono::steady_clock::now();
  if (!mutex_.try_lock(context)) {
    throw ClusterError(ClusterError::Kind::timeout, "timed out reading the installed CRDs");
  }
  const std::lock_guard lock(mutex_, std::adopt_lock);

  // Reviews that queued up behind one refresh share the next.
  if (const auto began = std::chrono::steady_clock::now(); as_of_ < asked) {
    refresh(context);
    as_of_ = began;
  }
  Snapshot snapshot;
  snapshot.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) snapshot.push_back(entry.names);
  return snapshot;
}

void CrdNameCache::warm(const std::stop_token& stop) {
  try {
    current({deadline_in(std::chrono::seconds(20)), stop});
  } catch (const ClusterError&) {  // NOLINT(bugprone-empty-catch): what was read by then is kept.
  }
}

void CrdNameCache::refresh(const CallContext& context) {
  const std::vector<CrdListing> listings = list_crds(client_, context);
  // A CRD that is past a limit of the parser must hide neither its own names nor those of other CRDs.
  const auto is_within_limits = [](const std::function<void()>& read) {
    try {
      read();
      return true;
    } catch (const ClusterError& error) {
      if (!error.past_limit) throw;
      return false;
    }
  };

  const std::size_t known =
      std::ranges::count_if(listings, [this](const auto& one) { return is_current(one); });
  if (listings.size() - known > std::max<std::size_t>(known, 8)) {
    is_within_limits([&] { fetch_all_crds(client_, context, [this](const Value& crd) { remember(crd); }); });
  }
  for (const CrdListing& listing : listings) {
    if (is_current(listing)) continue;
    entries_.erase(listing.name);
    const auto fetch = [&] {
      if (const auto crd = fetch_crd(client_, listing.name, context)) remember(*crd);
    };
    if (is_within_limits(fetch)) continue;
    auto names = std::make_shared<InstalledNames>(fetch_names(client_, listing.name, context));
    entries_[listing.name] = {listing.revision, std::move(names)};
  }
  std::erase_if(entries_, [&](const auto& entry) { return !is_listed(listings, entry.first); });
}

bool CrdNameCache::is_current(const CrdListing& listing) const {
  const auto entry = entries_.find(listing.name);
  return entry != entries_.end() && entry->second.revision == listing.revision;
}

void CrdNameCache::remember(const Value& crd) {
  CrdListing listing = listing_of(crd);
  entries_[listing.name] = {std::move(listing.revision), std::make_shared<InstalledNames>(names_of(crd))};
}

}  // namespace crdgate
