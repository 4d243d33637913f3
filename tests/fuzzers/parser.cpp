// Any bytes as a module. The VM checks nothing about its bytecode, so this does: on every path, operands and stack stay in
// bounds.
#include "lang/bytecode/code.h"
#include "tests/fuzzers/language.h"

namespace weft::fuzzers {
namespace {

using namespace lang;

void check_operand(const Code& code, const Instruction& instruction) {
  const OperandRole role = traits_of(instruction.opcode).role;
  if (role == OperandRole::Reads || role == OperandRole::Writes)
    require(instruction.operand < code.variable_end, "a slot exists");
  if (instruction.opcode == Opcode::LoadConstant) require(instruction.operand < code.constants.size(), "a constant exists");
}

void check_paths(const Code& code) {
  std::vector<std::optional<int>> depths(code.instructions.size());
  std::vector<uint32_t> pending;
  const auto reach = [&](uint32_t position, int depth) {
    require(position < depths.size(), "no path leaves the code");
    require(depth >= 0 && code.variable_end + depth < code.frame_size, "the stack stays within the frame");
    require(depths[position].value_or(depth) == depth, "paths that meet agree on the depth of the stack");
    if (!std::exchange(depths[position], depth)) pending.push_back(position);
  };
  reach(0, 0);
  while (!pending.empty()) {
    const uint32_t position = pending.back();
    pending.pop_back();
    const Instruction& instruction = code.instructions[position];
    const int depth = depths[position].value_or(0);
    check_operand(code, instruction);
    const OpcodeTraits traits = traits_of(instruction.opcode);
    require(depth + stack_effect(instruction) >= 0, "the operands are there");
    if (traits.flow == Flow::Falls) reach(position + 1, depth + stack_effect(instruction));
    if (traits.role == OperandRole::Target) reach(instruction.operand, depth + stack_effect_of_jump(instruction));
    const Region& region = code.region_at(position);
    if (region.handler != Region::kNone) reach(region.handler, static_cast<int>(region.handler_depth) + 1);
  }
}

void check_code(const Code& code, const SourceFile& file) {
  check_paths(code);
  require(code.places.size() == code.instructions.size(), "each instruction has a place");
  for (const SourcePlace place : code.places) {
    require(&SourceFile::of(place) == &file && SourceFile::span_of(place).end <= file.text().size(), "places lie in the source");
  }
  for (const Value& constant : code.constants) {
    if (constant.is<Code>()) check_code(constant.as<Code>(), file);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  read_as_source(as_text(data, size), [](const SourceFile& file) { check_code(*compile_module(file), file); });
  return 0;
}

}  // namespace weft::fuzzers
