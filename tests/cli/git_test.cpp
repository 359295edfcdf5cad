#include "tests/cli/repository.hpp"

namespace crdgate::test {
namespace {

const Lines storage_is_removed{"field-removed .spec.storage"};

TEST_CASE("diff --base compares the work tree or a head with a revision, and changes nothing") {
  const Repository repository;
  repository.write("config/crd/backup.yaml", valid_crd);
  repository.commit();
  CHECK(repository.crdgate({"diff", "--base", "main", "."}).out == "No findings in 1 CRD.\n");

  repository.write("config/crd/backup.yaml", without_storage());
  const auto listing = [&] { return run({"find", repository.path(), "-printf", "%p %T@\n"}).out; };
  const std::string before = listing();
  for (const auto& [folder, path] : {std::pair<std::string, std::string>{"", "config"},
                                     {"", "./config/crd/backup.yaml"},
                                     {"config/crd", "."},
                                     {"config/crd", "../crd/"},
                                     {"config", repository / "config/crd"}}) {
    INFO(path);
    CHECK(faults_in(repository.crdgate_in(folder, {"diff", "--base", "main", path, "-o", "json"})) ==
          storage_is_removed);
  }
  CHECK(listing() == before);

  repository.commit();
  repository.write("config/crd/backup.yaml", "not: [yaml");
  const Outcome of_head = repository.crdgate({"diff", "--base", "HEAD~", "--head", "HEAD", "config"});
  CHECK(of_head.status == 1);
  CHECK_THAT(of_head.out, has_text("HEAD:config/crd/backup.yaml:"));

  const TempFolder elsewhere;
  repository.git({"worktree", "add", "--quiet", "--detach", elsewhere / "linked"});
  CHECK(faults_in(repository.crdgate_in(
            elsewhere / "linked", {"diff", "--base", "HEAD~", ".", "-o", "json"})) == storage_is_removed);
}

TEST_CASE("a path that is new, has moved or is a link is compared with what it was") {
  const Repository repository;
  repository.write("deploy/crds/backup.yaml", valid_crd);
  repository.write("deploy/crds/copy.yaml", with(with(valid_crd, "backups", "copies"), "Backup", "Copy"));
  std::filesystem::create_directory_symlink("deploy/crds", repository / "linked");
  repository.commit();
  const auto diff = [&](const char* path) {
    return faults_in(repository.crdgate({"diff", "--base", "main", path, "-o", "json"}));
  };

  repository.write("new/backup.yaml", without_storage());
  CHECK(diff("new").empty());
  repository.write("deploy/crds/backup.yaml", without_storage());
  CHECK(diff("linked") == storage_is_removed);

  std::filesystem::remove_all(repository / "deploy");
  CHECK(diff("new") == Lines{"field-removed .spec.storage", "crd-deleted"});
  repository.write("renamed/backups.example.com.yaml", without_storage());
  CHECK(diff("renamed") == storage_is_removed);
  CHECK(diff("deploy") == Lines{"crd-deleted", "crd-deleted"});
}

TEST_CASE("a revision or a path that git lacks is status 2, with the fix") {
  const Repository repository;
  for (const std::string& crd : {valid_crd, without_storage()}) {
    repository.write("crd.yaml", crd);
    repository.commit();
  }
  const auto complaint = [&](const std::string& folder, const char* base, const char* path) {
    const Outcome outcome = repository.crdgate_in(folder, {"diff", fmt::format("--base={}", base), path});
    CHECK(outcome.status == 2);
    return outcome.err;
  };
  CHECK_THAT(complaint("", "mian", "."), has_text("no revision \"mian\"") && has_text("git fetch"));
  CHECK_THAT(complaint("", "--all", "."), has_text("no revision \"--all\""));
  CHECK_THAT(complaint("", "main", "crds"), has_text("neither side has the path"));
  CHECK_THAT(complaint("", "main", ".."), has_text("outside the git repository"));

  const TempFolder elsewhere;
  CHECK_THAT(complaint(elsewhere.path(), "main", "."), has_text("not a git repository"));
  repository.git(
      {"clone", "--quiet", "--depth=1", "file://" + repository.path().string(), elsewhere / "shallow"});
  CHECK_THAT(complaint(elsewhere / "shallow", "HEAD~", "."),
             has_text("shallow") && has_text("fetch-depth: 0"));
}

TEST_CASE("the GitHub Action fetches the base, annotates lines, and writes the summary") {
  const Repository origin;
  origin.write("my crds/backup.yaml", without_storage());
  origin.commit();
  origin.git({"tag", "v1"});
  origin.write("my crds/backup.yaml", valid_crd);
  origin.commit();
  const std::string base(trim(origin.git({"rev-parse", "HEAD"})));
  origin.write("my crds/backup.yaml", without_storage());
  origin.commit();
  const TempFolder runner;
  origin.git({"clone", "--quiet", "--depth=1", "file://" + origin.path().string(), runner / "work"});
  const auto act = [&](const std::string& revision, const std::string& release = "",
                       const std::string& flags = "--kube-version=1.29\n") {
    return run({CRDGATE_SOURCE_DIR "/scripts/github-action"},
               {.env = {{"INPUT_PATHS", "my crds\r\n\n"},
                        {"INPUT_BASE", revision},
                        {"INPUT_RELEASED", release},
                        {"INPUT_FLAGS", flags},
                        {"INPUT_PROGRAM", crdgate_program()},
                        {"GITHUB_STEP_SUMMARY", runner.write("summary", "")}},
                .folder = runner / "work"});
  };
  CHECK(act("").ok());
  CHECK_THAT(content_of(runner / "summary"), has_text("Nothing was compared"));
  const Outcome failed = act(base);
  CHECK(failed.status == 1);
  CHECK_THAT(failed.out, has_text("::error file=my crds/backup.yaml,line="));
  CHECK_THAT(content_of(runner / "summary"),
             has_text("**crdgate passed.**") && has_text("### Errors") && !has_text("could not run"));
  CHECK(act(base, "refs/tags/v1").ok());
  CHECK(act(base, "v1").ok());
  CHECK(act("HEAD").ok());
  CHECK_THAT(content_of(runner / "summary"), has_text("Nothing was compared"));
  CHECK(act("unknown").status == 2);
  CHECK_THAT(content_of(runner / "summary"), has_text("could not run"));

  runner.write("work/my policy.yaml", "rules: {field-removed: warning}");
  for (const char* flags :
       {"--policy my policy.yaml", "--policy=my policy.yaml", "--policy\r\nmy policy.yaml",
        "--kube-version 1.29  --policy 'my policy.yaml' --show-info", R"(--policy="my policy.yaml")"}) {
    CAPTURE(flags);
    CHECK(act(base, "", flags).ok());
  }
  CHECK(act(base, "", "--kube-version 1.29").status == 1);
}

}  // namespace
}  // namespace crdgate::test
