#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "validation/objects/causes.hpp"
#include "validation/objects/prune.hpp"
#include "validation/objects/validator.hpp"

namespace crdgate {

struct WriteRequest {
  WriteKind kind = WriteKind::create;
  const Crd& crd;
  /// The version that the request goes through. For a status write it must have the status subresource.
  const Version& version;
  /// As the client sends it. Its `apiVersion` and `kind` are taken to be right.
  Value object;
  /// The stored object, which may date from an earlier CRD. Null for a create, and only then.
  const Value* old = nullptr;
  /// Told of each field that the CRD does not declare, which the server drops unless the client asks for
  /// strict validation.
  OnDrop on_unknown_field;
};

struct WriteResult {
  /// A violation refuses the write whatever went unchecked, so a write may be neither accepted nor refused.
  bool is_accepted() const { return stored.has_value(); }
  bool is_refused() const { return !violations.empty(); }

  /// What a read at the request's version then gives, without the `uid`, `resourceVersion`,
  /// `creationTimestamp` and `managedFields` that a server makes up. A conversion webhook is taken to lose
  /// nothing.
  std::optional<Value> stored;
  /// Why it is refused, in crdgate's words: each has its field, and its keyword or CEL rule.
  Violations violations;
  /// The constraints that crdgate could not evaluate.
  Violations unchecked;
  /// Why it is refused, in the words of the validator's release: each cause, and the whole message.
  std::vector<Cause> causes;
  std::string refusal;
  /// The CEL rules that were run and were true of some value.
  std::set<const CelRule*> passed_rules;
};

/// Does what the API server of the validator's release does with a write: pruning, defaults, the status
/// subresource, ratcheting, and the CEL rules with their shared budget. The CRD must outlive the validator
/// and the result. Throws LimitExceeded if the defaults are too large, and JobStopped.
WriteResult write_object(WriteRequest request, Validator& validator);

}  // namespace crdgate
