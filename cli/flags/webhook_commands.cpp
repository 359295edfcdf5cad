// The flags of the commands that run the webhook, or wait for it.

#include <memory>

#include "cli/commands/probe.hpp"
#include "cli/commands/serve.hpp"
#include "cli/flags/binders.hpp"
#include "cli/flags/common_flags.hpp"

namespace crdgate {
namespace {

void add_identity_flags(CLI::App& command, IdentityOptions& options) {
  command.option_defaults()->group("Certificates and caller tokens");
  command
      .add_option("--tls-cert-file", options.certificate_file,
                  "The certificate; without one, crdgate makes its own")
      ->type_name("FILE");
  command.add_option("--tls-private-key-file", options.key_file, "The certificate's private key")
      ->type_name("FILE");
  command
      .add_option("--tls-host", options.hosts,
                  "A name or address for crdgate's own certificate; may be repeated")
      ->type_name("HOST");
  command
      .add_option("--tls-ca-output-file", options.authority_output_file,
                  "Where to write a throwaway CA's certificate")
      ->type_name("FILE");
  command
      .add_option("--caller-token-file", options.token_file,
                  "Answer only at /validate/TOKEN; one token a line")
      ->type_name("FILE");
  command.add_option("--secret", options.secret, "The Secret in which replicas share a CA and tokens")
      ->type_name("NAMESPACE/NAME");
  command
      .add_option("--webhook-configuration", options.webhook_configuration,
                  "The ValidatingWebhookConfiguration to write the CA bundle and token to")
      ->type_name("NAME");
  Lifetimes& lifetimes = options.lifetimes;
  add_duration(command, "--ca-lifetime", lifetimes.authority,
               "How long crdgate's own CA is valid (default: 365d)");
  add_duration(command, "--certificate-lifetime", lifetimes.certificate,
               "How long its own certificate is valid (default: 24h)");
  add_duration(command, "--token-lifetime", lifetimes.token,
               "How long its own tokens are used (default: 24h)");
  add_duration(command, "--rotation-overlap", lifetimes.overlap,
               "The wait between the steps of a rotation (default: 5m)");
}

}  // namespace

Action bind_serve(CLI::App& command) {
  auto options = std::make_shared<ServeOptions>();
  ListenOptions& listen = options->listen;
  add_choice(command, "--mode", options->mode, {{"enforce", Mode::enforce}, {"audit", Mode::audit}},
             "Deny, or only warn");
  add_policy_flag(command, options->policy_file);
  CLI::Option* kubeconfig = command
                                .add_option("--kubeconfig", options->kubeconfig,
                                            "The cluster to read (default: the pod's, or none)")
                                ->type_name("FILE");
  command.add_option("--context", options->context, "A context of that file")
      ->type_name("NAME")
      ->needs(kubeconfig);
  command
      .add_option("--bind-address", listen.address,
                  "The address of both ports; :: for all (default: all in a pod, else 127.0.0.1)")
      ->type_name("IP");
  const CLI::Validator is_port = CLI::Range(1, 65535).description("");
  command.add_option("--port", listen.port, "The TLS port, for reviews (default: 8443)")
      ->type_name("PORT")
      ->check(is_port);
  command
      .add_option("--health-port", listen.health_port,
                  "The port for /healthz, /readyz and /metrics (default: 8080)")
      ->type_name("PORT")
      ->check(is_port);
  add_choice(command, "--tls-min-version", listen.requires_tls13, {{"1.2", false}, {"1.3", true}},
             "The oldest TLS to accept");
  add_duration(command, "--shutdown-delay", listen.shutdown_delay,
               "How long to serve after SIGTERM (default: 5s)");
  command
      .add_option("--auto-grant", options->auto_grant_role,
                  "Keep this ClusterRole allowing list and watch on the objects of every installed CRD")
      ->type_name("ROLE");
  command
      .add_option("--service-account", options->service_account,
                  "This server's account, for the commands that its warnings suggest")
      ->type_name("NAMESPACE:NAME");
  add_repeated(command, "--bypass-group", options->bypassed_groups, "GROUP",
               "An API group whose CRDs are not reviewed in a Helm release");
  add_duration(command, "--audit-interval", options->audit_interval,
               "The time between audits of the installed CRDs, or 0 for none (default: 5m)");
  command.add_flag_callback(
      "--no-events", [options] { options->writes_events = false; }, "Write no Kubernetes Events");
  command
      .add_option("--memory-limit", options->memory_limit, "The memory limit to stay under (default: 128Mi)")
      ->transform(CLI::AsSizeValue(true).description(""))
      ->type_name("SIZE");
  using enum LogLevel;
  add_choice(command, "--log-level", options->log_level,
             {{"debug", debug}, {"info", info}, {"warning", warning}, {"error", error}},
             "The lowest level to log");
  add_identity_flags(command, options->identity);
  command.footer("Exit status: 0 stopped by a signal, 2 could not start.");
  return [options] { return run_serve(*options); };
}

Action bind_probe(CLI::App& command) {
  auto options = std::make_shared<ProbeOptions>();
  add_choice(command, "--mode", options->mode,
             {{"any", std::nullopt}, {"enforce", Mode::enforce}, {"audit", Mode::audit}},
             "The mode to wait for");
  add_duration(command, "--timeout", options->timeout, "How long to wait (default: 30s)");
  add_cluster_flags(command, options->kubeconfig, options->context);
  command.footer("Exit status: 0 the webhook answered, 1 it did not answer in time, 2 could not probe.");
  return [options] { return run_probe(*options); };
}

}  // namespace crdgate
