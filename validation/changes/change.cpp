#include "validation/changes/change.hpp"

#include <fmt/format.h>

#include "validation/document/text.hpp"

namespace crdgate {

Section Change::section() const {
  if (harmless_kind != nullptr) return harmless_kind->section;
  return risk == Risk::changes_behaviour && !ends_subresource ? Section::behaviour : Section::breaking;
}

std::string Change::describe() const {
  const auto moving = [&](std::string_view move) {
    return fmt::format("{} from {} to {}, where {}", move, quote(route.from), quote(version), what);
  };
  switch (route.kind) {
    case Route::Kind::same_version: break;
    case Route::Kind::former_storage:
      return what + ", in a former storage version that may still hold objects";
    case Route::Kind::storage_moves: return moving("storage moves");
    case Route::Kind::clients_move: return moving("clients must move");
    case Route::Kind::webhook_removed:
      return moving("with the conversion webhook gone, objects move unconverted");
    case Route::Kind::newly_preferred: return moving("kubectl moves");
    case Route::Kind::new_version:
      return fmt::format("from {} to the new version {}, {}", quote(route.from), quote(version), what);
  }
  return what;
}

std::vector<Step> Change::steps() const {
  if (constraint == Constraint(ServerCheck::scale)) return steps_of_scale_path(subject);
  if (node == nullptr) return detached_steps;
  std::vector<Step> steps = node->steps_from(node->root());
  if (constraint == Constraint(Keyword::required)) steps.push_back({Step::Kind::member, subject});
  return steps;
}

Change harmless_change(const HarmlessKind& kind, Proof proof, std::string what, KeywordChange keyword) {
  return {.harmless_kind = &kind, .proof = proof, .what = std::move(what), .keyword = std::move(keyword)};
}

std::vector<Step> steps_of_scale_path(std::string_view path) {
  std::vector<Step> steps;
  if (!path.starts_with('.')) return steps;
  for (const std::string_view key : split(path.substr(1), '.')) steps.push_back({Step::Kind::member, key});
  return steps;
}

}  // namespace crdgate
