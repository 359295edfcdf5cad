// A move of storage through a conversion webhook, on a real API server.

#include "tests/apiserver/registration.hpp"
#include "tests/apiserver/retirement.hpp"
#include "tests/apiserver/stub_webhooks.hpp"
#include "tests/support/catch.hpp"

namespace crdgate::test {
namespace {

/// v1 counts in seconds, and v1beta1 in milliseconds.
void convert_time(Value& spec, bool to_old) {
  const char* from = to_old ? "seconds" : "millis";
  if (spec[from].is_null()) return;
  spec.set(to_old ? "millis" : "seconds", to_old ? spec[from].integer() * 1000 : spec[from].integer() / 1000);
  spec.erase(from);
}

TEST_CASE("a move of storage is admitted only if every object comes back from the conversion webhook") {
  const StubConverter converter(convert_time);
  Retirement crd("round-trip");
  crd.old_fields = "millis: {type: integer}";
  crd.new_fields = "seconds: {type: integer}";
  crd.conversion = converter.conversion();
  crd.install(Retirement::Stage::stores_old);
  REQUIRE(crd.apply("flux", "v1beta1", "whole", "{millis: 3000}").empty());
  REQUIRE(crd.apply("flux", "v1beta1", "rounded", "{millis: 1250}").empty());
  const RegisteredWebhook webhook;

  const Outcome denied = crd.install(Retirement::Stage::stores_new);
  CHECK_THAT(
      denied.err,
      has_text("[conversion-loses-data]") &&
          has_text(
              "1 of 2 stored widgets would lose data: default/rounded; .spec.millis does not come back"));
  CHECK_THAT(denied.err, !has_text("1250"));

  crd.remove("rounded");
  const Outcome admitted = crd.install(Retirement::Stage::stores_new);
  CHECK(admitted.ok());
  CHECK_THAT(admitted.err, has_text("no stored object is harmed, of 1 checked"));
}

TEST_CASE("a move of storage through a conversion webhook that is down is denied") {
  std::optional<StubConverter> converter(convert_time);
  Retirement crd("dead-converter");
  crd.conversion = converter->conversion();
  crd.install(Retirement::Stage::stores_old);
  REQUIRE(crd.apply("flux", "v1beta1", "one", "{size: 1}").empty());
  converter.reset();
  const RegisteredWebhook webhook;
  CHECK_THAT(crd.install(Retirement::Stage::stores_new).err,
             has_text("[conversion-loses-data]") && has_text("default/one") &&
                 has_text("the conversion webhook could not be asked"));
}

}  // namespace
}  // namespace crdgate::test
