#include <fmt/format.h>

#include "validation/document/base64.hpp"
#include "validation/document/text.hpp"
#include "validation/document/work_meter.hpp"
#include "validation/model/decoder.hpp"
#include "validation/model/merging.hpp"

namespace crdgate {
namespace {

using Kind = Value::Kind;

/// For versions, columns and their like. Real CRDs have a dozen at most.
constexpr std::size_t max_list_length = 1000;

/// An object of the manifest outside schemas, with the way to those inside it.
class Section : public Fields {
 public:
  Section(Decoding& decoding, const Path& path, const Value& object)
      : Fields(Decoder(decoding, path, false), object), decoding_(decoding), path_(path) {}

  /// Calls `read(section)` if the key holds an object.
  template <typename Read>
  void object(std::string_view key, Read read) {
    const Value& value = raw(key);
    if (decoder().expect(key, value, Kind::object)) enter(path_.key(key), value, read);
  }

  template <typename Read>
  void objects(std::string_view key, Read read) {
    const Path list_path = path_.key(key);
    const auto items = decoder().list(key, raw(key));
    if (items.size() > max_list_length) {
      throw LimitExceeded(fmt::format("{} has more than the limit of {} entries", key, max_list_length));
    }
    for (std::size_t i = 0; i < items.size(); ++i) {
      decoder().expect(key, items[i], Kind::object);
      enter(list_path.index(i), items[i], read);
    }
  }

  void text_map(std::string_view key) {
    const Value& map = raw(key);
    decoder().expect(key, map, Kind::object);
    const Path map_path = path_.key(key);
    for (const auto& [name, value] : map.members()) Decoder(decoding_, map_path, false).text(name, value);
  }

  Decoding& decoding() { return decoding_; }

  /// Returns how many unknown fields it has added to the faults.
  std::size_t finish_section() {
    for (const std::size_t index : unknown_one_level_down_) {
      DecodingFault& fault = decoding_.faults[index];
      if (lacks(fault.key)) fault.belongs_at = path_.key(fault.key).str().substr(1);
    }
    const std::size_t before = decoding_.faults.size();
    finish();
    return decoding_.faults.size() - before;
  }

 private:
  template <typename Read>
  void enter(const Path& path, const Value& value, Read& read) {
    Section inner(decoding_, path, value);
    read(inner);
    for (std::size_t count = inner.finish_section(); count > 0; --count)
      unknown_one_level_down_.push_back(decoding_.faults.size() - count);
  }

