#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "validation/cel/comparison.hpp"
#include "validation/cel/containers.hpp"
#include "validation/cel/functions.hpp"
#include "validation/formats/go_text.hpp"

namespace crdgate::cel {

// Each file of this folder adds its rows to the table of functions.

void add_operators(FunctionTable& table);
void add_conversions(FunctionTable& table);
void add_strings(FunctionTable& table);
void add_string_format(FunctionTable& table);
void add_regex(FunctionTable& table);
void add_time(FunctionTable& table);
void add_lists(FunctionTable& table);
void add_optionals(FunctionTable& table);
void add_urls(FunctionTable& table);
void add_quantities(FunctionTable& table);
void add_network(FunctionTable& table);
void add_named_formats(FunctionTable& table);
void add_semver(FunctionTable& table);
void add_authorizer(FunctionTable& table);

// What they share with each other and with the compiler.

/// In every release that has CEL.
inline constexpr Since always{};

/// The order matters to `[].min()`, whose item type is that of the first overload.
inline constexpr std::array<std::string_view, 8> ordered_types{"int",      "uint",      "double", "bool",
                                                               "duration", "timestamp", "string", "bytes"};

/// "... is not `what`", quoting the text.
Value malformed(Runtime& runtime, std::string_view text, std::string_view what,
                const std::string& server_words);
/// The same for a conversion to a type.
Value inconvertible(Runtime& runtime, std::string_view text, std::string_view what, Kind type);

/// `a + b` for numbers or durations of one kind.
Value add_numbers(const Value& a, const Value& b);

/// `string(value)` for the ordered types, or an error.
Value convert_to_string(Runtime& runtime, const Value& value);

std::string timestamp_text(Instant time);
std::string duration_text(std::int64_t nanos);

/// The entries' keys as a list, in the order of their values. It charges for the sorting.
Value sort_keys_by_values(Runtime& runtime, std::vector<Entry> entries);

/// A piece of a format string: text to copy, or a clause.
struct Clause {
  std::string_view text;
  /// 0 for text.
  char verb = 0;
  std::optional<std::size_t> precision;
};

/// Takes it from the front of a format string that is not empty. Nothing if it is malformed.
std::optional<Clause> take_clause(std::string_view& format);
bool clause_takes(char verb, Kind kind);

}  // namespace crdgate::cel
