#include "cli/commands/diff.hpp"

#include <algorithm>
#include <functional>
#include <future>
#include <optional>
#include <stdexcept>

#include <fmt/format.h>

#include "cli/commands/copies.hpp"
#include "cli/commands/copy_pairing.hpp"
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

/// No cluster ever had a patch as its CRD. One that is still there is compared, so that its faults are old.
std::map<std::string_view, Copies> without_dropped_fragments(std::map<std::string_view, Copies> old,
                                                             const std::map<std::string_view, Copies>& now) {
  for (auto& [name, copies] : old) {
    const auto left = now.find(name);
    if (left == now.end() || std::ranges::none_of(left->second, &CrdManifest::is_fragment))
      std::erase_if(copies, std::mem_fn(&CrdManifest::is_fragment));
  }
  std::erase_if(old, [](const auto& entry) { return entry.second.empty(); });
  return old;
}

class CrdSetDiff {
 public:
  /// `released` may be null.
  CrdSetDiff(const OldAndNew& sides, const ReleasedCrds* released, AnalysisOptions analysis, Results& results)
      : sides_(sides),
        released_(released),
        new_(copies_by_name(sides.after)),
        old_(without_dropped_fragments(copies_by_name(sides.before), new_)),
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
    if (!sides_.after.complete) return;
    for (const auto& [name, copies] : old_) {
      const auto left = new_.find(name);
      if (left == new_.end()) {
        check_deletion(copies);
      } else if (const CrdManifest* dropped =
                     CopyPairing(sides_, copies, left->second).dropped_from_chart()) {
        check_drop_from_chart(*dropped, left->second);
      }
    }
  }

 private:
  void compare(const Copies& old_copies, const Copies& new_copies) {
    const Copies old_distinct = distinct_copies(old_copies);
    for (const CopyUpdate& update : CopyPairing(sides_, old_copies, new_copies).distinct_updates()) {
      const CrdManifest* old = update.old;
      const CrdManifest* copy = update.proposed;
      Request request = request_for(*copy, old != nullptr ? &old->crd : nullptr);
      if (old != nullptr) {
        request.origin.stored_yaml_warnings = old->yaml_warnings;
        request.origin.stored_is_in_release = update.packaging.leaves_release;
        if (released_ != nullptr) request.released = released_->of(*old, false);
      } else if (is_in_skipped_template(sides_.before, *copy)) {
        return;
      }
      FindingSink of_inputs(copy->crd.name);
      // Copies that differed before too are an old fault.
      if (old_distinct.size() <= 1 && !has_same_spec(*new_copies.front(), *copy)) {
        flag_differing_copy(copy->crd, location_of(*new_copies.front()), of_inputs);
      }
      if (update.packaging.is_newly_omitted) flag_omission_from(copy->omitted_by, copy->crd, of_inputs);
      if (update.packaging.enters_release) flag_move_into_release(copy->crd, of_inputs);
      if (update.packaging.is_skipped_by_helm) flag_change_in_crds_folder(copy->crd, false, of_inputs);
      Checked* checked = add_verdict(request, copy->file, analysis_, results_, of_inputs.take());
      if (checked != nullptr && analysis_.is_schema_only())
        add_examples(checked->verdict, samples_, analysis_.release_of_objects());
    }
  }

  void check_drop_from_chart(const CrdManifest& dropped, const Copies& left) {
    if (!may_be_rendered(dropped.chart, left)) return check_deletion({&dropped});
    results_.input_errors.push_back(
        {.file = dropped.file,
         .cause = fmt::format(
             "{} leaves this file, so Helm deletes it unless a template or a dependency of the chart makes it; name the chart's folder, with --render",
             quote(dropped.crd.name))});
  }

  /// Whether the new form of a chart that was not rendered may install one of the copies outside it.
  bool may_be_rendered(const std::string& chart, const Copies& copies) const {
    const auto dependencies = sides_.after.charts.find(chart);
    if (dependencies == sides_.after.charts.end()) return false;
    const auto is_in_dependency = [&](const CrdManifest* copy) {
      return dependencies->second.contains(copy->chart);
    };
    const auto makes_crds = [&](const UnrenderedFile& file) {
      return file.kind == UnrenderedFile::Kind::helm_template && file.subject == chart;
    };
    return std::ranges::any_of(copies, is_in_dependency) ||
           std::ranges::any_of(sides_.after.unrendered, makes_crds);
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
                 .origin = {.stored_is_in_release = is_in_release(old),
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
  const std::map<std::string_view, Copies> new_;
  const std::map<std::string_view, Copies> old_;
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
