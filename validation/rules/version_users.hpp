#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "validation/impact/version_use.hpp"
#include "validation/model/crd.hpp"
#include "validation/model/finding_sink.hpp"

namespace crdgate {

extern const Rule removed_version_in_objects;
extern const Rule deprecated_version_in_use;

/// Counts the stored objects whose metadata names a version that is deprecated, not served, or gone.
class VersionUsers {
 public:
  VersionUsers(const Crd& crd, std::size_t most_named) : crd_(crd), most_named_(most_named) {}

  void check(const Value& metadata);
  /// Forgets the objects so far.
  void restart() { by_version_.clear(); }

  void report_to(FindingSink& sink);

 private:
  struct Users {
    ObjectTally objects;
    ManagerNames appliers;
    ManagerNames updaters;
  };

  const Crd& crd_;
  std::size_t most_named_;
  std::map<std::string, Users> by_version_;
};

}  // namespace crdgate
