#include "server/telemetry/event_recorder.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cluster/client/backoff.hpp"
#include "cluster/client/client.hpp"
#include "server/telemetry/log.hpp"
#include "system/sha256.hpp"
#include "system/timestamp.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

using namespace std::chrono_literals;

constexpr const char* collection = "/api/v1/namespaces/default/events";
constexpr std::size_t most_waiting = 500;
constexpr int most_attempts = 4;

/// A hash of the content, so that the API server keeps two replicas from creating the same Event.
std::string name_of(const Event& event) {
  constexpr std::size_t bytes_in_name = 12;
  Sha256 hash;
  hash.add(fmt::format("{}\n{}\n{}\n{}", event.crd, event.uid, event.reason, event.message));
  std::string name = "crdgate.";
  for (const unsigned char byte : hash.finish().substr(0, bytes_in_name)) name += fmt::format("{:02x}", byte);
  return name;
}

Value object_for(const Event& event) {
  const std::string now = format_timestamp(current_time());
  return Value::object({{"metadata", Value::object({{"name", name_of(event)}})},
                        {"involvedObject", Value::object({{"apiVersion", "apiextensions.k8s.io/v1"},
                                                          {"kind", "CustomResourceDefinition"},
                                                          {"name", event.crd},
                                                          {"uid", event.uid}})},
                        {"type", event.is_warning ? "Warning" : "Normal"},
                        {"reason", event.reason},
                        {"message", on_one_line(event.message)},
                        {"source", Value::object({{"component", "crdgate"}})},
                        {"reportingComponent", "crdgate"},
                        {"firstTimestamp", now},
                        {"lastTimestamp", now},
                        {"count", 1}});
}

void raise_count(ApiClient& client, const Event& event, const CallContext& context) {
  const std::string path = fmt::format("{}/{}", collection, name_of(event));
  Value stored = client.get(path, context);
  stored.set("count", stored["count"].integer() + 1);
  stored.set("lastTimestamp", format_timestamp(current_time()));
  client.replace(path, stored, context);
}

void create_or_count(ApiClient& client, const Event& event, bool raises_count, const CallContext& context) {
  // Another replica may create or count the same Event at the same moment.
  retry_on_conflict(most_attempts, [&] {
    try {
      client.create(collection, object_for(event), context);
      return;
    } catch (const ClusterError& error) {
      if (error.code != 409) throw;
    }
    try {
      if (raises_count) raise_count(client, event, context);
    } catch (const ClusterError& error) {
      if (error.code != 404) throw;
      // The Event has just expired.
      client.create(collection, object_for(event), context);
    }
  });
}

}  // namespace

EventRecorder::EventRecorder(ApiClient& client)
    : client_(client), thread_([this](const std::stop_token& stop) { drain(stop); }) {}

void EventRecorder::post(Event event) {
  const MutexLock lock(mutex_);
  if (queue_.size() >= most_waiting) {
    ++dropped_;
    return;
  }
  queue_.push_back(std::move(event));
  posted_.notify_one();
}

bool EventRecorder::ensure(const Event& event, const std::stop_token& stop) {
  return write(event, false, stop);
}

std::optional<Event> EventRecorder::await_event(const std::stop_token& stop) {
  const MutexLock lock(mutex_);
  if (!posted_.wait(mutex_, stop, [this]() REQUIRES_LOCK(mutex_) { return !queue_.empty(); }))
    return std::nullopt;
  Event event = std::move(queue_.front());
  queue_.pop_front();
  return event;
}

void EventRecorder::drain(const std::stop_token& stop) {
  // At shutdown, the Events that are waiting get two more seconds to be written.
  for (Deadline last_call = Deadline::max(); time_until(last_call) > 0s;) {
    const std::optional<Event> event = await_event(stop);
    if (!event) return;
    if (stop.stop_requested()) last_call = std::min(last_call, deadline_in(2s));
    write(*event, true, {});
  }
}

bool EventRecorder::write(const Event& event, bool raises_count, const std::stop_token& stop) {
  try {
    create_or_count(client_, event, raises_count, {deadline_in(3s), stop});
    ++written_;
    is_failing_ = false;
    return true;
  } catch (const std::exception& error) {
    if (stop.stop_requested()) return false;
    ++failed_;
    if (!is_failing_.exchange(true)) {
      log(LogLevel::warning, "cannot write Events", Value::object({{"failure", error.what()}}));
    }
    return false;
  }
}

MetricFamilies EventRecorder::metric_families() const {
  const auto series = [](const char* result, std::size_t count) {
    return MetricFamily::Series{static_cast<double>(count), {{"result", result}}};
  };
  return {{"crdgate_events_total",
           "Kubernetes Events, by whether they were written.",
           {series("written", written_), series("failed", failed_), series("dropped", dropped_)}}};
}

}  // namespace crdgate
