#include "cluster/store/conversion.hpp"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "cluster/client/backoff.hpp"
#include "cluster/client/paging.hpp"
#include "cluster/client/url.hpp"
#include "cluster/store/object_list.hpp"
#include "validation/document/json.hpp"

namespace crdgate {
namespace {

using namespace std::chrono_literals;

/// What the API server allows a conversion.
constexpr auto conversion_timeout = 30s;
/// A NetworkPolicy that drops the connection shows only as a timeout, and the client is waiting.
constexpr auto first_conversion_timeout = 10s;

/// The API server's and the webhook's own words can quote an object, so none is repeated.
std::string cause_of_failed_call(const ClusterError& error) {
  if (error.kind == ClusterError::Kind::refused) return fmt::format("got {}", error.code);
  if (error.kind == ClusterError::Kind::timeout) return "timed out";
  return error.kind == ClusterError::Kind::unreadable ? "got an answer that cannot be read"
                                                      : "made no verified connection";
}

/// As the API server does: the answer must be the same object at the wanted version, and of its metadata only
/// the labels and annotations are taken.
bool adopt_converted(const Value& sent, Value& converted, std::string_view api_version) {
  const auto is_kept = [&](const char* key) {
    return converted["metadata"][key].text() == sent["metadata"][key].text();
  };
  if (converted["apiVersion"].text() != api_version || converted["kind"] != sent["kind"] ||
      !std::ranges::all_of(std::array{"name", "namespace", "uid"}, is_kept)) {
    return false;
  }
  Value metadata = sent["metadata"];
  for (const char* key : {"labels", "annotations"}) {
    metadata.erase(key);
    if (converted["metadata"][key].is_object()) metadata.set(key, converted["metadata"][key]);
  }
  converted.set("metadata", std::move(metadata));
  return true;
}

class WebhookConverter final : public Converter {
 public:
  WebhookConverter(ApiClient& cluster, const Crd& installed, CallContext context)
      : cluster_(cluster), crd_(installed), context_(std::move(context)) {}

  ConvertedObjects convert(std::span<const Value> objects, std::string_view version) override {
    const std::string api_version = fmt::format("{}/{}", crd_.group, version);
    const std::string uid = fmt::format("crdgate-{}", ++reviews_);
    Value answer;
    try {
      answer = post(review_of(objects, api_version, uid));
    } catch (const ClusterError& error) {
      return {ConvertedObjects::Outcome::failed, {}, "crdgate's own call " + cause_of_failed_call(error)};
    }
    Value* response = answer.find("response");
    Value* converted = response != nullptr ? response->find("convertedObjects") : nullptr;
    // v1beta1 does not demand the uid.
    const bool is_success = converted != nullptr && (*response)["result"]["status"].text() == "Success" &&
                            (review_version() == "v1beta1" || (*response)["uid"].text() == uid) &&
                            converted->items().size() == objects.size();
    if (!is_success) return {ConvertedObjects::Outcome::refused};
    ConvertedObjects result;
    for (Value& object : converted->items()) {
      if (!adopt_converted(objects[result.objects.size()], object, api_version))
        return {ConvertedObjects::Outcome::refused};
      result.objects.push_back(std::move(object));
    }
    return result;
  }

  ConvertedObjects read_at_both(const Value& metadata, std::string_view one,
                                std::string_view other) override {
    constexpr int most_attempts = 5;
    const ObjectName name{std::string(metadata["namespace"].text()), std::string(metadata["name"].text())};
    try {
      for (int attempt = 0; attempt < most_attempts; ++attempt) {
        Value first = read(name, one);
        Value second = read(name, other);
        if (first.is_null() || second.is_null()) return {};
        if (revision_of(first["metadata"]) == revision_of(second["metadata"]))
          return {.objects = {std::move(first), std::move(second)}};
      }
      return {ConvertedObjects::Outcome::failed, {}, "an object kept changing between two reads"};
    } catch (const ClusterError& error) {
      return {ConvertedObjects::Outcome::failed,
              {},
              "a read through the API server " + cause_of_failed_call(error)};
    }
  }

