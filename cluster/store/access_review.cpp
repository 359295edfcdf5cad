#include "cluster/store/access_review.hpp"

#include <fmt/format.h>

#include "cluster/client/paging.hpp"

namespace crdgate {
namespace {

using AccessState = WebhookAccess::State;

constexpr std::string_view account_annotation = "crdgate.dev/service-account";

std::string find_webhook_account(ApiClient& client, const CallContext& context) {
  std::string account;
  list_all(client, {.path = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"}, context,
           [&](const Value& configuration) {
             for (const Value& webhook : configuration["webhooks"].items()) {
               const Value& service = webhook["clientConfig"]["service"];
               if (webhook["name"].text() != "crds.crdgate.dev" || service.is_null()) continue;
               const Value& name = configuration["metadata"]["annotations"][account_annotation];
               if (name.text().empty()) {
                 throw ClusterError(
                     ClusterError::Kind::configuration,
                     fmt::format("its webhook configuration lacks the annotation {}", account_annotation));
               }
               account = fmt::format("{}:{}", service["namespace"].text(), name.text());
             }
           });
  return account;
}

}  // namespace

bool refuses(ApiClient& client, Value attributes, const CallContext& context, std::string_view account) {
  Value question = Value::object({{"resourceAttributes", std::move(attributes)}});
  if (!account.empty()) {
    question.set("user", fmt::format("system:serviceaccount:{}", account));
    question.set(
        "groups",
        Value::array({"system:authenticated", "system:serviceaccounts",
                      fmt::format("system:serviceaccounts:{}", account.substr(0, account.find(':')))}));
  }
  const Value answer = client.create(
      fmt::format("/apis/authorization.k8s.io/v1/{}subjectaccessreviews", account.empty() ? "self" : ""),
      Value::object({{"spec", std::move(question)}}), context);
  return answer["status"]["allowed"] == Value(false);
}

bool refuses_list(ApiClient& client, std::string_view group, std::string_view resource,
                  const CallContext& context, std::string_view account) {
  return refuses(client, Value::object({{"verb", "list"}, {"group", group}, {"resource", resource}}), context,
                 account);
}

WebhookAccess own_access(ApiClient& client, const Crd& crd, const CallContext& context, std::string account) {
  try {
    const bool is_refused = refuses_list(client, crd.group, crd.names.plural, context);
    return {is_refused ? AccessState::refused : AccessState::granted, std::move(account)};
  } catch (const ClusterError& error) {
    return {.state = AccessState::unknown, .cause = error.what()};
  }
}

WebhookAccess InstalledWebhook::access_to(const Crd& crd, const CallContext& context) {
  if (failure_.empty()) {
    try {
      if (!account_) account_ = find_webhook_account(client_, context);
      const bool is_refused =
          !account_->empty() && refuses_list(client_, crd.group, crd.names.plural, context, *account_);
      return {is_refused ? AccessState::refused : AccessState::granted, *account_};
    } catch (const ClusterError& error) {
      failure_ = error.what();
    }
  }
  return {.state = AccessState::unknown, .cause = failure_};
}

}  // namespace crdgate
