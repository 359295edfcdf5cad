#include <cstring>
#include <system_error>

#include <fmt/format.h>
#include <unistd.h>

#include "cluster/client/credentials.hpp"
#include "system/subprocess.hpp"
#include "validation/document/json.hpp"
#include "validation/document/text.hpp"
#include "validation/document/yaml.hpp"

namespace crdgate {
namespace {

constexpr std::size_t most_plugin_output_mib = 1;

ClusterError failure(const ExecPlugin& plugin, std::string_view cause) {
  return {ClusterError::Kind::configuration,
          fmt::format("the credential plugin {} {}", quote(plugin.command), printable(cause))};
}

NamedTexts environment_for(const ExecPlugin& plugin, bool interactive) {
  Value spec = Value::object({{"interactive", interactive}});
  if (!plugin.cluster.is_null()) spec.set("cluster", plugin.cluster);
  const Value info =
      Value::object({{"apiVersion", plugin.api_version}, {"kind", "ExecCredential"}, {"spec", spec}});
  NamedTexts added = plugin.environment;
  added.emplace_back("KUBERNETES_EXEC_INFO", to_json(info));
  return added;
}

ClusterError cannot_run(const ExecPlugin& plugin, int error) {
  const std::string hint = on_one_line(plugin.install_hint);
  return failure(plugin,
                 fmt::format("cannot be run: {}{}{}", std::strerror(error), hint.empty() ? "" : ". ", hint));
}

/// The plugin shares this process's standard error, for its prompts and its error messages.
std::string output_of(const ExecPlugin& plugin, bool interactive, const CallContext& context) {
  std::vector<std::string> words = plugin.arguments;
  words.insert(words.begin(), plugin.command);
  try {
    ProgramOutput output = run_program(std::move(words), "",
                                       {.environment = environment_for(plugin, interactive),
                                        .shares_input = interactive,
                                        .shares_errors = true,
                                        .most_output_mib = most_plugin_output_mib,
                                        .context = context});
    if (!output.succeeded) throw failure(plugin, output.ending);
    return std::move(output.out);
  } catch (const ProgramNotFound&) {
    throw cannot_run(plugin, ENOENT);
  } catch (const std::system_error& error) {
    throw cannot_run(plugin, error.code().value());
  }
}

Credential read_credential(const ExecPlugin& plugin, const Value& answer) {
  if (answer["apiVersion"].text() != plugin.api_version) {
    throw failure(plugin, fmt::format("answered with apiVersion {}, but the kubeconfig asks for {}",
                                      quote(answer["apiVersion"].text()), plugin.api_version));
  }
  const Value& status = answer["status"];
  Credential credential{.token = std::string(status["token"].text()),
                        .expiry = parse_timestamp(status["expirationTimestamp"].text())};
  if (const auto certificate = status["clientCertificateData"].text(); !certificate.empty()) {
    credential.certificate = read_key_pair(certificate, status["clientKeyData"].text());
  } else if (credential.token.empty()) {
    throw failure(plugin, "gave neither a token nor a certificate");
  }
  return credential;
}

}  // namespace

bool is_interactive(const ExecPlugin& plugin) {
  return plugin.input != ExecPlugin::Input::never && isatty(STDIN_FILENO) == 1;
}

Credential run_exec_plugin(const ExecPlugin& plugin, const CallContext& context) {
  const bool interactive = is_interactive(plugin);
  if (plugin.input == ExecPlugin::Input::always && !interactive) {
    throw failure(plugin, "has interactiveMode Always, but standard input is not a terminal");
  }
  const std::string output = output_of(plugin, interactive, context);
  try {
    const std::vector<Document> documents = parse_documents(output);
    if (documents.empty() || !documents.front().value.is_object())
      throw ParseError("it is no JSON or YAML object", {});
    return read_credential(plugin, documents.front().value);
  } catch (const ParseError& error) {
    throw failure(plugin, fmt::format("did not print an ExecCredential: {}", error.what()));
  } catch (const PemError& error) {
    throw failure(plugin, fmt::format("gave a certificate that cannot be used: {}", error.what()));
  }
}

}  // namespace crdgate
