#include "validation/objects/validator.hpp"

#include "validation/objects/cel_validation.hpp"
#include "validation/objects/list_types.hpp"
#include "validation/objects/metadata.hpp"
#include "validation/objects/scale_paths.hpp"

namespace crdgate {

Validator::Validator(Release release, Patterns& patterns, WorkMeter& meter)
    : release_(release),
      tools_{release, patterns, meter, enumerations_},
      programs_(std::make_unique<cel::Programs>(release, patterns, meter)) {}

Validator::~Validator() = default;

void Validator::check_write(WriteKind kind, const Value& resource, const Value* old, const Version& version,
                            ViolationSink& sink) {
  const bool ratchets =
      release_.has(kind == WriteKind::status ? Feature::status_ratcheting : Feature::ratcheting);
  check_keywords(kind, resource, old, ratchets, version, sink);
  if (!version.schema || !version.schema->has_cel_rules || !release_.has(Feature::cel_rules)) return;
  if (!sink.causes->stop_rules()) {
    run_cel_rules({resource, *version.schema, true, old, ratchets}, *programs_, sink);
  } else if (has_rules_to_run(*version.schema, *programs_)) {
    sink.causes->add_skipped_rules();
  }
}

void Validator::check_keywords(WriteKind kind, const Value& resource, const Value* old, bool ratchets,
                               const Version& version, ViolationSink& sink) {
  const Path root;
  const bool is_status_write = kind == WriteKind::status;
  if (const Schema* schema = version.schema.get()) {
    KeywordWalk::Options options{
        .sink = &sink,
        .causes = sink.causes,
        .ratchets_against = ratchets ? old : nullptr,
        .is_status_write = is_status_write,
        .checks_list_types = release_.has(is_status_write ? Feature::list_types_checked_in_status
                                                          : Feature::list_types_checked) &&
                             (old == nullptr || !breaks_a_list_type(*old, *schema, tools_.meter))};
    const Schema* status_schema = schema->property("status");
    if (!is_status_write || !release_.has(Feature::status_validated_alone)) {
      KeywordWalk(tools_, options).run({resource, *schema, root});
    } else if (status_schema != nullptr && resource.find("status") != nullptr) {
      options.ratchets_against = ratchets ? old->find("status") : nullptr;
      KeywordWalk(tools_, options).run({resource["status"], *status_schema, root.key("status")});
    }
  }
  if (!is_status_write && (!version.schema || !version.schema->embedded_resource))
    check_object_meta(resource["metadata"], root.key("metadata"), sink);
  if (const Scale* scale = version.scale()) {
    is_status_write ? check_status_scale_paths(resource, *scale, sink)
                    : check_scale_paths(resource, *scale, sink);
  }
}

Validation Validator::check_resource(const Value& resource, const Version& version) {
  Causes causes(release_);
  ViolationSink sink;
  sink.causes = &causes;
  check_write(WriteKind::create, resource, nullptr, version, sink);
  return sink.take();
}

Validation Validator::check_default(const Value& value, const Schema& schema, bool is_resource) {
  ViolationSink sink;
  const Path root;
  KeywordWalk(tools_, {.sink = &sink, .of_default = true}).run({value, schema, root});
  if (is_resource && !schema.embedded_resource && value.is_object())
    check_embedded_resource(value, root, sink);
  return sink.take();
}

void Validator::check_keywords(const Value& resource, const Version& version, ViolationSink& sink) {
  check_keywords(WriteKind::create, resource, nullptr, false, version, sink);
}

void Validator::check_rules(const Value& resource, const Version& version, const Value* old,
                            ViolationSink& sink) {
  if (!version.schema) return;
  run_cel_rules({resource, *version.schema, true, old, release_.has(Feature::ratcheting)}, *programs_, sink);
}

Validation Validator::check_default_rules(const Value& value, const Schema& schema, bool is_root) {
  ViolationSink as_update;
  run_cel_rules({value, schema, is_root, &value}, *programs_, as_update);
  if (!release_.has(Feature::cel_optional_old_self) || !as_update.found().violations.empty())
    return as_update.take();
  ViolationSink as_create;
  run_cel_rules({value, schema, is_root}, *programs_, as_create);
  return as_create.found().violations.empty() ? as_update.take() : as_create.take();
}

void Validator::check_node(const Value& value, const Schema& schema, const Path& path, bool in_unkeyed_list,
                           ViolationSink& sink) {
  KeywordWalk(tools_, {.sink = &sink, .in_unkeyed_list = in_unkeyed_list}).run({value, schema, path}, false);
}

bool Validator::accepts(const Value& value, const Schema& schema) {
  KeywordWalk test(tools_, {});
  test.run({value, schema, Path()});
  return test.passed();
}

}  // namespace crdgate
