#include "validation/suites/runner.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/impact/version_use.hpp"
#include "validation/objects/write.hpp"
#include "validation/suites/json_patch.hpp"
#include "validation/suites/object_diff.hpp"
#include "validation/verdict/verdict.hpp"

namespace crdgate {
namespace {

constexpr std::size_t longest_refusal_shown = 8000;
constexpr std::size_t most_warnings_of_test = 20;

/// Ends a test that has not passed.
struct TestEnded : std::exception {
  explicit TestEnded(TestOutcome how) : outcome(std::move(how)) {}

  TestOutcome outcome;
};

[[noreturn]] void end_unchecked(std::string cause, Position position = {}) {
  throw TestEnded({TestOutcome::Result::unchecked, {std::move(cause)}, position});
}

[[noreturn]] void end_failed(std::string_view expected, std::string_view found,
                             bool differs_in_wording = false) {
  throw TestEnded({.result = TestOutcome::Result::failed,
                   .lines = {fmt::format("expected: {}", expected), fmt::format("     but: {}", found)},
                   .differs_in_wording = differs_in_wording});
}

std::string shown_words(std::string_view words) {
  return printable(shorten(words, longest_refusal_shown));
}

std::string refusal_of_crd(const Crd& crd, Release release) {
  Policy policy;
  policy.waivers = false;
  try {
    const Verdict verdict =
        analyze({.proposed = &crd}, {.policy = policy, .target = release, .wants_info = false});
    for (const Finding& finding : verdict.findings) {
      if (finding.rule->category != Category::invalid) continue;
      return fmt::format("Kubernetes {} refuses the CRD: {}{}{} [{}]", release.str(),
                         printable(finding.field), finding.field.empty() ? "" : ": ", finding.message,
                         finding.rule->id);
    }
    return "";
  } catch (const LimitExceeded& limit) {
    return fmt::format("the CRD could not be checked: {}", limit.what());
  }
}

/// The format serves and stores only the version under test, so nothing is converted.
Crd with_only_version(const Crd& crd, std::string_view name) {
  const Version* version = crd.version(name);
  if (version == nullptr) end_unchecked(fmt::format("the CRD has no version {}", quote(name)));
  Crd cut = crd;
  cut.versions = {*version};
  cut.versions.front().storage = true;
  return cut;
}

/// Without what the format or the server makes up.
Value comparable(Value object) {
  if (Value* metadata = object.find("metadata")) {
    for (const char* key : {"name", "namespace", "generateName", "generation", "uid", "resourceVersion",
                            "creationTimestamp", "managedFields", "selfLink"}) {
      metadata->erase(key);
    }
    if (metadata->is_null() || *metadata == Value::object()) object.erase("metadata");
  }
  return object;
}

}  // namespace

/// The steps of one test. Each throws TestEnded unless it goes as the test expects.
class SuiteRunner::Run {
 public:
  Run(SuiteRunner& runner, const Suite& suite, const SuiteTest& test, std::vector<SuiteRemark>& warnings)
      : runner_(runner),
        test_(test),
        warnings_(warnings),
        crd_(with_only_version(runner.crd_, version_for(runner.crd_, suite, test))) {}

  void run() {
    if (test_.expected && !test_.expected_error.empty())
      warn(test_.expected->position, "expected is not looked at, since the test has an expectedError");
    if (!test_.expected_error.empty() && !test_.expected_status_error.empty())
      warn(test_.position, "expectedStatusError is not looked at, since the test has an expectedError");
    test_.updated ? run_update() : run_create();
  }

 private:
  static std::string_view version_for(const Crd& crd, const Suite& suite, const SuiteTest& test) {
    if (!suite.version.empty()) return suite.version;
    if (crd.versions.size() == 1) return crd.versions.front().name;
    const Value& api_version = test.initial["apiVersion"];
    if (api_version.text().empty()) end_unchecked("the CRD has several versions; give the suite a version");
    return version_of(api_version);
  }

