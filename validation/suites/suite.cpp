#include "validation/suites/suite.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "validation/document/positions.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

using Keys = std::span<const std::string_view>;

/// `apiVersion` only keeps controller-gen quiet. `crd` and `featureGate` are from the format's first form.
constexpr auto suite_keys = std::to_array<std::string_view>(
    {"name", "crdName", "version", "tests", "featureGates", "featureGate", "crd", "apiVersion"});
constexpr auto list_keys = std::to_array<std::string_view>({"onCreate", "onUpdate"});
constexpr auto create_keys = std::to_array<std::string_view>(
    {"name", "initial", "expected", "expectedError", "resourceName", "useGenerateName"});
constexpr auto update_keys = std::to_array<std::string_view>(
    {"name", "initialCRDPatches", "initial", "updated", "expected", "expectedError", "expectedStatusError",
     "resourceName", "useGenerateName"});
constexpr auto patch_keys = std::to_array<std::string_view>({"op", "path", "value"});

bool is_among(std::string_view key, Keys keys) {
  return std::ranges::find(keys, key) != keys.end();
}

bool has_key_near(const Value& object, Keys keys) {
  return std::ranges::any_of(object.members(),
                             [&](const Member& one) { return nearest(one.key, keys).has_value(); });
}

std::string unknown_key_message(std::string_view key, Keys known) {
  if (known.data() == suite_keys.data() && is_among(key, list_keys))
    return fmt::format("{} must stand under tests, or its tests are not run; indent it", key);
  if (known.data() == create_keys.data() && is_among(key, update_keys))
    return fmt::format("{} is only for a test under onUpdate", key);
  const auto meant = nearest(key, known);
  return fmt::format("unknown key {}; {}", quote(key),
                     meant ? fmt::format("did you mean {}?", quote(*meant))
                           : fmt::format("expected one of {}", fmt::join(known, ", ")));
}

[[noreturn]] void refuse_part(const Value& part, const std::string& cause) {
  throw ParseError(cause, part.position);
}

void require_mapping(const Value& value, std::string_view subject, Keys known) {
  if (!value.is_object())
    refuse_part(value, fmt::format("{} must be a mapping, not {}", subject, describe(value.kind())));
  for (const auto& [key, member] : value.members()) {
    if (!is_among(key, known)) refuse_part(member, unknown_key_message(key, known));
  }
}

/// Empty if it is missing.
std::string text_member(const Value& object, std::string_view key) {
  const Value& member = object[key];
  if (!member.is_null() && !member.is_string())
    refuse_part(member,
                fmt::format("{} must be a string, not {}; put it in quotes", key, describe(member.kind())));
  return std::string(member.text());
}

std::span<const Value> list_member(const Value& object, std::string_view key) {
  const Value& member = object[key];
  if (!member.is_null() && !member.is_array())
    refuse_part(member, fmt::format("{} must be a list, not {}", key, describe(member.kind())));
  return member.items();
}

/// A block scalar ends in a line break, which no refusal has.
std::string expected_words(const Value& test, std::string_view key) {
  std::string text = text_member(test, key);
  while (text.ends_with('\n')) text.pop_back();
  return text;
}

/// An object is written as a mapping, or as YAML in a string.
std::optional<Value> object_member(const Value& test, std::string_view key,
                                   std::vector<SuiteRemark>& warnings) {
  const Value& member = test[key];
  if (member.is_object()) return member;
  if (!member.is_null() && !member.is_string())
    refuse_part(member, fmt::format("{} must be an object, not {}", key, describe(member.kind())));
  std::vector<Document> documents;
  try {
    documents = parse_documents(member.text());
  } catch (const ParseError& error) {
    refuse_part(member,
                fmt::format("line {} of {} cannot be read: {}", error.position.line, key, error.what()));
  }
  if (documents.empty()) return std::nullopt;
  if (documents.size() > 1 || !documents.front().value.is_object())
    refuse_part(member, fmt::format("the text of {} must hold one object", key));
  for (const YamlWarning& warning : documents.front().yaml_warnings)
    warnings.push_back({member.position, fmt::format("in line {} of {}, {}. {}", warning.position.line, key,
                                                     warning.message, warning.fix)});
  move_to(documents.front().value, member.position);
  return std::move(documents.front().value);
}

Value required_object(const Value& test, std::string_view key, std::vector<SuiteRemark>& warnings) {
  std::optional<Value> object = object_member(test, key, warnings);
  if (!object) refuse_part(test, fmt::format("the test has no {} object", key));
  return std::move(*object);
}

void read_test_members(const Value& entry, bool is_update, SuiteTest& test,
                       std::vector<SuiteRemark>& warnings) {
  require_mapping(entry, "a test", is_update ? Keys(update_keys) : Keys(create_keys));
  test.initial = required_object(entry, "initial", warnings);
  if (is_update) test.updated = required_object(entry, "updated", warnings);
  test.expected = object_member(entry, "expected", warnings);
  test.expected_error = expected_words(entry, "expectedError");
  test.expected_status_error = expected_words(entry, "expectedStatusError");
  for (const char* key : {"expected", "expectedError", "expectedStatusError"}) {
    if (entry.find(key) != nullptr && !test.expected && test.expected_error.empty() &&
        test.expected_status_error.empty())
      refuse_part(entry[key],
                  fmt::format("{} is empty; give it a value, or remove it to expect only acceptance", key));
  }
  test.resource_name = text_member(entry, "resourceName");
  test.name_is_prefix = entry["useGenerateName"].boolean();
  for (const Value& patch : list_member(entry, "initialCRDPatches")) {
    require_mapping(patch, "a patch", patch_keys);
    test.crd_patches.push_back(patch);
  }
}

