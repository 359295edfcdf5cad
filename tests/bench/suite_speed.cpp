// How long `crdgate test` takes for 100 tests, against starting an API server and running them there.

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>

#include "tests/apiserver/control_plane.hpp"
#include "validation/document/text.hpp"
#include "validation/suites/suite.hpp"

namespace crdgate::test {
namespace {

constexpr std::size_t tests_in_suite = 100;

template <typename Work>
double milliseconds_for(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

/// The suite's tests over and over, without those that would make the server change its CRD.
Value suite_of_full_size(Value suite) {
  Value lists = Value::object();
  for (std::size_t count = 0; count < tests_in_suite;) {
    for (const auto& [key, tests] : suite["tests"].members()) {
      for (const Value& test : tests.items()) {
        if (test.find("initialCRDPatches") != nullptr || count == tests_in_suite) continue;
        (lists.find(key) != nullptr ? *lists.find(key) : lists.set(key, {})).push(test);
        ++count;
      }
    }
    if (count == 0) throw std::runtime_error("the suite has no test without patches");
  }
  suite.set("tests", std::move(lists));
  return suite;
}

/// Sends the requests that the format's own runner would.
class ServerRunner {
 public:
  ServerRunner(ApiClient& client, const Value& crd)
      : client_(client),
        kind_(crd["spec"]["names"]["kind"]),
        api_version_(fmt::format("{}/{}", crd["spec"]["group"].text(),
                                 crd["spec"]["versions"].items()[0]["name"].text())),
        collection_(fmt::format("/apis/{}/{}{}", api_version_,
                                crd["spec"]["scope"].text() == "Cluster" ? "" : "namespaces/default/",
                                crd["spec"]["names"]["plural"].text())) {}

  void run(const SuiteTest& test) {
    std::string refusal;
    try {
      send(test);
    } catch (const ClusterError& error) {
      refusal = error.status["message"].text();
    }
    if (!current_.is_null()) client_.call({.method = "DELETE", .path = path()}, soon());
    current_ = {};
    const std::string& expected =
        test.expected_error.empty() ? test.expected_status_error : test.expected_error;
    if (refusal.empty() != expected.empty() || refusal.find(expected) == std::string::npos)
      throw std::runtime_error(fmt::format("{} fails on the server: {}", test.name, refusal));
  }

 private:
  std::string path() const { return fmt::format("{}/{}", collection_, current_["metadata"]["name"].text()); }

  Value request_for(Value object) const {
    object.set("apiVersion", api_version_);
    object.set("kind", kind_);
    Value& metadata = object.set("metadata", object["metadata"]);
    metadata.set("generateName", "test-");
    metadata.erase("namespace");
    if (current_.is_null()) return object;
    for (const char* key : {"name", "resourceVersion"}) metadata.set(key, current_["metadata"][key]);
    return object;
  }

  void write_status(const Value& object) {
    if (!object["status"].is_null())
      current_ = client_.replace(path() + "/status", request_for(object), soon());
  }

  void send(const SuiteTest& test) {
    current_ = client_.create(collection_, request_for(test.initial), soon());
    if (test.updated) {
      write_status(test.initial);
      current_ = client_.replace(path(), request_for(*test.updated), soon());
      write_status(*test.updated);
    }
    client_.get(path(), soon());
  }

  ApiClient& client_;
  Value kind_;
  std::string api_version_;
  std::string collection_;
  Value current_;
};

void measure(const std::string& suite_file, const std::string& crd_file) {
  const Value suite = suite_of_full_size(parse_documents(content_of(suite_file)).at(0).value);
  const Value crd = parse_documents(content_of(crd_file)).at(0).value;
  const Outcome binaries =
      Process({CRDGATE_SOURCE_DIR "/scripts/kubernetes-binaries"}).wait(std::chrono::minutes(12));
  if (!binaries.ok()) throw std::runtime_error(binaries.err);

  std::optional<ControlPlane> plane;
  const double starting = milliseconds_for([&] { plane.emplace(trim(binaries.out)); });
  const double running = milliseconds_for([&] {
    plane->create_object(crd);
    ServerRunner runner(plane->client(), crd);
    for (const SuiteTest& test : read_suite({suite}).tests) runner.run(test);
  });
  const std::string release = plane->release().str();
  plane.reset();

  const TempFolder folder;
  const Command command{crdgate_program(), "test", folder.write("suite.json", to_json(suite)),
                        "--crds=" + crd_file, "--kube-version=" + release};
  std::vector<double> times(15);
  std::ranges::generate(times, [&] {
    return milliseconds_for([&] {
      if (const Outcome outcome = run(command); !outcome.ok())
        throw std::runtime_error(outcome.out + outcome.err);
    });
  });
  std::ranges::sort(times);
  const double median = times[times.size() / 2];
  fmt::print("{} tests on {}, by the clock\n", tests_in_suite, release);
  fmt::print("API server:   {:.0f} ms to start, {:.0f} ms to install the CRD and run them\n", starting,
             running);
  fmt::print("crdgate test: {:.1f} ms, the median of {} ({:.0f} times as fast)\n", median, times.size(),
             (starting + running) / median);
}

}  // namespace
}  // namespace crdgate::test

int main(int count, char** arguments) {
  try {
    if (count != 3) throw std::runtime_error("usage: suite_speed SUITE CRD_FILE");
    crdgate::test::measure(arguments[1], arguments[2]);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