 private:
  /// The first of the CRD's that the API server knows.
  std::string_view review_version() const {
    const auto& versions = crd_.conversion.review_versions;
    const auto known =
        std::ranges::find_if(versions, [](std::string_view one) { return one == "v1" || one == "v1beta1"; });
    return known != versions.end() ? *known : "v1";
  }

  std::string review_of(std::span<const Value> objects, std::string_view api_version,
                        std::string_view uid) const {
    const Value request = Value::object({{"uid", uid},
                                         {"desiredAPIVersion", api_version},
                                         {"objects", Value::array({objects.begin(), objects.end()})}});
    return to_json(Value::object({{"apiVersion", fmt::format("apiextensions.k8s.io/{}", review_version())},
                                  {"kind", "ConversionReview"},
                                  {"request", request}}));
  }

  /// Sets `path_`, and `direct_` unless the way leads through the API server.
  void find_webhook() {
    if (!crd_.conversion.client)
      throw ClusterError(ClusterError::Kind::configuration, "the CRD names no webhook");
    const WebhookClient& webhook = *crd_.conversion.client;
    if (webhook.service && !cluster_.is_in_pod()) {
      const ServiceReference& service = *webhook.service;
      path_ = fmt::format("/api/v1/namespaces/{}/services/https:{}:{}/proxy{}",
                          url_escape(service.namespace_name), url_escape(service.name), service.port,
                          service.path.empty() ? "/" : service.path);
      return;
    }
    const std::string address = webhook.service ? fmt::format("https://{}.{}.svc:{}{}", webhook.service->name,
                                                              webhook.service->namespace_name,
                                                              webhook.service->port, webhook.service->path)
                                                : std::string(webhook.url.value_or(""));
    const std::optional<Url> url = Url::parse(address);
    if (!url || url->scheme != "https")
      throw ClusterError(ClusterError::Kind::configuration, "the webhook's URL is not https");
    direct_.emplace(ClusterConfig{.server = "https://" + url->authority(),
                                  .authorities = webhook.ca_bundle,
                                  .proxy = webhook.service ? "" : proxy_from_environment(*url)});
    path_ = url->path + (url->path.empty() || address.ends_with('/') ? "/" : "");
  }

  Value post(std::string review) {
    if (path_.empty()) find_webhook();
    const ApiCall call{.method = "POST",
                       .path = path_ + "?timeout=30s",
                       .body = std::move(review),
                       .follows_redirects = false};
    ApiClient& client = direct_ ? *direct_ : cluster_;
    Value answer;
    // A webhook that has answered is waited for, as through a restart. One that never has may be out of
    // reach.
    if (has_answered_) {
      with_retries(context_, {}, [&] { answer = client.call(call, context_.within(conversion_timeout)); });
    } else {
      answer = client.call(call, context_.within(first_conversion_timeout));
    }
    has_answered_ = true;
    return answer;
  }

  /// Null if the object is gone.
  Value read(const ObjectName& name, std::string_view version) {
    Value found;
    with_retries(context_, {}, [&] {
      list_all(cluster_, {.path = ObjectList(crd_, version).path_of(name)}, context_,
               [&](Value object) { found = std::move(object); });
    });
    return found;
  }

  ApiClient& cluster_;
  const Crd& crd_;
  CallContext context_;
  std::optional<ApiClient> direct_;
  std::string path_;
  std::size_t reviews_ = 0;
  bool has_answered_ = false;
};

}  // namespace

std::unique_ptr<Converter> converter_in_cluster(ApiClient& cluster, const Crd& installed,
                                                CallContext context) {
  return std::make_unique<WebhookConverter>(cluster, installed, std::move(context));
}

}  // namespace crdgate
