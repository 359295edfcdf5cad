#include "cli/commands/suite_crds.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cli/input/files.hpp"
#include "cli/input/read_manifests.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

/// OpenShift generates a copy of a CRD for each set of feature gates. Which gates are on is written
/// elsewhere, but one set has them all.
Copies with_feature_gates(Copies copies, std::span<const std::string> gates) {
  if (gates.empty() || distinct_copies(copies).size() == 1) return copies;
  std::vector<std::string> files;
  for (const CrdManifest* copy : copies) files.push_back(printable(copy->file));
  std::erase_if(copies, [](const CrdManifest* copy) {
    return copy->crd.annotation("release.openshift.io/feature-set").find("CustomNoUpgrade") ==
           std::string_view::npos;
  });
  if (!copies.empty() &&
      std::ranges::none_of(gates, [](const std::string& gate) { return gate.starts_with('-'); }))
    return copies;
  throw NoSuiteCrd(fmt::format(
      "crdgate cannot tell which copy of the CRD has the suite's featureGates; name one with --crds: {}",
      list_some(files, 5)));
}

}  // namespace

SuiteCrds::SuiteCrds(std::span<const std::string> paths, const InputOptions& options, Results& inputs)
    : nearby_(options) {
  if (paths.empty()) return;
  given_ = read_schema_manifests(paths, options);
  inputs.take_sources_and_errors(*given_);
}

Copies SuiteCrds::of(const SuiteFile& file, const SourceFile& source) {
  const Suite& suite = file.suite;
  if (suite.crd_name.empty() && suite.crd_path.empty()) throw NoSuiteCrd("the suite has no crdName");
  try {
    const Copies copies = given_ && !suite.crd_name.empty() ? among_given(suite) : near(suite, source);
    return distinct_copies(with_feature_gates(copies, suite.feature_gates));
  } catch (const FileError& error) {
    throw NoSuiteCrd(fmt::format("a file that may hold the CRD cannot be read: {}", error.what()));
  }
}

Copies SuiteCrds::among_given(const Suite& suite) const {
  Copies copies;
  std::vector<std::string_view> names;
  for (const CrdManifest& manifest : given_->crds) {
    names.push_back(manifest.crd.name);
    if (manifest.crd.name == suite.crd_name) copies.push_back(&manifest);
  }
  if (!copies.empty()) return copies;
  const auto meant = nearest(suite.crd_name, names);
  throw NoSuiteCrd(fmt::format("--crds has no CRD named {}{}", quote(suite.crd_name),
                               meant ? fmt::format("; did you mean {}?", quote(*meant)) : ""));
}

Copies SuiteCrds::near(const Suite& suite, const SourceFile& source) {
  const std::filesystem::path folder =
      std::filesystem::absolute(source.path.empty() ? "-" : source.path).parent_path();
  Copies copies;
  if (suite.crd_name.empty()) {
    const std::string path = portable_path(folder / suite.crd_path);
    for (const CrdManifest& manifest : nearby_.crds_in({path, path, read_file("./" + path)}))
      copies.push_back(&manifest);
    if (copies.size() != 1) throw NoSuiteCrd(fmt::format("{} must hold one CRD", printable(path)));
    return copies;
  }
  if (source.path.empty()) {
    for (const CrdManifest& manifest : nearby_.crds_in(source)) {
      if (manifest.crd.name == suite.crd_name) copies.push_back(&manifest);
    }
  }
  if (copies.empty()) copies = nearby_.find(folder, suite.crd_name);
  if (!copies.empty()) return copies;
  throw NoSuiteCrd(
      fmt::format("no CRD named {} was found near the suite; correct crdName, or name its file with --crds",
                  quote(suite.crd_name)));
}

}  // namespace crdgate
