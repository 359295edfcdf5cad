#include "cli/input/exported_objects.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "cli/input/file_search.hpp"
#include "cli/input/files.hpp"
#include "system/parallel.hpp"
#include "validation/document/text.hpp"
#include "validation/impact/version_use.hpp"
#include "validation/model/names.hpp"
#include "validation/rules/built_in_names.hpp"
#include "validation/rules/bundles.hpp"

namespace crdgate {
namespace {

constexpr std::string_view how_to_export =
    "Export the objects with `kubectl get PLURAL.GROUP --all-namespaces --show-managed-fields -o yaml`";

/// What shows that an object which was in a cluster has been cut down since. Empty if nothing does.
std::string sign_of_cut(const Value& object, const Crd& crd) {
  const Version* version = crd.version(version_of(object["apiVersion"]));
  // An entry outlives a field that the CRD has stopped declaring.
  const auto is_declared = [&](std::string_view name) {
    return version == nullptr || !version->schema || version->schema->property(name) != nullptr;
  };
  const Value& metadata = object["metadata"];
  for (const Value& entry : metadata["managedFields"].items()) {
    for (const auto& [key, below] : entry["fieldsV1"].members()) {
      if (key.starts_with("f:") && !below.members().empty() && object.find(key.substr(2)) == nullptr &&
          is_declared(key.substr(2)))
        return fmt::format("lacks {}, which its managedFields name", quote(key.substr(2)));
    }
  }
  if (metadata["uid"].is_null() || !metadata["managedFields"].is_null()) return "";
  const auto is_content = [](const Member& member) { return !is_resource_field(member.key); };
  if (std::ranges::none_of(object.members(), is_content)) return "has only metadata";
  return object.find("spec") == nullptr && is_declared("spec") ? "has no spec, and no managedFields" : "";
}

/// Why a document, a List or one of its items may not show all that the cluster stores. Empty if it does.
std::string fault_of_export(const Value& value) {
  if (value.is_array()) return "";
  const std::string_view api_version = value["apiVersion"].text();
  const std::string_view kind = value["kind"].text();
  if (api_version.empty() || kind.empty())
    return "this has no apiVersion or no kind, so it was not read as an object";
  if (!is_dns_label(lower_case(kind)) || !is_dns_subdomain(api_version.substr(0, api_version.find('/'))))
    return "no cluster can hold an object with this apiVersion and kind";
  if (api_version.starts_with("meta.k8s.io/") || (api_version == "v1" && kind == "Status"))
    return fmt::format("this is a {} of the API server, not the stored objects", quote(kind));
  if (!value["metadata"]["continue"].text().empty())
    return "this list is only the first page of a longer one";
  const Value* items = value.find("items");
  if (kind == "List" && (items == nullptr || !items->is_array())) return "this List has no list of items";
  return "";
}

bool loses_text(const YamlWarning& warning) {
  using enum YamlWarning::Kind;
  return warning.kind == repeated_key || warning.kind == missing_separator || warning.kind == ignored_text;
}

Manifests read_exported_file(const FoundFile& file) {
  Manifests manifests;
  const bool is_piped = file.path == "-";
  const std::string label(is_piped ? standard_input_name : file.path);
  const auto refuse = [&](Position position, std::string cause) {
    manifests.add_error({label, position, std::move(cause)});
  };
  SourceFile& source = manifests.sources[label] = {.label = label, .path = is_piped ? "" : file.path};
  try {
    if (!file.error.empty()) throw FileError(label, {}, file.error);
    if (!file.is_named && !has_manifest_extension(file.path)) {
      throw FileError(
          label, {},
          "not read, since its name does not end in .yaml, .yml or .json. Give it an --objects of its own, or move it out of the folder");
    }
    source.bytes = read_file(file.path);
  } catch (const FileError& error) {
    refuse({}, error.cause);
    return manifests;
  }
  bool is_empty = true;
  const auto inspect = [&](const Document& document) {
    is_empty = false;
    // One error is enough for a file, which may hold thousands of objects with the same fault.
    if (!manifests.complete) return;
    const auto warning = std::ranges::find_if(document.yaml_warnings, loses_text);
    if (warning != document.yaml_warnings.end()) {
      refuse(
          warning->position,
          "a part of the export was not read: a key is repeated, a line of --- is missing, or a value starts with a YAML tag");
    } else if (const std::string fault = fault_of_export(document.value); !fault.empty()) {
      refuse(document.value.position, fmt::format("{}. {}", fault, how_to_export));
    }
  };
  manifests.parse(source, {.inspect = inspect, .arrays_hold_objects = true});
  if (is_empty && manifests.complete)
    refuse({}, fmt::format("empty, as after an export that failed. {}, or write [] if there are none",
                           how_to_export));
  return manifests;
}

/// `kubectl get all` and `kubectl get crd` print no custom resource, whatever is stored.
bool holds_only_built_in_kinds(const Manifests& manifests) {
  const auto is_built_in = [](const ObjectManifest& object) {
    const std::string_view group = object.group_and_kind().first;
    return group.find('.') == std::string_view::npos || built_in_group_named(group) != nullptr;
  };
  return !(manifests.objects.empty() && manifests.crds.empty()) &&
         std::ranges::all_of(manifests.objects, is_built_in);
}

void refuse_misspelt_kinds(Manifests& manifests, std::span<const CrdManifest> installed) {
  std::vector<const Crd*> crds;
  std::set<std::pair<std::string_view, std::string_view>> seen;
  for (const CrdManifest& manifest : installed) {
    crds.push_back(&manifest.crd);
    seen.emplace(manifest.crd.group, manifest.crd.names.kind);
  }
  for (const ObjectManifest& object : manifests.objects) {
    const Value& value = object.document.value;
    if (!seen.insert(object.group_and_kind()).second) continue;
    if (const Crd* meant = crd_meant_by(value, crds)) {
      manifests.add_error(
          {object.file, value.position,
           fmt::format(
               "no CRD has this apiVersion and kind, so the object was not checked. Did you mean the kind {} of {}?",
               quote(meant->names.kind), quote(meant->group))});
    }
  }
}

void refuse_cut_down_objects(Manifests& manifests, std::span<const CrdManifest> installed) {
  std::map<std::pair<std::string_view, std::string_view>, const Crd*> by_kind;
  for (const CrdManifest& manifest : installed)
    by_kind[{manifest.crd.group, manifest.crd.names.kind}] = &manifest.crd;
  for (const ObjectManifest& object : manifests.objects) {
    const auto crd = by_kind.find(object.group_and_kind());
    const std::string sign = crd != by_kind.end() ? sign_of_cut(object.document.value, *crd->second) : "";
    if (sign.empty()) continue;
    manifests.add_error({object.file, object.document.value.position,
                         fmt::format("this object {}, so its fields may have been cut from the export. {}",
                                     sign, how_to_export)});
    // One error is enough for a kind.
    by_kind.erase(crd);
  }
}

}  // namespace

Manifests read_exported_objects(std::span<const std::string> paths, std::span<const CrdManifest> installed) {
  constexpr SearchScope everything{.other_files = true, .hidden_files = true};
  const std::vector<FoundFile> files = find_files(paths, {}, everything);
  std::vector<Manifests> of_files(files.size());
  for_each_in_parallel(files.size(), [&](std::size_t i) { of_files[i] = read_exported_file(files[i]); });
  Manifests manifests;
  for (Manifests& of_file : of_files) manifests.append(std::move(of_file));
  if (manifests.complete) refuse_misspelt_kinds(manifests, installed);
  if (manifests.complete) refuse_cut_down_objects(manifests, installed);
  const bool has_crd_in_built_in_group = std::ranges::any_of(installed, [](const CrdManifest& manifest) {
    return built_in_group_named(manifest.crd.group) != nullptr;
  });
  if (manifests.complete && !has_crd_in_built_in_group && holds_only_built_in_kinds(manifests))
    manifests.add_error(
        {.cause = fmt::format(
             "--objects holds only kinds of Kubernetes itself, and no custom resource. {}, or write [] if there are none",
             how_to_export)});
  for (const std::string& path : paths) {
    if (find_files({&path, 1}, {}, everything).empty())
      manifests.add_error(
          {.file = path, .cause = fmt::format("this folder holds no file. {}", how_to_export)});
  }
  return manifests;
}

}  // namespace crdgate
