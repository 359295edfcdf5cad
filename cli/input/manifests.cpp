#include "cli/input/manifests.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cli/input/git.hpp"
#include "validation/document/text.hpp"
#include "validation/document/work_meter.hpp"

namespace crdgate {
namespace {

bool is_list(const Value& value) {
  const std::string_view kind = value["kind"].text();
  return kind == "List" || (kind.ends_with("List") && value["items"].is_array());
}

/// A CRD with a typo in `apiVersion` or `kind` must be an error, not skipped as some other kind.
bool is_meant_as_crd(const Value& value) {
  return lower_case(value["kind"].text()) == "customresourcedefinition" ||
         (value["apiVersion"].text().starts_with("apiextensions.k8s.io/") && value.find("spec") != nullptr);
}

bool has_miscased_kind(const Value& value) {
  return value["apiVersion"].is_string() && value["metadata"].is_object() &&
         std::ranges::any_of(value.members(), [](const Member& one) {
           return one.key != "kind" && lower_case(one.key) == "kind";
         });
}

/// Makes a document of each item of an array, with the warnings that lie in it.
std::vector<Document> take_items(Value& array, std::vector<YamlWarning>& yaml_warnings) {
  std::vector<Document> items;
  items.reserve(array.items().size());
  for (Value& item : array.items()) items.push_back({std::move(item)});
  for (YamlWarning& yaml_warning : yaml_warnings) {
    const auto next = std::ranges::upper_bound(items, yaml_warning.position, {},
                                               [](const Document& item) { return item.value.position; });
    if (next != items.begin()) std::prev(next)->yaml_warnings.push_back(std::move(yaml_warning));
  }
  return items;
}

class ManifestReader {
 public:
  ManifestReader(Manifests& manifests, const SourceFile& source, const ParseOptions& options)
      : manifests_(manifests), source_(source), options_(options), comments_(source.bytes) {}

  void read() {
    for (Document& document : parse_documents(source_.bytes, file_limits)) {
      chart_folder_ = comments_.folder_at(document.value.position.line);
      chart_ = comments_.chart_at(document.value.position.line);
      if (!chart_.empty()) manifests_.charts.try_emplace(chart_);
      std::string file = options_.relocate ? options_.relocate(document) : "";
      if (file.empty()) file = source_.label;
      add_document(file, std::move(document));
    }
  }

 private:
  void add_document(const std::string& file, Document document) {
    if (options_.inspect) options_.inspect(document);
    if (document.value.text().starts_with(lfs_pointer_start)) {
      add_error(
          file, document.value.position,
          "this is a Git LFS pointer, so the file was not read. Get it with `git lfs pull`, and for another revision with `git lfs fetch origin REVISION`");
    } else if (document.value.is_array()) {
      for (Document& item : take_items(document.value, document.yaml_warnings)) {
        if (options_.arrays_hold_objects || is_crd(item.value) || is_list(item.value))
          add_document(file, std::move(item));
      }
    } else if (is_list(document.value)) {
      add_items(file, document);
    } else {
      add(file, std::move(document));
    }
  }

  void add_items(const std::string& file, Document& list) {
    const std::string api_version(list.value["apiVersion"].text());
    std::string kind(list.value["kind"].text());
    kind.resize(kind.size() - std::string_view("List").size());
    Value* items = list.value.find("items");
    if (items == nullptr) return;
    for (Document& document : take_items(*items, list.yaml_warnings)) {
      Value& item = document.value;
      if (!kind.empty() && item.is_object() && item["kind"].is_null() && item["apiVersion"].is_null()) {
        item.set("apiVersion", api_version).position = item.position;
        item.set("kind", kind).position = item.position;
      }
      if (is_list(item)) {
        add_error(file, item.position, "kubectl refuses a List inside a List");
      } else {
        add_document(file, std::move(document));
      }
    }
  }

  void add(const std::string& file, Document document) {
    const Position position = document.value.position;
    if (is_crd(document.value)) {
      try {
        manifests_.crds.push_back({file, read_crd(std::move(document.value)),
                                   std::move(document.yaml_warnings), chart_folder_, chart_});
      } catch (const LimitExceeded& error) {
        add_error(file, position, error.what());
      }
    } else if (is_meant_as_crd(document.value)) {
      add_error(file, position,
                "a CRD needs apiVersion: apiextensions.k8s.io/v1 and kind: CustomResourceDefinition");
    } else if (document.value["kind"].is_string()) {
      manifests_.objects.push_back({file, std::move(document)});
    } else if (has_miscased_kind(document.value)) {
      add_error(file, position, "the object has no kind; write that key in lower case");
    }
  }

  void add_error(const std::string& file, Position position, std::string cause) {
    manifests_.add_error({file, position, std::move(cause)});
  }

  Manifests& manifests_;
  const SourceFile& source_;
  const ParseOptions& options_;
  SourceComments comments_;
  /// Of the document in hand.
  ChartFolder chart_folder_ = ChartFolder::none;
  std::string chart_;
};

}  // namespace

std::pair<std::string_view, std::string_view> ObjectManifest::group_and_kind() const {
  const std::string_view api_version = document.value["apiVersion"].text();
  const auto slash = api_version.find('/');
  return {api_version.substr(0, slash == std::string_view::npos ? 0 : slash), document.value["kind"].text()};
}

std::string ObjectManifest::name() const {
  return std::string(
      trim(fmt::format("{} {}", document.value["kind"].text(), document.value["metadata"]["name"].text())));
}

bool ObjectManifest::hides_a_crd() const {
  return std::ranges::any_of(document.yaml_warnings, &YamlWarning::hides_a_crd);
}

void Manifests::parse(const SourceFile& source, const ParseOptions& options) {
  try {
    ManifestReader(*this, source, options).read();
  } catch (const ParseError& error) {
    if (error.is_template && options.skips_template) {
      skipped_templates.push_back(source.label);
      stray_templates.push_back(source.label);
    } else {
      add_error({source.label, error.position, printable(error.what())});
    }
  }
}

void Manifests::add_error(InputError error) {
  complete = false;
  errors.push_back(std::move(error));
}

void Manifests::append(Manifests more) {
  std::ranges::move(more.crds, std::back_inserter(crds));
  std::ranges::move(more.objects, std::back_inserter(objects));
  std::ranges::move(more.errors, std::back_inserter(errors));
  std::ranges::move(more.skipped_patches, std::back_inserter(skipped_patches));
  std::ranges::move(more.skipped_templates, std::back_inserter(skipped_templates));
  std::ranges::move(more.stray_templates, std::back_inserter(stray_templates));
  std::ranges::move(more.unrendered, std::back_inserter(unrendered));
  sources.merge(more.sources);
  for (auto& [name, dependencies] : more.charts) charts[name].merge(dependencies);
  complete = complete && more.complete;
  lacks_subcharts = lacks_subcharts || more.lacks_subcharts;
  if (more.release) release = std::move(more.release);
}

}  // namespace crdgate