/// `tests`, `onCreate` or `onUpdate`, if the warning is about a second one of those. Otherwise empty.
std::string_view repeated_key_of_tests(const Value& root, const YamlWarning& warning) {
  if (warning.kind != YamlWarning::Kind::repeated_key) return "";
  if (root["tests"].position == warning.position) return "tests";
  const auto* key = std::ranges::find(list_keys, warning.position,
                                      [&](std::string_view list) { return root["tests"][list].position; });
  return key != list_keys.end() ? *key : "";
}

class SuiteReader {
 public:
  explicit SuiteReader(const Value& root) : root_(root) {}

  Suite read() && {
    if (!root_.is_object()) {
      add_error(root_, fmt::format("a suite must be a mapping, not {}", describe(root_.kind())));
      return std::move(suite_);
    }
    check_keys(root_, suite_keys);
    collecting_errors([&] { read_crd_keys(); });
    collecting_errors([&] { read_tests(); });
    if (!suite_.errors.empty()) return std::move(suite_);
    if (suite_.crd_name.empty() && suite_.crd_path.empty())
      add_error(root_, "the suite has no crdName, such as backups.example.com");
    if (suite_.tests.empty())
      add_error(root_, "the suite has no tests; put them under tests.onCreate or tests.onUpdate");
    return std::move(suite_);
  }

 private:
  void add_error(const Value& where, std::string message) {
    suite_.errors.push_back({where.position, std::move(message)});
  }

  template <typename Read>
  void collecting_errors(const Read& read) {
    try {
      read();
    } catch (const ParseError& error) {
      suite_.errors.push_back({error.position, error.what()});
    }
  }

  void check_keys(const Value& object, Keys known) {
    for (const auto& [key, member] : object.members()) {
      if (!is_among(key, known)) add_error(member, unknown_key_message(key, known));
    }
  }

  void read_crd_keys() {
    suite_.version = text_member(root_, "version");
    suite_.crd_name = text_member(root_, "crdName");
    if (suite_.crd_name.empty()) suite_.crd_path = text_member(root_, "crd");
    for (const Value& gate : root_["featureGates"].items()) suite_.feature_gates.emplace_back(gate.text());
    if (const std::string_view gate = root_["featureGate"].text(); !gate.empty())
      suite_.feature_gates.emplace_back(gate);
  }

  void read_tests() {
    const Value& lists = root_["tests"];
    if (!lists.is_null() && !lists.is_object())
      refuse_part(lists, fmt::format("tests must be a mapping with onCreate or onUpdate, not {}",
                                     describe(lists.kind())));
    check_keys(lists, list_keys);
    for (const std::string_view key : list_keys) collecting_errors([&] { read_list(lists, key); });
  }

  void read_list(const Value& lists, std::string_view key) {
    std::size_t number = 0;
    for (const Value& entry : list_member(lists, key)) {
      SuiteTest& test = suite_.tests.emplace_back();
      test.name = entry["name"].is_string() ? entry["name"].text() : fmt::format("{}[{}]", key, number);
      test.position = entry.position;
      ++number;
      try {
        read_test_members(entry, key == "onUpdate", test, suite_.warnings);
      } catch (const ParseError& error) {
        test.fault = {error.position, printable(error.what())};
      }
    }
  }

  const Value& root_;
  Suite suite_;
};

}  // namespace

bool may_hold_suite(std::string_view text) {
  return std::ranges::any_of(std::array{"crdName", "onCreate", "onUpdate"},
                             [&](const char* key) { return text.find(key) != std::string_view::npos; });
}

bool is_suite(const Value& document) {
  const auto has_list = [](const Value& object) {
    return std::ranges::any_of(list_keys, [&](std::string_view key) { return object.find(key) != nullptr; });
  };
  const auto holds_tests = [](const Member& one) {
    return std::ranges::any_of(list_keys, [&](std::string_view key) {
      return std::ranges::any_of(one.value[key].items(),
                                 [](const Value& test) { return test.find("initial") != nullptr; });
    });
  };
  if (has_list(document["tests"]) || std::ranges::any_of(document.members(), holds_tests) ||
      std::ranges::any_of(document.items(), is_suite))
    return true;
  // A chart's values may have a `crdName` too.
  const auto is_suite_key = [](const Member& one) { return is_among(one.key, suite_keys); };
  return document.find("crdName") != nullptr &&
         (has_list(document) || std::ranges::all_of(document.members(), is_suite_key) ||
          std::ranges::any_of(document.members(),
                              [](const Member& one) { return has_key_near(one.value, list_keys); }));
}

Suite read_suite(const Document& document) {
  Suite suite = SuiteReader(document.value).read();
  for (const YamlWarning& warning : document.yaml_warnings) {
    if (const std::string_view key = repeated_key_of_tests(document.value, warning); !key.empty()) {
      suite.errors.push_back(
          {warning.position,
           fmt::format(
               "{} is repeated, so the tests under the earlier one are not run; join the two, or put --- between two suites",
               key)});
    } else {
      suite.warnings.push_back({warning.position, fmt::format("{}. {}", warning.message, warning.fix)});
    }
  }
  return suite;
}

}  // namespace crdgate
