#include "tests/cuda/doubles/ptx/decoding/statement.h"

#include <fmt/core.h>
#include <xmmintrin.h>

#include <algorithm>

#include "tests/cuda/doubles/ptx/decoding/source.h"
#include "tests/cuda/doubles/ptx/instructions/lanewise.h"

namespace weft::ptx {
namespace {

void run_in_float_mode(Warp& warp, const Instruction& instruction) {
  _mm_setcsr(kDefaultFloatMode | instruction.float_mode);
  instruction.inner(warp, instruction);
  _mm_setcsr(kDefaultFloatMode);
}

const Handler kTruncate = handler_of([](uint64_t a) { return static_cast<uint32_t>(a); });
const Handler kZeroExtend = handler_of([](uint32_t a) { return uint64_t{a}; });
const Handler kSignExtend = handler_of([](int32_t a) { return int64_t{a}; });
const Handler kNegate = handler_of([](uint32_t a) { return ~a; });

}  // namespace

Term Builder::new_register(Type type) {
  is_wide.push_back(type.bytes == 8);
  return {.kind = Term::Register,
          .operand = static_cast<Operand>(2 * (is_wide.size() - 1)),
          .is_wide = is_wide.back(),
          .is_predicate = type.kind == Type::Predicate};
}

Operand Builder::constant(uint64_t bits, bool wide) {
  const auto [found, is_new] =
      constants.try_emplace({bits, wide}, static_cast<Operand>(program.constants.size() * sizeof(Row) + 1));
  if (is_new) {
    Row row;
    for (int word = 0; word < kLanes; ++word) row.lanes[word] = static_cast<uint32_t>(wide && word % 2 == 1 ? bits >> 32 : bits);
    program.constants.insert(program.constants.end(), wide ? 2 : 1, row);
  }
  return found->second;
}

Statement::Statement(Builder& builder, std::string_view opcode, int line)
    : builder(builder), opcode_(opcode), name_(opcode.substr(0, opcode.find('.'))), line_(line) {
  for (size_t dot = name_.size(); dot < opcode.size();) {
    modifiers_.push_back(opcode.substr(dot + 1, opcode.find('.', dot + 1) - dot - 1));
    dot += modifiers_.back().size() + 1;
  }
}

bool Statement::has(std::string_view modifier) const { return std::ranges::find(modifiers_, modifier) != modifiers_.end(); }

bool Statement::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

std::optional<int> Statement::take_one_of(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view& modifier : modifiers) {
    if (take(modifier)) return static_cast<int>(&modifier - modifiers.begin());
  }
  return std::nullopt;
}

void Statement::ignore(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view modifier : modifiers) take(modifier);
}

Type Statement::take_type() {
  for (const std::string_view modifier : modifiers_) {
    if (const std::optional<Type> type = type_named(modifier); type && take(modifier)) return *type;
  }
  reject();
}

Space Statement::take_space() {
  for (const std::string_view modifier : modifiers_) {
    if (const std::optional<Space> space = space_named(modifier); space && take(modifier)) return *space;
  }
  return Space::Generic;
}

void Statement::finish() const {
  if (!modifiers_.empty()) reject();
}

void Statement::reject() const {
  throw Error(fmt::format("PTX line {} `{}`: unknown instruction {}", line_, text_of_line(builder.program.text, line_), opcode_));
}

const Term& Statement::term(size_t index) const {
  if (index >= terms.size()) reject();
  return terms[index];
}

Operand Statement::source(const Term& term, Type type) {
  const bool is_wide = type.bytes == 8;
  if (term.kind == Term::Number) return builder.constant(term.literal.bits_as(type), is_wide);
  if (term.kind == Term::Sink) reject();
  if (term.is_wide == is_wide && !term.is_negated) return term.operand;
  const Operand converted = temporary(type.bytes).operand;
  append(term.is_negated ? kNegate : (is_wide ? kZeroExtend : kTruncate), {converted}, {term.operand});
  return converted;
}

Operand Statement::destination(const Term& term, Type type) {
  if (term.kind == Term::Sink) return temporary(type.bytes).operand;
  if (term.kind != Term::Register || (type.bytes == 8 && !term.is_wide)) reject();
  if (term.is_wide == (type.bytes == 8)) return term.operand;
  widenings_.push_back({term.operand, temporary().operand, type.kind == Type::Signed});
  return widenings_.back().from;
}

Instruction& Statement::append(Handler run, const std::vector<Operand>& destinations, const std::vector<Operand>& sources) {
  Instruction instruction{.run = run, .guard = guard, .is_guard_negated = is_guard_negated, .line = line_};
  if (destinations.size() + sources.size() > instruction.operands.size()) reject();
  instruction.destinations = static_cast<uint8_t>(destinations.size());
  instruction.operand_count = static_cast<uint8_t>(destinations.size() + sources.size());
  std::ranges::copy(sources, std::ranges::copy(destinations, instruction.operands.begin()).out);
  return builder.program.code.emplace_back(instruction);
}

Instruction& Statement::emit(Handler run, const std::vector<Operand>& destinations, const std::vector<Operand>& sources) {
  const size_t index = builder.program.code.size();
  Instruction& instruction = append(run, destinations, sources);
  if (float_mode != 0) {
    instruction.float_mode = float_mode;
    instruction.inner = run;
    instruction.run = run_in_float_mode;
  }
  for (const Widening& widening : widenings_)
    append(widening.is_signed ? kSignExtend : kZeroExtend, {widening.to}, {widening.from});
  widenings_.clear();
  return builder.program.code[index];
}

Instruction& Statement::emit_access(Handler run, const std::vector<Operand>& destinations, const Term& address, Space space,
                                    int bytes, std::vector<Operand> sources) {
  Program& program = builder.program;
  Term base = address;
  // A device function's parameters are in local memory.
  if (space == Space::Parameter && address.space == Space::Local) space = Space::Local;
  if (space == Space::Generic && address.space == Space::Shared) base.literal.bits += kSharedWindow;
  if (space == Space::Generic || space == Space::Shared) program.shared_grain = std::min(program.shared_grain, bytes);
  sources.insert(sources.begin(), source(base, {Type::Bits, space == Space::Shared ? 4 : 8}));
  Instruction& instruction = emit(run, destinations, sources);
  instruction.offset = address.offset;
  instruction.site = program.sites++;
  instruction.space = space;
  return instruction;
}

}  // namespace weft::ptx
