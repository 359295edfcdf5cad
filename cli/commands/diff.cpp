#include "cli/commands/diff.hpp"

#include <algorithm>
#include <future>
#include <optional>
#include <stdexcept>

#include <fmt/format.h>

#include "cli/commands/copies.hpp"
#include "cli/commands/diff_released.hpp"
#include "cli/commands/policy_file.hpp"
#include "cli/input/exported_objects.hpp"
#include "cli/input/file_sources.hpp"
#include "cli/input/files.hpp"
#include "cli/input/read_manifests.hpp"
#include "cli/input/revisions.hpp"
#include "cli/input/unrendered.hpp"
#include "validation/document/text.hpp"
#include "validation/examples/examples.hpp"
#include "validation/rules/bundles.hpp"
#include "validation/rules/helm.hpp"

namespace crdgate {
namespace {

OldAndNew read_old_and_new(const DiffOptions& options, const InputOptions& input) {
  if (!options.base.empty()) return read_revisions(options.base, options.head, options.paths, input);
  const auto read_side = [&](std::size_t side) {
    return read_crd_manifests({&options.paths.at(side), 1}, input);
  };
  // Parsing takes most of the time, so the two sides are read in parallel.
  auto after = std::async(is_small_file(options.paths.at(1)) ? std::launch::deferred : std::launch::async,
                          read_side, 1);
  Manifests before = read_side(0);
  return {std::move(before), after.get()};
}

/// With no word on where the old CRD came from, a hook annotation on the new one shows that it was a chart.
bool is_in_release(const CrdManifest& old, const CrdManifest* proposed) {
  if (is_helm_hook(old.crd) || old.chart_folder == ChartFolder::crds) return false;
  return old.chart_folder == ChartFolder::templates || (proposed != nullptr && is_helm_hook(proposed->crd));
}

/// What follows for an update from the chart or the kustomization that holds the CRD.
struct Packaging {
  bool operator==(const Packaging&) const = default;

  bool is_newly_omitted = false;
  bool enters_release = false;
  bool leaves_release = false;
  bool is_skipped_by_helm = false;
};

struct CopyUpdate {
  Packaging packaging() const {
    const bool is_omitted = !proposed->omitted_by.empty();
    if (old == nullptr) return {.is_newly_omitted = is_omitted};
    const bool is_hook = is_helm_hook(proposed->crd);
    const bool was_in_crds = old->chart_folder == ChartFolder::crds;
    const bool is_in_crds = proposed->chart_folder == ChartFolder::crds;
    return {.is_newly_omitted = is_omitted && old->omitted_by.empty(),
            .enters_release = was_in_crds && proposed->chart_folder == ChartFolder::templates && !is_hook,
            .leaves_release = is_in_release(*old, proposed) && (is_hook || is_in_crds),
            .is_skipped_by_helm = was_in_crds && is_in_crds && !has_same_spec(*old, *proposed)};
  }
  bool packaging_matters() const { return packaging() != Packaging(); }