  Decoding& decoding_;
  const Path& path_;
  /// Indexes of faults.
  std::vector<std::size_t> unknown_one_level_down_;
};

void check_metadata_types(Section& metadata) {
  for (const auto* key : {"name", "generateName", "namespace", "selfLink", "uid", "resourceVersion",
                          "creationTimestamp", "deletionTimestamp"}) {
    metadata.text(key);
  }
  metadata.integer("generation");
  metadata.integer("deletionGracePeriodSeconds");
  metadata.text_map("labels");
  metadata.text_map("annotations");
  metadata.texts("finalizers");
  metadata.decoder().list("managedFields", metadata.raw("managedFields"));
  metadata.objects("ownerReferences", [](Section& owner) {
    for (const auto* key : {"apiVersion", "kind", "name", "uid"}) owner.text(key);
    owner.flag("controller");
    owner.flag("blockOwnerDeletion");
  });
}

Names read_names(Section& names) {
  const auto owned = [&](std::string_view key) {
    const auto texts = names.texts(key);
    return std::vector<std::string>(texts.begin(), texts.end());
  };
  return {.plural = std::string(names.text("plural")),
          .singular = std::string(names.text("singular")),
          .kind = std::string(names.text("kind")),
          .list_kind = std::string(names.text("listKind")),
          .short_names = owned("shortNames"),
          .categories = owned("categories")};
}

Subresources read_subresources(Section& section) {
  Subresources result{.source = section.source()};
  section.object("status", [&](Section& /*empty*/) { result.status = true; });
  section.object("scale", [&](Section& scale) {
    result.scale = {scale.text("specReplicasPath"), scale.text("statusReplicasPath"),
                    scale.text("labelSelectorPath"), scale.source()};
  });
  return result;
}

void read_serving(Section& section, std::string_view schema_key, bool v1beta1, Serving& serving) {
  section.object(schema_key, [&](Section& holder) {
    const Value& root = holder.raw("openAPIV3Schema");
    if (!root.is_null()) {
      serving.schema = std::make_shared<const Schema>(decode_schema(root, section.decoding()));
    }
  });
  section.object("subresources", [&](Section& inner) { serving.subresources = read_subresources(inner); });
  section.objects("additionalPrinterColumns", [&](Section& column) {
    column.text("description");
    column.integer32("priority");
    serving.columns.push_back({column.text("name"), column.text("type"), column.text("format"),
                               column.text(v1beta1 ? "JSONPath" : "jsonPath"), column.source()});
  });
  section.objects("selectableFields", [&](Section& field) {
    serving.selectable_fields.push_back({field.text("jsonPath"), field.source()});
  });
}

Version read_version(Section& section, bool v1beta1) {
  Version version;
  version.name = section.decoding().version = section.text("name");
  version.served = section.flag("served").value_or(false);
  version.storage = section.flag("storage").value_or(false);
  version.deprecated = section.flag("deprecated").value_or(false);
  version.deprecation_warning = section.optional_text("deprecationWarning");
  version.source = section.source();
  read_serving(section, "schema", v1beta1, version);
  return version;
}

WebhookClient read_client(Section& section) {
  WebhookClient client{.url = section.optional_text("url"), .source = section.source()};
  section.object("service", [&](Section& service) {
    client.service = {service.text("namespace"), service.text("name"), service.text("path"),
                      service.integer32("port").value_or(ServiceReference().port)};
  });
  const auto bundle = from_base64(section.text("caBundle"));
  if (!bundle) section.decoder().wrong_type("caBundle", section.raw("caBundle"), "padded base64");
  client.ca_bundle = bundle.value_or("");
  return client;
}

Conversion read_conversion(Section& section, bool v1beta1) {
  Conversion conversion{.strategy = section.text("strategy"), .source = section.source()};
  const auto read_webhook = [&](Section& webhook, std::string_view client_key) {
    webhook.object(client_key, [&](Section& client) { conversion.client = read_client(client); });
    conversion.review_versions = webhook.texts("conversionReviewVersions");
  };
  if (v1beta1) {
    read_webhook(section, "webhookClientConfig");
    if (conversion.by_webhook() && conversion.review_versions.empty()) {
      conversion.review_versions = {"v1beta1"};
    }
  } else {
    section.object("webhook", [&](Section& webhook) { read_webhook(webhook, "clientConfig"); });
  }
  return conversion;
}

/// Gives the model the shape of v1, as the server's conversion does.
void read_v1beta1_layout(Section& spec, Crd& crd) {
  V1beta1Layout& layout = *crd.v1beta1;
  layout.scope_omitted = crd.scope.empty();
  if (layout.scope_omitted) crd.scope = "Namespaced";
  layout.version = spec.text("version");
  layout.lists_versions = !crd.versions.empty();
  read_serving(spec, "validation", true, layout.shared);
  if (crd.versions.empty() && !layout.version.empty()) {
    Version& only = crd.versions.emplace_back();
    only.name = layout.version;
    only.served = only.storage = true;
    only.source = spec.source()["version"];
  }
  for (Version& version : crd.versions) {
    layout.own.push_back(static_cast<const Serving&>(version));
    if (!version.schema) version.schema = layout.shared.schema;
    if (!version.subresources) version.subresources = layout.shared.subresources;
    if (version.columns.empty()) version.columns = layout.shared.columns;
    if (version.selectable_fields.empty()) version.selectable_fields = layout.shared.selectable_fields;
  }
}

/// A version that was written like the first keeps its own schema, for the sake of its positions.
void merge_schemas(Crd& crd) {
  crd.has_merged_schemas = merges_schemas(crd);
  if (!crd.has_merged_schemas) return;
  const Version& first = crd.versions.front();
  for (Version& version : crd.versions) {
    if (version.schema && !version.schema->source.reads_like(first.schema->source)) {
      version.schema = first.schema;
    }
  }
}

void read_spec(Section& spec, Crd& crd) {
  const bool v1beta1 = crd.v1beta1.has_value();
  crd.group = spec.text("group");
  crd.scope = spec.text("scope");
  crd.preserve_unknown_fields = spec.flag("preserveUnknownFields").value_or(v1beta1);
  spec.object("names", [&](Section& names) { crd.names = read_names(names); });
  if (crd.names.singular.empty()) crd.names.singular = lower_case(crd.names.kind);
  if (crd.names.list_kind.empty() && !crd.names.kind.empty()) crd.names.list_kind = crd.names.kind + "List";
  spec.object("conversion",
              [&](Section& conversion) { crd.conversion = read_conversion(conversion, v1beta1); });
  spec.objects("versions", [&](Section& version) { crd.versions.push_back(read_version(version, v1beta1)); });
  spec.decoding().version = {};
  if (v1beta1) read_v1beta1_layout(spec, crd);
  merge_schemas(crd);
}

void read_status(Section& section, Status& status) {
  section.object("acceptedNames", [&](Section& names) { status.accepted_names = read_names(names); });
  section.integer("observedGeneration");
  status.stored_versions = section.texts("storedVersions");
  section.objects("conditions", [&](Section& condition) {
    condition.text("lastTransitionTime");
    condition.integer("observedGeneration");
    status.conditions.push_back({condition.text("type"), condition.text("status"), condition.text("reason"),
                                 condition.text("message")});
  });
}

}  // namespace

bool is_crd(const Value& document) {
  return document["kind"].text() == "CustomResourceDefinition" &&
         document["apiVersion"].text().starts_with("apiextensions.k8s.io/");
}

Crd read_crd(Value document) {
  return read_crd(std::make_shared<const Value>(std::move(document)));
}

Crd read_crd(std::shared_ptr<const Value> document, const Limits& limits) {
  Crd crd;
  crd.document = std::move(document);
  crd.source = Source(*crd.document);
  crd.name = crd.metadata()["name"].text();

  Decoding decoding;
  decoding.meter = WorkMeter(limits);
  const Path root;
  Section top(decoding, root, *crd.document);
  top.text("kind");
  crd.api_version = top.text("apiVersion");
  if (crd.api_version == "apiextensions.k8s.io/v1beta1") crd.v1beta1.emplace();
  top.object("metadata", check_metadata_types);
  top.object("spec", [&](Section& spec) { read_spec(spec, crd); });
  top.object("status", [&](Section& status) { read_status(status, crd.status); });
  top.finish_section();
  crd.decoding_faults = std::move(decoding.faults);
  return crd;
}

}  // namespace crdgate
