// A repository with one CRD in several charts, and beside them. Helm upgrades each chart by itself.

#include <filesystem>

#include "tests/cli/repository.hpp"
#include "validation/model/example_crd.hpp"

namespace crdgate::test {
namespace {

/// The sides `old` and `new`. Each has the chart `app`, and the CRD in a folder that sorts before it.
struct ChartSides : Project {
  ChartSides() {
    for (const std::string side : {"old", "new"}) {
      add_chart(side + "/app");
      put(side + "/api");
    }
  }

  void add_chart(const std::string& folder, std::string_view more = "") const {
    write(folder + "/Chart.yaml", fmt::format("apiVersion: v2\nname: {}\nversion: 1.0.0\n{}",
                                              std::filesystem::path(folder).filename().string(), more));
  }
  void put(const std::string& folder) const { write(folder + "/widgets.yaml", crd); }
  void put_annotated(const std::string& folder, std::string_view annotation) const {
    write(folder + "/widgets.yaml",
          with(crd, "{name: widgets.example.com}",
               fmt::format("{{name: widgets.example.com, annotations: {{{}}}}}", annotation)));
  }
  Outcome compare() const { return crdgate({"diff", "old", "new", "-o", "json"}); }
  Lines faults() const { return faults_in(compare()); }

  std::string crd{crd_of_examples};
};

const Lines deleted_by_helm{"crd-deleted"};

TEST_CASE("a copy beside a chart does not hide what Helm does with the chart's") {
  const auto [from, to, faults] =
      GENERATE(table<std::string, std::string, Lines>({{"templates", "crds", deleted_by_helm},
                                                       {"templates", "files", deleted_by_helm},
                                                       {"templates", "templates/crds", {}},
                                                       {"crds", "templates", {"helm-cannot-adopt-crd"}},
                                                       {"crds", "crds", {"helm-skips-crds"}},
                                                       {"crds", "files", {}}}));
  CAPTURE(from, to);
  ChartSides sides;
  sides.put("old/app/" + from);
  sides.crd = with(sides.crd, "spec: {type: object,", "spec: {description: a, type: object,");
  sides.put("new/api");
  sides.put("new/app/" + to);
  CHECK(sides.faults() == faults);
}

TEST_CASE("a CRD that moves to another chart is deleted, unless Helm was told to keep it") {
  const ChartSides sides;
  sides.put("old/app/templates");
  sides.add_chart("new/app-crds");
  sides.put("new/app-crds/templates");
  CHECK(sides.faults() == deleted_by_helm);
  sides.put_annotated("old/app/templates", "helm.sh/resource-policy: keep");
  CHECK(sides.faults().empty());
}

TEST_CASE("a CRD that moves to a dependency, or in a template to another chart, needs rendering") {
  ChartSides sides;
  if (GENERATE(false, true)) {
    sides.add_chart("new/app", "dependencies: [{name: app-crds, repository: file://../app-crds}]");
  } else {
    sides.crd = "{{- if true }}\n" + sides.crd + "{{- end }}\n";
  }
  sides.put("old/app/templates");
  sides.add_chart("new/app-crds");
  sides.put("new/app-crds/templates");
  const Outcome outcome = sides.crdgate({"diff", "old", "new"});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, has_text("--render"));
  CHECK_THAT(outcome.out, !has_text("crd-deleted"));
}

TEST_CASE("a CRD that moves to where a template may read it is not called deleted") {
  const ChartSides sides;
  for (const std::string side : {"old", "new"}) {
    sides.write(side + "/app/templates/all.yaml",
                R"({{ range .Files.Glob "files/*" }}{{ toString . }}{{ end }})");
    sides.write(side + "/app/files/other.yaml",
                with(with(sides.crd, "widget", "gadget"), "Widget", "Gadget"));
  }
  sides.put("old/app/templates");
  sides.put("new/app/files");
  const Outcome outcome = sides.crdgate({"diff", "old", "new"});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.out, !has_text("crd-deleted"));
}

TEST_CASE("a chart that is added or removed moves nothing in the one that stays") {
  const ChartSides sides;
  const std::string side = GENERATE("old", "new");
  sides.put("old/app/templates");
  sides.put("new/app/templates");
  for (const char* chart : {"/a", "/b", "/c"}) sides.add_chart(side + chart);
  sides.put(side + "/a/crds");
  sides.put(side + "/b/templates");
  sides.put_annotated(side + "/c/templates", "helm.sh/hook: pre-install");
  CHECK(sides.faults().empty());
}

TEST_CASE("a chart is followed under a new name") {
  const std::string folder = GENERATE("templates", "crds", "files");
  const ChartSides sides;
  sides.add_chart("old/before");
  sides.put("old/before/templates");
  sides.add_chart("new/after");
  sides.put("new/after/" + folder);
  CHECK(sides.faults() == (folder == "templates" ? Lines() : deleted_by_helm));
}

TEST_CASE("a link in a chart is the chart's copy") {
  const ChartSides sides;
  std::filesystem::create_directory_symlink("../api", sides.path() / "old/app/templates");
  CHECK(sides.faults() == deleted_by_helm);
  std::filesystem::create_directory_symlink("../api", sides.path() / "new/app/templates");
  CHECK(sides.faults().empty());
  // A cycle through the chart ends.
  std::filesystem::create_directory_symlink("..", sides.path() / "new/api/top");
  CHECK(sides.faults().empty());
}

TEST_CASE("a template whose name starts with an underscore installs nothing") {
  const ChartSides sides;
  sides.put("old/app/templates");
  sides.write("new/app/templates/_widgets.yaml", sides.crd);
  CHECK(sides.faults() == deleted_by_helm);
}

TEST_CASE("a subchart with a CRD is not switched off unseen") {
  const auto [file, values] =
      GENERATE(table<std::string, std::string>({{"values.yaml", "crds: {enabled: false}"},
                                                {"values.yaml", "tags: {api: false}"},
                                                {"charts/crds/values.yaml", "enabled: false"}}));
  const ChartSides sides;
  for (const std::string side : {"old", "new"}) {
    sides.add_chart(side + "/app", "dependencies: [{name: crds, condition: crds.enabled, tags: [api]}]");
    sides.add_chart(side + "/app/charts/crds");
    sides.put(side + "/app/charts/crds/templates");
  }
  sides.write("new/app/" + file, with(values, "false", "true"));
  CHECK(sides.compare().ok());
  sides.write("new/app/" + file, values);
  CHECK(sides.compare().status == 2);
  CHECK(sides.crdgate({"diff", "new", "old"}).ok());
  CHECK(sides.crdgate({"diff", "new", "new"}).ok());
}

TEST_CASE("a patch that is deleted was never a CRD") {
  const ChartSides sides;
  for (const std::string name : {"widgets", "gadgets"}) {
    sides.write(fmt::format("old/patches/{}.yaml", name),
                fmt::format("apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n"
                            "metadata: {{name: {}.example.com}}\nspec: {{conversion: {{strategy: None}}}}\n",
                            name));
  }
  CHECK(sides.faults().empty());
}

}  // namespace
}  // namespace crdgate::test