  const Version& version() const { return crd_.versions.front(); }

  void warn(Position position, std::string message) {
    if (warnings_.size() < most_warnings_of_test) warnings_.push_back({position, std::move(message)});
  }

  /// With the `apiVersion` and `kind` that it may leave out.
  Value typed(Value object) const {
    const std::array<std::pair<const char*, std::string>, 2> wanted{
        {{"apiVersion", fmt::format("{}/{}", crd_.group, version().name)}, {"kind", crd_.names.kind}}};
    for (const auto& [key, text] : wanted) {
      const Value& given = object[key];
      if (!given.is_null() && given.text() != text) {
        end_unchecked(fmt::format("the object's {} is {}, but the suite tests {}", key, quote(given.text()),
                                  quote(text)),
                      given.position);
      }
      object.set(key, text);
    }
    return object;
  }

  /// As the format's own runner sends it.
  Value request_for(const Value& written) const {
    Value object = typed(written);
    if (!object["metadata"].is_null() && !object["metadata"].is_object()) return object;
    Value& metadata = object.set("metadata", object["metadata"]);
    metadata.set("namespace", "default");
    if (test_.resource_name.empty()) {
      metadata.set("generateName", "test-");
    } else {
      metadata.set(test_.name_is_prefix ? "generateName" : "name", test_.resource_name);
    }
    return object;
  }

  WriteResult write(const Crd& crd, Validator& validator, WriteKind kind, Value object, const Value* old) {
    const auto on_unknown_field = [&](const Path& path, const Value& dropped) {
      warn(dropped.position, fmt::format("the CRD does not declare {}, so it is dropped", path.str()));
    };
    WriteResult result =
        write_object({kind, crd, crd.versions.front(), std::move(object), old, on_unknown_field}, validator);
    if (runner_.coverage_ != nullptr && &crd == &crd_) runner_.coverage_->add(version().name, result);
    return result;
  }

  WriteResult write(WriteKind kind, Value object, const Value* old) {
    return write(crd_, runner_.validator_, kind, std::move(object), old);
  }

  static void require_checked(const WriteResult& result) {
    if (result.unchecked.empty()) return;
    const Violation& first = result.unchecked.front();
    end_unchecked(fmt::format("{} could not be checked: {}", first.path, first.detail));
  }

  static Value accepted(std::string_view step, WriteResult result) {
    if (result.is_refused())
      end_failed(fmt::format("{} is accepted", step), "it is refused with: " + shown_words(result.refusal));
    require_checked(result);
    return std::move(*result.stored);
  }

  static void require_refused(std::string_view step, const WriteResult& result, const std::string& words) {
    if (result.refusal.find(words) != std::string::npos) return;
    require_checked(result);
    end_failed(fmt::format("{} is refused with: {}", step, shown_words(words)),
               result.is_refused() ? "it is refused with: " + shown_words(result.refusal) : "it is accepted",
               result.is_refused());
  }

  void compare_with_expected(const Value& stored) const {
    if (!test_.expected) return;
    Value expected = *test_.expected;
    for (const char* key : {"apiVersion", "kind"}) {
      if (expected[key].is_null()) expected.set(key, stored[key]);
    }
    std::vector<std::string> lines = object_diff(comparable(std::move(expected)), comparable(stored));
    if (lines.empty()) return;
    lines.insert(lines.begin(), "the stored object is not the expected one (- expected, + stored):");
    throw TestEnded({TestOutcome::Result::failed, std::move(lines)});
  }

  void run_create() {
    const Value& status = test_.initial["status"];
    if (version().has_status() && !status.is_null() && !test_.expected)
      warn(status.position, "a create drops status; to test it, use onUpdate");
    WriteResult result = write(WriteKind::create, request_for(test_.initial), nullptr);
    if (!test_.expected_error.empty()) return require_refused("the create", result, test_.expected_error);
    compare_with_expected(accepted("the create", std::move(result)));
  }