  /// Null for a CRD that is new.
  const CrdManifest* old;
  const CrdManifest* proposed;
};

/// A CRD that leaves its release is deleted, which the verdict judges.
void check_packaging(const CopyUpdate& update, FindingSink& sink) {
  const Packaging packaging = update.packaging();
  const Crd& crd = update.proposed->crd;
  if (packaging.is_newly_omitted) flag_omission_from(update.proposed->omitted_by, crd, sink);
  if (packaging.enters_release) flag_move_into_release(crd, sink);
  if (packaging.is_skipped_by_helm) flag_change_in_crds_folder(crd, false, sink);
}

/// Whether the findings of `compared` say all that there is to say of `update`.
bool stands_for(const CopyUpdate& compared, const CopyUpdate& update) {
  if (update.packaging_matters() && update.packaging() != compared.packaging()) return false;
  if (update.old == nullptr) return has_same_spec(*compared.proposed, *update.proposed);
  return *update.old->crd.document == *update.proposed->crd.document ||
         (has_same_spec(*compared.old, *update.old) && has_same_spec(*compared.proposed, *update.proposed));
}

/// Of the copies in one file, the last is the one that stays installed.
const CrdManifest& last_in_file(const Copies& copies, const CrdManifest& copy) {
  return **std::ranges::find(copies.rbegin(), copies.rend(), copy.file, &CrdManifest::file);
}

/// Each new copy follows the old one at the nearest path. Those who installed an old copy that none follows
/// get the nearest new one, unless some copy still has its `spec`.
std::vector<CopyUpdate> updates_of(const Copies& old_copies, const Copies& new_copies) {
  std::vector<CopyUpdate> updates;
  for (const CrdManifest* copy : new_copies) {
    const CrdManifest* old = old_copies.empty() ? nullptr : &copy_at_nearest_path(old_copies, *copy);
    if (old != nullptr && copy == &last_in_file(new_copies, *copy)) old = &last_in_file(old_copies, *old);
    updates.push_back({old, copy});
  }
  for (const CrdManifest* old : old_copies) {
    if (old != &last_in_file(old_copies, *old)) continue;
    const auto covers_it = [&](const CopyUpdate& update) {
      return has_same_spec(*update.old, *old) || has_same_spec(*update.proposed, *old);
    };
    if (std::ranges::none_of(updates, covers_it))
      updates.push_back({old, &last_in_file(new_copies, copy_at_nearest_path(new_copies, *old))});
  }
  return updates;
}

/// Helm deletes a CRD that its chart drops, whatever copies stay beside the chart. An old side with no such
/// copy is another matter: the new side may be that chart's output.
Copies dropped_from_charts(Copies old_copies, const Copies& new_copies) {
  const auto is_plain = [](const CrdManifest* copy) { return copy->chart_folder == ChartFolder::none; };
  if (std::ranges::none_of(old_copies, is_plain) || !std::ranges::all_of(new_copies, is_plain)) return {};
  std::erase_if(old_copies, [](const CrdManifest* copy) { return !is_in_release(*copy, nullptr); });
  return old_copies;
}

class CrdSetDiff {
 public:
  /// `released` may be null.
  CrdSetDiff(const OldAndNew& sides, const ReleasedCrds* released, AnalysisOptions analysis, Results& results)
      : sides_(sides),
        released_(released),
        old_(copies_by_name(sides.before)),
        new_(copies_by_name(sides.after)),
        analysis_(std::move(analysis)),
        results_(results),
        installed_(sides.after) {
    analysis_.installed = &installed_;
    for (const Manifests* side : {&sides.before, &sides.after}) {
      for (const ObjectManifest& sample : side->objects) samples_.push_back(&sample.document.value);
    }
  }

  void run() {
    for (const auto& [name, copies] : old_) {
      if (new_.contains(name)) installed_.install(copies.front()->crd);
    }
    for (const auto& [name, copies] : new_) {
      const auto old = old_.find(name);
      compare(old != old_.end() ? old->second : Copies(), copies);
      installed_.install(copies.front()->crd);
    }
    for (const auto& [name, copies] : old_) {
      const auto left = new_.find(name);
      const Copies deleted = left == new_.end() ? copies : dropped_from_charts(copies, left->second);
      if (sides_.after.complete && !deleted.empty()) check_deletion(deleted);
    }
  }

 private:
  /// Updates that are alike are compared only once, at a copy whose packaging matters if there is one.
  void compare(const Copies& old_copies, const Copies& new_copies) {
    const Copies old_distinct = distinct_copies(old_copies);
    std::vector<CopyUpdate> compared;
    std::vector<CopyUpdate> updates = updates_of(old_copies, new_copies);
    std::ranges::stable_partition(updates, &CopyUpdate::packaging_matters);
    for (const CopyUpdate& update : updates) {
      if (std::ranges::any_of(compared, [&](const CopyUpdate& other) { return stands_for(other, update); }))
        continue;
      const CrdManifest* old = update.old;
      const CrdManifest* copy = update.proposed;
      Request request = request_for(*copy, old != nullptr ? &old->crd : nullptr);
      if (old != nullptr) {
        request.origin.stored_yaml_warnings = old->yaml_warnings;
        request.origin.stored_is_in_release = is_in_release(*old, copy);
        if (released_ != nullptr) request.released = released_->of(*old, false);
      } else if (is_in_skipped_template(sides_.before, *copy)) {
        return;
      }
      FindingSink of_inputs(copy->crd.name);
      // Copies that differed before too are an old fault.
      if (old_distinct.size() <= 1 && !has_same_spec(*new_copies.front(), *copy)) {
        flag_differing_copy(copy->crd, location_of(*new_copies.front()), of_inputs);
      }
      check_packaging(update, of_inputs);
      Checked* checked = add_verdict(request, copy->file, analysis_, results_, of_inputs.take());
      if (checked != nullptr && analysis_.is_schema_only())
        add_examples(checked->verdict, samples_, analysis_.release_of_objects());
      compared.push_back(update);
    }
  }

