#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "validation/changes/catalogue.hpp"
#include "validation/changes/compare_schemas.hpp"
#include "validation/document/text.hpp"
#include "validation/formats/url.hpp"
#include "validation/model/names.hpp"
#include "validation/rules/ca_bundle.hpp"
#include "validation/rules/ratcheting.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

using Part = Example::Part;

constexpr Rule conversion_malformed{
    "conversion-malformed",
    Category::invalid,
    Severity::error,
    "`spec.conversion` is incomplete or contradicts itself.",
    "The strategy is `None`, with no webhook, or `Webhook`, "
    "with review versions and either an HTTPS URL or a Service.",
    {.part = Part::spec,
     .bad = R"(
conversion:
  strategy: Webhook
  webhook:
    conversionReviewVersions: [v1]
    clientConfig: {url: 'http://a.example'}
)",
     .good = R"(
conversion:
  strategy: Webhook
  webhook:
    conversionReviewVersions: [v1]
    clientConfig: {url: 'https://a.example'}
)"},
};

constexpr Rule ca_bundle_unusable{
    "ca-bundle-unusable",
    Category::defect,
    Severity::warning,
    "The conversion webhook's `caBundle` holds no PEM certificate.",
    "Until a real bundle is injected, every conversion fails, and from 1.31 the CRD is not established. "
    "The usual cause is the placeholder `Cg==`.",
    {.part = Part::spec,
     .bad = R"(
conversion:
  strategy: Webhook
  webhook:
    conversionReviewVersions: [v1]
    clientConfig: {url: 'https://a.example', caBundle: Cg==}
)",
     .good = R"(
conversion:
  strategy: Webhook
  webhook:
    conversionReviewVersions: [v1]
    clientConfig: {url: 'https://a.example'}
)"},
};

constexpr Rule conversion_service_impossible{
    "conversion-service-impossible",
    Category::defect,
    Severity::error,
    "The conversion webhook's Service has a name or a namespace that no Service can have.",
    "The API server takes the CRD, and every conversion fails. "
    "The usual cause is a placeholder that was never filled in.",
    {.part = Part::spec,
     .bad = R"(
conversion:
  strategy: Webhook
  webhook:
    conversionReviewVersions: [v1]
    clientConfig:
      service: {namespace: default, name: $(SERVICE_NAME)}
)",
     .good = R"(
conversion:
  strategy: Webhook
  webhook:
    conversionReviewVersions: [v1]
    clientConfig:
      service: {namespace: widgets, name: webhook-service}
)"},
};

constexpr Rule versions_lose_fields{
    "versions-lose-fields",
    Category::defect,
    Severity::warning,
    "With no conversion webhook, a served version and the storage version do not have the same fields.",
    "A field that the storage version lacks is accepted and never stored. "
    "A field that a served version lacks is erased by any write through that version, even of a label.",
    {.part = Part::spec,
     .bad = R"(
versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object}
  - name: v2
    served: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          tls: {type: boolean}
)",
     .good = R"(
versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object}
  - name: v2
    served: false
    schema:
      openAPIV3Schema:
        type: object
        properties:
          tls: {type: boolean}
)"},
};

void malformed(RuleContext& in, const Source& source, std::string message, std::string fix) {
  in.flag(conversion_malformed, {"spec.conversion", source.position()}, std::move(message), std::move(fix));
}

bool is_service_path(std::string_view path) {
  if (path.empty() || path == "/") return true;
  if (path.ends_with('/')) path.remove_suffix(1);
  return path.starts_with('/') && std::ranges::all_of(split(path.substr(1), '/'), is_dns_subdomain);
}

void check_service(RuleContext& in, const ServiceReference& service, const Source& source) {
  if (service.name.empty() || service.namespace_name.empty()) {
    malformed(in, source, "the webhook's Service lacks a name or a namespace",
              "Set both service.name and service.namespace.");
  }
  for (const auto& [key, text] : {std::pair{"name", service.name}, {"namespace", service.namespace_name}}) {
    if (text.empty() || is_host_label(text)) continue;
    in.flag(conversion_service_impossible, {"spec.conversion", source[key].position()},
            fmt::format("no Service can have the {} {}, so every conversion fails", key, quote(text)),
            "Fill in the Service's real name and namespace. If a tool does that, check its output.");
  }
  if (service.port < 1 || service.port > 65535) {
    malformed(in, source["port"], fmt::format("{} is not a port", service.port),
              "Use 1 to 65535, or leave it out for 443.");
  }
  if (!is_service_path(service.path)) {
    malformed(
        in, source["path"], fmt::format("the Service's path {} is malformed", quote(service.path)),
        "Start it with a slash, and use only lower-case letters, digits, hyphens and dots between slashes.");
  }
}

void check_client(RuleContext& in, const WebhookClient& client) {
  if (client.url.has_value() == client.service.has_value()) {
    malformed(in, client.source, "the webhook needs exactly one of url and service",
              "Set either clientConfig.url or clientConfig.service.");
  } else if (client.service) {
    check_service(in, *client.service, client.source["service"]);
  } else if (const auto url = split_url(*client.url); !url || lower_case(url->scheme) != "https" ||
                                                      url->host.empty() || url->user || !url->query.empty() ||
                                                      !url->fragment.empty()) {
    malformed(in, client.source["url"], "the webhook's URL is not a plain HTTPS address",
              "Write it as https://HOST[:PORT][/PATH], with no user, query or fragment.");
  }
  if (!is_usable_ca_bundle(client.ca_bundle)) {
    in.flag(ca_bundle_unusable, {"spec.conversion", client.source["caBundle"].position()},
            "the caBundle holds no PEM certificate, so every conversion fails until it is replaced",
            "Give the CA's certificate, or leave caBundle out if a controller injects it.");
  }
}

