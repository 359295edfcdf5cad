#include "cli/diff_cluster.hpp"

#include <algorithm>

#include "cli/files.hpp"
#include "server/cluster_store.hpp"
#include "validation/model/names.hpp"
#include "validation/verdict/reply.hpp"

namespace crdgate {
namespace {

bool is_refusal(const Finding& finding) {
  return finding.severity == Severity::error && finding.rule->category == Category::invalid;
}

constexpr std::chrono::seconds longest_first_contact{20};

std::optional<Crd> installed_crd(ApiClient& client, std::string_view name, Deadline deadline) {
  if (!is_dns_subdomain(name)) return std::nullopt;
  try {
    return read_crd(client.get(crd_path(name), deadline));
  } catch (const ClusterError& error) {
    if (error.code != 404) throw;
    return std::nullopt;
  }
}

void judge_in_cluster(const Manifests& manifests, Setting setting, const ClusterDiffOptions& options,
                      Results& results) {
  ApiClient client(load_kubeconfig(options.kubeconfig, options.context));
  CrdNameCache names(client);
  setting.cluster =
      Release::parse(client.server_version(deadline_in(std::min(options.timeout, longest_first_contact))));
  for (const CrdManifest& manifest : manifests.crds) {
    const Deadline deadline = deadline_in(options.timeout);
    const std::optional<Crd> stored = installed_crd(client, manifest.crd.name, deadline);
    ClusterStore store(client, names, deadline);
    setting.store = &store;
    const Request request = request_for(manifest, stored ? &*stored : nullptr);
    if (Checked* checked = add_verdict(request, manifest.file, setting, results)) {
      // Nothing lets through what the API server itself refuses.
      if (std::ranges::none_of(checked->verdict.findings, is_refusal)) {
        checked->way_through = way_through(checked->verdict, request, setting.policy);
      }
    }
  }
}

}  // namespace

ExitStatus run_cluster_diff(const std::string& path, const JudgingOptions& judging,
                            const ClusterDiffOptions& options) {
  const Policy policy = load_policy(judging.policy_file);
  Results results;
  const Manifests manifests = read_manifests({&path, 1}, results);
  if (!judging.allow_empty) require_crds(manifests, {&path, 1}, results);
  try {
    if (!manifests.crds.empty()) judge_in_cluster(manifests, judging.setting(policy), options, results);
  } catch (const ClusterError& error) {
    results.obstacles.push_back({.cause = error.what()});
  }
  return print_report(std::move(results), judging.report);
}

}  // namespace crdgate
