#include "validation/objects/scale_paths.hpp"

#include <limits>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "validation/document/text.hpp"
#include "validation/formats/go_text.hpp"
#include "validation/objects/causes.hpp"

namespace crdgate {
namespace {

constexpr std::int64_t most_replicas = std::numeric_limits<std::int32_t>::max();

/// The server's words for a `value` that is at fault, after `depth` of the path's keys.
void add_scale_cause(Causes& causes, std::span<const std::string_view> keys, std::size_t depth,
                     const Value& value, bool is_count) {
  const std::string field = fmt::format(".{}", fmt::join(keys, "."));
  if (depth == keys.size() && is_count && value.is_integer()) {
    return causes.add_invalid(Cause::Check::scale, field, value,
                              value.integer() < 0
                                  ? "should be a non-negative integer"
                                  : fmt::format("should be less than or equal to {}", most_replicas));
  }
  causes.add_invalid(Cause::Check::scale, field, is_count ? Value(0) : Value(""),
                     fmt::format(".{} accessor error: {} is of the type {}, expected {}",
                                 fmt::join(keys.first(std::min(depth + 1, keys.size())), "."),
                                 go_plain(value), go_type(value),
                                 depth < keys.size() ? "map[string]interface{}"
                                 : is_count          ? "int64"
                                                     : "string"));
}

void check_scale_path(const Value& resource, std::string_view json_path, bool is_count, ViolationSink& sink) {
  if (!json_path.starts_with('.')) return;
  const auto keys = split(json_path.substr(1), '.');
  const auto descend = [&](auto& self, const Value& value, const Path& path, std::size_t depth) -> void {
    const auto fail = [&](const char* detail) {
      sink.add(path, value, ServerCheck::scale, detail, json_path);
      if (sink.causes != nullptr) add_scale_cause(*sink.causes, keys, depth, value, is_count);
    };
    if (depth < keys.size()) {
      if (!value.is_null() && !value.is_object()) {
        fail("must be an object, since a scale path leads through it");
      }
      if (const Value* next = value.find(keys[depth])) self(self, *next, path.key(keys[depth]), depth + 1);
    } else if (!is_count) {
      if (!value.is_string()) fail("must be a string, since it is the scale subresource's selector");
    } else if (!value.is_integer() || value.integer() < 0 || value.integer() > most_replicas) {
      fail("must be an integer from 0 to 2147483647, since it counts replicas");
    }
  };
  descend(descend, resource, Path(), 0);
}

}  // namespace

void check_scale_paths(const Value& resource, const Scale& scale, ViolationSink& sink) {
  check_scale_path(resource, scale.spec_replicas_path, true, sink);
  check_status_scale_paths(resource, scale, sink);
}

void check_status_scale_paths(const Value& resource, const Scale& scale, ViolationSink& sink) {
  check_scale_path(resource, scale.status_replicas_path, true, sink);
  check_scale_path(resource, scale.label_selector_path, false, sink);
}

}  // namespace crdgate
