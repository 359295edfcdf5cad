#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "validation/document/value.hpp"
#include "validation/model/list_status.hpp"

namespace crdgate {

/// From least to most serious.
enum class Severity { off, info, warning, error };
enum class Category { invalid, defect, upgrade, advice };

std::string_view name_of(Severity severity);
std::string_view name_of(Category category);
std::optional<Severity> severity_named(std::string_view name);

/// A case that a rule flags and a near miss that it passes, as fragments of YAML. The tests run both.
struct Example {
  /// What the fragments stand for: the schema of `.spec`, or the root schema; changes to a working scale
  /// subresource, version, `spec` or whole CRD; or a custom resource, with `before` as the schema of its
  /// `.spec`. For a deletion, each is the one object that is stored, if any. Following text comes after a
  /// sound CRD in its file. Packaging is what Helm prints before a sound CRD, or a kustomization beside it.
  enum class Part { field, root, scale, version, spec, crd, resource, deletion, following_text, packaging };

  Part part = Part::field;
  std::string_view bad;
  std::string_view good;
  /// For an update: the same part of the CRD that is stored, and the content of an object stored under it.
  std::string_view before;
  std::string_view stored;
  /// The `spec` of another CRD that is installed.
  std::string_view installed;
  std::string_view policy;
  /// A Service that exists, as `NAMESPACE/NAME`.
  std::string_view service;

  /// What crdgate lacks in the bad case only: the right to list CRDs, the webhook's right to list the CRD's
  /// objects, or the user's right to ask about that.
  enum class MissingRight { none, list_crds, webhook_lists_objects, review_access };
  MissingRight missing_right = MissingRight::none;

  /// For a rule about size: in each case, `.spec` gets a description of this many characters.
  std::size_t bad_description_length = 0;
  std::size_t good_description_length = 0;
};

struct Rule {
  /// Public API: policies, waivers and dashboards name it.
  std::string_view id;
  Category category;
  /// The default. For a rule that depends on stored objects, its severity when some are harmed.
  Severity severity;
  /// What it flags, in one sentence, and what goes wrong otherwise.
  std::string_view what;
  std::string_view why;
  Example example;
};

struct HarmedObject {
  enum class Effect { loses_data, invalid };

  std::string namespace_name;
  std::string name;
  Effect effect;
  std::string path;
  /// Every write to it is refused, even one that changes nothing.
  bool frozen = false;
  /// For the end of a version: the field managers that write the object through it.
  std::vector<std::string> managers;

  /// "prod/nightly", or the bare name of a cluster-scoped object.
  std::string qualified_name() const;
};

std::string_view name_of(HarmedObject::Effect effect);

/// The worst that a change can do to what is stored.
enum class Risk { none, changes_behaviour, breaks_clients, refuses_values, drops_data, loses_objects };

/// How much it matters what a change does to an object. Only `serious` denies.
enum class HarmLevel {
  none,
  /// It may be no harm at all: an empty object that seems to mean nothing is lost, or the client that used an
  /// ended version may be gone.
  doubtful,
  /// A value under `status` is refused, or is lost after notice; or the harm needs a write through a version
  /// that the object's clients are not known to use.
  minor,
  serious,
};

/// What is known of a change and of the objects that it meets. Its finding's severity follows from this.
struct Evidence {
  /// The change is risky, every object was tried, and none is harmed.
  bool shows_no_harm() const {
    return risk > Risk::changes_behaviour && found == HarmLevel::none &&
           scan == ListStatus::Outcome::complete;
  }

  Risk risk = Risk::changes_behaviour;
  HarmLevel found = HarmLevel::none;
  /// The worst that an object which was not checked could suffer.
  HarmLevel possible = HarmLevel::serious;
  ListStatus::Outcome scan = ListStatus::Outcome::complete;
  std::size_t objects_read = 0;

  auto operator<=>(const Evidence&) const = default;
};

struct Change;
struct ExampleObject;

struct Finding {
  const Rule* rule;
  /// Set by `assign_severities` alone.
  Severity severity = Severity::off;
  std::string crd;
  /// Empty if it concerns the whole CRD.
  std::string version;
  /// A field of the custom resource, such as `.spec.ports[*].name`, or, with no leading dot, one of the CRD
  /// itself.
  std::string field;
  /// One line each, with users' text made printable.
  std::string message;
  std::string fix;
  Position position;
  /// If the fault is inside the string whose key is at `position`: see scalar_position.hpp.
  std::optional<std::size_t> inside_value;
  /// For a sample that a CEL rule refuses, where that rule is in the CRD's file.
  Position rule_position;
  /// `objects` may name fewer than were harmed, so that the webhook's memory is bounded.
  std::size_t harmed_count = 0;
  std::vector<HarmedObject> objects;
  /// The version of the stored CRD that they were read at, if it was chosen for them.
  std::string read_at;
  /// A conversion webhook would make it untrue.
  bool assumes_no_webhook = false;
  /// The message says that something was not checked.
  bool is_incomplete = false;
  /// An exemption or a waiver covers it.
  bool is_suppressed = false;
  /// It breaks nothing of the release that the request names.
  bool is_unreleased = false;
  /// In an audit for a later release: the cluster's present release does not have it.
  bool follows_upgrade = false;
  /// In an author's check: the change was not proved harmless, and no example of its harm was found.
  bool is_undecided = false;
  /// For a finding about an update or a deletion.
  std::optional<Evidence> evidence;
  /// The change that it judges, if any. The verdict's plan owns it.
  const Change* change = nullptr;
  /// That of the change, or empty.
  std::string fingerprint;
  /// In an author's check: an object that the change harms, if one was found.
  std::shared_ptr<const ExampleObject> example;
};

using Findings = std::vector<Finding>;

}  // namespace crdgate
