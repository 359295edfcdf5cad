// Input that the command line cannot read must never look like input with no fault.

#include <fmt/format.h>

#include "tests/cli/repository.hpp"
#include "validation/document/base64.hpp"
#include "validation/document/yaml.hpp"

namespace crdgate::test {
namespace {

namespace fs = std::filesystem;

std::string backup_as_json(std::string_view spec) {
  return to_json(parse_documents(backup("nightly", spec)).at(0).value);
}

/// The removal of `storage`, checked against an export.
struct Removal : Project {
  Removal() {
    write("old.yaml", valid_crd);
    write("new.yaml", without_storage());
  }

  Outcome against(const std::string& path) const {
    return crdgate({"diff", "old.yaml", "new.yaml", "--objects", path});
  }
  Outcome against_text(const std::string& text) const { return against(write("objects.yaml", text)); }
};

/// A repository whose CRD loses a field, wherever the test puts it.
struct History : Repository {
  Outcome diff(Command more = {"."}) const {
    more.insert(more.begin(), {"diff", "--base", "main"});
    return crdgate(more);
  }

  /// With one file changed, which is then put back.
  Outcome diff_with(const std::string& name, const std::string& content) const {
    write(name, content);
    Outcome outcome = diff();
    git({"checkout", "--quiet", "."});
    git({"clean", "--quiet", "--force", "-d"});
    return outcome;
  }

  /// Commits an unrelated CRD, so that a comparison always has something to pass.
  void commit_with_bystander() const {
    write("bystander.yaml", with(with(valid_crd, "backups", "copies"), "Backup", "Copy"));
    commit();
  }
};

void check_not_compared(const Outcome& outcome, const std::string& naming) {
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, has_text(naming));
}

TEST_CASE("--objects reads an array, as jq leaves one") {
  const Removal removal;
  const std::string harmed = backup_as_json("{storage: s3}");
  CHECK_THAT(removal.against_text("[" + harmed + "]").out, has_text("prod/nightly"));
  CHECK_THAT(removal.against_text("[{apiVersion: v1, kind: List, items: [" + harmed + "]}]").out,
             has_text("prod/nightly"));
  CHECK(removal.against_text("[" + backup_as_json("{copies: 1}") + "]").ok());
  CHECK(removal.against_text("[]").ok());
  CHECK(removal.against_text("[{apiVersion: example.com/v1, kind: Restore}, {apiVersion: v1, kind: Pod}]")
            .ok());
  CHECK(removal.against_text("{apiVersion: v1, kind: List, items: [], metadata: {continue: ''}}").ok());

  removal.write("array.json", "[" + to_json(parse_documents(valid_crd).at(0).value) + "]");
  CHECK(removal.crdgate({"diff", "array.json", "new.yaml", "--allow-empty"}).status == 1);
}

TEST_CASE("--objects refuses an export that failed, was cut short, or holds no objects") {
  const Removal removal;
  const std::string harmed = backup_as_json("{storage: s3}");
  const std::string list = "apiVersion: v1\nkind: List\nmetadata: {}\nitems: ";
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "empty"},
           {"# None.\n---\n", "empty"},
           {valid_crd, "no custom resource"},
           {"{apiVersion: v1, kind: ConfigMap}", "no custom resource"},
           {"{apiVersion: example.com/v1, kind: backup, metadata: {uid: a}}", "Did you mean"},
           {"NAME      AGE\nnightly   3d\n", "no apiVersion or no kind"},
           {"{metadata: {name: nightly}, spec: {storage: s3}}", "no apiVersion or no kind"},
           {with(harmed, "Backup", "BACKUP"), "Did you mean"},
           {with(harmed, "example.com", "exmaple.com"), "Did you mean"},
           {with(harmed, "Backup", " Backup "), "no cluster can hold"},
           {"{items: [" + harmed + "]}", "no apiVersion or no kind"},
           {list + "[{kind: Backup, spec: {storage: s3}}]", "no apiVersion or no kind"},
           {list + harmed, "no list of items"},
           {fmt::format("{0}[{1}]\n{0}[]", list, harmed), "--- is missing"},
           {fmt::format("{}[{}]\nitems: []", list, harmed), "repeated"},
           {"[]\n[" + harmed + "]", "not read"},
           {"{apiVersion: example.com/v1, kind: BackupList, metadata: {continue: a}, items: []}",
            "first page"},
           {"{apiVersion: meta.k8s.io/v1, kind: Table, rows: []}", "Table"},
           {"{apiVersion: v1, kind: Status, code: 403}", "Status"},
           {"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "LFS"}}) {
    CAPTURE(text);
    check_not_compared(removal.against_text(text), cause);
  }
}

