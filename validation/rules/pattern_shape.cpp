#include "validation/rules/pattern_shape.hpp"

#include <algorithm>

#include "validation/proofs/pattern_syntax.hpp"

namespace crdgate {
namespace {

/// How a part of a pattern is anchored.
struct Piece : Alternative {
  /// Every match of it holds at least one character.
  bool consumes = false;
};

Piece either(const std::vector<Piece>& choices) {
  Piece result;
  result.starts_anchored = std::ranges::all_of(choices, &Piece::starts_anchored);
  result.ends_anchored = std::ranges::all_of(choices, &Piece::ends_anchored);
  result.impossible = std::ranges::all_of(choices, &Piece::impossible);
  result.consumes = std::ranges::all_of(choices, &Piece::consumes);
  result.matches_anything = std::ranges::any_of(choices, &Piece::matches_anything);
  return result;
}

void append(Piece& sequence, const Piece& next) {
  sequence.impossible = sequence.impossible || next.impossible ||
                        (sequence.consumes && next.starts_anchored) ||
                        (sequence.ends_anchored && next.consumes);
  sequence.starts_anchored = sequence.starts_anchored || next.starts_anchored;
  sequence.ends_anchored = sequence.ends_anchored || next.ends_anchored;
  sequence.consumes = sequence.consumes || next.consumes;
  sequence.matches_anything = sequence.matches_anything && next.matches_anything;
}

Piece piece_of(const PatternNode& node);

std::vector<Piece> pieces_of_parts(const PatternNode& node) {
  std::vector<Piece> pieces(node.parts.size());
  std::ranges::transform(node.parts, pieces.begin(), piece_of);
  return pieces;
}

Piece piece_of(const PatternNode& node) {
  using Kind = PatternNode::Kind;
  switch (node.kind) {
    case Kind::character: return {{.matches_anything = false}, true};
    case Kind::opaque: return {{.matches_anything = false}, node.min > 0};
    case Kind::text_start: return {{.starts_anchored = true, .matches_anything = false}};
    case Kind::text_end: return {{.ends_anchored = true, .matches_anything = false}};
    // A part that may be left out demands nothing.
    case Kind::repeat: return node.min > 0 ? piece_of(node.parts.front()) : Piece();
    case Kind::alternatives: return either(pieces_of_parts(node));
    case Kind::sequence: break;
  }
  Piece sequence;
  for (const PatternNode& part : node.parts) append(sequence, piece_of(part));
  return sequence;
}

}  // namespace

std::vector<Alternative> alternatives_of(std::string_view pattern) {
  const std::optional<PatternNode> root = parse_pattern(pattern);
  if (!root) return {};
  const std::vector<Piece> pieces = pieces_of_parts(*root);
  return {pieces.begin(), pieces.end()};
}

}  // namespace crdgate
