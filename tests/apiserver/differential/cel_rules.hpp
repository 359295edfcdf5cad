#pragma once

#include <string>

#include "tests/apiserver/differential/dice.hpp"

namespace crdgate::test {

/// A CEL expression on `cel_fixture_schema`, nearly always well typed. The type is `b` for bool, or `i`, `u`,
/// `d`, `s`, `D` or `t` for int, uint, double, string, duration or timestamp. It uses features of every
/// release.
std::string random_cel(Dice& dice, char type);

/// A rule that has a library parse a text with a few typing mistakes.
std::string random_parsing(Dice& dice);

}  // namespace crdgate::test
