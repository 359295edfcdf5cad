#include "cluster/store/object_reader.hpp"

#include <set>

#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/support/reviews.hpp"
#include "tests/support/stub_objects.hpp"

namespace crdgate::test {
namespace {

constexpr std::size_t stored_count = 2100;

struct WidgetSizes final : ObjectSink {
  void add(Value object) override {
    by_name.emplace(object["metadata"]["name"].text(), object["spec"]["size"].integer());
  }
  void add_unchecked(const Value& /*metadata*/, std::string_view cause) override { FAIL(cause); }
  void expect(std::size_t count) override { total = count; }
  void restart() override { by_name.clear(); }

  std::multiset<std::pair<std::string, std::int64_t>> by_name;
  std::size_t total = 0;
};

struct WidgetReader {
  explicit WidgetReader(const StubObjects& api, IsAboutToEnd is_about_to_end = {})
      : client({.server = api.server().url()}),
        reader(client, {read_crd(parse_json(installed_widgets(""))), "v1"}, context,
               std::move(is_about_to_end)) {}

  ListPosition check_each_is_read_once() {
    const ListPosition position = reader.read_all(listed);
    CHECK(listed.total == stored_count);
    CHECK(position.count == stored_count);
    CHECK(listed.by_name.size() == stored_count);
    CHECK(std::set(listed.by_name.begin(), listed.by_name.end()).size() == stored_count);
    return position;
  }

