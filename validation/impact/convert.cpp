#include "validation/impact/convert.hpp"

#include "validation/impact/version_use.hpp"
#include "validation/objects/normalize.hpp"

namespace crdgate {

std::optional<Value> convert(Value object, const Crd& crd, const Version& to, WorkMeter& meter,
                             const OnDrop& on_drop) {
  if (version_of(object["apiVersion"]) != to.name) {
    if (crd.conversion.by_webhook()) return std::nullopt;
    object.set("apiVersion", std::string(crd.group).append("/").append(to.name));
  }
  normalize_resource(object, crd, to, meter, on_drop);
  return object;
}

}  // namespace crdgate
