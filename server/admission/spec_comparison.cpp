#include "server/admission/spec_comparison.hpp"

namespace crdgate {

SpecComparison::Digest::Digest(std::string_view object_key)
    : scanner({"request", object_key, "spec"},
              [into = hash.get()](std::string_view text) { into->add(text); }) {}

void SpecComparison::add(std::string_view piece) {
  proposed_.scanner.add(piece);
  stored_.scanner.add(piece);
}

bool SpecComparison::finish() {
  return proposed_.scanner.found() && stored_.scanner.found() &&
         proposed_.hash->finish() == stored_.hash->finish();
}

}  // namespace crdgate
