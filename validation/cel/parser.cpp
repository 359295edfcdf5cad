#include "validation/cel/parser.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <string>

#include <fmt/format.h>

#include "validation/cel/lexer.hpp"
#include "validation/cel/macros.hpp"
#include "validation/document/text.hpp"
#include "validation/model/shown_lengths.hpp"

namespace crdgate::cel {
namespace {

constexpr std::size_t max_expression_length = 100'000;
constexpr int max_nesting = 250;

/// How tightly a binary operator below `&&` binds, from 1. It is 0 for any other token.
int binding_power(const Token& token) {
  if (token.what != Token::Class::symbol) return 0;
  if (token.is("*") || token.is("/") || token.is("%")) return 3;
  if (token.is("+") || token.is("-")) return 2;
  const char first = token.text.front();
  return first == '<' || first == '>' || first == '=' || token.is("!=") || token.is("in") ? 1 : 0;
}

bool takes_sign(const Token& token) {
  return token.what == Token::Class::integer || token.what == Token::Class::real;
}

Value number_value(const Token& token, bool negative) {
  const auto too_large = [&](std::string_view type) {
    return CompileError(token.offset,
                        fmt::format("{} is too large for {}", shorten(token.text, shown_length::word), type),
                        "Use a smaller number.");
  };
  if (token.what == Token::Class::real) {
    const double number = std::strtod(std::string(token.text).c_str(), nullptr);
    if (std::isinf(number)) throw too_large("a double");
    return Value::real(negative ? -number : number);
  }
  const bool is_hex = token.text.starts_with("0x");
  std::uint64_t number = 0;
  const bool fits =
      std::from_chars(token.text.begin() + (is_hex ? 2 : 0), token.text.end(), number, is_hex ? 16 : 10).ec ==
      std::errc();
  if (token.what == Token::Class::unsigned_integer) {
    if (!fits) throw too_large("a uint");
    return Value::unsigned_integer(number);
  }
  if (!fits || number > std::uint64_t{INT64_MAX} + (negative ? 1 : 0)) throw too_large("an int");
  return Value::integer(static_cast<std::int64_t>(negative ? 0 - number : number));
}

/// Recursive descent. Each step fills in a Subtree that its caller holds, which keeps stack frames small.
class Parser {
 public:
  Parser(std::string_view text, Release release, Arena& arena)
      : tokens_(tokenize(text, release, arena)),
        arena_(arena),
        counts_grammar_rules_(!release.has(Feature::cel_nesting_by_expression)) {}

  Expr run() {
    Subtree tree;
    expression(tree);
    if (peek().what != Token::Class::end) throw unexpected("an operator");
    return std::move(tree.expr);
  }

 private:
  using Form = Expr::Form;

  struct Subtree {
    Expr expr;
    /// As the server counts it.
    int height = 0;
  };

  const Token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
  }
  const Token& take() { return tokens_[at_++]; }
  bool accept(std::string_view symbol) {
    const bool found = peek().is(symbol);
    if (found) ++at_;
    return found;
  }
  void expect(std::string_view symbol) {
    if (!accept(symbol)) throw unexpected(quote(symbol));
  }
  const Token& expect_name() {
    if (peek().what == Token::Class::name) return take();
    CompileError error = unexpected("a name");
    if (is_reserved_word(peek().text))
      error.fix = fmt::format("Write a field of that name as __{}__.", peek().text);
    throw CompileError(error);
  }

  CompileError unexpected(std::string_view wanted) const {
    const Token& token = peek();
    if (token.what == Token::Class::end) {
      return {at_ > 0 ? tokens_[at_ - 1].offset : 0, fmt::format("it ends where {} should follow", wanted),
              "Complete the expression."};
    }
    const bool is_quoted = token.what == Token::Class::string || token.what == Token::Class::bytes;
    std::string fix = "Correct the syntax.";
    const std::string word = token.what == Token::Class::name ? lower_case(token.text) : "";
    if (word == "and" || word == "or") fix = word == "and" ? "Did you mean &&?" : "Did you mean ||?";
    return {token.offset,
            fmt::format("expected {}, but found {}", wanted, is_quoted ? "a string" : quote(token.text)),
            std::move(fix)};
  }

  [[noreturn]] void refuse_nesting() const {
    throw CompileError(peek().offset,
                       fmt::format("it is nested deeper than the limit of {} levels", max_nesting),
                       "Split it into several rules.");
  }

  void grow(Subtree& tree, int levels) const {
    tree.height += levels;
    if (tree.height > max_nesting) refuse_nesting();
  }

  static void start(Subtree& tree, Form form, const Token& token, std::string_view name = {}) {
    tree.expr = {.form = form, .offset = token.offset, .name = name};
  }

  /// Makes the tree the first operand of a new node.
  static void wrap(Subtree& tree, Form form, const Token& token, std::string_view name = {}) {
    std::vector<Expr> operands;
    operands.reserve(form == Form::select ? 1 : 2);
    operands.push_back(std::move(tree.expr));
    start(tree, form, token, name);
    tree.expr.operands = std::move(operands);
  }

  static void append(Subtree& tree, Subtree& operand) {
    tree.expr.operands.push_back(std::move(operand.expr));
    tree.height = std::max(tree.height, operand.height);
  }

  void append_expression(Subtree& tree, bool is_optional_entry = false) {
    Subtree operand;
    expression(operand);
    operand.expr.is_optional_entry = is_optional_entry;
    append(tree, operand);
  }

