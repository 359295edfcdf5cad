#pragma once

#include "validation/cel/program.hpp"
#include "validation/objects/violations.hpp"

namespace crdgate {

/// What the CEL rules of a schema are run on.
struct CelSubject {
  const Value& value;
  const Schema& schema;
  /// The value is a whole resource.
  bool is_root = false;
  /// What it replaces, read with the same schema. With none, transition rules are skipped.
  const Value* old = nullptr;
  /// Whether a false rule is forgiven where the value is unchanged, as in an update from 1.30 on.
  bool ratchets = false;
};

/// Runs the rules at and below the schema, as one write with one budget. A rule that cannot be compiled or
/// run is reported as unchecked.
void run_cel_rules(const CelSubject& subject, cel::Programs& programs, ViolationSink& sink);

/// False if every rule stands where the server never looks.
bool has_rules_to_run(const Schema& root, cel::Programs& programs);

/// Whether the API server runs no CEL rule on a resource that has this violation.
bool stops_cel_rules(const Violation& violation);

}  // namespace crdgate
