#include "server/scans/scan_key.hpp"

#include "system/sha256.hpp"

namespace crdgate {
namespace {

/// Takes a value piece by piece, since a CRD's JSON would be a second copy of it.
class ValueDigest {
 public:
  void add(const Value& value) {
    add_bytes(value.kind());
    switch (value.kind()) {
      case Value::Kind::null: return;
      case Value::Kind::boolean: return add_bytes(value.boolean());
      case Value::Kind::integer: return add_bytes(value.integer());
      case Value::Kind::real: return add_bytes(value.number());
      case Value::Kind::string: return add_text(value.text());
      case Value::Kind::array:
        add_bytes(value.items().size());
        for (const Value& item : value.items()) add(item);
        return;
      case Value::Kind::object:
        add_bytes(value.members().size());
        for (const auto& [key, member] : value.members()) {
          add_text(key);
          add(member);
        }
    }
  }

  std::string finish() { return hash_.finish(); }

 private:
  template <typename Scalar>
  void add_bytes(Scalar scalar) {
    hash_.add({reinterpret_cast<const char*>(&scalar), sizeof scalar});
  }

  void add_text(std::string_view text) {
    add_bytes(text.size());
    hash_.add(text);
  }

  Sha256 hash_;
};

}  // namespace

std::string scan_key(const Plan& plan, Release release) {
  const Value& stored = *plan.stored->document;
  ValueDigest digest;
  digest.add(release.minor);
  digest.add(plan.stored->may_have_objects());
  digest.add(stored["metadata"]["uid"]);
  digest.add(stored["metadata"]["generation"]);
  digest.add(stored["status"]["storedVersions"]);
  for (const Crd* crd : {plan.stored.get(), plan.proposed.get()}) {
    digest.add((*crd->document)["apiVersion"]);
    digest.add((*crd->document)["spec"]);
  }
  return digest.finish();
}

}  // namespace crdgate
