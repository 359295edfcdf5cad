#include "server/telemetry/metrics.hpp"

#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/support/webhook.hpp"
#include "tests/support/widgets.hpp"
#include "validation/document/json.hpp"
#include "validation/document/text.hpp"

namespace crdgate::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("every series that reviews add to is there at 0 before the first") {
  const TempFolder files;
  const Webhook webhook(
      {"--policy=" + files.write("policy", "exemptions: [{crds: ['*.exempt.test'], reason: a}]")});
  const std::string before = webhook.health("/metrics").body;

  Value crd = parse_json(example_crd("broken"));
  webhook.ask(review_of(to_json(crd)));
  webhook.ask(review_of(to_json(crd), {}, R"("subResource":"status",)"));
  Value exempt = crd;
  merge_patch(exempt, yaml("{metadata: {name: workers.exempt.test}, spec: {group: exempt.test}}"));
  webhook.ask(review_of(to_json(exempt)));
  merge_patch(crd, yaml("{metadata: {annotations: {crdgate.dev/allow: scale-selector-not-string}}}"));
  webhook.ask(review_of(to_json(crd)));

  const std::string after = webhook.health("/metrics").body;
  for (const std::string_view line : split(after, '\n')) {
    if (line.starts_with('#') || line.find("_total") == std::string_view::npos) continue;
    CHECK_THAT(before, has_text(fmt::format("\n{} 0\n", line.substr(0, line.rfind(' ')))));
  }
  CHECK(webhook.metric(R"(crdgate_waivers_total{rule="scale-selector-not-string"})") == 1);
  CHECK(webhook.metric(R"(crdgate_exemptions_total{rule="scale-selector-not-string"})") == 1);
  CHECK(webhook.metric(R"(crdgate_reviews_total{decision="skipped",dry_run="false",operation="create"})") ==
        1);
}

TEST_CASE("a histogram's buckets add up, and hold their own bound") {
  Metrics metrics("enforce");
  for (const auto duration : {250ms, 500ms, 20'000ms}) metrics.count_review({"create", "allowed"}, duration);
  const std::string text = metrics.scrape({});
  CHECK_THAT(text, has_text("# TYPE crdgate_review_duration_seconds histogram\n"));
  for (const char* series : {R"(bucket{le="0.1"} 0)", R"(bucket{le="0.25"} 1)", R"(bucket{le="10"} 2)",
                             R"(bucket{le="+Inf"} 3)", "sum 20.75", "count 3"}) {
    CHECK_THAT(text, has_text(fmt::format("\ncrdgate_review_duration_seconds_{}\n", series)));
  }
}

TEST_CASE("a label's text stays text") {
  CHECK(to_exposition({{"a_total", "Help.", {{4'000'000'000, {{"b", "\"\\\n"}, {"c", "é"}}}}}}) ==
        "# HELP a_total Help.\n# TYPE a_total counter\n"
        R"(a_total{b="\"\\\n",c="é"} 4000000000)"
        "\n");
}

}  // namespace
}  // namespace crdgate::test
