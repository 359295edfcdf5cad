#include "validation/objects/metadata.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/model/names.hpp"
#include "validation/objects/object_meta.hpp"

namespace crdgate {
namespace {

constexpr std::size_t most_annotation_bytes = 262'144;
constexpr std::string_view word = "at most 63 letters and digits, with -, _ and . between them";

struct MetadataCheck {
  void fail(const Path& path, const Value& value, std::string detail) const {
    sink.add(path, value, ServerCheck::metadata, std::move(detail));
  }

  void fail_name(const Path& path, const Value& value, std::string_view verb) const {
    fail(path, value, fmt::format("must {} {}, after an optional DNS subdomain and /", verb, word));
  }

  void labels(const Value& map, const Path& path) const {
    for (const auto& [key, value] : map.members()) {
      if (!is_qualified_name(key)) fail_name(path.entry(key), value, "have a key of");
      if (!value.text().empty() && !is_label_word(value.text())) {
        fail(path.entry(key), value, fmt::format("must be empty, or {}", word));
      }
    }
  }

  void annotations(const Value& map, const Path& path) const {
    std::size_t bytes = 0;
    for (const auto& [key, value] : map.members()) {
      if (!is_qualified_name(lower_case(key))) fail_name(path.entry(key), value, "have a key of");
      bytes += key.size() + value.text().size();
    }
    if (bytes > most_annotation_bytes) {
      fail(path, map, fmt::format("must hold at most {} bytes in all", most_annotation_bytes));
    }
  }

  void finalizers(const Value& list, const Path& path) const {
    std::size_t index = 0;
    for (const Value& name : list.items()) {
      if (!is_qualified_name(name.text())) fail_name(path.index(index), name, "be");
      ++index;
    }
    const auto holds = [&](std::string_view name) {
      return std::ranges::count(list.items(), name, &Value::text) != 0;
    };
    if (holds("orphan") && holds("foregroundDeletion")) {
      fail(path, list, "must not hold both orphan and foregroundDeletion");
    }
  }

  void owner(const Value& reference, const Path& path) const {
    const auto api_version = split(reference["apiVersion"].text(), '/');
    if (api_version.size() > 2 || api_version.back().empty()) {
      fail(path.key("apiVersion"), reference, "must be VERSION or GROUP/VERSION");
    }
    for (const std::string_view key : {"kind", "name", "uid"}) {
      if (reference[key].text().empty()) fail(path.key(key), reference, "is required");
    }
    if (reference["apiVersion"].text() == "v1" && reference["kind"].text() == "Event") {
      fail(path, reference, "must not be an Event");
    }
  }

  void owners(const Value& list, const Path& path) const {
    std::size_t index = 0;
    std::size_t controllers = 0;
    for (const Value& reference : list.items()) {
      owner(reference, path.index(index++));
      if (reference["controller"].boolean()) ++controllers;
    }
    if (controllers > 1) fail(path, list, "must hold at most one controller");
  }

  void common(const Value& metadata, const Path& path) const {
    labels(metadata["labels"], path.key("labels"));
    annotations(metadata["annotations"], path.key("annotations"));
    finalizers(metadata["finalizers"], path.key("finalizers"));
    owners(metadata["ownerReferences"], path.key("ownerReferences"));
  }

  /// The server sets or checks these elsewhere for a resource of its own.
  void identity(const Value& metadata, const Path& path) const {
    for (const std::string_view key : {"name", "generateName"}) {
      const std::string_view name = metadata[key].text();
      if (name.find_first_of("/%") != std::string_view::npos ||
          (key == "name" && (name == "." || name == ".."))) {
        fail(path.key(key), metadata[key], "must not hold / or %, nor be . or ..");
      }
    }
    if (const Value& name = metadata["namespace"]; !name.text().empty() && !is_host_label(name.text())) {
      fail(path.key("namespace"), name, "must be a DNS label");
    }
    if (metadata["generation"].integer() < 0) {
      fail(path.key("generation"), metadata["generation"], "must not be negative");
    }
    const Path managers = path.key("managedFields");
    std::size_t index = 0;
    for (const Value& manager : metadata["managedFields"].items()) {
      if (manager["operation"].text() != "Apply" && manager["operation"].text() != "Update") {
        fail(managers.index(index), manager, "must have the operation Apply or Update");
      }
      ++index;
    }
  }

  ViolationSink& sink;
};

}  // namespace

Violations check_metadata(const Value& metadata, const Path& path) {
  ViolationSink sink;
  MetadataCheck{sink}.common(metadata, path);
  return sink.take().violations;
}

void check_object_meta(const Value& metadata, const Path& path, ViolationSink& sink) {
  const MetadataCheck check{sink};
  if (!metadata.is_null() && !metadata.is_object()) check.fail(path, metadata, "must be an object");
  for (const auto& [key, value] : metadata.members()) {
    if (const auto wanted = metadata_type_wanted(key, value)) {
      check.fail(path.key(key), value, fmt::format("must be {}", *wanted));
    }
  }
  check.common(metadata, path);
}

void check_embedded_resource(const Value& resource, const Path& path, ViolationSink& sink) {
  const auto fail = [&](std::string_view key, std::string detail) {
    const Value* member = resource.find(key);
    sink.add(path.key(key), member != nullptr ? *member : resource, Keyword::embedded_resource,
             member != nullptr ? std::move(detail) : "is required");
  };
  const std::string_view api_version = resource["apiVersion"].text();
  if (api_version.empty() || std::ranges::count(api_version, '/') > 1) {
    fail("apiVersion", "must be VERSION or GROUP/VERSION");
  }
  if (!is_dns_label(lower_case(resource["kind"].text()))) {
    fail("kind", "must be a letter, then at most 62 letters, digits and inner hyphens");
  }
  const Path metadata = path.key("metadata");
  check_object_meta(resource["metadata"], metadata, sink);
  MetadataCheck{sink}.identity(resource["metadata"], metadata);
}

}  // namespace crdgate
