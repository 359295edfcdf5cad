#pragma once

#include "validation/verdict/inspector.hpp"

namespace crdgate {

/// Checks custom resources against their CRDs, and keeps what it has compiled for the next one.
class SampleChecker {
 public:
  /// The options, and every CRD that is passed to `check`, must outlive this.
  explicit SampleChecker(const AnalysisOptions& options) : options_(options), inspector_(options) {}

  /// What the API server would refuse in the resource, or drop from it. With `stored`, it is an
  /// update of that. Throws LimitExceeded.
  Findings check(const Document& resource, const Crd& crd, std::string file = {},
                 const Value* stored = nullptr);
  /// For an object of none of these CRDs: whether it was meant for one, or has swallowed another document.
  Findings check_stray(const Document& object, std::span<const Crd* const> crds, std::string file = {});

 private:
  const AnalysisOptions& options_;
  Inspector inspector_;
};

}  // namespace crdgate