  void expression(Subtree& tree) {
    if (++nesting_ > max_nesting) refuse_nesting();
    logical(tree, Form::logical_or);
    if (peek().is("?")) {
      wrap(tree, Form::conditional, take());
      Subtree chosen;
      logical(chosen, Form::logical_or);
      append(tree, chosen);
      expect(":");
      append_expression(tree);
      if (!counts_grammar_rules_) grow(tree, 1);
    }
    if (counts_grammar_rules_) grow(tree, nesting_ == 1 ? 7 : 6);
    --nesting_;
  }

  void logical(Subtree& tree, Form form) {
    const std::string_view sign = form == Form::logical_or ? "||" : "&&";
    const auto operand = [&](Subtree& into) {
      form == Form::logical_or ? logical(into, Form::logical_and) : binary(into, 1);
    };
    operand(tree);
    if (peek().is(sign)) wrap(tree, form, peek());
    while (accept(sign)) {
      Subtree next;
      operand(next);
      append(tree, next);
    }
  }

  void binary(Subtree& tree, int least_power) {
    unary(tree);
    for (int power = binding_power(peek()); power >= least_power; power = binding_power(peek())) {
      const Token& sign = take();
      wrap(tree, Form::call, sign, sign.text);
      Subtree right;
      binary(right, power + 1);
      append(tree, right);
      grow(tree, 1);
    }
  }

  void unary(Subtree& tree) {
    const Token& sign = peek();
    bool applies = false;
    if (sign.is("!") || (sign.is("-") && !takes_sign(peek(1)))) {
      while (accept(sign.text)) applies = !applies;
    }
    member(tree);
    if (applies) wrap(tree, Form::call, sign, sign.text);
  }

  void member(Subtree& tree) {
    primary(tree);
    while (peek().is(".") || peek().is("[")) {
      const Token& opening = take();
      const bool is_optional = accept("?");
      if (opening.is("[")) {
        wrap(tree, Form::index, opening);
        append_expression(tree);
        expect("]");
      } else {
        const Token& name = expect_name();
        const bool is_method = !is_optional && accept("(");
        wrap(tree, is_method ? Form::call : Form::select, name, name.text);
        tree.expr.is_method = is_method;
        if (is_method) {
          arguments(tree);
          recognize_macro(tree.expr);
        }
      }
      tree.expr.is_optional = is_optional;
      grow(tree, 1);
    }
  }

  void arguments(Subtree& call) {
    if (accept(")")) return;
    do {
      append_expression(call);
    } while (accept(","));
    expect(")");
  }

  void primary(Subtree& tree) {
    if (accept("(")) {
      expression(tree);
      expect(")");
    } else if (peek().is("[") || peek().is("{")) {
      const Token& opening = take();
      start(tree, opening.is("[") ? Form::list : Form::map, opening);
      entries(tree);
    } else if (peek().what == Token::Class::name || peek().is(".")) {
      named(tree);
    } else {
      start(tree, Form::literal, peek());
      tree.expr.constant = literal();
    }
  }

  Value literal() {
    const bool negative = takes_sign(peek(1)) && accept("-");
    switch (peek().what) {
      case Token::Class::integer:
      case Token::Class::unsigned_integer:
      case Token::Class::real: return number_value(take(), negative);
      case Token::Class::string: return Value::string(take().text);
      case Token::Class::bytes: return Value::bytes(take().text);
      default: break;
    }
    if (accept("null")) return {};
    if (peek().is("true") || peek().is("false")) return Value::boolean(take().is("true"));
    throw unexpected("a value");
  }

  /// Of a list, a map or a message, up to its closing bracket.
  void entries(Subtree& tree) {
    const std::string_view closing = tree.expr.is(Form::list) ? "]" : "}";
    if (accept(",")) return expect(closing);
    while (!accept(closing)) {
      const bool is_optional = accept("?");
      if (tree.expr.is(Form::message)) {
        const Token& name = expect_name();
        tree.expr.operands.push_back({.offset = name.offset, .constant = Value::string(name.text)});
      } else if (tree.expr.is(Form::map)) {
        append_expression(tree);
      }
      if (!tree.expr.is(Form::list)) expect(":");
      append_expression(tree, is_optional);
      if (!accept(",")) return expect(closing);
    }
  }

  bool at_message() const {
    std::size_t ahead = 0;
    while (peek(ahead).is(".") && peek(ahead + 1).what == Token::Class::name) ahead += 2;
    return peek(ahead).is("{");
  }

  void named(Subtree& tree) {
    const bool has_leading_dot = accept(".");
    const Token& name = expect_name();
    if (at_message()) {
      std::string full_name(name.text);
      while (!accept("{")) full_name += take().text;
      start(tree, Form::message, name, arena_.copy(full_name));
      return entries(tree);
    }
    if (is_reserved_word(name.text)) {
      throw CompileError(name.offset, fmt::format("{} is a reserved word", name.text),
                         name.text == "if" ? "Write a condition as c ? a : b." : "Choose another name.");
    }
    const bool is_call = accept("(");
    start(tree, is_call ? Form::call : Form::variable, name, name.text);
    if (!is_call) return;
    arguments(tree);
    if (!has_leading_dot) recognize_macro(tree.expr);
  }

  std::vector<Token> tokens_;
  Arena& arena_;
  /// Older parsers count each rule of the grammar that they pass through as a level.
  bool counts_grammar_rules_;
  std::size_t at_ = 0;
  int nesting_ = 0;
};

}  // namespace

Ast parse(std::string_view text, Release release) {
  if (text.size() > max_expression_length && count_code_points(text) > max_expression_length) {
    throw CompileError(0, "it is longer than the limit of 100,000 characters",
                       "Split it into several rules.");
  }
  Ast ast;
  ast.root = Parser(ast.arena.copy(text), release, ast.arena).run();
  return ast;
}

}  // namespace crdgate::cel