TEST_CASE("--objects does not take objects that were cut down to their metadata for empty ones") {
  const auto owning = [](std::string_view fields) {
    return fmt::format(
        "{{apiVersion: example.com/v1, kind: Backup, metadata: {{name: a, uid: b, managedFields: {}}}}}",
        fields);
  };
  const Removal removal;
  check_not_compared(removal.against_text(owning("null")), "only metadata");
  check_not_compared(removal.against_text(with(owning("null"), "kind: Backup", "kind: Backup, status: {}")),
                     "no spec");
  check_not_compared(removal.against_text(owning("[{fieldsV1: {'f:spec': {'f:storage': {}}}}]")),
                     "which its managedFields name");
  CHECK(removal.against_text(owning("[{fieldsV1: {'f:metadata': {'f:labels': {}}}}]")).ok());
  const std::string with_status = with(owning("[{fieldsV1: {'f:spec': {'f:storage': {}}}}]"), "kind: Backup",
                                       "kind: Backup, status: {a: b}");
  check_not_compared(removal.against_text(with_status), "which its managedFields name");
  CHECK(removal.against_text(with(with_status, "status: {a: b}", "spec: {}")).ok());
  check_not_compared(removal.against_text("{apiVersion: v1, kind: List, items: null}"), "no list of items");
}

TEST_CASE("--objects skips nothing in a folder") {
  const Removal removal;
  const std::string harmed = backup("nightly", "{storage: s3}");
  fs::create_directory(removal / "export");
  check_not_compared(removal.against("export"), "holds no file");
  removal.write("export/.gitignore", "*.bak");
  removal.write("export/idle.yaml", backup("idle", "{copies: 1}"));
  CHECK(removal.against("export").ok());

  removal.write("export/more.txt", harmed);
  check_not_compared(removal.against("export"), "export/more.txt");
  CHECK(removal.against("export/more.txt").status == 1);
  fs::remove(removal / "export/more.txt");
  fs::create_symlink("unmounted", removal / "export/link");
  check_not_compared(removal.against("export"), "export/link");
  fs::remove(removal / "export/link");

  removal.write(
      "export/kustomization.yaml",
      "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization, patches: [{path: patch.yaml}]}");
  for (const char* file : {"export/.hidden/more.yaml", "export/patch.yaml"}) {
    CAPTURE(file);
    removal.write(file, harmed);
    CHECK(removal.against("export").status == 1);
    fs::remove(removal / file);
  }
}

TEST_CASE("diff --base reads a submodule, and does not pass one that it cannot read") {
  const Repository api;
  api.write("crds/backup.yaml", valid_crd);
  api.commit();
  const History top;
  top.git({"-c", "protocol.file.allow=always", "submodule", "--quiet", "add", api.path(), "api"});
  top.commit_with_bystander();
  CHECK(top.diff().out == "No findings in 2 CRDs.\n");
  top.write("api/crds/backup.yaml", without_storage());
  for (const char* path : {".", "api", "api/crds/backup.yaml"}) CHECK(top.diff({path}).status == 1);

  top.git({"submodule", "--quiet", "deinit", "--force", "api"});
  CHECK(top.diff().out == "No findings in 1 CRD.\n");
  api.write("crds/backup.yaml", without_storage());
  api.commit();
  top.git(
      {"update-index", "--cacheinfo", "160000", std::string(trim(api.git({"rev-parse", "HEAD"}))), "api"});
  check_not_compared(top.diff(), "git submodule update");
  CHECK(top.diff({".", "--exclude", "api"}).ok());
  top.git({"commit", "--quiet", "--message=Bump"});
  check_not_compared(top.crdgate({"diff", "--base", "HEAD~", "--head", "HEAD", "."}), "git submodule update");
}

