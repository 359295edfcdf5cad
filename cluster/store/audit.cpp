#include "cluster/store/audit.hpp"

#include "cluster/store/installed_crds.hpp"
#include "system/timestamp.hpp"
#include "validation/model/object_tally.hpp"
#include "validation/verdict/audit.hpp"
#include "validation/verdict/waiver.hpp"

namespace crdgate {
namespace {

Value only(const Value& object, std::initializer_list<std::string_view> keys) {
  Value kept = Value::object();
  for (const std::string_view key : keys) {
    if (const Value* member = object.find(key)) kept.set(key, *member);
  }
  return kept;
}

/// Takes the CRDs' names from an index, and notes a Service that it could not check.
class AuditStore final : public ClusterObjects {
 public:
  AuditStore(ApiClient& client, const NameHolders& names, const CallContext& context, ClusterReading reading)
      : ClusterObjects(client, context, std::move(reading)), names_(names) {}

  ListStatus for_each_name_holder(const Crd& crd,
                                  const std::function<void(const InstalledNames&)>& visit) override {
    names_.for_each_holder(crd, visit);
    return {};
  }

  bool lacks_service(std::string_view namespace_name, std::string_view name) override {
    const Presence presence = service_presence(namespace_name, name);
    if (presence == Presence::not_allowed) {
      unchecked = "its conversion Service was not checked: getting Services is not allowed (403)";
    } else if (presence == Presence::unknown) {
      unchecked = "its conversion Service was not checked: the request for it failed";
    }
    return presence == Presence::absent;
  }

  std::string unchecked;

 private:
  const NameHolders& names_;
};

}  // namespace

std::optional<Crd> read_installed(ApiClient& client, std::string_view name, const CallContext& context) {
  std::optional<Value> document = fetch_crd(client, name, context);
  if (!document) return std::nullopt;
  // The items of a list of built-in objects do not say what they are.
  document->set("apiVersion", "apiextensions.k8s.io/v1");
  document->set("kind", "CustomResourceDefinition");
  return read_crd(std::make_shared<const Value>(std::move(*document)), context.limits);
}

Crd outline_of(const Crd& crd) {
  Value outline = only(*crd.document, {"apiVersion", "kind", "status"});
  outline
      .set("metadata", only(crd.metadata(), {"name", "uid", "generation", "deletionTimestamp", "finalizers"}))
      .set("annotations", only(crd.metadata()["annotations"], {waiver_annotation}));
  const Value& spec = (*crd.document)["spec"];
  Value& versions = outline.set("spec", only(spec, {"group", "names", "conversion"})).set("versions", {});
  for (const Value& version : spec["versions"].items()) {
    versions.push(only(version, {"name", "served", "storage", "deprecated"}));
  }
  return read_crd(std::move(outline));
}

Verdict sample_conversion(ApiClient& client, const Crd& installed, AnalysisOptions options,
                          const CallContext& context) {
  const NameHolders no_names;
  AuditStore store(client, no_names, context, {.only_first_objects = true});
  options.objects = &store;
  options.objects_named = names_in_a_message;
  // A list that is forbidden has a gauge of its own, and any other failure is tried again by the next audit.
  ListStatus ignored;
  return analyze_stored_objects(installed, options, ignored);
}

StateVerdict examine_state(ApiClient& client, const Crd& outline, const NameHolders& names,
                           AnalysisOptions options, const CallContext& context, ClusterReading reading) {
  AuditStore store(client, names, context, std::move(reading));
  options.installed = &store;
  options.now = current_time();
  Verdict verdict = analyze_state(outline, options);
  return {std::move(verdict), std::move(store.unchecked)};
}

}  // namespace crdgate
