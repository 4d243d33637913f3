// Appends instructions to one Code.
#include "lang/bytecode/assembler.h"

#include <limits>

namespace weft::lang {
namespace {

// Nested `finally` blocks double the code at each level, so the size of the source does not bound it.
constexpr size_t kInstructionLimit = size_t{1} << 24;

}  // namespace

Assembler::Assembler(const SourceFile& file, std::vector<Str*> slot_names) : file_(file) {
  constexpr size_t kTypicalSize = 32;
  code_->instructions.reserve(kTypicalSize);
  code_->places.reserve(kTypicalSize);
  code_->region_numbers.reserve(kTypicalSize);
  code_->constants.reserve(kTypicalSize / 2);
  code_->constants.emplace_back();
  code_->regions.emplace_back();
  code_->slot_names = std::move(slot_names);
  code_->is_library = file.is_library();
}

void Assembler::emit(Span span, Opcode opcode, uint32_t operand, uint8_t variant, size_t count) {
  if (count > std::numeric_limits<uint16_t>::max()) file_.fail(span, "too many items here: the limit is 65535");
  if (code_->instructions.size() >= kInstructionLimit) file_.fail(span, "this code is too large or too deeply nested to compile");
  const Instruction instruction{opcode, variant, static_cast<uint16_t>(count), operand};
  if (traits_of(opcode).role == OperandRole::Target) labels_[operand].depth = depth + stack_effect_of_jump(instruction);
  depth += stack_effect(instruction);
  greatest_depth_ = std::max(greatest_depth_, depth);
  code_->instructions.push_back(instruction);
  code_->places.push_back(file_.place(span));
  code_->region_numbers.push_back(region);
}

uint32_t Assembler::constant(Value value) {
  if (value.is_none()) return 0;
  code_->constants.push_back(std::move(value));
  return code_->constants.size() - 1;
}

uint32_t Assembler::hidden_slot() {
  code_->slot_names.push_back(nullptr);
  return code_->slot_names.size() - 1;
}

Assembler::Label Assembler::new_label() {
  labels_.emplace_back();
  return labels_.size() - 1;
}

void Assembler::bind(Label label) {
  labels_[label].position = code_->instructions.size();
  if (labels_[label].depth >= 0) depth = labels_[label].depth;
  greatest_depth_ = std::max(greatest_depth_, depth);
}

void Assembler::enter(Region inner) {
  region = code_->regions.size();
  code_->regions.push_back(inner);
}

void Assembler::protect(Label handler, int kept) {
  labels_[handler].depth = kept + 1;
  enter({handler, static_cast<uint32_t>(kept), code_->regions[region].handled_slot});
}

void Assembler::start_handling(uint32_t slot) {
  Region inner = code_->regions[region];
  inner.handled_slot = slot;
  enter(inner);
}

Ref<Code> Assembler::finish() {
  for (Instruction& instruction : code_->instructions) {
    if (traits_of(instruction.opcode).role == OperandRole::Target) instruction.operand = labels_[instruction.operand].position;
  }
  for (Region& each : code_->regions) each.handler = labels_[each.handler].position;
  code_->name_caches.resize(code_->constants.size());
  code_->variable_end = code_->slot_names.size();
  // One spare slot lets a call of a bound method make room for `self`.
  code_->frame_size = code_->variable_end + greatest_depth_ + 1;
  code_->binds_in_place = code_->parameter_count() == code_->positional_count && code_->generator_slot == 0;
  return code_;
}

}  // namespace weft::lang
