#include "validation/objects/metadata.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "validation/document/text.hpp"
#include "validation/formats/go_text.hpp"
#include "validation/formats/name_complaints.hpp"
#include "validation/model/names.hpp"
#include "validation/objects/causes.hpp"
#include "validation/objects/object_meta.hpp"

namespace crdgate {
namespace {

constexpr std::size_t most_annotation_bytes = 262'144;
constexpr std::string_view word = "at most 63 letters and digits, with -, _ and . between them";

/// Go's `%#v` of a list of strings.
std::string go_string_list(const Value& list) {
  return "[]string" + go_syntax(list).substr(go_type(list).size());
}

/// Each fault is told twice: `fail` has crdgate's words, and the functions named `say` have the server's.
struct MetadataCheck {
  void fail(const Path& path, const Value& value, std::string detail,
            ServerCheck constraint = ServerCheck::metadata) const {
    sink.add(path, value, constraint, std::move(detail));
  }

  void fail_name(const Path& path, const Value& value, std::string_view verb) const {
    fail(path, value, fmt::format("must {} {}, after an optional DNS subdomain and /", verb, word));
  }

  void say(const Path& path, Cause::Reason reason, std::string detail, std::string value = {}) const {
    if (sink.causes != nullptr)
      sink.causes->add({check, reason, sink.causes->field(path), std::move(value), std::move(detail)});
  }

  void say_invalid(const Path& path, const Value& value, std::string detail) const {
    if (sink.causes != nullptr)
      say(path, Cause::Reason::invalid, std::move(detail), sink.causes->shown(value));
  }

  /// `checked` is what the server tests in place of the name.
  void say_complaints(const Path& path, std::string_view name, NameCheck complain,
                      std::string_view checked) const {
    if (sink.causes == nullptr) return;
    for (std::string& one : complain(checked, sink.causes->release()))
      say_invalid(path, name, std::move(one));
  }

  bool says_since(Release release) const {
    return sink.causes != nullptr && sink.causes->release() >= release;
  }

  void labels(const Value& map, const Path& path) const {
    for (const auto& [key, value] : map.members()) {
      if (!is_qualified_name(key)) {
        fail_name(path.entry(key), value, "have a key of");
        say_complaints(path, key, qualified_name_complaints, key);
      }
      if (!value.text().empty() && !is_label_word(value.text())) {
        fail(path.entry(key), value, fmt::format("must be empty, or {}", word));
        say_complaints(path, value.text(), label_value_complaints, value.text());
      }
    }
  }

  void annotations(const Value& map, const Path& path) const {
    std::size_t bytes = 0;
    for (const auto& [key, value] : map.members()) {
      if (const std::string lowered = lower_case(key); !is_qualified_name(lowered)) {
        fail_name(path.entry(key), value, "have a key of");
        say_complaints(path, key, qualified_name_complaints, lowered);
      }
      bytes += key.size() + value.text().size();
    }
    if (bytes > most_annotation_bytes) {
      fail(path, map, fmt::format("must hold at most {} bytes in all", most_annotation_bytes));
      say(path, Cause::Reason::too_long,
          says_since(wording_since::length_in_bytes)
              ? sink.causes->too_long_detail(most_annotation_bytes)
              : fmt::format("must have at most {} bytes", most_annotation_bytes));
    }
  }

  void finalizers(const Value& list, const Path& path) const {
    std::size_t index = 0;
    for (const Value& name : list.items()) {
      if (!is_qualified_name(name.text())) {
        fail_name(path.index(index), name, "be");
        say_complaints(path, name.text(), qualified_name_complaints, name.text());
      }
      ++index;
    }
    const auto holds = [&](std::string_view name) {
      return std::ranges::count(list.items(), name, &Value::text) != 0;
    };
    if (holds("orphan") && holds("foregroundDeletion")) {
      fail(path, list, "must not hold both orphan and foregroundDeletion");
      say(path, Cause::Reason::invalid, "finalizer orphan and foregroundDeletion cannot be both set",
          says_since(wording_since::json_values) ? go_json(list) : go_string_list(list));
    }
  }