  Value store_initial(const Crd& crd, Validator& validator) {
    const Value object = request_for(test_.initial);
    Value stored =
        accepted("the create of initial", write(crd, validator, WriteKind::create, object, nullptr));
    if (!crd.versions.front().has_status() || object["status"].is_null()) return stored;
    return accepted("the status of initial", write(crd, validator, WriteKind::status, object, &stored));
  }

  /// The object is stored under the patched CRD, and is then written once, unchanged, under the real one.
  Value store_initial_with_patches() {
    Value document = *runner_.crd_.document;
    for (const Value& patch : test_.crd_patches) apply_json_patch(document, patch);
    const Crd whole = read_crd(std::move(document));
    const Release release = runner_.validator_.release();
    if (const std::string refusal = refusal_of_crd(whole, release); !refusal.empty())
      end_unchecked("with initialCRDPatches, " + refusal);
    const Crd patched = with_only_version(whole, version().name);
    Validator validator(release, runner_.patterns_, runner_.meter_);
    const Value stored = store_initial(patched, validator);
    return accepted("an update that leaves initial as it is, once the patches are undone,",
                    write_object({WriteKind::update, crd_, version(), stored, &stored}, runner_.validator_));
  }

  void run_update() {
    const Value object = request_for(*test_.updated);
    const bool writes_status = version().has_status() && !object["status"].is_null();
    const bool expects_status_error = test_.expected_error.empty() && !test_.expected_status_error.empty();
    if (expects_status_error && !writes_status) {
      const char* cause = version().has_status()
                              ? "expectedStatusError needs a status in updated"
                              : "expectedStatusError needs the status subresource; use expectedError";
      // The format's own runner then goes by `expected` alone.
      if (!test_.expected) end_unchecked(cause);
      warn(test_.position, cause);
    }

    const Value old =
        test_.crd_patches.empty() ? store_initial(crd_, runner_.validator_) : store_initial_with_patches();
    WriteResult update = write(WriteKind::update, object, &old);
    if (!test_.expected_error.empty()) return require_refused("the update", update, test_.expected_error);
    const Value stored = accepted("the update", std::move(update));
    if (!writes_status) return compare_with_expected(stored);

    WriteResult status = write(WriteKind::status, object, &stored);
    if (expects_status_error) return require_refused("the status write", status, test_.expected_status_error);
    compare_with_expected(accepted("the status write", std::move(status)));
  }

  SuiteRunner& runner_;
  const SuiteTest& test_;
  std::vector<SuiteRemark>& warnings_;
  const Crd crd_;
};

std::string_view name_of(TestOutcome::Result result) {
  constexpr std::array names{"passed", "failed", "unchecked"};
  return names.at(static_cast<std::size_t>(result));
}

SuiteRunner::SuiteRunner(const Crd& crd, Release release, RuleCoverage* coverage)
    : crd_(crd),
      coverage_(coverage),
      validator_(release, patterns_, meter_),
      crd_refusal_(refusal_of_crd(crd, release)) {}

TestOutcome SuiteRunner::run(const Suite& suite, const SuiteTest& test) {
  TestOutcome outcome;
  std::vector<SuiteRemark> warnings;
  try {
    if (test.fault) end_unchecked(test.fault->message, test.fault->position);
    if (!crd_refusal_.empty()) end_unchecked(crd_refusal_);
    Run(*this, suite, test, warnings).run();
  } catch (TestEnded& ended) {
    outcome = std::move(ended.outcome);
  } catch (const ParseError& error) {
    outcome = {TestOutcome::Result::unchecked, {error.what()}, error.position};
  } catch (const LimitExceeded& limit) {
    outcome = {TestOutcome::Result::unchecked, {limit.what()}};
  }
  outcome.warnings = std::move(warnings);
  return outcome;
}

}  // namespace crdgate