TEST_CASE("diff --base reads what an LFS pointer stands for, and does not pass the pointer") {
  const History repository;
  const std::string hash(64, 'a');
  repository.write("backup.yaml",
                   "version https://git-lfs.github.com/spec/v1\noid sha256:" + hash + "\nsize 500\n");
  repository.commit_with_bystander();
  repository.write("backup.yaml", without_storage());
  check_not_compared(repository.diff(), "git lfs fetch");

  repository.write(".git/lfs/objects/aa/aa/" + hash, valid_crd);
  CHECK(repository.diff().status == 1);
  repository.write("backup.yaml", valid_crd);
  CHECK(repository.diff().ok());
}

TEST_CASE("diff --base follows a link inside the revision, and does not pass one that leads out") {
  const History repository;
  const TempFolder elsewhere;
  repository.write("source/backup.txt", valid_crd);
  fs::create_directory(repository / "inside");
  fs::create_symlink("../source/backup.txt", repository / "inside/backup.yaml");
  fs::create_directory_symlink(elsewhere.path(), repository / "absolute");
  fs::create_directory_symlink("generated", repository / "dangling");
  fs::create_directory_symlink("loop/deeper", repository / "loop");
  repository.commit_with_bystander();
  CHECK(repository.diff().out == "No findings in 2 CRDs.\n");
  repository.write("source/backup.txt", without_storage());
  CHECK(repository.diff({"inside"}).status == 1);

  elsewhere.write("backup.yaml", without_storage());
  check_not_compared(repository.diff({"absolute"}), "main:absolute: error: this link");
  repository.write("generated/backup.yaml", without_storage());
  check_not_compared(repository.diff(), "main:dangling: error: this link");
}

TEST_CASE("diff --base does not take a CRD that git cannot show it for a new one") {
  const History repository;
  repository.write(".gitignore", "generated/\n");
  repository.write("old/backups.yaml",
                   "{{ if .Values.crds }}\n" + with(valid_crd, "example.com", "example.org"));
  repository.commit_with_bystander();
  repository.write("generated/backup.yaml", valid_crd);
  check_not_compared(repository.diff(), "git ignores this file");
  repository.write("new/backup.yaml", valid_crd);
  CHECK(repository.diff().ok());
  repository.git({"init", "--quiet", "new"});
  check_not_compared(repository.diff({"new"}), "another repository");

  fs::remove_all(repository / "old");
  repository.write("moved/crd.yaml", with(without_storage(), "example.com", "example.org"));
  check_not_compared(repository.diff({"moved"}), "main:old/backups.yaml");
}

