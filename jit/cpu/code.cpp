// Formats LLVM instructions, and places them.
#include "jit/cpu/code.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

namespace weft::jit {
namespace {

struct ElementTraits {
  std::string_view text;
  std::string_view suffix;
  int bits;
};

constexpr std::array<ElementTraits, 9> kElements{{{"i1", "i1", 1},
                                                  {"i8", "i8", 8},
                                                  {"i16", "i16", 16},
                                                  {"i32", "i32", 32},
                                                  {"i64", "i64", 64},
                                                  {"half", "f16", 16},
                                                  {"float", "f32", 32},
                                                  {"double", "f64", 64},
                                                  {"ptr", "p0", 64}}};

const ElementTraits& traits_of(Element element) { return kElements[static_cast<size_t>(element)]; }

}  // namespace

int Type::bits() const { return traits_of(element).bits; }

std::string Type::text() const {
  return lanes == 1 ? std::string(traits_of(element).text) : fmt::format("<{} x {}>", lanes, traits_of(element).text);
}

std::string Type::suffix() const {
  return lanes == 1 ? std::string(traits_of(element).suffix) : fmt::format("v{}{}", lanes, traits_of(element).suffix);
}

Term Term::like(double number) const {
  return type.is_float() ? code->real(number, type.element) : code->integer(static_cast<int64_t>(number), type.element);
}

Term Code::integer(int64_t number, Element element) { return {this, std::to_string(number), {element}, 0, number}; }

Term Code::real(double number, Element element) {
  const double rounded = element == Element::Float ? static_cast<float>(number) : number;
  return {this, fmt::format("0x{:016X}", std::bit_cast<uint64_t>(rounded)), {element}};
}

Term Code::vector(std::span<const int64_t> numbers, Element element) {
  std::string text;
  for (const int64_t number : numbers) text += fmt::format("{}{} {}", text.empty() ? "<" : ", ", traits_of(element).text, number);
  return {this, text + ">", {element, static_cast<int>(numbers.size())}};
}

Term Code::pure(Type type, std::string instruction, int level) {
  const auto [entry, is_new] = sections_[level].names.try_emplace(std::move(instruction));
  if (is_new) entry->second = pinned(type, entry->first, level).name;
  return {this, entry->second, type, level};
}

Term Code::pinned(Type type, std::string_view instruction, std::optional<int> level) {
  Term term{this, new_name(), type, level.value_or(depth())};
  sections_[term.level].text.append("  ").append(term.name).append(" = ").append(instruction).push_back('\n');
  return term;
}

void Code::effect(std::string_view instruction, std::optional<int> level) {
  sections_[level.value_or(depth())].text.append("  ").append(instruction).push_back('\n');
}

Term Code::variable(Type type, int count) {
  Term term{this, new_name(), {Element::Pointer}};
  variables_ += fmt::format("  {} = alloca {}, i32 {}\n", term.name, type.text(), count);
  return term;
}

void Code::loop(const Term& begin, const Term& end, int64_t step, absl::FunctionRef<void(const Term&)> body) {
  const bool is_static = begin.integer && end.integer;
  if (is_static && *begin.integer >= *end.integer) return;
  if (is_static && *end.integer - *begin.integer <= step) return body(begin);
  const int id = count_++;
  sections_.emplace_back();
  body({this, fmt::format("%i{}", id), {}, depth()});
  const std::string inside = std::move(sections_.back().text);
  sections_.pop_back();
  if (is_static) {
    effect(fmt::format("br label %before{}", id));
  } else {
    effect(fmt::format("br {0}, label %before{1}, label %after{1}", compare("icmp slt", begin, end).typed(), id));
  }
  sections_.back().text += fmt::format(
      "before{0}:\n  br label %loop{0}\n"
      "loop{0}:\n  %i{0} = phi i64 [{1}, %before{0}], [%next{0}, %turn{0}]\n{4}  br label %turn{0}\n"
      "turn{0}:\n  %next{0} = add nsw i64 %i{0}, {3}\n  %more{0} = icmp slt i64 %next{0}, {2}\n"
      "  br i1 %more{0}, label %loop{0}, label %after{0}\nafter{0}:\n",
      id, begin.name, end.name, step, inside);
}

void Code::return_unless(const Term& condition) {
  effect(fmt::format("br {0}, label %stay{1}, label %leave{1}\nleave{1}:\n  ret void\nstay{1}:", condition.typed(), count_++));
}

Term widen(const Term& term, int lanes) {
  if (term.type.lanes >= lanes) return term;
  const Type type{term.type.element, lanes};
  if (term.is_literal()) return {term.code, fmt::format("splat ({})", term.typed()), type};
  const Term first =
      term.code->pure(type, fmt::format("insertelement {} poison, {}, i64 0", type.text(), term.typed()), term.level);
  return term.code->pure(
      type, fmt::format("shufflevector {}, {} poison, <{} x i32> zeroinitializer", first.typed(), type.text(), lanes),
      term.level);
}

Term binary(std::string_view opcode, const Term& a, const Term& b) {
  const Term left = widen(a, b.type.lanes);
  return a.code->pure(left.type, fmt::format("{} {}, {}", opcode, left.typed(), widen(b, a.type.lanes).name),
                      std::max(a.level, b.level));
}

Term compare(std::string_view predicate, const Term& a, const Term& b) {
  Term result = binary(predicate, a, b);
  result.type.element = Element::I1;
  return result;
}

Term select(const Term& condition, const Term& a, const Term& b) {
  const int lanes = std::max({condition.type.lanes, a.type.lanes, b.type.lanes});
  const std::string text =
      fmt::format("select {}, {}, {}", widen(condition, lanes).typed(), widen(a, lanes).typed(), widen(b, lanes).typed());
  return a.code->pure({a.type.element, lanes}, text, std::max({condition.level, a.level, b.level}));
}

Term cast(std::string_view opcode, const Term& term, Element element) {
  if (term.type.element == element) return term;
  const Type type{element, term.type.lanes};
  return term.code->pure(type, fmt::format("{} {} to {}", opcode, term.typed(), type.text()), term.level);
}

Term intrinsic(std::string_view name, std::vector<Term> operands) {
  Type type = operands[0].type;
  int level = 0;
  for (const Term& operand : operands) {
    type.lanes = std::max(type.lanes, operand.type.lanes);
    level = std::max(level, operand.level);
  }
  std::string list;
  for (const Term& operand : operands) list += (list.empty() ? "" : ", ") + widen(operand, type.lanes).typed();
  return operands[0].code->pure(type, fmt::format("call {} @llvm.{}.{}({})", type.text(), name, type.suffix(), list), level);
}

Term pick_lanes(const Term& a, const Term& b, std::span<const int64_t> positions) {
  const std::string mask = a.code->vector(positions, Element::I32).typed();
  return a.code->pure({a.type.element, static_cast<int>(positions.size())},
                      fmt::format("shufflevector {}, {}, {}", a.typed(), b.typed(), mask), std::max(a.level, b.level));
}

Term lanes_of(const Term& term, int first, int count) {
  const Type type{term.type.element, count};
  if (count == 1) return term.code->pure(type, fmt::format("extractelement {}, i64 {}", term.typed(), first), term.level);
  std::vector<int64_t> positions(count);
  for (int lane = 0; lane < count; ++lane) positions[lane] = first + lane;
  return pick_lanes(term, term, positions);
}

// Only positions are folded, since narrower integers would have to wrap.
static bool are_positions(const Term& a, const Term& b) { return a.integer && b.integer && a.type.element == Element::I64; }

Term operator+(const Term& a, const Term& b) {
  if (are_positions(a, b)) return a.code->integer(static_cast<int64_t>(static_cast<uint64_t>(*a.integer) + *b.integer));
  if (a.integer == 0) return b;
  return b.integer == 0 ? a : binary(a.type.is_float() ? "fadd" : "add", a, b);
}

Term operator-(const Term& a, const Term& b) {
  if (are_positions(a, b)) return a.code->integer(static_cast<int64_t>(static_cast<uint64_t>(*a.integer) - *b.integer));
  return b.integer == 0 ? a : binary(a.type.is_float() ? "fsub" : "sub", a, b);
}

Term operator*(const Term& a, const Term& b) {
  if (are_positions(a, b)) return a.code->integer(static_cast<int64_t>(static_cast<uint64_t>(*a.integer) * *b.integer));
  if (a.integer == 1 || b.integer == 0) return b;
  return b.integer == 1 || a.integer == 0 ? a : binary(a.type.is_float() ? "fmul" : "mul", a, b);
}

}  // namespace weft::jit
