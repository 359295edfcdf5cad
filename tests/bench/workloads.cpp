#include "tests/bench/workloads.hpp"

#include <map>
#include <set>

#include <fmt/format.h>

#include "tests/support/reviews.hpp"
#include "tests/support/scratch.hpp"
#include "validation/document/json.hpp"
#include "validation/document/yaml.hpp"
#include "validation/model/crd.hpp"

namespace crdgate::test {
namespace {

/// Fields of about 190 bytes, as in real CRDs. Each differs from one `edition` to the next.
std::string fields(std::size_t count, int edition, std::string_view keywords = R"("type":"string")") {
  return repeated(fmt::format(R"("field#":{{"description":"{:.<150}",{}}})", edition, keywords), count);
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
    return widgets_crd(nested(R"({"type":"object","properties":{)" + fields(290, edition) + R"(,"inner":)",
                              R"({"type":"string"})", "}}", levels));
  });
}

Workload faulty(std::size_t count) {
  return create(fmt::format("{} findings", count),
                [=] { return object_of(fields(count, 1, R"("type":"integer","minimum":2,"maximum":1)")); });
}

Workload shrinking(std::size_t count) {
  return update(fmt::format("{} removed fields", count), [=](int edition) {
    return widgets_crd(object_of(repeated(
        fmt::format(R"("field#of{}":{{"description":"{:.<150}","type":"string"}})", edition, ""), count)));
  });
}

/// A few kilobytes of names above each of many fields, so that the text of each finding is long.
std::string far_down(const std::string& properties) {
  return nested(R"({"type":"object","properties":{")" + std::string(35, 'n') + "\":", object_of(properties),
                "}}", 100);
}

/// The update removes a field that no object uses, so only a whole scan would let it pass.
Workload scan(std::string name, const std::string& old_schema, const std::string& new_schema,
              const std::string& value) {
  return {std::move(name), [=] {
            return Change{widgets_crd(object_of(R"("a":)" + new_schema)),
                          widgets_crd(object_of(R"("unused":{"type":"string"},"a":)" + old_schema)),
                          R"({"kind":"Widget","metadata":{"name":"w#"},"spec":{"a":)" + value + "}}"};
          }};
}

Workload deep_combinators() {
  std::string schema = R"({"minimum":0})";
  for (int level = 0; level < 14; ++level) schema = R"({"allOf":[)" + repeated(schema, 2) + "]}";
  const std::string integers = R"({"type":"array","items":{"type":"integer")";
  return scan("16384 branches over endless objects", integers + "}}",
              integers + R"(,"not":{"not":)" + nested(R"({"anyOf":[)", schema, "]}", 100) + "}}}",
              "[" + repeated("#", 100) + "]");
}

Workload dense_objects() {
  const std::string integers = R"({"type":"array","items":{"type":"integer"}})";
  return scan("Endless objects of 490000 values", integers, integers, "[" + repeated("0", 490'000) + "]");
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
  std::vector<Workload> workloads;
  using Way = std::pair<Workload (*)(std::size_t), std::size_t>;
  for (const auto& [grown, size] : {Way{wide, 3500}, Way{long_enum, 24'000}, Way{many_versions, 10},
                                    Way{deep, 12}, Way{faulty, 6000}, Way{shrinking, 3500}}) {
    workloads.insert(workloads.end(), {grown(size), grown(10 * size)});
  }
  return workloads;
}

std::vector<Workload> costly_workloads() {
  return {
      create("32 MiB of tiny values", [] { return R"({"enum":[)" + repeated("0,0,0,0", 4'190'000) + "]}"; }),
      create(
          "3 MiB of escaped text",
          [] { return R"({"type":"string","description":")" + nested("\\u003c", "", "", 3 << 20) + "\"}"; }),
      create("256 levels",
             [] { return nested(R"({"type":"array","items":)", R"({"type":"string"})", "}", 246); }),
      create("69000 schemas", [] { return object_of(repeated(R"("f#":{"type":"string"})", 69'000)); }),
      create("10000 costly patterns",
             [] {
               return object_of(repeated(
                   R"("f#":{"type":"string","default":"a","pattern":"^(\\pL{1,40}|#){1,25}$"})", 10'000));
             }),
      create("10000 findings far down",
             [] { return far_down(repeated(R"("f#":{"type":"object"})", 10'000)); }),
      update("5000 changes far down",
             [](int edition) {
               return widgets_crd(
                   far_down(repeated(fmt::format(R"("f#of{}":{{"type":"string"}})", edition), 5000)));
             }),
      deep_combinators(),
      dense_objects(),
  };
}

}  // namespace crdgate::test
