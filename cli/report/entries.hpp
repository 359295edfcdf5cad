#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/report/results.hpp"

namespace crdgate {

/// One finding, or all the findings about one change of a type that several fields, versions or CRDs share.
struct ReportEntry {
  struct Place {
    const Checked* owner;
    const Finding* finding;
  };

  const Checked& owner() const { return *places.front().owner; }
  const Finding& finding() const { return *places.front().finding; }

  /// Never empty. It points into the results.
  std::vector<Place> places;
};

/// Every finding, in the order of the results. In a comparison, the most serious come first.
std::vector<ReportEntry> entries_of(const Results& results);

bool is_change_and_error(const ReportEntry& entry);

/// Equal for fields that have one type, as far as the change and their paths can tell.
std::string shared_part_of(const std::string& field, const Change* change);

/// The exemption that accepts the change of an entry at all its places, and nothing else.
Exemption exemption_for(const ReportEntry& entry);

}  // namespace crdgate
