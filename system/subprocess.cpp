#include "system/subprocess.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "validation/document/text.hpp"

namespace crdgate {
namespace {

constexpr std::size_t longest_complaint = 1000;
/// A program that has closed its output is about to exit.
constexpr std::chrono::milliseconds exit_poll_interval{1};

void check_system_call(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), "cannot run a program");
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) { check_system_call(number >= 0); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  int number() const { return number_; }

 private:
  int number_;
};

/// Unlike a pipe, a file cannot fill up while the other side waits. One in memory needs no writable disk.
class MemoryFile : public Descriptor {
 public:
  explicit MemoryFile(std::string_view content) : Descriptor(memfd_create("crdgate", MFD_CLOEXEC)) {
    check_system_call(content.empty() ||
                      pwrite(number(), content.data(), content.size(), 0) == std::ssize(content));
  }

  std::string content() const {
    std::string text(lseek(number(), 0, SEEK_END), '\0');
    check_system_call(pread(number(), text.data(), text.size(), 0) == std::ssize(text));
    return text;
  }
};

std::vector<std::string> environment_with(const ProgramOptions& options) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  for (const auto& [name, value] : options.environment) {
    const std::string start = name + '=';
    std::erase_if(entries, [&](const std::string& entry) { return entry.starts_with(start); });
    entries.push_back(start + value);
  }
  return entries;
}

std::vector<char*> null_terminated(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

/// A running program. It is killed if this object goes first.
class ChildProcess {
 public:
  /// `streams` become its standard input, output and error.
  ChildProcess(std::vector<std::string> words, const ProgramOptions& options,
               const std::array<int, 3>& streams)
      : options_(options) {
    std::vector<std::string> environment = environment_with(options);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int number = 0; number < std::ssize(streams); ++number) {
      if (streams.at(number) != number)
        posix_spawn_file_actions_adddup2(&actions, streams.at(number), number);
    }
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    const int error = posix_spawnp(&id_, words.front().c_str(), &actions, nullptr,
                                   null_terminated(words).data(), null_terminated(environment).data());
    posix_spawn_file_actions_destroy(&actions);
    if (error == ENOENT) throw ProgramNotFound(words.front() + " is not on the PATH");
    if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + words.front());
  }
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  ~ChildProcess() {
    if (id_ == 0) return;
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }

  /// Reads its output into `text`, and waits for its end. Returns ProgramOutput::ending.
  std::string finish(const Descriptor& output, std::string& text) {
    constexpr const char* too_late = "did not finish in time";
    for (std::array<char, std::size_t{64} << 10U> piece{};;) {
      if (is_out_of_time()) return too_late;
      if (!wait_for(output.number(), stop_poll_interval)) continue;
      const auto size = read(output.number(), piece.data(), piece.size());
      check_system_call(size >= 0);
      if (size == 0) break;
      text.append(piece.data(), size);
      if (options_.most_output_mib && text.size() > *options_.most_output_mib << 20U) {
        return fmt::format("printed more than {} MiB", *options_.most_output_mib);
      }
    }
    int status = 0;
    pid_t ended = 0;
    while ((ended = waitpid(id_, &status, WNOHANG)) == 0) {
      if (is_out_of_time()) return too_late;
      wait_for(-1, exit_poll_interval);
    }
    id_ = 0;
    check_system_call(ended > 0);
    if (status == 0) return "";
    return WIFEXITED(status) ? fmt::format("failed with status {}", WEXITSTATUS(status))
                             : fmt::format("was ended by signal {}", WTERMSIG(status));
  }

 private:
  static bool wait_for(int descriptor, std::chrono::milliseconds time) {
    pollfd request{.fd = descriptor, .events = POLLIN};
    return poll(&request, 1, static_cast<int>(time.count())) > 0;
  }

  bool is_out_of_time() const {
    if (!options_.context) return false;
    options_.context->throw_if_stopped();
    return time_until(options_.context->deadline).count() <= 0;
  }

  const ProgramOptions& options_;
  pid_t id_ = 0;
};

}  // namespace

std::string ProgramOutput::complaint() const {
  const std::string text = shorten(on_one_line(err), longest_complaint);
  return text.empty() ? "it gave no reason" : printable(text);
}

ProgramOutput run_program(std::vector<std::string> words, std::string_view input,
                          const ProgramOptions& options) {
  const MemoryFile input_file(input);
  const MemoryFile error_file("");
  std::array<int, 2> pipe_ends{};
  check_system_call(pipe2(pipe_ends.data(), O_CLOEXEC) == 0);
  const Descriptor reading_end(pipe_ends[0]);
  std::optional<Descriptor> writing_end(std::in_place, pipe_ends[1]);
  ChildProcess child(std::move(words), options,
                     {options.shares_input ? STDIN_FILENO : input_file.number(), pipe_ends[1],
                      options.shares_errors ? STDERR_FILENO : error_file.number()});
  // The output ends only once no process has its writing end open.
  writing_end.reset();

  ProgramOutput output;
  output.ending = child.finish(reading_end, output.out);
  output.succeeded = output.ending.empty();
  output.err = error_file.content();
  return output;
}

}  // namespace crdgate
