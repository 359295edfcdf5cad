#include "server/crd_name_cache.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "cluster/paging.hpp"
#include "cluster/url.hpp"

namespace crdgate {
namespace {

/// From etcd, the API server would decode every CRD even to give their metadata: seconds on a large cluster.
constexpr std::string_view from_memory = "?resourceVersion=0";

std::string revision_of(const Value& crd) {
  return fmt::format("{}/{}", crd["metadata"]["uid"].text(), crd["metadata"]["resourceVersion"].text());
}

}  // namespace

std::string crd_path(std::string_view name) {
  return fmt::format("{}/{}", crd_collection, url_escape(name));
}

InstalledNames names_of(const Value& crd) {
  return {.crd = std::string(crd["metadata"]["name"].text()),
          .group = std::string(crd["spec"]["group"].text()),
          .names = read_crd(Value::object({{"status", crd["status"]}})).status.accepted_names};
}

CrdNameCache::Snapshot CrdNameCache::current(Deadline deadline) {
  const auto asked = std::chrono::steady_clock::now();
  // On the system clock, because ThreadSanitizer does not see a lock that is taken on the steady one.
  const std::unique_lock lock(mutex_, std::chrono::system_clock::now() + time_until(deadline));
  if (!lock) throw ClusterError(ClusterError::Kind::timeout, "the installed CRDs were not read in time");

  // Reviews that queued up behind one refresh share the next.
  if (const auto began = std::chrono::steady_clock::now(); as_of_ < asked) {
    refresh(deadline);
    as_of_ = began;
  }
  Snapshot snapshot;
  snapshot.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) snapshot.push_back(entry.names);
  return snapshot;
}

void CrdNameCache::warm() {
  try {
    current(deadline_in(std::chrono::seconds(20)));
  } catch (const ClusterError&) {  // NOLINT(bugprone-empty-catch): what was read by then is kept.
  }
}

void CrdNameCache::refresh(Deadline deadline) {
  std::set<std::string, std::less<>> installed;
  std::vector<std::string> changed;
  const ListQuery query{.path = fmt::format("{}{}", crd_collection, from_memory), .metadata_only = true};
  list_all(client_, query, deadline, [&](const Value& crd) {
    const std::string& name = *installed.emplace(crd["metadata"]["name"].text()).first;
    const auto known = entries_.find(name);
    if (known == entries_.end() || known->second.revision != revision_of(crd)) changed.push_back(name);
  });
  if (changed.size() > std::max<std::size_t>(8, installed.size() / 2)) return read_all(deadline);

  std::erase_if(entries_, [&](const auto& entry) { return !installed.contains(entry.first); });
  for (const std::string& name : changed) {
    try {
      remember(client_.get(crd_path(name).append(from_memory), deadline));
    } catch (const ClusterError& error) {
      // Someone who may list CRDs but not get them can still be served.
      if (error.code == 403) return read_all(deadline);
      if (error.code != 404) throw;
      entries_.erase(name);
    }
  }
}

void CrdNameCache::read_all(Deadline deadline) {
  std::set<std::string, std::less<>> installed;
  list_all(client_, {.path = fmt::format("{}{}", crd_collection, from_memory)}, deadline,
           [&](const Value& crd) { installed.insert(remember(crd)); });
  std::erase_if(entries_, [&](const auto& entry) { return !installed.contains(entry.first); });
}

std::string CrdNameCache::remember(const Value& crd) {
  const auto names = std::make_shared<const InstalledNames>(names_of(crd));
  entries_[names->crd] = {revision_of(crd), names};
  return names->crd;
}

}  // namespace crdgate