TEST_CASE("diff does not pass a change of a CRD's template, or of what that uses") {
  const History repository;
  const std::string crd = "{{- if .Values.crds.install }}\n" +
                          with(valid_crd, "minimum: 1", R"(minimum: {{ include "least" . }})") +
                          "{{- end }}\n";
  const std::string values = "crds: {install: true}\nleast: 1\nimage: a\n";
  const std::string helpers =
      R"({{ define "least" }}{{ .Values.least }}{{ end }}{{ define "image" }}{{ .Values.image }}{{ end }})";
  const std::string chart = "{apiVersion: v2, name: backups, version: 1.0.0}\n";
  const std::string pod = R"(kind: Pod {{ include "image" . }})";
  const std::map<std::string, std::string> files{
      {"chart/Chart.yaml", chart},
      {"chart/values.yaml", values},
      {"chart/templates/_helpers.tpl", helpers},
      {"chart/templates/crd.yaml", crd},
      {"chart/templates/pod.yaml", pod},
      {"chart/templates/files.tpl", R"({{ tpl (.Files.Get "files/crd.txt") (dict) }})"},
      {"chart/files/crd.txt", with(valid_crd, "example.com", "example.org")},
      {"chart/charts/database-1.0.0.tgz", "packed"}};
  for (const auto& [name, content] : files) repository.write(name, content);
  repository.commit_with_bystander();
  CHECK(repository.diff_with("chart/templates/pod.yaml", pod + "\nspec: {}").ok());
  CHECK(repository.diff_with("chart/templates/crd.yaml", with(crd, "\n", "\r\n")).ok());
  CHECK(repository.diff_with("chart/charts/cache-1.0.0.tgz", "packed").ok());
  check_not_compared(repository.diff_with("chart/files/crd.txt", without_storage()),
                     "chart/templates/files.tpl");
  check_not_compared(repository.diff_with("chart/charts/database-1.0.0.tgz", "other"), "packed chart");

  // What `tpl` renders could use any value, so the finer cases do without it.
  fs::remove(repository / "chart/templates/files.tpl");
  check_not_compared(repository.diff(), "chart/templates/files.tpl");
  repository.commit();
  CHECK(repository.diff_with("chart/values.yaml", with(values, "image: a", "image: b # New.")).ok());
  CHECK(repository.diff_with("chart/templates/_helpers.tpl", with(helpers, ".Values.image", ".Values.tag"))
            .ok());
  CHECK(repository.diff_with("chart/Chart.yaml", with(chart, "1.0.0", "1.1.0")).ok());
  for (const auto& [name, content] : std::vector<std::pair<std::string, std::string>>{
           {"chart/templates/crd.yaml", with(crd, "storage: {type: string}", "")},
           {"chart/templates/crd.yaml", ""},
           {"chart/templates/added.txt", with(crd, "example.com", "example.net")},
           {"chart/values.yaml", with(values, "true", "false")},
           {"chart/values.yaml", with(values, "least: 1", "least: 2")},
           {"chart/templates/_helpers.tpl", with(helpers, ".Values.least", "2")},
           {"chart/.helmignore", "crd.yaml"}}) {
    CAPTURE(name, content);
    check_not_compared(repository.diff_with(name, content), "--render");
  }

  const std::string with_dependency = with(
      chart, "name: backups",
      "dependencies: [{name: operator, version: 2.0.0, repository: 'https://charts.example'}], name: backups");
  CHECK(repository.diff_with("chart/Chart.yaml", with_dependency).ok());
  repository.write("chart/Chart.yaml", with_dependency);
  repository.commit();
  check_not_compared(repository.diff_with("chart/Chart.yaml", with(with_dependency, "2.0.0", "3.0.0")),
                     "has a dependency");

  const TempFolder copy;
  fs::copy(repository.path(), copy / "new", fs::copy_options::recursive);
  CHECK(repository.crdgate({"diff", ".", copy / "new"}).ok());
  copy.write("new/chart/values.yaml", with(values, "least: 1", "least: 2"));
  check_not_compared(repository.crdgate({"diff", ".", copy / "new"}), "--render");
  check_not_compared(repository.crdgate({"diff", "--cluster", ".", "--kubeconfig", "absent"}),
                     "this template makes a CRD");
}

