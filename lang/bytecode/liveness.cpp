// Backward data flow over the instructions, with a row of bits for each.
#include "lang/bytecode/liveness.h"

#include <algorithm>

namespace weft::lang {
namespace {

size_t row_size(const Code& code) { return (code.variable_end + 63) / 64; }

// The bit of `slot`, if it lies in this word of a row.
uint64_t bit_in(size_t word, uint32_t slot) { return slot / 64 == word ? uint64_t{1} << (slot % 64) : 0; }

uint64_t live_word(const Code& code, uint32_t position, size_t word) { return code.live_slots[position * row_size(code) + word]; }

uint64_t needed_after(const Code& code, uint32_t position, size_t word) {
  const Instruction& instruction = code.instructions[position];
  const OpcodeTraits traits = traits_of(instruction.opcode);
  uint64_t live = traits.flow == Flow::Falls ? live_word(code, position + 1, word) : 0;
  if (traits.role == OperandRole::Target) live |= live_word(code, instruction.operand, word);
  return live;
}

// What the interpreter itself reads, and what a handler would.
uint64_t needed_throughout(const Code& code, uint32_t position, size_t word) {
  const Region& region = code.region_at(position);
  uint64_t live = bit_in(word, 0) | bit_in(word, region.handled_slot);
  if (code.generator_slot != 0) live |= bit_in(word, code.generator_slot) | bit_in(word, code.generator_slot + 1);
  if (region.handler != Region::kNone) live |= live_word(code, region.handler, word);
  return live;
}

void analyze(Code& code) {
  if (!code.live_slots.empty()) return;
  const size_t words = row_size(code);
  code.live_slots.resize((code.instructions.size() + 1) * words);
  for (bool changed = true; std::exchange(changed, false);) {
    for (auto position = static_cast<uint32_t>(code.instructions.size()); position-- > 0;) {
      const Instruction& instruction = code.instructions[position];
      const OperandRole role = traits_of(instruction.opcode).role;
      for (size_t word = 0; word < words; ++word) {
        uint64_t live = needed_after(code, position, word);
        if (role == OperandRole::Writes) live &= ~bit_in(word, instruction.operand);
        if (role == OperandRole::Reads) live |= bit_in(word, instruction.operand);
        live |= needed_throughout(code, position, word);
        changed |= std::exchange(code.live_slots[position * words + word], live) != live;
      }
    }
  }
}

}  // namespace

bool is_live_before(Code& code, uint32_t position, uint32_t slot) {
  analyze(code);
  return (live_word(code, position, slot / 64) & bit_in(slot / 64, slot)) != 0;
}

bool is_live_during(Code& code, uint32_t position, uint32_t slot) {
  analyze(code);
  const size_t word = slot / 64;
  return ((needed_after(code, position, word) | needed_throughout(code, position, word)) & bit_in(word, slot)) != 0;
}

}  // namespace weft::lang
