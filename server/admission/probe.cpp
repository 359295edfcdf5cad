#include "server/admission/probe.hpp"

#include <algorithm>
#include <thread>

#include <fmt/format.h>

#include "cluster/client/client.hpp"

namespace crdgate {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view probe_name = "probes.probe.crdgate.dev";
constexpr std::string_view probe_crd = R"({
  "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
  "metadata": {"name": "probes.probe.crdgate.dev"},
  "spec": {"group": "probe.crdgate.dev", "scope": "Namespaced", "names": {"plural": "probes", "kind": "Probe"},
           "versions": [{"name": "v1", "served": true, "storage": true,
                         "schema": {"openAPIV3Schema": {"type": "object"}}}]}})";

/// One answer is not enough: it may come from the only API server or connection that works so far.
constexpr int answers_in_a_row = 5;

constexpr std::string_view kubelet_hint =
    ". Something else answers on the pods' port. On EKS Fargate that is the kubelet, on 10250: "
    "set the chart's ports.webhook to another, such as 10260";

/// The certificate that the API server was shown is for a node, and not for the Service.
bool reached_a_kubelet(const ClusterError& error) {
  const std::string_view message = error.status["message"].text();
  const auto names = message.find("certificate is valid for ");
  return names != std::string_view::npos && message.find(".svc", names) > message.find(", not ", names);
}

}  // namespace

std::optional<Mode> probe_once(ApiClient& cluster, Deadline deadline) {
  std::optional<Mode> answered;
  // RBAC can limit an apply to one name, which it cannot do for a plain create.
  cluster.call({.method = "PATCH",
                .path = fmt::format("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{}"
                                    "?dryRun=All&fieldManager=crdgate-probe",
                                    probe_name),
                .body = std::string(probe_crd),
                .content_type = "application/apply-patch+yaml",
                .on_warning =
                    [&](std::string_view warning) {
                      for (const Mode mode : {Mode::enforce, Mode::audit}) {
                        if (warning.find(probe_warning(mode)) != std::string_view::npos) answered = mode;
                      }
                    }},
               deadline);
  return answered;
}

bool is_probe(const AdmissionRequest& request) {
  return request.dry_run && request.name == probe_name;
}

std::string probe_warning(Mode mode) {
  return fmt::format("crdgate is answering in {} mode", name_of(mode));
}

std::optional<Mode> await_webhook(ApiClient& cluster, std::optional<Mode> mode, Deadline deadline,
                                  const std::function<void(const std::string&)>& on_miss) {
  std::string last_miss;
  for (int streak = 0; time_until(deadline) > 0ms; std::this_thread::sleep_for(streak > 0 ? 50ms : 250ms)) {
    std::string miss;
    try {
      const auto answered = probe_once(cluster, std::min(deadline, deadline_in(5s)));
      if (!answered) {
        miss = "the API server admitted a CRD without an answer from crdgate";
      } else if (mode && answered != mode) {
        miss = probe_warning(*answered);
      } else if (++streak == answers_in_a_row) {
        return answered;
      }
    } catch (const ClusterError& error) {
      if (error.kind == ClusterError::Kind::configuration) throw;
      miss = error.what() + std::string(reached_a_kubelet(error) ? kubelet_hint : "");
    }
    if (miss.empty()) continue;
    streak = 0;
    if (miss != last_miss) on_miss(miss);
    last_miss = miss;
  }
  return std::nullopt;
}

}  // namespace crdgate
