#include "cluster/migrate/restore.hpp"

#include <algorithm>
#include <deque>
#include <ranges>
#include <thread>

#include <fmt/format.h>

#include "cluster/migrate/crd_restore.hpp"

namespace crdgate {
namespace {

std::span<const Value> owners_of(const SavedObject& saved) {
  return saved.object["metadata"]["ownerReferences"].items();
}

/// Creates owners before their dependents, also across CRDs.
void write_objects_that_wait(std::deque<CrdRestore>& crds) {
  const auto in_any_crd = [&](bool (CrdRestore::*step)(const ObjectTest&), const ObjectTest& test) {
    return std::ranges::count_if(crds, [&](CrdRestore& crd) { return (crd.*step)(test); }) > 0;
  };
  const auto has_failed_owner = [&](const SavedObject& saved) {
    return std::ranges::any_of(owners_of(saved), [&](const Value& owner) {
      return std::ranges::any_of(crds, [&](const CrdRestore& crd) { return crd.has_failed(owner); });
    });
  };
  for (;;) {
    if (in_any_crd(&CrdRestore::give_up_waiting_objects, has_failed_owner)) continue;
    std::set<std::pair<std::string, std::string>> waiting;
    for (const CrdRestore& crd : crds) {
      for (const SavedObject& saved : crd.waiting())
        waiting.emplace(saved.object["kind"].text(), saved.object["metadata"]["name"].text());
    }
    if (waiting.empty()) return;
    const auto has_waiting_owner = [&](const SavedObject& saved) {
      return std::ranges::any_of(owners_of(saved), [&](const Value& owner) {
        return waiting.contains({std::string(owner["kind"].text()), std::string(owner["name"].text())});
      });
    };
    if (in_any_crd(&CrdRestore::write_waiting_objects, has_waiting_owner)) continue;
    // The references form a ring, so one must give way.
    bool has_one_given_way = false;
    in_any_crd(&CrdRestore::write_waiting_objects,
               [&](const SavedObject& /*saved*/) { return std::exchange(has_one_given_way, true); });
  }
}

void write_all(std::deque<CrdRestore>& crds, bool is_dry_run) {
  // No write of an object can be tried under a CRD that is not installed, so a dry run reports the look
  // there.
  const auto can_write = [&](const CrdRestore& crd) { return !is_dry_run || !crd.changes_crd(); };
  for (CrdRestore& crd : crds | std::views::filter(can_write)) crd.forget_objects();
  if (!is_dry_run) {
    for (CrdRestore& crd : crds) crd.write_crd();
    // A read under the old schema would hide stored values. Someone else may have just widened the CRD too.
    std::this_thread::sleep_for(time_for_crd_to_take_effect);
  }
  for (CrdRestore& crd : crds | std::views::filter(can_write)) crd.write_objects();
  write_objects_that_wait(crds);
  if (is_dry_run) return;
  for (CrdRestore& crd : crds) crd.record_finish();
}

}  // namespace

RestoreReport restore(ApiClient& client, const std::filesystem::path& folder, const RestoreRequest& options,
                      WriteHost& host) {
  const std::vector<SavedCrd> backup = SavedCrd::all_in(folder);
  PacedClient paced(client, options.calls_a_second);
  RestoreReport report;
  std::deque<CrdRestore> crds;
  for (const SavedCrd& saved : backup) crds.emplace_back(paced, saved, options, host, report).look();
  try {
    write_all(crds, options.is_dry_run);
  } catch (const CrdChanged&) {
    report.interruption = "A CRD changed meanwhile. Run this again.\n";
  } catch (const StoppedByMishap& mishap) {
    report.interruption = fmt::format(
        "{}No further object was written. Before you run this again, look for a tool that has applied the CRD meanwhile, or a webhook that treats a dry run differently.\n",
        mishap.what());
  } catch (const ClusterError& error) {
    report.interruption = fmt::format("A call failed: {}. Run this again.\n", error.what());
    report.has_call_failed = true;
  }
  for (CrdRestore& crd : crds) report.crds.push_back(std::move(crd).take_report());
  return report;
}

}  // namespace crdgate
