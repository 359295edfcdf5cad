#include "system/subprocess.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>
#include <system_error>

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "validation/document/text.hpp"

namespace crdgate {
namespace {

using TemporaryFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// Unlike a pipe, a file cannot fill up while the other side waits.
TemporaryFile temporary_file_with(std::string_view content) {
  TemporaryFile file(std::tmpfile(), std::fclose);
  const bool is_written =
      file && (content.empty() || std::fwrite(content.data(), content.size(), 1, file.get()) == 1);
  if (!is_written || std::fseek(file.get(), 0, SEEK_SET) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write a temporary file");
  }
  return file;
}

std::string content_of(const TemporaryFile& file) {
  const int descriptor = fileno(file.get());
  std::string content(lseek(descriptor, 0, SEEK_END), '\0');
  if (pread(descriptor, content.data(), content.size(), 0) != std::ssize(content)) {
    throw std::system_error(errno, std::generic_category(), "cannot read a temporary file");
  }
  return content;
}

}  // namespace

std::string ProgramOutput::complaint() const {
  std::string text = shorten(trim(err), 1000);
  std::ranges::replace(text, '\n', ' ');
  return text.empty() ? "it gave no reason" : printable(text);
}

ProgramOutput run_program(std::vector<std::string> words, std::string_view input) {
  const std::array streams{temporary_file_with(input), temporary_file_with(""), temporary_file_with("")};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int number = 0; number < std::ssize(streams); ++number) {
    posix_spawn_file_actions_adddup2(&actions, fileno(streams.at(number).get()), number);
  }
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  pid_t id = 0;
  const int error = posix_spawnp(&id, arguments.front(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error == ENOENT) throw ProgramNotFound(words.front() + " is not on the PATH");
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + words.front());
  int status = 0;
  const bool succeeded = waitpid(id, &status, 0) == id && status == 0;
  return {succeeded, content_of(streams[STDOUT_FILENO]), content_of(streams[STDERR_FILENO])};
}

}  // namespace crdgate
