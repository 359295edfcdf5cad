#include "tests/apiserver/differential/cel_rules.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "validation/document/text.hpp"

namespace crdgate::test {
namespace {

/// The ways to write a value of one type, parted by semicolons. `$x` stands for an expression of type x, and
/// `@x` declares a variable of that type for the rest of the text.
struct Productions {
  char type;
  std::string_view leaves;
  std::string_view branches;
};

constexpr std::string_view scalar_types = "biudsDt";

constexpr Productions grammar[] = {
    {'b', "true;false;self.flag;has(self.absent);has(self.owner.id);has(self.labels.app)",
     "($b && $b);($b || $b);!($b);($b ? $b : $b);($i < $i);($i == $i);($d >= $d);($i <= $d);($u > $i);($s == "
     "$s);"
     "($s != $s);($s < $s);($y == $y);($D > $D);($t <= $t);($t == $t);($I == $I);($S == $S);($S != $S);($M "
     "== $M);"
     "($R == $R);($r == $r);($o == $o);($x == $i);($x == $s);($x > $i);($x == null);(type($x) == string);($i "
     "in $I);"
     "($s in $S);($s in $M);($x in $S);$s.startsWith($s);$s.endsWith($s);$s.contains($s);$s.matches($p);"
     "matches($s, $p);has($r.weight);$I.all(@i, $b);$S.all(@s, $b);$S.exists(@s, $b);$R.all(@r, $b);"
     "$R.exists_one(@r, $b);$R.exists(@r, $b);$M.all(@s, $b);$M.all(@s, @s, $b);$R.exists(@i, @r, "
     "$b);$I.isSorted();"
     "$S.isSorted();sets.contains($S, $S);sets.intersects($I, $I);sets.equivalent($S, "
     "$S);$o.hasValue();isURL($s);"
     "(url($s) == url($s));isQuantity($s);$q.isInteger();$q.isLessThan($q);($q == $q);isIP($s);isCIDR($s);"
     "ip($a).isGlobalUnicast();ip($a).isLinkLocalMulticast();ip.isCanonical($a);cidr($n).containsIP($a);"
     "cidr($n).containsCIDR(cidr($n));(ip($a) == "
     "cidr($n).ip());format.dns1123Label().validate($s).hasValue();"
     "format.qualifiedName().validate($s).hasValue();isSemver($s, "
     "true);semver($v).isLessThan(semver($v));bool($s)"},
    {'i', "0;1;2;-1;7;9223372036854775807;self.count;self.max__dash__surge;self.owner.id",
     "($i + $i);($i - $i);($i * $i);($i / $i);($i % $i);-($i);($b ? $i : "
     "$i);size($s);$S.size();size($M);size($y);"
     "$I[$i];$r.weight;int($d);int($u);int($t);int($D);int($x);$s.indexOf($s);$s.lastIndexOf($s, $i);"
     "$S.indexOf($s);$I.lastIndexOf($i);$I.sum();$I.min();$t.getHours();$t.getDayOfYear('Europe/Paris');"
     "$t.getDayOfWeek('-08:00');$D.getMinutes();$q.asInteger();$q.compareTo($q);sign($q);cidr($n)."
     "prefixLength();"
     "semver($v).compareTo(semver($v));self.?count.orValue($i);$r.?weight.orValue($i);$o.optMap(@s, "
     "$i).orValue($i)"},
    {'u', "0u;3u;18446744073709551615u", "uint($i);uint($d);($u + $u);($u - $u);($u / $u)"},
    {'d', "0.0;1.5;-2.25;1e6;1e-5;self.ratio",
     "($d + $d);($d * $d);($d / $d);double($i);double($s);$q.asApproximateFloat()"},
    {'s',
     "'';'a';'web';'é/';' A b "
     "';'1';'-1.5e3';'/p%2F?k=v';self.name;self.mode;self.absent;self.text;self.owner.name;"
     "self.__namespace__;self.namespace;self.labels.app;self.labels['tier']",
     "($s + $s);($b ? $s : $s);$S[$i];$S[0];$M[$s];$r.name;$r.name;$s.lowerAscii();$s.upperAscii();$s.trim();"
     "$s.charAt($i);$s.substring($i);$s.substring(0, $i);$s.replace($s, $s);$s.replace('a', 'xyz', "
     "$i);$S.join();"
     "$S.join($s);$S.max();$s.find($p);string($i);string($y);string($x);string($d);strings.quote($s);$o."
     "value();"
     "$o.orValue($s);'%s|%d'.format([$s, $i]);'%s %s'.format([$S, $M]);'%.2f %e'.format([$d, "
     "$d]);'%x'.format([$s]);"
     "url($s).getHostname();url($s).getEscapedPath();string(ip($a));string(cidr($n).masked())"},
    {'y', R"(b'';b'\xff';self.data)", "bytes($s);($y + $y)"},
    {'D', "self.wait;duration('1.5h');duration('-1ns')", "($D + $D);($t - $t);($b ? $D : $D);[$D, $D].sum()"},
    {'t', "self.time;self.day;self.owner.since;timestamp('2024-03-31T00:59:59Z')",
     "($t + $D);($t - $D);timestamp($i)"},
    {'x', "self.port", "dyn($i);dyn($s);dyn($d);dyn($S);dyn($r).name;dyn($S)[$i];($x + $x)"},
    {'o', "self.?absent;self.?name;self.?owner.name;self.labels[?'app'];optional.none()",
     "optional.of($s);optional.ofNonZeroValue($s);$S[?$i];$M[?$s];$o.or($o);$o.optMap(@s, "
     "$s);$o.optFlatMap(@s, $o);"
     "$S.first();$r.?name;optional.of($r).name"},
    {'I', "self.numbers;[1, 2, 3];[]",
     "[$i, $i];($I + $I);$I.filter(@i, $b);$S.map(@s, $i);$R.map(@r, $b, $i);$S.transformList(@i, @s, $i)"},
    {'S', "self.words;self.tags;['a', 'b'];self.routes[0].paths",
     "[$s];[$s, ?$o];($S + $S);($b ? $S : $S);$r.paths;$r.paths;$s.split($s);$s.split('/', 2);$s.findAll($p);"
     "$S.filter(@s, $b);$R.map(@r, $s);$I.map(@i, $s)"},
    {'M', "self.labels;{'app': 'web', 'tier': 'front'}",
     "{$s: $s};{'k': $s, ?'app': $o};$M.transformMap(@s, @s, $s);$S.transformMapEntry(@i, @s, {$s: $s})"},
    {'r', "self.routes[0];self.routes[1]", "$R[0]"},
    {'R', "self.routes", "self.routes;$R.filter(@r, $b);($R + $R);[$r]"},
    {'q', "quantity('1.5Gi');quantity('100m');quantity('2k');quantity('0');quantity('-9e18')",
     "quantity($s);$q.add($q);$q.sub($i)"},
    {'p', "'^[a-z]+$';'a*';'[0-9.]+|é';'';self.mode", "'('"},
    {'a', "'10.0.0.1';'ff02::1';'2001:DB8:0:0:1::1';'::1.2.3.4';self.words[1]", "$s"},
    {'n', "'10.1.2.3/8';'::/0';'2001:db8::/33';'0.0.0.0/0'", "($a + '/24')"},
    {'v', "'1.2.3';'1.2.3-rc.1';'1.2.3-rc.a+b';'1.10.0'", "$s"},
};

class RuleWriter {
 public:
  explicit RuleWriter(Dice& dice) : dice_(dice) {}

