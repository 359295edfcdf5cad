#include <fmt/format.h>

#include "validation/document/byte_runs.hpp"
#include "validation/document/text.hpp"
#include "validation/formats/formats.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

using Part = Example::Part;

constexpr Rule wrong_type{
    "wrong-type",
    Category::invalid,
    Severity::error,
    "A field of the CRD holds the wrong kind of value.",
    "The API server cannot decode the CRD, and checks nothing else until this is fixed.",
    {.bad = R"(
type: string
maxLength: '10'
)",
     .good = R"(
type: string
maxLength: 10
)"},
};

constexpr Rule unknown_field{
    "unknown-field",
    Category::invalid,
    Severity::error,
    "The CRD has a field or a schema keyword that Kubernetes does not know.",
    "From 1.25 the API server refuses it under strict field validation, which kubectl asks for.",
    {.bad = R"(
type: string
maxlength: 10
)",
     .good = R"(
type: string
maxLength: 10
)"},
};

constexpr Rule unknown_field_for_kubectl{
    "unknown-field-for-kubectl",
    Category::defect,
    Severity::error,
    "The CRD has a field or a schema keyword that Kubernetes does not know, and the target is 1.24 or older.",
    "kubectl refuses the file. "
    "From any other client the API server takes it, and drops the field in silence.",
    {.bad = R"(
type: string
const: a
)",
     .good = R"(
type: string
enum: [a]
)",
     .policy = "kubeVersion: '1.24'"},
};

constexpr Rule unknown_field_dropped{
    "unknown-field-dropped",
    Category::defect,
    Severity::warning,
    "An unknown keyword stands below `items` or `additionalProperties`.",
    "There the API server drops it without a word, even under strict validation, so it never takes effect.",
    {.bad = R"(
type: array
items: {type: string, maxlength: 10}
)",
     .good = R"(
type: array
items: {type: string, maxLength: 10}
)"},
};