  /// The server's causes have no index.
  void owner(const Value& reference, const Path& list, std::size_t index) const {
    const Path path = list.index(index);
    const auto api_version = split(reference["apiVersion"].text(), '/');
    if (api_version.size() > 2 || api_version.back().empty()) {
      fail(path.key("apiVersion"), reference, "must be VERSION or GROUP/VERSION");
      say_invalid(list.key("apiVersion"), reference["apiVersion"].text(), "version must not be empty");
    }
    for (const std::string_view key : {"kind", "name", "uid"}) {
      if (!reference[key].text().empty()) continue;
      fail(path.key(key), reference, "is required");
      say_invalid(list.key(key), "",
                  says_since(wording_since::json_values) ? "must not be empty"
                                                         : fmt::format("{} must not be empty", key));
    }
    if (reference["apiVersion"].text() == "v1" && reference["kind"].text() == "Event") {
      fail(path, reference, "must not be an Event");
      say_invalid(list, reference, "/v1, Kind=Event is disallowed from being an owner");
    }
  }

  void owners(const Value& list, const Path& path) const {
    std::size_t index = 0;
    std::vector<std::string> controllers;
    for (const Value& reference : list.items()) {
      owner(reference, path, index++);
      if (reference["controller"].boolean())
        controllers.push_back(fmt::format("{}/{}", reference["kind"].text(), reference["name"].text()));
    }
    if (controllers.size() < 2) return;
    fail(path, list, "must hold at most one controller");
    say_invalid(
        path, list,
        fmt::format(
            R"(Only one reference can have Controller set to true. Found "true" in references for {} and {})",
            controllers[0], controllers[1]));
  }

  void common(const Value& metadata, const Path& path) const {
    labels(metadata["labels"], path.key("labels"));
    annotations(metadata["annotations"], path.key("annotations"));
    owners(metadata["ownerReferences"], path.key("ownerReferences"));
    finalizers(metadata["finalizers"], path.key("finalizers"));
  }

  void namespace_name(const Value& name, const Path& path, std::string detail, ServerCheck constraint) const {
    if (name.text().empty() || is_host_label(name.text())) return;
    fail(path, name, std::move(detail), constraint);
    say_complaints(path, name.text(), host_label_complaints, name.text());
  }

  /// The server sets or checks these elsewhere for a resource of its own.
  void embedded_identity(const Value& metadata, const Path& path) const {
    for (const std::string_view key : {"generateName", "name"}) {
      const std::string_view name = metadata[key].text();
      const bool is_reserved = key == "name" && (name == "." || name == "..");
      if (!is_reserved && name.find_first_of("/%") == std::string_view::npos) continue;
      fail(path.key(key), metadata[key], "must not hold / or %, nor be . or ..");
      if (is_reserved) say_invalid(path.key(key), name, fmt::format("may not be '{}'", name));
      for (const char c : {'/', '%'}) {
        if (name.find(c) != std::string_view::npos)
          say_invalid(path.key(key), name, fmt::format("may not contain '{}'", c));
      }
    }
    namespace_name(metadata["namespace"], path.key("namespace"), "must be a DNS label",
                   ServerCheck::metadata);
    if (const Value& generation = metadata["generation"]; generation.integer() < 0) {
      fail(path.key("generation"), generation, "must not be negative");
      say_invalid(path.key("generation"), generation, "must be greater than or equal to 0");
    }
  }

  void managers(const Value& list, const Path& path) const {
    std::size_t index = 0;
    for (const Value& manager : list.items()) {
      const Path entry = path.index(index++);
      const std::string_view operation = manager["operation"].text();
      if (operation == "Apply" || operation == "Update") continue;
      fail(entry, manager, "must have the operation Apply or Update");
      say_invalid(entry.key("operation"), operation, "must be `Apply` or `Update`");
    }
  }

  /// `complaint` is the server's, for a text that is not empty.
  void type_meta(const Value& resource, const Path& path, std::string detail, std::string complaint) const {
    const Value* member = resource.find(path.name());
    sink.add(path, member != nullptr ? *member : resource, Keyword::embedded_resource,
             member != nullptr ? std::move(detail) : "is required");
    if (member == nullptr)
      return say(path, Cause::Reason::required,
                 says_since(wording_since::json_values) ? "" : "must not be empty");
    say_invalid(path, *member, member->text().empty() ? "must not be empty" : std::move(complaint));
  }

