#include "certs/shared_trust.hpp"

#include <fmt/format.h>

#include "certs/token.hpp"
#include "cluster/client/backoff.hpp"
#include "cluster/client/url.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

constexpr std::chrono::seconds call_timeout{5};
constexpr int most_attempts = 4;

std::string path_of_secret(std::string_view qualified_name) {
  const auto parts = split(qualified_name, '/');
  if (parts.size() != 2 || parts[0].empty() || parts[1].empty()) {
    throw std::runtime_error(fmt::format("--secret must be NAMESPACE/NAME, not {}", quote(qualified_name)));
  }
  return fmt::format("/api/v1/namespaces/{}/secrets/{}", url_escape(parts[0]), url_escape(parts[1]));
}

}  // namespace

SharedTrust::SharedTrust(const IdentityOptions& options, ApiClient& cluster)
    : options_(options),
      cluster_(cluster),
      secret_path_(path_of_secret(options.secret)),
      configuration_path_("/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/" +
                          url_escape(options.webhook_configuration)),
      rotation_(options.lifetimes) {}

void SharedTrust::synchronize(const std::stop_token& stop,
                              const std::function<void(std::vector<std::string>)>& accept) {
  stop_ = stop;
  try {
    // A conflict means that another replica came first. The next attempt adopts what it wrote.
    retry_on_conflict(most_attempts, [&] { attempt(accept); });
  } catch (const ClusterError&) {
    rotation_.lose_contact();
    throw;
  }
}

Value SharedTrust::call(const std::string& what, const ApiCall& request) {
  try {
    return cluster_.call(request, {deadline_in(call_timeout), stop_});
  } catch (const ClusterError& error) {
    // The refusal of a write, by an admission policy say, may quote what was written.
    const bool may_quote = !request.body.empty() && error.kind == ClusterError::Kind::refused;
    const std::string cause = may_quote ? fmt::format("the API server answered {} {}", error.code,
                                                      printable(error.status["reason"].text()))
                                        : error.what();
    throw ClusterError(error.kind, fmt::format("cannot {}: {}", what, cause), error.code);
  }
}

Value SharedTrust::read_configuration(const std::string& description) {
  try {
    Value configuration = call("read " + description, {.path = configuration_path_});
    is_switched_off_ = false;
    return configuration;
  } catch (const ClusterError& error) {
    if (error.code != 404) throw;
    is_switched_off_ = true;
    throw ClusterError(error.kind, description + " does not exist, so no CRD is reviewed", error.code);
  }
}

void SharedTrust::attempt(const std::function<void(std::vector<std::string>)>& accept) {
  const bool keeps_authority = options_.certificate_file.empty();
  const bool keeps_token = options_.token_file.empty();
  const std::string the_secret = "the Secret " + printable(options_.secret);
  const std::string the_configuration =
      "the webhook configuration " + printable(options_.webhook_configuration);

  // In this order the Secret is never older than the configuration, so a slow replica cannot publish outdated
  // values.
  Value configuration = read_configuration(the_configuration);
  Value secret = call("read " + the_secret, {.path = secret_path_});

  const std::vector<WebhookCall> published = calls_of(configuration);
  SecretContent content = SecretContent::read(secret["data"]);
  const auto now = std::chrono::system_clock::now();
  const auto authority_step =
      keeps_authority ? rotation_.advance_authority(content, published, now) : std::nullopt;
  const auto token_step = keeps_token ? rotation_.advance_token(content, published, now) : std::nullopt;
  if (authority_step || token_step) {
    Value data = secret["data"];
    content.write(data);
    secret.set("data", std::move(data));
    call("update " + the_secret, {.method = "PUT", .path = secret_path_, .body = to_json(secret)});
    if (authority_step) options_.log(false, *authority_step);
    if (token_step) options_.log(false, *token_step);
  }
  if (keeps_token) accept(content.accepted_tokens());

  const Value patch = publishing_patch(
      configuration, keeps_authority ? std::optional(to_pem(content.bundle())) : std::nullopt,
      keeps_token ? std::optional(review_path(content.token)) : std::nullopt);
  if (!patch.is_null()) {
    configuration = call("patch " + the_configuration, {.method = "PATCH",
                                                        .path = configuration_path_,
                                                        .body = to_json(patch),
                                                        .content_type = "application/json-patch+json"});
    options_.log(false, "updated " + the_configuration);
  }
  calls_ = calls_of(configuration);
  rotation_.confirm(content, std::chrono::system_clock::now());
}

}  // namespace crdgate
