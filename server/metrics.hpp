#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "certs/identity.hpp"
#include "server/measure.hpp"
#include "server/review_record.hpp"

namespace crdgate {

/// Why a caller got no verdict.
enum class Trouble { malformed, limit, overload, internal, wrong_path, handshake, stalled };

/// What is read off the server as it is scraped.
struct Readings {
  IdentityStatus identity;
  std::size_t connections = 0;
  std::size_t reserved_bytes = 0;
  std::size_t resident_bytes = 0;
};

/// For any number of threads at once. No label holds text that a caller chose.
class Metrics {
 public:
  explicit Metrics(Mode mode);
  ~Metrics();

  void count(const ReviewRecord& record);
  void count(Trouble trouble);

  /// Adds a part of the server that keeps figures of its own. Not once scrapes have begun.
  void include(std::function<Measures()> source);

  /// In Prometheus's text format.
  std::string scrape(const Readings& readings);

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace crdgate
