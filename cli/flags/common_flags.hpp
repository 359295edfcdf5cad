#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "system/duration.hpp"

namespace crdgate {

/// A flag whose value is one of a fixed list of words.
template <typename Choice>
CLI::Option* add_choice(CLI::App& command, const std::string& flag, Choice& target,
                        const std::vector<std::pair<std::string, Choice>>& choices, const std::string& help) {
  std::vector<std::string> words;
  std::string default_word;
  for (const auto& [word, choice] : choices) {
    words.push_back(word);
    if (choice == target) default_word = word;
  }
  const auto choose = [&target, choices](const std::string& given) {
    for (const auto& [word, choice] : choices) {
      if (word == given) target = choice;
    }
  };
  return command
      .add_option_function<std::string>(flag, choose, fmt::format("{} (default: {})", help, default_word))
      ->check(CLI::IsMember(words).description(""))
      ->type_name(fmt::to_string(fmt::join(words, "|")));
}

template <typename Duration>
CLI::Option* add_duration(CLI::App& command, const std::string& flag, Duration& target,
                          const std::string& help) {
  const auto set = [&target, flag](const std::string& given) {
    const auto time = parse_duration(given);
    if (!time) throw CLI::ValidationError(flag, given + " is not a time such as 5s, 10m, 24h or 365d");
    target = std::chrono::ceil<Duration>(*time);
  };
  return command.add_option_function<std::string>(flag, set, help)->type_name("TIME");
}

inline CLI::Option* add_repeated(CLI::App& command, const std::string& flag, std::vector<std::string>& target,
                                 const std::string& type, const std::string& help) {
  return command.add_option(flag, target, help + "; may be repeated")
      ->allow_extra_args(false)
      ->type_name(type);
}

inline void add_policy_flag(CLI::App& command, std::string& file) {
  command.add_option("--policy", file, "Severities, scopes and exemptions, in YAML")->type_name("FILE");
}

inline void add_cluster_flags(CLI::App& command, std::string& kubeconfig, std::string& context) {
  command.add_option("--kubeconfig", kubeconfig, "The cluster (default: as for kubectl)")->type_name("FILE");
  command.add_option("--context", context, "A context of the kubeconfig")->type_name("NAME");
}

}  // namespace crdgate
