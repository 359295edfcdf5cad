#pragma once

#include <memory>

#include "validation/document/value.hpp"
#include "validation/document/work_meter.hpp"
#include "validation/formats/pattern.hpp"
#include "validation/model/crd.hpp"
#include "validation/model/release.hpp"
#include "validation/objects/equality.hpp"
#include "validation/objects/keyword_walk.hpp"
#include "validation/objects/violations.hpp"

namespace crdgate {

namespace cel {
class Programs;
}

enum class WriteKind {
  create,
  update,
  /// An update through the status subresource.
  status,
};

/// Validates as the API server of a release does. Values are pruned and defaulted beforehand. It keeps an
/// index of each long enum and the CEL rules that it has compiled, so the schemas must outlive it.
///
/// A constraint that is past a limit is reported as unchecked, and the others are still applied.
class Validator {
 public:
  Validator(Release release, Patterns& patterns, WorkMeter& meter);
  ~Validator();

  /// The validation of one write, but for the resource's name: see `write_object`, which prepares it. `old`
  /// is null for a create. The sink must have `causes`, since they decide whether the CEL rules run.
  void check_write(WriteKind kind, const Value& resource, const Value* old, const Version& version,
                   ViolationSink& sink);

  /// `check_write` for a create.
  Validation check_resource(const Value& resource, const Version& version);

  /// The value of `default`, which is checked less than a resource is. Paths start at the value.
  /// `is_resource` is true for the root schema, and is implied by `x-kubernetes-embedded-resource`.
  Validation check_default(const Value& value, const Schema& schema, bool is_resource);

  /// A part of `check_resource`: keywords, list types, embedded resources, scale paths and metadata.
  void check_keywords(const Value& resource, const Version& version, ViolationSink& sink);

  /// The other part: the CEL rules, which the server skips after a violation that `stops_cel_rules`. With an
  /// `old` resource, defaulted by the same version, it is an update: transition rules run, and from 1.30 a
  /// false rule is forgiven where its value is unchanged.
  void check_rules(const Value& resource, const Version& version, const Value* old, ViolationSink& sink);

  /// What the CEL rules at and below a schema say of its `default`, if `check_default` has found nothing.
  Validation check_default_rules(const Value& value, const Schema& schema, bool is_root);

  /// One schema's own keywords and combinators, without the schemas of the value's members and items.
  /// `in_unkeyed_list` is true below any list that is not a list-map.
  void check_node(const Value& value, const Schema& schema, const Path& path, bool in_unkeyed_list,
                  ViolationSink& sink);

  /// Whether a value meets the schema's keywords and combinators. Throws LimitExceeded.
  bool accepts(const Value& value, const Schema& schema);

  Release release() const { return release_; }
  WorkMeter& meter() { return tools_.meter; }
  cel::Programs& programs() { return *programs_; }

 private:
  void check_keywords(WriteKind kind, const Value& resource, const Value* old, bool ratchets,
                      const Version& version, ViolationSink& sink);

  Release release_;
  Enumerations enumerations_;
  KeywordWalk::Tools tools_;
  std::unique_ptr<cel::Programs> programs_;
};

}  // namespace crdgate
