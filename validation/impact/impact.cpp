#include "validation/impact/impact.hpp"

namespace crdgate {

void Impact::add(const Value& metadata, const Harm& harm, std::size_t most_named) {
  using Effect = HarmedObject::Effect;
  if (harm.level != HarmLevel::none) {
    HarmTally& tally = harmed[harm.level];
    const bool is_refused = harm.invalid || harm.frozen;
    tally.objects.add(metadata, is_refused && !harm.loses_data ? Effect::invalid : Effect::loses_data,
                      harm.path, harm.frozen, most_named);
    if (tally.objects.count <= most_named) tally.objects.named.back().managers = harm.managers;
    tally.lose_data += harm.loses_data ? 1 : 0;
    tally.invalid += harm.invalid ? 1 : 0;
    tally.frozen += harm.frozen ? 1 : 0;
    tally.status_frozen = tally.status_frozen || harm.status_frozen;
    if (tally.field.empty()) tally.field = harm.field;
    tally.managers.add(harm.managers);
  }
  if (harm.gap.possible == HarmLevel::none) return;
  if (harm.gap.possible > gap.possible) gap = harm.gap;
  unchecked.add(metadata, Effect::invalid, "", false, names_in_a_message);
}

}  // namespace crdgate
