#include "frontend/tracing/pieces/formula.h"

#include <fmt/core.h>

#include <algorithm>

namespace weft::frontend {
namespace {

using Op = runtime::ScalarOp;
using runtime::ScalarInstruction;

struct Notation {
  const char* pattern;
  int arity;
  bool takes_floats;
  int binding;                    // an operand that binds less tightly gets parentheses
  const char* negated = nullptr;  // for a comparison
};

constexpr int kTightest = 9;

// Only those that conditions commonly have.
const std::map<Op, Notation> kNotations{
    {Op::Add, {"{} + {}", 2, false, 4}},
    {Op::Multiply, {"{} * {}", 2, false, 5}},
    {Op::FloorDivide, {"{} // {}", 2, false, 5}},
    {Op::Modulo, {"{} % {}", 2, false, 5}},
    {Op::Minimum, {"min({}, {})", 2, false, kTightest}},
    {Op::Maximum, {"max({}, {})", 2, false, kTightest}},
    {Op::And, {"{} & {}", 2, false, 3}},
    {Op::Or, {"{} | {}", 2, false, 2}},
    {Op::Equal, {"{} == {}", 2, false, 1, "{} != {}"}},
    {Op::Less, {"{} < {}", 2, false, 1, "{} >= {}"}},
    {Op::Not, {"not {}", 1, false, 0}},
    {Op::ToFloat, {"float({})", 1, false, kTightest}},
    {Op::ToInt, {"int({})", 1, true, kTightest}},
    {Op::FloatAdd, {"{} + {}", 2, true, 4}},
    {Op::FloatSubtract, {"{} - {}", 2, true, 4}},
    {Op::FloatMultiply, {"{} * {}", 2, true, 5}},
    {Op::FloatDivide, {"{} / {}", 2, true, 5}},
    {Op::FloatAbsolute, {"abs({})", 1, true, kTightest}},
    {Op::FloatEqual, {"{} == {}", 2, true, 1, "{} != {}"}},
    {Op::FloatLess, {"{} < {}", 2, true, 1, "{} >= {}"}},
    {Op::FloatLessEqual, {"{} <= {}", 2, true, 1, "{} > {}"}},
};

struct Speller {
  const ScalarInstruction* maker_of(uint32_t slot) const {
    const auto found = std::ranges::find(code, slot, &ScalarInstruction::result);
    return found != code.end() ? &*found : nullptr;
  }

  std::string spell(uint32_t slot, bool is_float, int least_binding) {
    if (names.contains(slot)) return names.at(slot);
    const ScalarInstruction* step = maker_of(slot);
    if (step == nullptr) return is_float ? fmt::format("{}", values[slot].real) : std::to_string(values[slot].integer);
    // A formula that shares its parts can be exponentially long.
    if (--room < 0 || !kNotations.contains(step->op)) return room = -1, "";
    const ScalarInstruction* inner = step->op == Op::Not ? maker_of(step->operands[0]) : nullptr;
    const bool negates = inner != nullptr && kNotations.contains(inner->op) && kNotations.at(inner->op).negated != nullptr;
    if (negates) step = inner;
    const Notation& notation = kNotations.at(step->op);
    const int binding = notation.binding == kTightest ? 0 : notation.binding;
    const std::string first = spell(step->operands[0], notation.takes_floats, binding);
    const std::string second = notation.arity == 2 ? spell(step->operands[1], notation.takes_floats, binding + 1) : "";
    std::string text = fmt::format(fmt::runtime(negates ? notation.negated : notation.pattern), first, second);
    // Integers have no subtraction of their own.
    if (step->op == Op::Add && second.starts_with('-')) text = first + " - " + second.substr(second.starts_with("-1 * ") ? 5 : 1);
    return notation.binding < least_binding ? "(" + text + ")" : text;
  }

  const runtime::ScalarCode& code;
  const std::map<uint32_t, std::string>& names;
  std::span<const runtime::ScalarSlot> values;
  int room = 10;
};

}  // namespace

std::set<uint32_t> slots_behind(const runtime::ScalarCode& code, uint32_t slot) {
  std::set<uint32_t> slots{slot};
  for (auto step = code.rbegin(); step != code.rend(); ++step) {
    if (!slots.contains(step->result)) continue;
    const auto notation = kNotations.find(step->op);
    // An operand that an op does not take is zero.
    for (int i = 0; i < 3; ++i) {
      const bool is_taken = notation != kNotations.end() ? i < notation->second.arity : i == 0 || step->operands[i] != 0;
      if (is_taken) slots.insert(step->operands[i]);
    }
  }
  return slots;
}

std::optional<std::string> spell_formula(const runtime::ScalarCode& code, uint32_t slot,
                                         const std::map<uint32_t, std::string>& names,
                                         std::span<const runtime::ScalarSlot> values) {
  Speller speller{code, names, values};
  std::string text = speller.spell(slot, false, 0);
  return speller.room >= 0 ? std::optional(std::move(text)) : std::nullopt;
}

}  // namespace weft::frontend