TEST_CASE("diff does not pass a change in what Kustomize makes of a CRD") {
  const History repository;
  const std::string resources = "resources: [backup.yaml, pod.yaml, 'https://localhost/crds?ref=v1']\n";
  const std::string patches = R"(patches:
  - {path: crd.patch, target: {kind: CustomResourceDefinition}}
  - {path: pod.patch, target: {kind: Pod}}
)";
  const std::string kustomization = resources + patches;
  const std::string removal = "[{op: remove, path: /spec/versions/0}]";
  const std::string pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}}";
  const auto replacing = [&](std::string_view field) {
    return fmt::format(
        "{}replacements: [{{source: {{kind: Pod}}, targets: [{{select: {{kind: CustomResourceDefinition}}, fieldPaths: [{}]}}]}}]",
        kustomization, field);
  };
  repository.write("k/kustomization.yaml", kustomization);
  repository.write("k/backup.yaml", valid_crd);
  repository.write("k/backup-next.yaml", without_storage());
  repository.write("k/pod.yaml", pod);
  repository.write("k/crd.patch", "[{op: remove, path: /spec/conversion}]");
  repository.write("k/pod.patch", "[{op: remove, path: /spec/hostname}]");
  repository.write("k/edit.yaml", "{kind: PatchTransformer, path: edit.patch}");
  repository.write("k/edit.patch", "[]");
  repository.write("k/copy.yaml", with(with(valid_crd, "backups", "mirrors"), "Backup", "Mirror"));
  repository.write("component/kustomization.yaml",
                   "{kind: Component, patches: [{patch: '" + removal + "', target: {name: '.*'}}]}");
  repository.commit_with_bystander();
  const std::string file = "k/kustomization.yaml";

  using Edits = std::vector<std::pair<std::string, std::string>>;
  for (const auto& [name, content] :
       Edits{{"k/pod.patch", removal},
             {"k/pod.yaml", with(pod, "name: a", "name: b")},
             {"k/backup.yaml", valid_crd + "                zone: {type: string}\n"},
             {file, kustomization + "images: [{name: a, newTag: b}]\nnamespace: a"},
             {file, with(kustomization, "pod.yaml", "copy.yaml")},
             {file, replacing("metadata.annotations.a")}}) {
    CAPTURE(name, content);
    CHECK(repository.diff_with(name, content).ok());
  }
  for (const auto& [name, content] : Edits{{"k/crd.patch", removal},
                                           {file, resources},
                                           {file, with(kustomization, "backup.yaml, ", "")},
                                           {file, with(kustomization, "backup.yaml", "backup-next.yaml")},
                                           {file, with(kustomization, "ref=v1", "ref=v2")},
                                           {file, kustomization + "components: [../component]"},
                                           {file, kustomization + "transformers: [edit.yaml]"},
                                           {file, replacing("spec.scope")}}) {
    CAPTURE(name, content);
    check_not_compared(repository.diff_with(name, content), file + ": error: this kustomization");
  }

  repository.write(file, replacing("spec.scope") + "\ntransformers: [edit.yaml]");
  repository.commit();
  CHECK(repository.diff().ok());
  check_not_compared(repository.diff_with("k/edit.patch", removal), "--render");
  check_not_compared(repository.diff_with("k/pod.yaml", with(pod, "name: a", "name: b")), "--render");
}

TEST_CASE("diff does not pass a change of a CRD that another tool unpacks or fills in") {
  const auto as_json = [](const std::string& crd) { return to_json(parse_documents(crd).at(0).value); };
  const auto in_template = [&](const std::string& crd, std::string_view name) {
    return fmt::format(
        "{{apiVersion: template.openshift.io/v1, kind: Template, metadata: {{name: {}}}, objects: [{}]}}",
        name, as_json(crd));
  };
  const auto in_config_map = [](const std::string& crd) {
    return fmt::format("{{apiVersion: v1, kind: ConfigMap, data: {{crd.yaml: {}}}}}", to_json(crd));
  };
  const auto with_parameter = [&](std::string_view type) {
    return with(in_template(with(valid_crd, "type: string", "type: '${T}'"), "a"),
                "objects:", fmt::format("parameters: [{{name: T, value: {}}}], objects:", type));
  };
  const History repository;
  repository.write("parameters.yaml", with_parameter("string"));
  repository.write("template.yaml", in_template(valid_crd, "a"));
  repository.write("config-map.yaml", in_config_map(valid_crd));
  repository.write("crd.yaml.in", valid_crd);
  repository.write("crd.yaml.orig", valid_crd);
  repository.write("pod.yaml.in", "kind: Pod");
  repository.commit_with_bystander();
  CHECK(repository.diff_with("template.yaml", in_template(valid_crd, "b")).ok());
  CHECK(repository.diff_with("crd.yaml.orig", without_storage()).ok());
  CHECK(repository.diff_with("pod.yaml.in", "kind: Job").ok());
  check_not_compared(repository.diff_with("template.yaml", in_template(without_storage(), "a")),
                     "template.yaml");
  check_not_compared(repository.diff_with("config-map.yaml", in_config_map(without_storage())),
                     "config-map.yaml");
  check_not_compared(repository.diff_with("parameters.yaml", with_parameter("integer")), "parameters.yaml");
  check_not_compared(repository.diff_with("crd.yaml.in", without_storage()), "crd.yaml.in");
  repository.git({"mv", "crd.yaml.in", "crd.yaml"});
  repository.write("crd.yaml", without_storage());
  check_not_compared(repository.diff(), "crd.yaml.in");
}

