#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

#include "system/mutex.hpp"

namespace crdgate {

/// On a terminal, one line of standard error that is overwritten, and erased at the end. Elsewhere, a new
/// line each time.
class StatusLine {
 public:
  StatusLine();
  ~StatusLine();

  bool is_terminal() const { return is_terminal_; }
  /// Whether it is time for news: ten times a second on a terminal, and every ten seconds elsewhere.
  bool is_due() const { return std::chrono::steady_clock::now() >= next_; }
  /// A line that wraps cannot be erased, so the text must fit in 80 columns.
  void show(const std::string& text);

 private:
  const bool is_terminal_;
  std::size_t width_ = 0;
  std::chrono::steady_clock::time_point next_;
};

/// On a terminal, counts the CRDs that are done and the objects of the one in hand. For any number of
/// threads.
class Progress {
 public:
  /// `verb` is such as "Audited".
  Progress(std::string_view verb, std::size_t crds);

  void finish_crd();
  /// `total` is 0 if it is not known.
  void read_objects(std::string_view plural, std::size_t read, std::size_t total);

 private:
  void show(std::string_view objects) REQUIRES_LOCK(mutex_);

  const std::string_view verb_;
  const std::size_t crds_;
  Mutex mutex_;
  StatusLine line_;
  std::size_t done_ GUARDED_BY(mutex_) = 0;
};

}  // namespace crdgate
