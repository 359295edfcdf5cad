#include "validation/model/pruning_view.hpp"

namespace crdgate {
namespace {

const Schema any_value{.nullable = true};
const Schema any_string{.type = "string"};
const Schema any_object{.type = "object"};

}  // namespace

PruningView::PruningView(const Schema& schema, bool declared, bool prunes, bool inherits_preservation)
    : schema_(&schema),
      declared_(declared),
      resource_(schema.embedded_resource),
      prunes_(prunes),
      preserves_unknown_(schema.preserve_unknown_fields || inherits_preservation || !prunes) {}

PruningView PruningView::root(const Schema* schema, bool prunes) {
  PruningView result(schema != nullptr ? *schema : any_object, schema != nullptr, prunes);
  result.resource_ = true;
  return result;
}

PruningView PruningView::member(const Property& property) const {
  return {property.schema, true, prunes_ && !(resource_ && is_resource_field(property.name))};
}

std::optional<PruningView> PruningView::member(std::string_view name) const {
  const bool exempt = resource_ && is_resource_field(name);
  if (const Schema* property = schema_->property(name))
    return PruningView(*property, true, prunes_ && !exempt);
  if (exempt) return PruningView(name == "metadata" ? any_object : any_string, false, false);
  return other_members();
}

std::optional<PruningView> PruningView::other_members() const {
  if (schema_->additional_properties) return PruningView(*schema_->additional_properties, true, prunes_);
  // A boolean `additionalProperties` keeps the member but has no schema for what is inside it.
  if (schema_->allows_additional.has_value()) return PruningView(any_value, false, prunes_);
  if (preserves_unknown_) return PruningView(any_value, false, prunes_, true);
  return std::nullopt;
}

PruningView PruningView::items() const {
  return {schema_->items ? *schema_->items : any_value, schema_->items != nullptr, prunes_,
          preserves_unknown_};
}

}  // namespace crdgate
