#pragma once

#include <span>
#include <string>

#include "validation/verdict/scan.hpp"

/// The words of a finding about a change. They are written once, from the change and its impact.
namespace crdgate {

struct Wording {
  std::string message;
  std::string fix;
};

/// A change, and what a scan has shown of it.
struct TriedChange {
  bool saw_all() const { return scan.status.complete() && impact.unchecked.count == 0; }
  /// Whether the finding must say that something was not checked.
  bool has_gap() const {
    return !saw_all() && !is_schema_only &&
           (change.risk != Risk::changes_behaviour || !impact.harmed.empty());
  }

  const Change& change;
  const VersionPair& pair;
  const Impact& impact;
  const ScanResult& scan;
  const Crd& stored;
  const Crd& proposed;
  bool is_schema_only;
};

/// Whether the change renames a field between a storage version that the update removes and a version that is
/// installed already. No waiver lets such an update through, so the objects must move with both fields.
bool renames_on_retiring(const Change& change, const Crd& stored, const Crd& proposed);

Wording wording_of(const TriedChange& tried);
Wording wording_of_unscanned(const Change& change, bool is_schema_only);
/// In an author's check: kubectl comes to prefer a version that lacks the fields of `losses`.
Wording wording_of_smaller_version(const VersionPair& pair, std::span<const Change* const> losses);

Wording wording_of_count(const Change& change, const Crd& stored, const ObjectCount& count);

}  // namespace crdgate
