// setp and set.
#include "tests/cuda/doubles/ptx/instructions/families.h"
#include "tests/cuda/doubles/ptx/instructions/formats.h"
#include "tests/cuda/doubles/ptx/instructions/lanewise.h"

namespace weft::ptx {
namespace {

template <typename T>
void compare(Statement& s, const Term& result, Term a, Term b) {
  const auto emit = [&](auto relation) { map(s, relation, {result, a, b}); };
  if (s.has("gt") || s.has("hi") || s.has("ge") || s.has("hs") || s.has("gtu") || s.has("geu")) std::swap(a, b);
  if (s.take("eq")) return emit([](T x, T y) { return x == y; });
  if (s.take_one_of({"lt", "lo", "gt", "hi"})) return emit([](T x, T y) { return x < y; });
  if (s.take_one_of({"le", "ls", "ge", "hs"})) return emit([](T x, T y) { return x <= y; });
  if (s.take(std::is_floating_point_v<T> ? "neu" : "ne")) return emit([](T x, T y) { return x != y; });
  if constexpr (std::is_floating_point_v<T>) {
    if (s.take("ne")) return emit([](T x, T y) { return x < y || x > y; });
    if (s.take("equ")) return emit([](T x, T y) { return !(x < y || x > y); });
    if (s.take_one_of({"ltu", "gtu"})) return emit([](T x, T y) { return !(x >= y); });
    if (s.take_one_of({"leu", "geu"})) return emit([](T x, T y) { return !(x > y); });
    if (s.take("num")) return emit([](T x, T y) { return !__builtin_isunordered(x, y); });
    if (s.take("nan")) return emit([](T x, T y) -> bool { return __builtin_isunordered(x, y); });
  }
  s.reject();
}

void compare(Statement& s, Type type, const Term& result) {
  const Term& a = s.term(s.leading_terms);
  const Term& b = s.term(s.leading_terms + 1);
  if (type.is_narrow_float() && type.bytes == 2)
    return compare<float>(s, result, widen_narrow(s, a, type.kind), widen_narrow(s, b, type.kind));
  if (s.take("ftz")) s.float_mode = kFlushSubnormals;
  const auto visit = [&]<typename T>(T) { compare<T>(s, result, a, b); };
  type.is_integer() ? with_integer(s, type, visit) : with_float(s, type, visit);
  s.float_mode = 0;
}

}  // namespace

void decode_comparison(Statement& s) {
  const Type result_type = s.name() == "set" ? s.take_type() : type_of<bool>();
  const Type type = s.take_type();
  const std::optional<int> combination = s.take_one_of({"and", "or", "xor"});
  if (s.name() == "setp" && !combination && s.leading_terms == 1) return compare(s, type, s.term(0));
  if (result_type.is_narrow_float()) s.reject();

  const Term holds = s.temporary();
  const Term other = s.temporary();
  compare(s, type, holds);
  map(s, [](bool a) { return a; }, {other, combination ? s.terms.back() : Term::number(1)});
  const auto combine = [](bool a, bool negates, bool b, int how, uint32_t truth) {
    a = a != negates;
    return (how == 0 ? a && b : (how == 1 ? a || b : a != b)) ? truth : 0;
  };
  const Term truth = Term::number(result_type.kind == Type::Float ? to_bits(1.0F) : ~0U);
  for (size_t i = 0; i < s.leading_terms; ++i) {
    map(s, combine, {s.term(i), holds, Term::number(i), other, Term::number(combination.value_or(0)), truth});
  }
}

}  // namespace weft::ptx