  ApiClient client;
  CallContext context = deadline_in(std::chrono::minutes(1));
  ObjectReader reader;
  WidgetSizes listed;
  WidgetSizes written;
};

/// Answers the first `times` requests that hold `text`.
StubObjects::Interceptor spoil(const std::string& text, const std::function<void(Peer&)>& answer,
                               int times = 1) {
  return [=, left = std::make_shared<std::atomic<int>>(times)](const Peer::Request& request, Peer& peer) {
    if (request.line.find(text) == std::string::npos || --*left < 0) return false;
    answer(peer);
    return true;
  };
}

std::function<void(Peer&)> answering(int code, const std::string& body = "{}") {
  return [=](Peer& peer) { peer.respond(code, body); };
}

std::function<void(Peer&)> ending_after(std::size_t number) {
  return answering(200, fmt::format(R"({{"items":[{{"metadata":{{"name":"w{}"}}}},)", number));
}

TEST_CASE("many objects come from the cache only if it has reached the current revision") {
  StubObjects api(stored_count);
  api.notifies_progress = GENERATE(true, false);
  WidgetReader(api).check_each_is_read_once();
  CHECK(api.lists_with("widgets?resourceVersion=0") == (api.notifies_progress ? 1 : 0));
  CHECK((api.lists_with("continue=") == 0) == api.notifies_progress);
}

TEST_CASE("a cache that stands still with the right count is not trusted") {
  // The second server answers the probe from a current cache, and the list from one that is behind.
  const auto current = answering(200, R"({"items":[],"metadata":{"resourceVersion":"101"}})");
  for (const auto& intercept : {StubObjects::Interceptor(), spoil("name%3D-", current)}) {
    StubObjects api(stored_count, intercept);
    api.stall_cache();
    api.set_size(7, 100);
    WidgetReader widgets(api);
    widgets.check_each_is_read_once();
    CHECK(widgets.listed.by_name.contains({"w7", 100}));
  }
}

TEST_CASE("a cache that is cold, or whose list is cut short, is left for paging") {
  const auto cold = [](Peer& peer) { peer.respond(429, "{}", "Retry-After: 30\r\n"); };
  for (const auto& fault : {spoil("name%3D-", cold), spoil("widgets?resourceVersion=0", cold),
                            spoil("widgets?resourceVersion=0", ending_after(7))}) {
    WidgetReader(StubObjects(stored_count, fault)).check_each_is_read_once();
  }
}

TEST_CASE("a passing error loses no object, and repeats none") {
  for (const auto& fault : {spoil("limit=", answering(503)), spoil("limit=", ending_after(3)),
                            spoil("continue=550", answering(429)), spoil("continue=550", answering(500)),
                            spoil("continue=550", ending_after(550)),
                            spoil("continue=550", [](Peer& peer) { peer.write("nonsense\r\n\r\n"); }),
                            spoil("continue=550", answering(410)),
                            spoil("continue=550", answering(410, R"({"metadata":{"continue":"0550"}})"))}) {
    StubObjects api(stored_count, fault);
    api.notifies_progress = false;
    WidgetReader(api).check_each_is_read_once();
  }
}

TEST_CASE("a 403 is retried only if the right to list has just been granted") {
  const StubObjects granted(stored_count, spoil("limit=", answering(403)));
  WidgetReader(granted, [](const ClusterError&) { return true; }).check_each_is_read_once();
  const StubObjects refused(stored_count, spoil("limit=", answering(403)));
  CHECK_THROWS_AS(WidgetReader(refused).check_each_is_read_once(), ClusterError);
}

TEST_CASE("later writes are vouched for by a watch that reaches the current revision, or else by a list") {
  StubObjects api(stored_count);
  api.notifies_progress = GENERATE(true, false);
  WidgetReader widgets(api);
  const ListPosition listed = widgets.check_each_is_read_once();
  api.set_size(3, 100);
  api.write_other_kind();
  const ListPosition reached =
      widgets.reader.catch_up(listed, Vouching::if_possible, widgets.written).value_or(listed);
  CHECK(reached.revision == listed.revision + 2);
  CHECK(widgets.written.by_name == decltype(widgets.written.by_name){{"w3", 100}});
  CHECK(api.lists_with("continue=500-") == (api.notifies_progress ? 0 : 1));

  // Once a list has had to vouch, only a new apply is worth another.
  api.set_size(4, 100);
  api.write_other_kind();
  CHECK(widgets.reader.catch_up(reached, Vouching::if_possible, widgets.written));
  CHECK(widgets.written.by_name.contains({"w4", 100}));
  CHECK(api.lists_with("continue=500-") == (api.notifies_progress ? 0 : 1));
  CHECK(widgets.reader.catch_up(reached, Vouching::required, widgets.written));
  CHECK(api.lists_with("continue=500-") == (api.notifies_progress ? 0 : 2));
}

TEST_CASE("a cache that stalls hides no write that was made during a list") {
  StubObjects api(GENERATE(std::size_t{20}, std::size_t{1500}));
  api.notifies_progress = GENERATE(true, false);
  WidgetReader widgets(api);
  const ListPosition listed = widgets.reader.read_all(widgets.listed);
  api.stall_cache();
  api.set_size(3, 100);
  CHECK(widgets.reader.catch_up(listed, Vouching::if_possible, widgets.written));
  CHECK(widgets.written.by_name == decltype(widgets.written.by_name){{"w3", 100}});
}

TEST_CASE("the silence of a cache that lacks a listed write does not cover a long list") {
  StubObjects api(stored_count);
  api.notifies_progress = GENERATE(true, false);
  WidgetReader widgets(api);
  const ListPosition listed = widgets.reader.read_all(widgets.listed);
  api.stall_cache();
  api.set_size(3, 100);
  widgets.context.deadline = deadline_in(std::chrono::seconds(5));
  CHECK_THROWS_AS(widgets.reader.catch_up(listed, Vouching::if_possible, widgets.written), ClusterError);
  CHECK(widgets.written.by_name == decltype(widgets.written.by_name){{"w3", 100}});
}

TEST_CASE("a silent watch does not pass for current if there are more objects than it knows") {
  StubObjects api(stored_count);
  api.notifies_progress = false;
  WidgetReader widgets(api);
  const std::size_t missed = GENERATE(0, 1);
  const ListPosition listed{api.revision(), stored_count - missed, true};
  api.write_other_kind();
  CHECK(widgets.reader.catch_up(listed, Vouching::if_possible, widgets.written).value_or(listed).count ==
        stored_count);
  CHECK(api.lists_with("continue=500-") == missed);
}

TEST_CASE("an account that may only list sees later writes through the cache") {
  const std::size_t writes = GENERATE(1, 200);
  StubObjects api(stored_count, spoil("watch=", answering(403), 100));
  WidgetReader widgets(api);
  const ListPosition listed = widgets.check_each_is_read_once();
  for (std::size_t number = 0; number < writes; ++number) api.set_size(number, 100);
  CHECK(widgets.reader.catch_up(listed, Vouching::required, widgets.written).value_or(listed).revision ==
        listed.revision + writes);
  CHECK(widgets.written.by_name.size() == writes);
  CHECK(api.lists_with("continue=") == 0);
}

TEST_CASE("a watch that has expired or is cut does not pass for one that saw no write") {
  const auto sees_write = [](const StubObjects::Interceptor& fault) {
    StubObjects api(stored_count, fault);
    WidgetReader widgets(api);
    const ListPosition listed = widgets.check_each_is_read_once();
    api.set_size(3, 100);
    return widgets.reader.catch_up(listed, Vouching::if_possible, widgets.written) &&
           widgets.written.by_name.contains({"w3", 100});
  };
  for (const auto& fault :
       {answering(200, R"({"type":"ERROR","object":{"kind":"Status","code":410}})"), answering(200, ""),
        answering(200, R"({"type":"MODIFIED","object":{"meta)"), answering(503)}) {
    CHECK(sees_write(spoil("watch=", fault)));
  }
  CHECK_THROWS_WITH(sees_write(spoil("watch=", answering(200, ""), 100)), has_text("cut short"));
}

}  // namespace
}  // namespace crdgate::test