  void check_deletion(const Copies& copies) {
    const auto is_skipped_by_helm = [](const CrdManifest* copy) {
      return copy->chart_folder == ChartFolder::crds;
    };
    const auto deleted = std::ranges::find_if_not(copies, is_skipped_by_helm);
    const CrdManifest& old = deleted != copies.end() ? **deleted : *copies.front();
    if (is_in_skipped_template(sides_.after, old)) return;
    FindingSink of_inputs(old.crd.name);
    if (is_skipped_by_helm(&old)) flag_change_in_crds_folder(old.crd, true, of_inputs);
    add_verdict({.stored = &old.crd,
                 .origin = {.stored_is_in_release = is_in_release(old, nullptr),
                            .is_in_crds_folder = is_skipped_by_helm(&old)},
                 .released = released_ != nullptr ? released_->of(old, true) : std::nullopt},
                old.file, analysis_, results_, of_inputs.take());
  }

  /// If so, the CRD is neither created nor deleted, and that it cannot be compared is an input error.
  bool is_in_skipped_template(const Manifests& side, const CrdManifest& manifest) {
    const std::string name = fmt::format("name: {}", manifest.crd.name);
    const auto found = std::ranges::find_if(side.skipped_templates, [&](const std::string& label) {
      const std::string& text = results_.sources.at(label).bytes;
      return text.find("kind: CustomResourceDefinition") != std::string::npos &&
             text.find(name) != std::string::npos;
    });
    if (found == side.skipped_templates.end()) return false;
    if (std::ranges::count(results_.input_errors, *found, &InputError::file) > 0) return true;
    results_.input_errors.push_back(
        {.file = *found,
         .cause = fmt::format(
             "{} is a template on this side, so it was not compared; name the chart's folder, with --render",
             quote(manifest.crd.name))});
    return true;
  }

  const OldAndNew& sides_;
  const ReleasedCrds* released_;
  const std::map<std::string_view, Copies> old_;
  const std::map<std::string_view, Copies> new_;
  AnalysisOptions analysis_;
  Results& results_;
  FileCrds installed_;
  std::vector<const Value*> samples_;
};

}  // namespace

ExitStatus run_diff(const DiffOptions& options) {
  if (std::ranges::count(options.object_paths, "-") + std::ranges::count(options.paths, "-") > 1) {
    throw std::runtime_error("standard input can be read only once");
  }
  const PolicyFile policy_file(options.policy_file);
  const Policy& policy = policy_file.policy;
  InputOptions input = options.input_options(policy);
  input.finds_unrendered = true;
  // Freeing both sides would be a tenth of the run, and the process ends with this command.
  static OldAndNew& sides = *new OldAndNew(read_old_and_new(options, input));
  Manifests stored = read_exported_objects(options.object_paths, sides.before.crds);
  Results results{.input_errors = unrendered_changes(sides.before, sides.after),
                  .notes = std::move(sides.notes)};
  results.is_comparison = results.offers_acceptance = true;
  results.lists_changes = options.report.lists_changes();
  results.note_unknown_release(options.target(policy));
  results.note_skipped_files(sides.after);
  for (Manifests* manifests : {&sides.before, &sides.after, &stored})
    results.take_sources_and_errors(*manifests);

  std::optional<ReleasedCrds> released;
  if (!options.released.empty()) released.emplace(options, input, sides, results);

  FileObjects objects(stored);
  AnalysisOptions analysis = options.analysis_options(policy);
  if (!options.object_paths.empty()) analysis.objects = &objects;
  add_hidden_crds(sides.after, analysis, results);
  CrdSetDiff(sides, released ? &*released : nullptr, analysis, results).run();
  return report_or_emit_policy(std::move(results), options, policy_file);
}

}  // namespace crdgate
