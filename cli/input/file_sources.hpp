#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/input/manifests.hpp"
#include "validation/model/sources.hpp"
#include "validation/rules/name_holders.hpp"

namespace crdgate {

/// Files that stand for all the objects that a cluster stores.
class FileObjects : public ObjectSource {
 public:
  /// `stored` must outlive this.
  explicit FileObjects(const Manifests& stored);

  ListStatus for_each_object(const Crd& crd, std::string_view version, ObjectSink& sink) override;
  bool is_export() const override { return true; }
  ListStatus count_objects(const Crd& crd, std::string_view version, std::size_t samples, std::size_t& count,
                           const std::function<void(Value)>& visit) override;

 private:
  std::span<const Value* const> objects_of(const Crd& crd) const;
  ListStatus status() const;

  std::map<std::pair<std::string_view, std::string_view>, std::vector<const Value*>> by_group_and_kind_;
  bool complete_;
};

/// The CRDs among the inputs that count as installed.
class FileCrds : public CrdIndex {
 public:
  /// Takes the Services from the manifests. No CRD is installed yet.
  explicit FileCrds(const Manifests& manifests);

  /// From now on the CRD holds its names, in place of any that it held before.
  void install(const Crd& crd);

  ListStatus for_each_name_holder(const Crd& crd,
                                  const std::function<void(const InstalledNames&)>& visit) override;
  /// Files need not hold every Service, so one is missing only if they have its namesake elsewhere, or if it
  /// is the placeholder of Kubebuilder.
  bool lacks_service(std::string_view namespace_name, std::string_view name) override;
  std::string namespace_with_service(std::string_view name) override;

 private:
  NameHolders names_;
  /// By name, their namespaces. An empty one is chosen when they are applied.
  std::map<std::string_view, std::set<std::string_view>> services_;
};

}  // namespace crdgate
