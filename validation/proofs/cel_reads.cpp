#include "validation/proofs/cel_reads.hpp"

#include <algorithm>
#include <ranges>

#include "validation/cel/parser.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

using ReadUse = CelReads::Use;
using ReadPath = decltype(CelReads::Read::path);

class ReadCollector {
 public:
  explicit ReadCollector(std::vector<CelReads::Read>& reads) : reads_(reads) {}

  void use(const cel::Expr& expr, ReadUse how) { record(visit(expr), how); }

 private:
  using Form = cel::Expr::Form;

  struct Variable {
    std::string_view name;
    std::optional<ReadPath> path;
  };

  void record(std::optional<ReadPath> path, ReadUse how) {
    if (path) reads_.push_back({std::move(*path), how});
  }

  static std::optional<ReadPath> extended(std::optional<ReadPath> path, std::optional<std::string> step) {
    if (path) path->push_back(std::move(step));
    return path;
  }

  /// The path of the object's value that `expr` stands for, if it does. The caller records how that is used.
  std::optional<ReadPath> visit(const cel::Expr& expr) {
    switch (expr.form) {
      case Form::variable: {
        const auto innermost = std::ranges::find(scope_ | std::views::reverse, expr.name, &Variable::name);
        return innermost.base() != scope_.begin() ? innermost->path : std::nullopt;
      }
      case Form::select: return extended(visit(expr.operands[0]), cel::unescape_name(expr.name));
      case Form::has:
        record(extended(visit(expr.operands[0]), cel::unescape_name(expr.name)), ReadUse::presence);
        return std::nullopt;
      case Form::index:
        use(expr.operands[1], ReadUse::whole);
        return extended(visit(expr.operands[0]), std::nullopt);
      case Form::comprehension: return visit_loop(expr);
      default: visit_operands(expr); return std::nullopt;
    }
  }

  void visit_operands(const cel::Expr& expr) {
    if (expr.is_call("==")) {
      auto left = visit(expr.operands[0]);
      auto right = visit(expr.operands[1]);
      const bool is_immutability = left == right && cel::qualified_name(expr.operands[0]) &&
                                   cel::qualified_name(expr.operands[1]) && left &&
                                   std::ranges::count(*left, std::optional<std::string>()) == 0;
      record(std::move(left), is_immutability ? ReadUse::immutability : ReadUse::whole);
      record(std::move(right), is_immutability ? ReadUse::immutability : ReadUse::whole);
      return;
    }
    const ReadUse how = expr.is_call("size")       ? ReadUse::count
                        : expr.is_call("hasValue") ? ReadUse::presence
                                                   : ReadUse::whole;
    for (const cel::Expr& operand : expr.operands) use(operand, how);
  }

  std::optional<ReadPath> visit_loop(const cel::Expr& loop) {
    const std::optional<ReadPath> range = visit(loop.range());
    const bool unwraps = loop.macro == cel::Macro::opt_map || loop.macro == cel::Macro::opt_flat_map;
    record(range, unwraps ? ReadUse::presence : ReadUse::count);
    // Without types, the key of a map cannot be told from an item, so both count as the item.
    const std::optional<ReadPath> item = unwraps ? range : extended(range, std::nullopt);
    const std::size_t outer_size = scope_.size();
    scope_.push_back({loop.variables[0], loop.has_two_variables() ? std::nullopt : item});
    if (loop.has_two_variables()) scope_.push_back({loop.variables[1], item});
    for (const cel::Expr& body : std::span(loop.operands).subspan(1)) use(body, ReadUse::whole);
    scope_.resize(outer_size);
    const bool keeps_items = loop.macro == cel::Macro::filter || loop.macro == cel::Macro::sort_by;
    return keeps_items ? range : std::nullopt;
  }

  std::vector<CelReads::Read>& reads_;
  std::vector<Variable> scope_{{"self", ReadPath()}, {"oldSelf", ReadPath()}};
};

/// Whether `path` can be the start of `steps`, or `steps` the start of `path`.
bool overlap(const ReadPath& path, Steps steps) {
  for (std::size_t i = 0; i < std::min(path.size(), steps.size()); ++i) {
    const auto& name = path[i];
    if (name && steps[i].kind == Step::Kind::member && *name != steps[i].name) return false;
  }
  return true;
}

}  // namespace

CelReads::CelReads(const CelRule& rule) {
  try {
    ReadCollector(reads_).use(cel::parse(rule.rule).root, Use::whole);
  } catch (const cel::CompileError&) {
    reads_.push_back({{}, Use::whole});
  }
}

bool CelReads::sees(Steps steps, Alteration alteration) const {
  const bool changes_presence = alteration == Alteration::adds || alteration == Alteration::removes;
  return std::ranges::any_of(reads_, [&](const Read& read) {
    if (!overlap(read.path, steps)) return false;
    if (steps.size() < read.path.size()) return true;
    const std::size_t levels_below = steps.size() - read.path.size();
    switch (read.use) {
      case Use::presence: return levels_below == 0 && alteration != Alteration::reinterprets;
      case Use::count: return levels_below == 0 || (levels_below == 1 && changes_presence);
      // `self` and `oldSelf` are pruned and defaulted alike, so they stay equal when a member comes or goes.
      // A value that is read differently may have become a set or a list-map that is unequal to itself.
      case Use::immutability: return levels_below == 0 || !changes_presence;
      case Use::whole: break;
    }
    return true;
  });
}

bool CelReads::tests_presence_of(Steps steps) const {
  return std::ranges::any_of(reads_, [&](const Read& read) {
    return read.use == Use::presence && read.path.size() == steps.size() && overlap(read.path, steps);
  });
}

bool CelReads::includes(Steps steps) const {
  return std::ranges::any_of(reads_, [&](const Read& read) {
    return overlap(read.path, steps) && (read.path.size() >= steps.size() || read.use >= Use::immutability);
  });
}

std::string normalized_text(const CelRule& rule) {
  try {
    return cel::to_text(cel::parse(rule.rule).root);
  } catch (const cel::CompileError&) {
    return std::string(trim(rule.rule));
  }
}

}  // namespace crdgate
