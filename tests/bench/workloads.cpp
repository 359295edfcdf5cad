#include "tests/bench/workloads.hpp"

#include <map>
#include <set>

#include <fmt/format.h>

#include "tests/support/webhook.hpp"
#include "validation/document/json.hpp"
#include "validation/document/yaml.hpp"
#include "validation/model/crd.hpp"

namespace crdgate::test {
namespace {

/// Fields of about 190 bytes, as in real CRDs. Each differs from one `edition` to the next.
std::string fields(std::size_t count, int edition, std::string_view keywords = R"("type":"string")") {
  return repeated(fmt::format(R"("field#":{{"description":"{:.<150}",{}}})", edition, keywords), count);
}

std::string object_of(const std::string& properties) {
  return R"({"type":"object","properties":{)" + properties + "}}";
}

Workload update(std::string name, const std::function<std::string(int edition)>& crd) {
  return {std::move(name), [crd] { return Change{crd(2), crd(1)}; }};
}

Workload create(std::string name, const std::function<std::string()>& schema) {
  return {std::move(name), [schema] { return Change{widgets_crd(schema())}; }};
}

Workload wide(std::size_t count) {
  return update(fmt::format("{} fields", count),
                [=](int edition) { return widgets_crd(object_of(fields(count, edition))); });
}

Workload long_enum(std::size_t count) {
  return update(fmt::format("{} enum values", count), [=](int edition) {
    return widgets_crd(R"({"type":"string","enum":[)" +
                       repeated(R"("a-value-of-the-enum-#")", count + edition) + "]}");
  });
}

Workload many_versions(std::size_t count) {
  return update(fmt::format("{} versions", count),
                [=](int edition) { return widgets_crd(object_of(fields(350, edition)), count); });
}

Workload deep(std::size_t levels) {
  return update(fmt::format("{} levels", levels), [=](int edition) {
    std::string schema = R"({"type":"string"})";
    for (std::size_t level = 0; level < levels; ++level) {
      schema = object_of(fields(290, edition).append(R"(,"inner":)").append(schema));
    }
    return widgets_crd(schema);
  });
}

Workload faulty(std::size_t count) {
  return create(fmt::format("{} findings", count),
                [=] { return object_of(fields(count, 1, R"("type":"integer","minimum":2,"maximum":1)")); });
}

}  // namespace

std::vector<Workload> workloads_in(const std::string& folder) {
  std::set<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const auto extension = entry.path().extension();
    if (extension == ".yaml" || extension == ".yml" || extension == ".json") files.insert(entry.path());
  }
  std::map<std::string, Change> changes;
  for (const auto& file : files) {
    for (const Document& document : parse_documents(content_of(file))) {
      if (!is_crd(document.value)) continue;
      Change& change = changes[std::string(document.value["metadata"]["name"].text())];
      change = {to_json(document.value), std::move(change.proposed)};
    }
  }
  if (changes.empty()) throw std::runtime_error("there is no CRD in " + folder);
  std::vector<Workload> workloads;
  workloads.reserve(changes.size());
  for (const auto& [name, change] : changes) workloads.push_back({name, [made = change] { return made; }});
  return workloads;
}

std::vector<Workload> usual_workloads() {
  return {wide(100), wide(600), wide(3500)};
}

std::vector<Workload> growing_workloads() {
  return {wide(3500),         wide(35'000), long_enum(24'000), long_enum(240'000), many_versions(10),
          many_versions(100), deep(12),     deep(120),         faulty(6000),       faulty(60'000)};
}

std::vector<Workload> costly_workloads() {
  return {
      create("32 MiB of tiny values", [] { return R"({"enum":[)" + repeated("0,0,0,0", 4'190'000) + "]}"; }),
      create("3 MiB of escaped text",
             [] {
               std::string text;
               for (int count = 0; count < 3 << 20; ++count) text += "\\u003c";
               return R"({"type":"string","description":")" + text + "\"}";
             }),
      create("69000 schemas", [] { return object_of(repeated(R"("f#":{"type":"string"})", 69'000)); }),
      create("5000 costly patterns",
             [] {
               return object_of(repeated(
                   R"("f#":{"type":"string","default":"a","pattern":"^(\\pL{1,40}|#){1,25}$"})", 5000));
             }),
      faulty(60'000),
  };
}

}  // namespace crdgate::test
