#pragma once

#include <mutex>

// With these, clang's -Wthread-safety proves that a member is used only under its lock. GCC has no such
// check.
#ifdef __clang__
#define CRDGATE_THREAD_ATTRIBUTE(attribute) __attribute__((attribute))
#else
#define CRDGATE_THREAD_ATTRIBUTE(attribute)
#endif
#define GUARDED_BY(mutex) CRDGATE_THREAD_ATTRIBUTE(guarded_by(mutex))
#define REQUIRES_LOCK(mutex) CRDGATE_THREAD_ATTRIBUTE(requires_capability(mutex))

namespace crdgate {

/// A std::mutex that the check can see. Wait on it with a std::condition_variable_any.
class CRDGATE_THREAD_ATTRIBUTE(capability("mutex")) Mutex {
 public:
  void lock() CRDGATE_THREAD_ATTRIBUTE(acquire_capability())
      CRDGATE_THREAD_ATTRIBUTE(no_thread_safety_analysis) {
    mutex_.lock();
  }
  void unlock() CRDGATE_THREAD_ATTRIBUTE(release_capability())
      CRDGATE_THREAD_ATTRIBUTE(no_thread_safety_analysis) {
    mutex_.unlock();
  }

 private:
  std::mutex mutex_;
};

/// Holds a Mutex until the end of its scope.
class CRDGATE_THREAD_ATTRIBUTE(scoped_lockable) MutexLock {
 public:
  explicit MutexLock(Mutex& mutex) CRDGATE_THREAD_ATTRIBUTE(acquire_capability(mutex)) : mutex_(mutex) {
    mutex_.lock();
  }
  MutexLock(const MutexLock&) = delete;
  MutexLock& operator=(const MutexLock&) = delete;
  ~MutexLock() CRDGATE_THREAD_ATTRIBUTE(release_capability()) { mutex_.unlock(); }

 private:
  Mutex& mutex_;
};

}  // namespace crdgate