TEST_CASE("diff does not pass a change of a CRD in a Secret, in values, or in a bare template") {
  const auto files_with = [](const std::string& crd) {
    return std::map<std::string, std::string>{
        {"secret.yaml", fmt::format("{{apiVersion: v1, kind: Secret, data: {{crd: {}}}}}", to_base64(crd))},
        {"values.yaml", fmt::format("extraObjects: [{}]", to_json(parse_documents(crd).at(0).value))},
        {"crd.tpl", crd}};
  };
  const History repository;
  for (const auto& [name, content] : files_with(valid_crd)) repository.write(name, content);
  repository.commit_with_bystander();
  for (const auto& [name, content] : files_with(valid_crd))
    CHECK(repository.diff_with(name, content + "\n").ok());
  for (const auto& [name, content] : files_with(without_storage()))
    check_not_compared(repository.diff_with(name, content), name);
}

TEST_CASE("diff passes a change beside a template's CRD, unless an action before the CRD has changed") {
  const auto with_crd = [](std::string_view condition, std::string_view image) {
    return fmt::format(
        "kind: Pod\nimage: {1}\n{{% if {0} %}}\n---\n{2}{{% endif %}}\n---\nimage: {{{{ {1} }}}}\n",
        condition, image, valid_crd);
  };
  const History repository;
  repository.write("all.yaml.j2", with_crd("crds", "one"));
  repository.commit_with_bystander();
  CHECK(repository.diff_with("all.yaml.j2", with_crd("crds", "two")).ok());
  check_not_compared(repository.diff_with("all.yaml.j2", with_crd("false", "one")), "all.yaml.j2");
}

TEST_CASE("diff does not pass a change of a CRD in a hidden folder") {
  const History repository;
  repository.write(".deploy/backup.yaml", valid_crd);
  repository.write(".github/ci.yaml", "on: push");
  repository.commit_with_bystander();
  CHECK(repository.diff_with(".github/ci.yaml", "on: pull_request").ok());
  CHECK(repository.diff_with(".cache/backup.yaml", without_storage()).ok());
  check_not_compared(repository.diff_with(".deploy/backup.yaml", without_storage()), ".deploy/backup.yaml");
  repository.write(".deploy/backup.yaml", without_storage());
  CHECK(repository.diff({".", ".deploy"}).status == 1);
}

TEST_CASE("a plain CRD that .helmignore comes to leave out is not taken to stay") {
  const Project project;
  for (const std::string side : {"old", "new"}) {
    project.write(side + "/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}");
    project.write(side + "/templates/crds/backups.yaml", valid_crd);
  }
  project.write("new/.helmignore", "# Not crds/.\r\n*.swp\r\n/crds\r\n");
  CHECK(project.crdgate({"diff", "old", "new"}).ok());
  for (const char* line : {"backups.yaml", "crds/", "templates/*/*.yaml"}) {
    project.write("new/.helmignore", line);
    check_not_compared(project.crdgate({"diff", "old", "new"}), ".helmignore");
  }
}

}  // namespace
}  // namespace crdgate::test
