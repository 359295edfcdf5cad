#include "validation/cel/ast.hpp"

#include <cctype>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "validation/document/text.hpp"
#include "validation/model/shown_lengths.hpp"

namespace crdgate::cel {
namespace {

using Form = Expr::Form;

enum class Precedence { conditional, logical_or, logical_and, relation, sum, product, unary, member };

Precedence precedence_of(const Expr& expr) {
  if (expr.is(Form::conditional)) return Precedence::conditional;
  if (expr.is(Form::logical_or)) return Precedence::logical_or;
  if (expr.is(Form::logical_and)) return Precedence::logical_and;
  if (!expr.is_operator()) return Precedence::member;
  if (expr.operands.size() == 1) return Precedence::unary;
  if (expr.name == "+" || expr.name == "-") return Precedence::sum;
  return expr.name == "*" || expr.name == "/" || expr.name == "%" ? Precedence::product
                                                                  : Precedence::relation;
}

std::string operand_text(const Expr& expr, Precedence least) {
  return precedence_of(expr) < least ? "(" + to_text(expr) + ")" : to_text(expr);
}

std::string literal_text(const Value& value) {
  switch (value.kind()) {
    case Kind::null: return "null";
    case Kind::boolean: return value.as_bool() ? "true" : "false";
    case Kind::integer: return fmt::to_string(value.as_int());
    case Kind::unsigned_integer: return fmt::format("{}u", value.as_uint());
    case Kind::real: {
      const std::string text = fmt::to_string(value.as_double());
      return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
    }
    default: break;
  }
  std::string text = value.is(Kind::bytes) ? "b'" : "'";
  for (const char c : value.text()) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || byte == 0x7F || (byte > 0x7F && value.is(Kind::bytes))) {
      text += fmt::format("\\x{:02x}", byte);
    } else {
      text.append(c == '\'' || c == '\\' ? "\\" : "").push_back(c);
    }
  }
  return text + "'";
}

std::string joined(std::span<const Expr> operands, std::string_view separator = ", ",
                   Precedence least = Precedence::conditional) {
  std::vector<std::string> texts;
  for (const Expr& one : operands)
    texts.push_back((one.is_optional_entry ? "?" : "") + operand_text(one, least));
  return fmt::to_string(fmt::join(texts, separator));
}

std::string entries_text(const Expr& expr) {
  std::vector<std::string> texts;
  for (std::size_t i = 0; i < expr.operands.size(); i += 2) {
    const Expr& key = expr.operands[i];
    const Expr& value = expr.operands[i + 1];
    texts.push_back(fmt::format("{}{}: {}", value.is_optional_entry ? "?" : "",
                                expr.is(Form::map) ? to_text(key) : std::string(key.constant->text()),
                                to_text(value)));
  }
  return fmt::format("{}{{{}}}", expr.name, fmt::join(texts, ", "));
}

std::string operator_text(const Expr& expr) {
  const Expr& first = expr.operands.front();
  if (expr.operands.size() == 1) {
    const std::string operand = operand_text(first, Precedence::member);
    // A minus sign would become part of a number.
    const bool joins =
        operand.front() == '-' || std::isdigit(static_cast<unsigned char>(operand.front())) != 0;
    return joins ? fmt::format("{}({})", expr.name, operand) : fmt::format("{}{}", expr.name, operand);
  }
  const Precedence own = precedence_of(expr);
  const auto tighter = static_cast<Precedence>(static_cast<int>(own) + 1);
  return fmt::format("{} {} {}", operand_text(first, own), expr.name,
                     operand_text(expr.operands[1], tighter));
}

}  // namespace

bool Expr::is_operator() const {
  return is(Form::call) && (name == "in" || (std::isalpha(static_cast<unsigned char>(name.front())) == 0 &&
                                             name.front() != '_'));
}

const Expr* find_old_self(const Expr& expr) {
  if (expr.is(Form::variable) && expr.name == "oldSelf") return &expr;
  for (const Expr& operand : expr.operands) {
    if (const Expr* found = find_old_self(operand)) return found;
  }
  return nullptr;
}

std::optional<std::string> qualified_name(const Expr& expr) {
  if (expr.is(Form::variable)) return std::string(expr.name);
  if (!expr.is(Form::select) || expr.is_optional) return std::nullopt;
  auto name = qualified_name(expr.operands.front());
  if (name) name->append(".").append(expr.name);
  return name;
}

std::string to_text(const Expr& expr) {
  const std::span<const Expr> operands = expr.operands;
  const auto receiver = [&] { return operand_text(operands.front(), Precedence::member); };
  const std::string_view mark = expr.is_optional ? "?" : "";
  switch (expr.form) {
    case Form::literal: return literal_text(*expr.constant);
    case Form::variable: return std::string(expr.name);
    case Form::select: return fmt::format("{}.{}{}", receiver(), mark, expr.name);
    case Form::has: return fmt::format("has({}.{})", receiver(), expr.name);
    case Form::index: return fmt::format("{}[{}{}]", receiver(), mark, to_text(operands[1]));
    case Form::logical_and: return joined(operands, " && ", Precedence::logical_and);
    case Form::logical_or: return joined(operands, " || ", Precedence::logical_or);
    case Form::conditional:
      return fmt::format("{} ? {} : {}", operand_text(operands[0], Precedence::logical_or),
                         operand_text(operands[1], Precedence::logical_or), to_text(operands[2]));
    case Form::list: return "[" + joined(operands) + "]";
    case Form::map:
    case Form::message: return entries_text(expr);
    case Form::comprehension:
      return fmt::format("{}.{}({}, {})", receiver(), expr.name,
                         fmt::join(std::span(expr.variables).first(expr.has_two_variables() ? 2 : 1), ", "),
                         joined(operands.subspan(1)));
    case Form::call: break;
  }
  if (expr.is_operator()) return operator_text(expr);
  // Without its leading dot, this call would be read back as the macro.
  if (!expr.is_method && expr.name == "has") return fmt::format(".has({})", joined(operands));
  return expr.is_method ? fmt::format("{}.{}({})", receiver(), expr.name, joined(operands.subspan(1)))
                        : fmt::format("{}({})", expr.name, joined(operands));
}

std::string excerpt_of(const Expr& expr) {
  return printable(shorten(to_text(expr), shown_length::word));
}

}  // namespace crdgate::cel
