// How long `crdgate check FOLDER` takes, against a bare libyaml parse of the same files.

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>
#include <sys/resource.h>
#include <yaml.h>

#include "tests/support/process.hpp"
#include "tests/support/scratch.hpp"

namespace crdgate::test {
namespace {

constexpr int rounds = 15;

/// Processor time, which other work on the machine disturbs less than the clock's.
double milliseconds_used(int who) {
  rusage usage{};
  getrusage(who, &usage);
  const auto in_ms = [](timeval time) {
    return (static_cast<double>(time.tv_sec) * 1e3) + (static_cast<double>(time.tv_usec) / 1e3);
  };
  return in_ms(usage.ru_utime) + in_ms(usage.ru_stime);
}

/// Takes each event and builds nothing.
void parse_bare(const std::string& text) {
  yaml_parser_t parser;
  yaml_parser_initialize(&parser);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()), text.size());
  for (bool ended = false; !ended;) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser, &event) == 0) throw std::runtime_error(parser.problem);
    ended = event.type == YAML_STREAM_END_EVENT;
    yaml_event_delete(&event);
  }
  yaml_parser_delete(&parser);
}

double median(std::vector<double> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void measure(const std::string& folder) {
  std::vector<std::string> texts;
  std::size_t bytes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const auto extension = entry.path().extension();
    if (extension != ".yaml" && extension != ".yml" && extension != ".json") continue;
    bytes += texts.emplace_back(content_of(entry.path())).size();
  }

  std::vector<double> parsing;
  std::vector<double> checking;
  for (int round = 0; round < rounds; ++round) {
    const double before_parse = milliseconds_used(RUSAGE_SELF);
    for (const std::string& text : texts) parse_bare(text);
    parsing.push_back(milliseconds_used(RUSAGE_SELF) - before_parse);

    const double before_check = milliseconds_used(RUSAGE_CHILDREN);
    const Outcome outcome = run({crdgate_program(), "check", folder});
    if (outcome.status > 1) throw std::runtime_error(outcome.err);
    checking.push_back(milliseconds_used(RUSAGE_CHILDREN) - before_check);
  }
  fmt::print("{} files, {:.1f} MB; medians of {} rounds, in processor time\n", texts.size(),
             static_cast<double>(bytes) / 1e6, rounds);
  fmt::print("libyaml, events only: {:.0f} ms\ncrdgate check:        {:.0f} ms ({:.2f} times)\n",
             median(parsing), median(checking), median(checking) / median(parsing));
}

}  // namespace
}  // namespace crdgate::test

int main(int count, char** arguments) {
  try {
    if (count != 2) throw std::runtime_error("usage: check_speed FOLDER_OF_CRDS");
    crdgate::test::measure(arguments[1]);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