  ViolationSink& sink;
  Cause::Check check = Cause::Check::metadata;
};

}  // namespace

Violations check_metadata(const Value& metadata, const Path& path) {
  ViolationSink sink;
  MetadataCheck{sink}.common(metadata, path);
  return sink.take().violations;
}

void check_metadata_types(const Value& metadata, const Path& path, ViolationSink& sink) {
  const MetadataCheck check{sink};
  if (!metadata.is_null() && !metadata.is_object()) check.fail(path, metadata, "must be an object");
  for (const auto& [key, value] : metadata.members()) {
    if (const auto wanted = metadata_type_wanted(key, value)) {
      check.fail(path.key(key), value, fmt::format("must be {}", *wanted));
    }
  }
}

void check_object_meta(const Value& metadata, const Path& path, ViolationSink& sink) {
  check_metadata_types(metadata, path, sink);
  MetadataCheck{sink}.common(metadata, path);
}

void check_resource_name(const Value& resource, ViolationSink& sink) {
  const MetadataCheck check{sink};
  const Value& metadata = resource["metadata"];
  const Path root;
  const Path path = root.key("metadata");
  const Value& prefix = metadata["generateName"];
  if (!prefix.text().empty() && !is_dns_subdomain(as_whole_name(prefix.text()))) {
    check.fail(path.key("generateName"), prefix, "cannot start a DNS subdomain", ServerCheck::name);
    check.say_complaints(path.key("generateName"), prefix.text(), subdomain_complaints,
                         as_whole_name(prefix.text()));
  }
  // A name of another type is reported with the other types.
  if (const Value& name = metadata["name"]; name.is_null()) {
    check.fail(path.key("name"), metadata.is_null() ? resource : metadata, "is missing", ServerCheck::name);
    check.say(path.key("name"), Cause::Reason::required, "name or generateName is required");
  } else if (name.is_string() && !is_dns_subdomain(name.text())) {
    check.fail(path.key("name"), name, "is not a DNS subdomain", ServerCheck::name);
    check.say_complaints(path.key("name"), name.text(), subdomain_complaints, name.text());
  }
  check.namespace_name(metadata["namespace"], path.key("namespace"), "is not a DNS label", ServerCheck::name);
}

void check_new_finalizers(const Value& metadata, const Value& old_metadata, ViolationSink& sink) {
  if (old_metadata["deletionTimestamp"].is_null()) return;
  std::set<std::string_view> names;
  for (const Value& name : metadata["finalizers"].items()) names.insert(name.text());
  for (const Value& name : old_metadata["finalizers"].items()) names.erase(name.text());
  if (names.empty()) return;
  const MetadataCheck check{sink};
  const Path root;
  const Path path = root.key("metadata");
  check.fail(path.key("finalizers"), metadata["finalizers"],
             "must gain no item, since the object is being deleted");
  check.say(path.key("finalizers"), Cause::Reason::forbidden,
            "no new finalizers can be added if the object is being deleted, found new finalizers " +
                go_string_list(Value::array({names.begin(), names.end()})));
}

void check_embedded_resource(const Value& resource, const Path& path, ViolationSink& sink) {
  const MetadataCheck check{sink, Cause::Check::embedded_resources};
  const std::string_view api_version = resource["apiVersion"].text();
  if (api_version.empty() || std::ranges::count(api_version, '/') > 1) {
    check.type_meta(resource, path.key("apiVersion"), "must be VERSION or GROUP/VERSION",
                    fmt::format("unexpected GroupVersion string: {}", api_version));
  }
  if (const std::string kind = lower_case(resource["kind"].text()); !is_dns_label(kind)) {
    check.type_meta(resource, path.key("kind"),
                    "must be a letter, then at most 62 letters, digits and inner hyphens",
                    fmt::format("may have mixed case, but should otherwise match: {}",
                                fmt::join(dns_label_complaints(kind, newest_release), ",")));
  }
  const Value& metadata = resource["metadata"];
  const Path inner = path.key("metadata");
  check_metadata_types(metadata, inner, sink);
  check.embedded_identity(metadata, inner);
  check.common(metadata, inner);
  check.managers(metadata["managedFields"], inner.key("managedFields"));
}

}  // namespace crdgate
