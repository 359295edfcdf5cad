#pragma once

#include <map>
#include <string>
#include <string_view>

#include "server/admission/http.hpp"
#include "system/mutex.hpp"

namespace crdgate {

/// The calls that got HTTP 429. The API server sends such a call again with the same uid and the same
/// `timeout`, although its clock has been running since the first. For any number of threads.
class ShedCalls {
 public:
  void add(const std::string& uid, const ReviewDeadlines& deadlines);

  /// If the start of a body shows that it repeats such a call, gives it the deadlines of the first.
  void restore_deadlines(std::string_view body, ReviewDeadlines& deadlines);

 private:
  Mutex mutex_;
  std::map<std::string, ReviewDeadlines> by_uid_ GUARDED_BY(mutex_);
};

}  // namespace crdgate
