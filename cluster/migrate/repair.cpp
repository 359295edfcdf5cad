#include "cluster/migrate/repair.hpp"

#include "validation/impact/lost_values.hpp"

namespace crdgate {
namespace {

/// RFC 6901.
std::string pointer_to_member(std::string pointer, std::string_view key) {
  pointer += '/';
  for (const char c : key) pointer += c == '~' ? "~0" : c == '/' ? "~1" : std::string(1, c);
  return pointer;
}

void put_back_member(const Member& before, const Value& holder_after, const std::string& holder,
                     Value& patch) {
  const Value* after = holder_after.find(before.key);
  if (after != nullptr && *after == before.value) return;
  const std::string pointer = pointer_to_member(holder, before.key);
  if (after != nullptr && after->is_object() && before.value.is_object()) {
    for (const Member& member : before.value.members()) put_back_member(member, *after, pointer, patch);
  } else {
    patch.push(Value::object({{"op", "add"}, {"path", pointer}, {"value", before.value}}));
  }
}

}  // namespace

Value repair_patch(const Value& before, const Value& after) {
  Value patch = Value::array();
  for (const Member& member : before["metadata"].members()) {
    if (is_client_metadata(member.key)) put_back_member(member, after["metadata"], "/metadata", patch);
  }
  for (const Member& member : before.members()) {
    if (!is_resource_field(member.key)) put_back_member(member, after, "", patch);
  }
  return patch;
}

}  // namespace crdgate
