#include "validation/objects/scale_paths.hpp"

#include <limits>

#include "validation/document/text.hpp"

namespace crdgate {
namespace {

void check_scale_path(const Value& resource, std::string_view json_path, bool is_count, ViolationSink& sink) {
  if (!json_path.starts_with('.')) return;
  const auto keys = split(json_path.substr(1), '.');
  const auto descend = [&](auto& self, const Value& value, const Path& path, std::size_t depth) -> void {
    const auto fail = [&](const char* detail) {
      sink.add(path, value, ServerCheck::scale, detail, json_path);
    };
    if (depth < keys.size()) {
      if (!value.is_null() && !value.is_object()) {
        fail("must be an object, since a scale path leads through it");
      }
      if (const Value* next = value.find(keys[depth])) self(self, *next, path.key(keys[depth]), depth + 1);
    } else if (!is_count) {
      if (!value.is_string()) fail("must be a string, since it is the scale subresource's selector");
    } else if (!value.is_integer() || value.integer() < 0 ||
               value.integer() > std::numeric_limits<std::int32_t>::max()) {
      fail("must be an integer from 0 to 2147483647, since it counts replicas");
    }
  };
  descend(descend, resource, Path(), 0);
}

}  // namespace

void check_scale_paths(const Value& resource, const Scale& scale, ViolationSink& sink) {
  check_scale_path(resource, scale.spec_replicas_path, true, sink);
  check_scale_path(resource, scale.status_replicas_path, true, sink);
  check_scale_path(resource, scale.label_selector_path, false, sink);
}

}  // namespace crdgate