constexpr Rule too_large_for_apply{
    "too-large-for-apply",
    Category::defect,
    Severity::warning,
    "The CRD is too large for client-side `kubectl apply`.",
    "That command copies the whole CRD into an annotation, and annotations may total 256 KiB. "
    "Argo CD applies the same way by default.",
    {.bad = "type: string",
     .good = "type: string",
     .bad_description_length = 300'000,
     .good_description_length = 200'000},
};

constexpr Rule too_large_for_etcd{
    "too-large-for-etcd",
    Category::invalid,
    Severity::error,
    "The CRD is larger than the 1.5 MiB that etcd takes by default.",
    "Every way of installing it fails with `etcdserver: request is too large`, though a dry run passes. "
    "The webhook leaves this to its cluster, which may allow more.",
    {.bad = "type: string",
     .good = "type: string",
     .bad_description_length = 1'600'000,
     .good_description_length = 1'500'000},
};

void report_unknown(RuleContext& in, const DecodingFault& fault, Location place) {
  const bool is_of_v1beta1 =
      !in.crd.v1beta1 && (fault.field == "spec.additionalPrinterColumns" ||
                          fault.field == "spec.subresources" || fault.field == "spec.validation");
  std::string subject = fmt::format("{} is not known to Kubernetes", quote(fault.key));
  std::string fix = fault.hint.empty() ? "Remove it." : fmt::format("Did you mean {}?", quote(fault.hint));
  if (is_of_v1beta1) {
    fix = fmt::format("In v1 it goes under each of spec.versions{}.",
                      fault.key == "validation" ? ", as schema" : "");
  } else if (!fault.belongs_at.empty()) {
    subject = fmt::format("{} is indented one level too far", quote(fault.key));
    fix = fmt::format("Move it out, with all that is below it, so that its path is {}.", fault.belongs_at);
  } else if (fault.looks_like_property) {
    fix = (fault.hint.empty() ? "" : fix + " ") +
          "If it is a field, check its indentation: a field goes directly under properties.";
  }
  if (fault.unreported) {
    in.flag(unknown_field_dropped, std::move(place), subject + "; here the API server drops it in silence",
            fix);
  } else if (in.has(Feature::strict_field_validation)) {
    in.flag(unknown_field, std::move(place), subject, fix);
  } else {
    in.flag(unknown_field_for_kubectl, std::move(place), subject + ", so kubectl refuses the file", fix);
  }
}

/// The length of a text as Go writes it in JSON.
std::size_t encoded_size(std::string_view text) {
  const auto stays = [](auto c) {
    return c >= ' ' && c != '"' && c != '\\' && c != '<' && c != '>' && c != '&';
  };
  std::size_t size = text.size() + 2;
  for (std::size_t at = 0; (at += length_while(text.substr(at), stays)) < text.size(); ++at) {
    size += std::string_view("\"\\\n\r\t").find(text[at]) != std::string_view::npos ? 1 : 5;
  }
  return size;
}

/// Near enough: numbers and literals count as four bytes.
std::size_t encoded_size(const Value& value) {
  if (value.is_string()) return encoded_size(value.text());
  std::size_t size = value.is_array() || value.is_object() ? 1 : 4;
  for (const Value& item : value.items()) size += encoded_size(item) + 1;
  for (const auto& [key, member] : value.members()) {
    size += encoded_size(std::string_view(key)) + encoded_size(member) + 2;
  }
  return size;
}

/// The API server stores a schema only once if all the versions have it.
std::size_t size_of_repeated_schemas(const Crd& crd) {
  const auto versions = (*crd.document)["spec"]["versions"].items();
  return crd.has_merged_schemas && !versions.empty()
             ? (versions.size() - 1) * encoded_size(versions.front()["schema"])
             : 0;
}

void check_size(RuleContext& in) {
  constexpr std::size_t annotation_limit = 262'144;
  const auto earlier_copy = in.crd.annotation("kubectl.kubernetes.io/last-applied-configuration");
  const std::size_t size = encoded_size(*in.crd.document) - encoded_size(earlier_copy);
  if (size <= annotation_limit) return;
  constexpr std::size_t etcd_limit = 1'572'864;
  if (const std::size_t stored = size - size_of_repeated_schemas(in.crd); stored > etcd_limit) {
    in.flag(
        too_large_for_etcd, {"spec.versions", in.crd.source["spec"]["versions"].position()},
        fmt::format("at {} KiB as JSON, the CRD is larger than the 1,536 KiB that etcd takes", stored / 1024),
        "Generate it with shorter descriptions or none, or drop a version.");
    return;
  }
  in.flag(too_large_for_apply, {"metadata.annotations", in.crd.source.position()},
          fmt::format(
              "at {} KiB as JSON, the CRD does not fit the 256 KiB annotation of client-side kubectl apply",
              size / 1024),
          "Install it with kubectl apply --server-side or Helm, or generate it with shorter descriptions.");
}

void check_condition_times(RuleContext& in) {
  for (const Value& condition : (*in.crd.document)["status"]["conditions"].items()) {
    const Value& time = condition["lastTransitionTime"];
    if (!time.is_string() || has_format(time.text(), "date-time", in.options.release)) continue;
    in.flag(wrong_type, {"status.conditions[*].lastTransitionTime", time.position},
            fmt::format("{} is not an RFC 3339 time", quote(time.text())),
            "Remove status: the API server sets it.");
  }
}

std::string fix_for_wrong_type(const DecodingFault& fault) {
  if (fault.looks_like_keyword)
    return "If it is the keyword, check its indentation: a keyword goes beside properties, not under it.";
  const bool wants_text = fault.hint.find("string") != std::string_view::npos;
  return fmt::format("Write it as {}{}.", fault.hint,
                     wants_text ? ", with quotes around a word such as yes or a number" : "");
}

void check_decoding(RuleContext& in) {
  check_condition_times(in);
  for (const DecodingFault& fault : in.crd.decoding_faults) {
    Location place{fault.field, fault.position, fault.version};
    if (fault.kind == DecodingFault::Kind::wrong_type) {
      in.flag(wrong_type, std::move(place),
              fmt::format("{} must be {}, but has {}", quote(fault.key), fault.hint, describe(fault.found)),
              fix_for_wrong_type(fault));
    } else if (in.options.is_manifest) {
      // What an API server has passed on is known to it, so it is only newer than crdgate.
      report_unknown(in, fault, std::move(place));
    }
  }
  if (in.options.is_manifest) check_size(in);
}

}  // namespace

const RuleGroup decoding_rules{.title = "Decoding",
                               .rules = {&wrong_type, &unknown_field, &unknown_field_for_kubectl,
                                         &unknown_field_dropped, &too_large_for_apply, &too_large_for_etcd},
                               .check_crd = check_decoding};

}  // namespace crdgate
