#include "validation/objects/write.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "validation/document/yaml_scalar.hpp"
#include "validation/formats/go_text.hpp"
#include "validation/objects/metadata.hpp"
#include "validation/objects/normalize.hpp"
#include "validation/objects/object_meta.hpp"

namespace crdgate {
namespace {

/// The members of `metadata` that a client cannot set.
constexpr std::array<std::string_view, 8> servers_metadata{"creationTimestamp", "deletionGracePeriodSeconds",
                                                           "deletionTimestamp", "generation",
                                                           "managedFields",     "resourceVersion",
                                                           "selfLink",          "uid"};

/// A read drops the ill-typed parts of an embedded resource, but a request that has any is refused.
void check_embedded_types(const Value& value, const Schema& schema, const Path& path, ViolationSink& sink) {
  if (schema.embedded_resource && !path.is_root()) {
    const auto refuse = [&](std::string_view key, std::string error) {
      sink.causes->add_invalid(Cause::Check::decoding, sink.causes->field(path.key(key)), value[key],
                               std::move(error));
    };
    for (const std::string_view key : {"apiVersion", "kind"}) {
      if (value.find(key) == nullptr || value[key].is_string()) continue;
      // A declared null is dropped first.
      if (const Schema* declared = schema.property(key); declared != nullptr && value[key].is_null())
        continue;
      sink.add(path.key(key), value[key], Keyword::embedded_resource, "must be a string");
      refuse(key, "must be a string");
    }
    if (auto error = metadata_decoding_error(value["metadata"])) {
      check_metadata_types(value["metadata"], path.key("metadata"), sink);
      refuse("metadata", std::move(*error));
    }
  }
  for (std::size_t i = 0; schema.items && i < value.items().size(); ++i)
    check_embedded_types(value.items()[i], *schema.items, path.index(i), sink);
  for (const auto& [key, member] : value.members()) {
    if (const Schema* declared = schema.property(key)) {
      check_embedded_types(member, *declared, path.key(key), sink);
    } else if (schema.additional_properties) {
      check_embedded_types(member, *schema.additional_properties, path.entry(key), sink);
    }
  }
}

void decode_request(WriteRequest& request, ViolationSink& sink, WorkMeter& meter) {
  const Path root;
  Value& object = request.object;
  if (auto error = metadata_decoding_error(object["metadata"]))
    sink.causes->add({.check = Cause::Check::decoding, .detail = std::move(*error)});
  if (request.version.schema) check_embedded_types(object, *request.version.schema, root, sink);
  if (Value* metadata = object.find("metadata")) {
    discard_unknown_metadata(*metadata, root.key("metadata"), request.on_unknown_field);
    discard_empty_metadata(*metadata);
  }
  // Normalizing also drops nulls and empty values, which are no unknown fields.
  if (request.version.schema && !request.crd.preserve_unknown_fields)
    prune(object, *request.version.schema, true, request.on_unknown_field);
  normalize_resource(
      object, request.crd, request.version, meter, [&](const Path& path, const Value& dropped) {
        if (request.on_unknown_field && !dropped.is_null() && path.last_step() == Step::Kind::other_members)
          request.on_unknown_field(path, dropped);
      });
}

/// A read applies the defaults of the storage version only.
Value read_from_storage(Value object, const Crd& crd, const Version& version, WorkMeter& meter) {
  const Version* storage = crd.storage_version();
  if (storage == nullptr || crd.conversion.by_webhook()) storage = &version;
  make_whole_numbers_integers(object);
  normalize_resource(object, crd, *storage, meter);
  if (storage != &version) prune_resource(object, crd, version);
  return object;
}

void copy_member(std::string_view key, const Value& from, Value& to) {
  if (const Value* member = from.find(key)) {
    to.set(key, *member);
  } else {
    to.erase(key);
  }
}

/// Metadata that cannot be decoded is left for validation to report.
Value* decoded_metadata(Value& object) {
  if (metadata_decoding_error(object["metadata"])) return nullptr;
  if (object["metadata"].is_null()) object.set("metadata", Value::object()).position = object.position;
  return object.find("metadata");
}

void prepare_create(Value& object, const Crd& crd, const Version& version) {
  if (version.has_status()) object.erase("status");
  Value* metadata = decoded_metadata(object);
  if (metadata == nullptr) return;
  for (const std::string_view key : servers_metadata) metadata->erase(key);
  metadata->set("generation", 1);
  if (const Value prefix = (*metadata)["generateName"]; prefix.is_string() && (*metadata)["name"].is_null()) {
    // The server adds five random characters, and keeps the name within 63.
    metadata->set("name", fmt::format("{}x7k2p", prefix.text().substr(0, 58))).position = prefix.position;
  }
  if (crd.scope == "Cluster") {
    metadata->erase("namespace");
  } else if (metadata->find("namespace") == nullptr) {
    metadata->set("namespace", "default");
  }
}

bool differ_outside_metadata(const Value& one, const Value& other) {
  return !std::ranges::equal(one.members(), other.members(), [](const Member& a, const Member& b) {
    return a.key == b.key && (a.key == "metadata" || a.value == b.value);
  });
}

void prepare_update(Value& object, const Value& old, const Version& version) {
  if (version.has_status()) copy_member("status", old, object);
  Value* metadata = decoded_metadata(object);
  if (metadata == nullptr) return;
  for (const std::string_view key : servers_metadata) copy_member(key, old["metadata"], *metadata);
  for (const std::string_view key : {"name", "namespace"}) copy_member(key, old["metadata"], *metadata);
  if (differ_outside_metadata(object, old))
    metadata->set("generation", old["metadata"]["generation"].integer() + 1);
}

void prepare_status_write(Value& object, const Value& old, ViolationSink& sink) {
  const Path root;
  check_metadata_types(object["metadata"], root.key("metadata"), sink);
  const Value sent = std::exchange(object, old);
  copy_member("status", sent, object);
}

std::string refusal_of(const WriteRequest& request, std::span<const Cause> causes) {
  const Crd& crd = request.crd;
  if (causes.front().check == Cause::Check::decoding) {
    return fmt::format("{0} in version {1} cannot be handled as a {0}: {2}", crd.names.kind,
                       go_quoted(request.version.name), causes.front().text());
  }
  std::vector<std::string> texts;
  texts.reserve(causes.size());
  for (const Cause& cause : causes) texts.push_back(cause.text());
  return fmt::format("{}.{} {} is invalid: {}", crd.names.kind, crd.group,
                     go_quoted(request.object["metadata"]["name"].text()),
                     texts.size() == 1 ? texts.front() : fmt::format("[{}]", fmt::join(texts, ", ")));
}

}  // namespace

WriteResult write_object(WriteRequest request, Validator& validator) {
  WorkMeter& meter = validator.meter();
  WriteResult result;
  Causes causes(validator.release());
  ViolationSink sink;
  sink.causes = &causes;
  sink.passed_rules = &result.passed_rules;

  Value& object = request.object;
  decode_request(request, sink, meter);
  std::optional<Value> old;
  if (request.kind == WriteKind::create) {
    prepare_create(object, request.crd, request.version);
    check_resource_name(object, sink);
  } else {
    old = read_from_storage(*request.old, request.crd, request.version, meter);
    request.kind == WriteKind::update ? prepare_update(object, *old, request.version)
                                      : prepare_status_write(object, *old, sink);
    check_new_finalizers(object["metadata"], (*old)["metadata"], sink);
  }
  validator.check_write(request.kind, object, old ? &*old : nullptr, request.version, sink);

  Validation found = sink.take();
  result.violations = std::move(found.violations);
  result.unchecked = std::move(found.unchecked);
  result.causes = causes.take();
  if (!result.causes.empty()) result.refusal = refusal_of(request, result.causes);
  if (!result.is_refused() && result.unchecked.empty())
    result.stored = read_from_storage(std::move(object), request.crd, request.version, meter);
  return result;
}

}  // namespace crdgate
