#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "validation/document/value.hpp"
#include "validation/document/work_meter.hpp"
#include "validation/model/schema.hpp"
#include "validation/model/source.hpp"

namespace crdgate {

struct Names {
  std::string plural;
  std::string singular;
  std::string kind;
  std::string list_kind;
  std::vector<std::string> short_names;
  std::vector<std::string> categories;

  bool operator==(const Names&) const = default;
};

struct Scale {
  std::string_view spec_replicas_path;
  std::string_view status_replicas_path;
  std::string_view label_selector_path;
  Source source;
};

struct Subresources {
  bool status = false;
  std::optional<Scale> scale;
  Source source;
};

struct PrinterColumn {
  std::string_view name;
  std::string_view type;
  std::string_view format;
  std::string_view json_path;
  Source source;
};

struct SelectableField {
  std::string_view json_path;
  Source source;
};

/// What a version serves. v1beta1 may also declare it once, for all versions.
struct Serving {
  /// Shared between versions that were written alike.
  std::shared_ptr<const Schema> schema;
  std::optional<Subresources> subresources;
  std::vector<PrinterColumn> columns;
  std::vector<SelectableField> selectable_fields;

  bool has_status() const { return subresources && subresources->status; }
  const Scale* scale() const { return subresources && subresources->scale ? &*subresources->scale : nullptr; }
};

struct Version : Serving {
  std::string_view name;
  bool served = false;
  bool storage = false;
  bool deprecated = false;
  std::optional<std::string_view> deprecation_warning;
  Source source;
};

struct ServiceReference {
  std::string_view namespace_name;
  std::string_view name;
  std::string_view path;
  std::int64_t port = 443;
};

struct WebhookClient {
  std::optional<std::string_view> url;
  std::optional<ServiceReference> service;
  /// Decoded from base64.
  std::string ca_bundle;
  Source source;
};

struct Conversion {
  std::string_view strategy = "None";
  std::optional<WebhookClient> client;
  std::vector<std::string_view> review_versions;
  Source source;

  /// The webhook's URL, or its Service as `NAMESPACE/NAME:PORT/PATH`. Empty if there is none.
  std::string address() const;
  /// The version of ConversionReview that the API server sends: the first of `review_versions` that it knows.
  std::optional<std::string_view> review_version() const;
  bool by_webhook() const { return strategy == "Webhook"; }
};

struct Condition {
  std::string_view type;
  std::string_view status;
  std::string_view reason;
  std::string_view message;
};

struct Status {
  std::vector<Condition> conditions;
  Names accepted_names;
  std::vector<std::string_view> stored_versions;

  const Condition* condition(std::string_view type) const;
  bool is_true(std::string_view type) const;
};

/// What only a v1beta1 manifest can say, or leave out.
struct V1beta1Layout {
  bool scope_omitted = false;
  /// `spec.version`.
  std::string_view version;
  bool lists_versions = false;
  /// The top-level declarations, and each version's own before it inherited them.
  Serving shared;
  std::vector<Serving> own;
};

/// A part of a manifest that the model has no place for.
struct DecodingFault {
  enum class Kind { wrong_type, unknown_field };

  Kind kind;
  std::string_view version;
  std::string field;
  /// The key at fault.
  std::string_view key;
  /// For a wrong type, what was expected. For an unknown field, the nearest known one, if any.
  std::string_view hint;
  Value::Kind found;
  /// Below `items` or `additionalProperties`, where the server drops an unknown field in silence.
  bool unreported = false;
  /// An unknown keyword whose value has a `type`: it may belong under `properties`.
  bool looks_like_property = false;
  /// A property that has a keyword's name and is no schema: it may belong beside `properties`.
  bool looks_like_keyword = false;
  /// For an unknown field that the object one level up knows and lacks: its place there.
  std::string belongs_at;
  Position position;
};

/// A CustomResourceDefinition of either API version, with the server's defaults filled in, not yet known to
/// be valid.
struct Crd {
  const Version* version(std::string_view version_name) const;
  const Version* storage_version() const;
  /// The version to list objects at: the storage version if it is served, else the first that is.
  const Version* readable_version() const;
  /// The served version that kubectl uses unless it is told another.
  const Version* preferred_version() const;

  /// A manifest that has never been in a cluster has no status, and is taken to have been installed as it
  /// stands.
  bool is_established() const;
  /// False if the API server has never accepted its names, and so has never served it.
  bool may_have_objects() const;
  std::vector<std::string_view> stored_versions() const;

  std::string_view annotation(std::string_view key) const { return metadata()["annotations"][key].text(); }
  std::string_view label(std::string_view key) const { return metadata()["labels"][key].text(); }
  std::int64_t generation() const { return metadata()["generation"].integer(); }
  bool is_terminating() const { return !metadata()["deletionTimestamp"].is_null(); }
  /// The same ObjectMeta as any resource has, so `objects/` validates it.
  const Value& metadata() const { return (*document)["metadata"]; }

  std::string_view api_version;
  std::string_view name;
  std::string_view group;
  std::string_view scope;
  Names names;
  std::vector<Version> versions;
  /// The server keeps one schema for all the versions: see merging.hpp.
  bool has_merged_schemas = false;
  Conversion conversion;
  bool preserve_unknown_fields = false;
  Status status;
  std::optional<V1beta1Layout> v1beta1;
  std::vector<DecodingFault> decoding_faults;

  Source source;
  /// Owns what every view in the model points at.
  std::shared_ptr<const Value> document;
};

/// Whether a document's `kind` and API group are a CRD's.
bool is_crd(const Value& document);

/// Whether two CRD documents define the same API. The same text of `spec` means something else in v1beta1
/// than in v1: only v1 prunes by default.
bool has_same_spec(const Value& one, const Value& other);

/// Takes any value: what does not fit goes to `decoding_faults`. Throws LimitExceeded for too many schemas.
Crd read_crd(Value document);
Crd read_crd(std::shared_ptr<const Value> document, const Limits& limits = {});

/// A bare schema, for a caller that has no CRD. It is a view of `document`, and faults are passed over.
Schema read_schema(const Value& document);
Schema read_schema(Value&&) = delete;

}  // namespace crdgate
