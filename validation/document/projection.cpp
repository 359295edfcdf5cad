#include "validation/document/projection.hpp"

namespace crdgate {

Projection identity_projection() {
  auto metadata = std::make_unique<Projection>(Projection{.keeps_other_members = false});
  for (const char* key : {"name", "namespace", "resourceVersion"}) {
    metadata->members[key] = std::make_unique<Projection>();
  }
  Projection root{.keeps_other_members = false};
  root.members["metadata"] = std::move(metadata);
  return root;
}

Value project(const Value& value, const Projection& projection) {
  if (value.is_array() && projection.items) {
    Value list = Value::array();
    for (const Value& item : value.items()) list.push(project(item, *projection.items));
    return list;
  }
  if (!value.is_object() || projection.keeps_all()) return value;
  std::vector<Member> kept;
  for (const Member& member : value.members()) {
    const auto part = projection.members.find(member.key);
    if (part == projection.members.end()) {
      if (projection.keeps_other_members) kept.push_back(member);
    } else if (part->second) {
      kept.push_back({member.key, project(member.value, *part->second)});
    }
  }
  return Value::object(std::move(kept));
}

}  // namespace crdgate
