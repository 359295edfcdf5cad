#pragma once

#include <functional>
#include <string>
#include <vector>

namespace crdgate::test {

/// A create, or with `stored` an update. All are JSON.
struct Change {
  std::string proposed;
  std::string stored;
  /// If not empty, more copies of this are stored than any review can read.
  std::string object;
};

struct Workload {
  std::string name;
  std::function<Change()> make;
};

/// For each CRD in a folder's files, taken in the order of their names: the update between its last two
/// definitions, or the create of its only one.
std::vector<Workload> workloads_in(const std::string& folder);

/// Updates of three sizes that span those of real CRDs.
std::vector<Workload> usual_workloads();
/// Each way in which a CRD can grow, at the size of the largest real ones and at ten times that.
std::vector<Workload> growing_workloads();
/// The most work and memory that a request within the body limit can ask for.
std::vector<Workload> costly_workloads();

}  // namespace crdgate::test
