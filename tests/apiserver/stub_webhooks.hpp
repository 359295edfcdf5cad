#pragma once

#include <atomic>
#include <functional>
#include <string>

#include "tests/apiserver/retirement.hpp"
#include "tests/support/stub_server.hpp"

namespace crdgate::test {

/// A conversion webhook between v1beta1 and v1.
class StubConverter {
 public:
  explicit StubConverter(std::function<void(Value& spec, bool to_old)> convert);

  /// A CRD's `conversion`, as YAML.
  std::string conversion() const;

 private:
  StubServer server_;
};

/// A mutating webhook that the shared control plane calls for updates of one widget, until this goes.
class StubMutator {
 public:
  /// `patch_for` gives a JSON patch, or null. The widget must exist.
  StubMutator(const Retirement& crd, std::string widget, std::function<Value(bool is_dry_run)> patch_for);
  StubMutator(const StubMutator&) = delete;
  StubMutator& operator=(const StubMutator&) = delete;
  ~StubMutator();

 private:
  Value respond(const Value& request);
  bool is_called();

  const Retirement& crd_;
  std::string widget_;
  std::function<Value(bool)> patch_for_;
  std::atomic<int> probes_ = 0;
  StubServer server_;
};

}  // namespace crdgate::test
