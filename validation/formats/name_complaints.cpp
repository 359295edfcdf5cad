#include "validation/formats/name_complaints.hpp"

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/formats/fixed_pattern.hpp"

namespace crdgate {
namespace {

// The releases that changed the words.
constexpr Release cites_rfc_1123{20};
constexpr Release points_out_dots{27};
constexpr Release counts_label_bytes{35};

constexpr std::string_view host_label_shape = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
constexpr std::string_view label_word_shape = "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]";
constexpr std::string_view alphanumeric_ends = "must start and end with an alphanumeric character";

/// A name's limit and shape, and the words for a text that is not of that shape.
class NameRule {
 public:
  NameRule(std::size_t longest, const std::string& shape, std::string_view demand,
           std::initializer_list<std::string_view> examples)
      : longest_(longest), shape_(shape) {
    for (const std::string_view example : examples) {
      complaint_ += fmt::format("{}'{}', ", complaint_.empty() ? "" : " or ", example);
    }
    complaint_ = fmt::format("{} (e.g. {}regex used for validation is '{}')", demand, complaint_, shape);
  }

  bool has_shape(std::string_view text) const { return shape_(text); }

  /// `subject` starts the complaint about the shape.
  Complaints check(std::string_view text, std::string_view subject,
                   std::string_view unit = "characters") const {
    Complaints complaints;
    if (text.size() > longest_)
      complaints.push_back(fmt::format("must be no more than {} {}", longest_, unit));
    if (!has_shape(text)) complaints.push_back(std::string(subject) + complaint_);
    return complaints;
  }

 private:
  std::size_t longest_;
  FixedPattern shape_;
  std::string complaint_;
};

const NameRule& subdomain_rule() {
  static const NameRule rule(
      253, fmt::format(R"({0}(\.{0})*)", host_label_shape),
      fmt::format("subdomain must consist of lower case alphanumeric characters, '-' or '.', and {}",
                  alphanumeric_ends),
      {"example.com"});
  return rule;
}

std::string_view rfc_1123_subject(Release release) {
  return release >= cites_rfc_1123 ? "a lowercase RFC 1123 " : "a DNS-1123 ";
}

std::string_view label_unit(Release release) {
  return release >= counts_label_bytes ? "bytes" : "characters";
}

}  // namespace

Complaints dns_label_complaints(std::string_view text, Release /*release*/) {
  static const NameRule rule(63, "[a-z]([-a-z0-9]*[a-z0-9])?",
                             "must consist of lower case alphanumeric characters or '-', start with an "
                             "alphabetic character, and end with an alphanumeric character",
                             {"my-name", "abc-123"});
  return rule.check(text, "a DNS-1035 label ");
}

Complaints host_label_complaints(std::string_view text, Release release) {
  static const NameRule rule(
      63, std::string(host_label_shape),
      fmt::format("label must consist of lower case alphanumeric characters or '-', and {}",
                  alphanumeric_ends),
      {"my-name", "123-abc"});
  Complaints complaints = rule.check(text, rfc_1123_subject(release));
  if (release >= points_out_dots && !rule.has_shape(text) && subdomain_rule().has_shape(text))
    complaints.back() = "must not contain dots";
  return complaints;
}

Complaints subdomain_complaints(std::string_view text, Release release) {
  return subdomain_rule().check(text, rfc_1123_subject(release));
}

Complaints label_value_complaints(std::string_view text, Release release) {
  static const NameRule rule(
      63, fmt::format("({})?", label_word_shape),
      fmt::format("must be an empty string or consist of alphanumeric characters, '-', '_' or '.', and {}",
                  alphanumeric_ends),
      {"MyValue", "my_value", "12345"});
  return rule.check(text, "a valid label ", label_unit(release));
}

Complaints qualified_name_complaints(std::string_view text, Release release) {
  static const NameRule rule(
      63, std::string(label_word_shape),
      fmt::format("must consist of alphanumeric characters, '-', '_' or '.', and {}", alphanumeric_ends),
      {"MyName", "my.name", "123-abc"});
  const auto parts = split(text, '/');
  if (parts.size() > 2) {
    const char* subject = release >= counts_label_bytes ? "a valid label key " : "a qualified name ";
    return {fmt::format("{} with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')",
                        rule.check("/", subject).front())};
  }
  Complaints complaints;
  const auto add = [&](std::string_view part, const Complaints& more) {
    for (const std::string& one : more) complaints.push_back(fmt::format("{} part {}", part, one));
  };
  const Complaints empty{"must be non-empty"};
  const std::string_view unit = label_unit(release);
  if (parts.size() == 2) {
    add("prefix", parts.front().empty()
                      ? empty
                      : subdomain_rule().check(parts.front(), rfc_1123_subject(release), unit));
  }
  if (parts.back().empty()) add("name", empty);
  add("name", rule.check(parts.back(), "", unit));
  return complaints;
}

/// The server means to replace a final dash, and takes the character before it too.
std::string as_whole_name(std::string_view prefix) {
  return prefix.size() > 1 && prefix.ends_with('-') ? std::string(prefix.substr(0, prefix.size() - 2)) + 'a'
                                                    : std::string(prefix);
}

}  // namespace crdgate