  std::string write(char type, int depth) {
    if (dice_.one_in(150)) type = dice_.pick(scalar_types);
    const Productions& productions = *std::ranges::find(grammar, type, &Productions::type);
    const bool is_leaf =
        depth <= 0 || (std::string_view("panv").find(type) != std::string_view::npos && !dice_.one_in(12));
    if (is_leaf || dice_.one_in(3)) {
      const std::size_t variable = variables_.rfind(type, dice_.one_in(3) ? 0 : std::string::npos);
      if (variable != std::string::npos && !dice_.one_in(5)) return fmt::format("v{}", variable);
    }
    const auto choices = split(is_leaf ? productions.leaves : productions.branches, ';');
    return expand(dice_.pick(choices), depth - 1);
  }

 private:
  std::string expand(std::string_view production, int depth) {
    const std::size_t outer_variables = variables_.size();
    std::string text;
    for (std::size_t i = 0; i < production.size(); ++i) {
      if (production[i] == '$' && production[i + 1] != '\'') {
        text += write(production[++i], depth - static_cast<int>(dice_.below(2)));
      } else if (production[i] == '@') {
        text += fmt::format("v{}", variables_.size());
        variables_ += production[++i];
      } else {
        text += production[i];
      }
    }
    variables_.resize(outer_variables);
    return text;
  }

  Dice& dice_;
  /// The type of each variable in scope.
  std::string variables_;
};

}  // namespace

std::string random_cel(Dice& dice, char type) {
  return RuleWriter(dice).write(type, 1 + static_cast<int>(dice.below(4)));
}

std::string random_parsing(Dice& dice) {
  // No URL has a host in brackets: which of those a server takes depends on the Go that built it.
  const Member& function = dice.pick(literal(R"(
url: ['https://u:p@a.io:80/b%20?c#d', /a, a]
ip: [192.0.2.1, '2001:db8::1', '1:2:3:4:5:6:7:8', '::ffff:1.2.3.4', 'fe80::1%a']
cidr: [192.0.2.0/24, '2001:db8::/32', '::ffff:1.2.3.4/120']
quantity: [1.5Gi, 1e3, m]
semver: [1.20.3, 1.2.3-rc.1+b.2]
)")
                                         .members());
  std::string text(dice.pick(function.value.items()).text());
  for (std::size_t count = 1 + dice.below(2); count > 0; --count)
    text.replace(dice.below(text.size() + 1), dice.below(3), dice.below(2),
                 dice.pick(std::string_view("09a.:/%-+ ")));
  return fmt::format("type({}('{}')) != int", function.key, text);
}

}  // namespace crdgate::test
