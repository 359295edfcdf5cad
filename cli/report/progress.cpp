#include "cli/report/progress.hpp"

#include <cstdio>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

#include "validation/document/text.hpp"

namespace crdgate {
namespace {

constexpr std::size_t longest_plural_shown = 24;
constexpr std::chrono::milliseconds interval_on_terminal{100};
constexpr std::chrono::milliseconds interval_in_log{10'000};

}  // namespace

StatusLine::StatusLine() : is_terminal_(isatty(STDERR_FILENO) != 0) {
  if (!is_terminal_) next_ = std::chrono::steady_clock::now() + interval_in_log;
}

StatusLine::~StatusLine() {
  if (is_terminal_) std::fprintf(stderr, "\r%*s\r", static_cast<int>(width_), "");
}

void StatusLine::show(const std::string& text) {
  next_ = std::chrono::steady_clock::now() + (is_terminal_ ? interval_on_terminal : interval_in_log);
  if (is_terminal_) {
    std::fprintf(stderr, "\r%-*s\r", static_cast<int>(std::exchange(width_, text.size())), text.c_str());
  } else {
    std::fprintf(stderr, "%s\n", text.c_str());
  }
}

Progress::Progress(std::string_view verb, std::size_t crds) : verb_(verb), crds_(crds) {
  const MutexLock lock(mutex_);
  show("");
}

void Progress::finish_crd() {
  const MutexLock lock(mutex_);
  ++done_;
  show("");
}

void Progress::read_objects(std::string_view plural, std::size_t read, std::size_t total) {
  if (!line_.is_terminal()) return;
  const MutexLock lock(mutex_);
  if (!line_.is_due() && read > 0) return;
  show(fmt::format("; read {}{} {}", with_commas(read), total >= read ? " of " + with_commas(total) : "",
                   shorten(printable(plural), longest_plural_shown)));
}

void Progress::show(std::string_view objects) {
  if (line_.is_terminal())
    line_.show(fmt::format("{} {} of {}{}", verb_, done_, count_of(crds_, "CRD"), objects));
}

}  // namespace crdgate
