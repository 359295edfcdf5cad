#include "tests/support/process.hpp"

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <system_error>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/wait.hpp"

namespace crdgate::test {
namespace {

std::vector<std::string> environment_with(const RunOptions& options) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!options.env.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : options.env) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

}  // namespace

Process::Process(const Command& command, const RunOptions& options) : program_(command.at(0)) {
  // Files rather than pipes: nothing has to drain them, and they can be read while the program runs.
  const std::string in = streams_.write("in", options.input);
  const std::string out = streams_.write("out", "");
  const std::string err = streams_.write("err", "");
  Command words = command;
  std::vector<std::string> entries = environment_with(options);
  const std::vector<char*> arguments = pointers_to(words);
  const std::vector<char*> environment = pointers_to(entries);

  id_ = fork();
  if (id_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (id_ > 0) return;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(open(in.c_str(), O_RDONLY), STDIN_FILENO);
  dup2(open(out.c_str(), O_WRONLY | O_APPEND), STDOUT_FILENO);
  dup2(open(err.c_str(), O_WRONLY | O_APPEND), STDERR_FILENO);
  closefrom(STDERR_FILENO + 1);
  if (options.folder.empty() || chdir(options.folder.c_str()) == 0) {
    execvpe(arguments[0], arguments.data(), environment.data());
  }
  std::perror(arguments[0]);
  _exit(127);
}

Process::~Process() {
  if (status_) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

bool Process::running() {
  int status = 0;
  if (!status_ && waitpid(id_, &status, WNOHANG) == id_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return !status_;
}

void Process::signal(int number) {
  if (running()) kill(id_, number);
}

Outcome Process::wait(std::chrono::seconds limit) {
  if (!wait_until([this] { return !running(); }, limit)) {
    throw std::runtime_error(program_ + " did not end in time. It wrote:\n" + err());
  }
  return {*status_, out(), err()};
}

Outcome Process::stop(int signal_number) {
  signal(signal_number);
  return wait();
}

std::string Process::out() const {
  return content_of(streams_ / "out");
}

std::string Process::err() const {
  return content_of(streams_ / "err");
}

std::size_t Process::peak_memory_kib() const {
  const std::string status = content_of("/proc/" + std::to_string(id_) + "/status");
  const std::string label = "VmHWM:";
  return std::stoul(status.substr(status.find(label) + label.size()));
}

Outcome run(const Command& command, const RunOptions& options) {
  return Process(command, options).wait();
}

bool tools_are_required() {
  const char* required = std::getenv("CRDGATE_REQUIRE_APISERVER");
  return required != nullptr && std::string_view(required) == "1";
}

std::string crdgate_program() {
  return CRDGATE_PROGRAM;
}

}  // namespace crdgate::test
