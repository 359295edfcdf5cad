#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "validation/model/crd.hpp"
#include "validation/model/path.hpp"

namespace crdgate {

/// Bounds the model's memory. The largest CRD that etcd takes has room for about 60,000.
inline constexpr std::size_t max_schemas = 70'000;

/// What the parts of one reading share.
struct Decoding {
  void record(DecodingFault fault, const Path& path, bool in_schema, std::span<const std::string_view> known);

  std::vector<DecodingFault> faults;
  /// Wrong types, unknown fields and unreported ones are capped apart, so that no kind hides another.
  std::array<std::size_t, 3> fault_counts{};
  std::size_t schemas = 0;
  WorkMeter meter;
  std::string_view version;
};

/// Takes typed values out of a document as Go's decoder does: null is absent, and a wrong type is a fault.
class Decoder {
 public:
  /// In a schema, `path` is the field that it describes; elsewhere, the place in the manifest.
  Decoder(Decoding& decoding, const Path& path, bool in_schema, bool unreported = false)
      : decoding_(decoding), path_(path), in_schema_(in_schema), unreported_(unreported) {}

  /// True if the value is of that kind. `Kind::real` stands for any number.
  bool expect(std::string_view key, const Value& value, Value::Kind kind);
  void wrong_type(std::string_view key, const Value& value, std::string_view expected,
                  bool looks_like_keyword = false);
  void unknown(std::string_view key, const Value& value, std::span<const std::string_view> known);

  std::optional<std::string_view> text(std::string_view key, const Value& value);
  std::optional<bool> flag(std::string_view key, const Value& value);
  std::optional<std::int64_t> integer(std::string_view key, const Value& value);
  std::optional<double> number(std::string_view key, const Value& value);
  std::span<const Value> list(std::string_view key, const Value& value);
  std::vector<std::string_view> texts(std::string_view key, const Value& value);

 private:
  Decoding& decoding_;
  const Path& path_;
  bool in_schema_;
  bool unreported_;
};

/// An object with fixed keys. Those that nobody has asked for by `finish` are unknown.
class Fields {
 public:
  Fields(Decoder decoder, const Value& object) : decoder_(decoder), object_(object) { known_.reserve(16); }

  const Value& raw(std::string_view key);
  std::optional<std::string_view> optional_text(std::string_view key) { return decoder_.text(key, raw(key)); }
  std::string_view text(std::string_view key) { return optional_text(key).value_or(""); }
  std::optional<bool> flag(std::string_view key) { return decoder_.flag(key, raw(key)); }
  std::optional<std::int64_t> integer(std::string_view key) { return decoder_.integer(key, raw(key)); }
  std::optional<std::int64_t> integer32(std::string_view key);
  std::vector<std::string_view> texts(std::string_view key) { return decoder_.texts(key, raw(key)); }

  /// Whether the key has been asked for, and is not there.
  bool lacks(std::string_view key) const;

  Decoder& decoder() { return decoder_; }
  Source source() const { return Source(object_); }
  void finish();

 private:
  Decoder decoder_;
  const Value& object_;
  std::vector<std::string_view> known_;
};

Schema decode_schema(const Value& root, Decoding& decoding);

}  // namespace crdgate
