#include "validation/verdict/samples.hpp"

#include "validation/rules/bundles.hpp"
#include "validation/rules/manifests.hpp"
#include "validation/verdict/settle.hpp"

namespace crdgate {

Findings SampleChecker::check(const Document& resource, const Crd& crd, std::string file,
                              const Value* stored) {
  return settle(inspector_.faults_of_sample(resource, crd, stored),
                {.proposed = &crd, .origin = {std::move(file)}}, {options_})
      .findings;
}

Findings SampleChecker::check_stray(const Document& object, std::span<const Crd* const> crds,
                                    std::string file) {
  const Crd* meant = crd_meant_by(object.value, crds);
  FindingSink sink(meant != nullptr ? meant->name : "", options_.limits);
  if (meant != nullptr) flag_near_miss(object.value, *meant, sink);
  check_role(object.value, crds, sink);
  check_separators(object.yaml_warnings, true, sink);
  return settle(sink.take(), {.origin = {std::move(file)}}, {options_}).findings;
}

}  // namespace crdgate