void check_review_versions(RuleContext& in, const Conversion& conversion) {
  const auto& versions = conversion.review_versions;
  const std::set<std::string_view> distinct(versions.begin(), versions.end());
  const std::string fix = "Set conversionReviewVersions to [v1].";
  if (versions.empty() || distinct.size() != versions.size() ||
      !std::ranges::all_of(versions, is_dns_label)) {
    malformed(in, conversion.source,
              "conversionReviewVersions is missing, repeats a version or has a malformed one", fix);
  } else if (!conversion.review_version()) {
    in.flag(review_version_unknown, in.in_spec("conversion"),
            "the API server supports none of the conversionReviewVersions", fix);
  }
}

void check_strategy(RuleContext& in) {
  const Conversion& conversion = in.crd.conversion;
  if (conversion.by_webhook()) {
    if (in.crd.preserve_unknown_fields) {
      malformed(in, conversion.source, "a conversion webhook cannot be used with preserveUnknownFields: true",
                "Set spec.preserveUnknownFields to false.");
    }
    if (conversion.client) {
      check_client(in, *conversion.client);
    } else {
      malformed(in, conversion.source, "the strategy is Webhook, but no webhook is configured",
                "Add the webhook's clientConfig.");
    }
    check_review_versions(in, conversion);
  } else if (conversion.strategy != "None") {
    malformed(in, conversion.source["strategy"],
              fmt::format("{} is not a conversion strategy", quote(conversion.strategy)),
              "Set strategy to None or Webhook.");
  } else if (conversion.client || !conversion.review_versions.empty()) {
    malformed(in, conversion.source, "a webhook is configured, but the strategy is None",
              "Set strategy to Webhook, or remove the webhook.");
  }
}

void check_conversion(RuleContext& in) {
  if (in.has(Feature::conversion_fields)) check_strategy(in);
}

/// What a version does to a value of another one, as the rest of a sentence. Empty if it takes nothing but a
/// value of the wrong shape, which the other version has left open.
std::string_view loss_in_words(const Change& change) {
  if (change.rule == &changes::field_removed) return "cannot hold this field";
  if (change.rule == &changes::field_retyped) return "has another type for this field";
  const Schema* declared = change.node->schema;
  const bool has_members = declared == nullptr || declared->type == "object" || declared->type == "array";
  if (change.rule == &changes::field_newly_declared && !has_members) return "";
  return "keeps only a part of what this field can hold";
}

void check_fields_against_storage(RuleContext& in, const Version& version) {
  const Version* storage = in.crd.storage_version();
  if (storage == nullptr || storage == &version || !version.served || in.crd.conversion.by_webhook()) return;
  const auto report_losses = [&](const Version& from, const Version& to, const std::string& subject,
                                 std::string_view consequence) {
    SchemaDiff diff = compare_schemas(in.crd, from, in.crd, to, in.prover, Detail::losses);
    std::set<const DiffNode*> no_longer_open;
    for (const Change& change : diff.changes) {
      if (change.rule == &changes::preservation_ended) no_longer_open.insert(change.node->parent);
    }
    for (Change& change : diff.changes) {
      const std::string_view loss = loss_in_words(change);
      // The finding about an open object covers the fields that the other version declares in it.
      if (loss.empty() ||
          (change.rule == &changes::field_newly_declared && no_longer_open.contains(change.node->parent)))
        continue;
      Finding& finding =
          in.sink.add(versions_lose_fields, {std::move(change.field), change.position, version.name},
                      fmt::format("{} {}, so {}", subject, loss, consequence),
                      "Give both versions the same fields, add a conversion webhook, or stop serving one.");
      finding.assumes_no_webhook = true;
    }
  };
  report_losses(version, *storage, "the storage version " + quote(storage->name),
                "what is written to it can be lost");
  report_losses(*storage, version, quote(version.name),
                "any write through that version can erase what is stored");
}

}  // namespace

constexpr Rule review_version_unknown{
    "review-version-unknown",
    Category::invalid,
    Severity::error,
    "`conversionReviewVersions` has neither `v1` nor `v1beta1`.",
    "These are versions of ConversionReview, which the API server sends, not of the custom resource.",
    {.part = Part::spec,
     .bad = R"(
conversion:
  strategy: Webhook
  webhook:
    conversionReviewVersions: [v2]
    clientConfig: {url: 'https://a.example'}
)",
     .good = R"(
conversion:
  strategy: Webhook
  webhook:
    conversionReviewVersions: [v1]
    clientConfig: {url: 'https://a.example'}
)"},
};

const RuleGroup conversion_rules{
    .title = "Conversion",
    .rules = {&conversion_malformed, &review_version_unknown, &ca_bundle_unusable, &ca_bundle_mismatch,
              &conversion_service_impossible, &versions_lose_fields},
    .check_crd = check_conversion,
    .check_version = check_fields_against_storage};

}  // namespace crdgate
