#include "cli/judging.hpp"

#include "validation/model/budget.hpp"

namespace crdgate {

Request request_for(const CrdManifest& manifest, const Crd* stored) {
  return {.stored = stored, .proposed = &manifest.crd, .surprises = manifest.surprises};
}

Checked* add_verdict(const Request& request, const std::string& file, const Setting& setting,
                     Results& results) {
  const Crd& crd = request.proposed != nullptr ? *request.proposed : *request.stored;
  try {
    results.checked.push_back(
        {.name = std::string(crd.name), .file = file, .verdict = judge(request, setting)});
    return &results.checked.back();
  } catch (const LimitExceeded& error) {
    results.obstacles.push_back({file, crd.source.position(), error.what()});
    return nullptr;
  }
}

}  // namespace crdgate
