// The compiled form of a function, a class body or a module.
#pragma once

#include <vector>

#include "lang/bytecode/opcodes.h"
#include "lang/syntax/source.h"
#include "lang/values/class.h"

namespace weft::lang {

// What `try` and `with` mean for a stretch of instructions. It is static, so a frame needs no stack of blocks.
struct Region {
  static constexpr uint32_t kNone = 0;

  // Where an exception goes, and the operands that stay beneath it.
  uint32_t handler = kNone;
  uint32_t handler_depth = 0;
  // The slot of the exception that is being handled.
  uint32_t handled_slot = kNone;
};

// What the instruction that uses a name found when it last ran. See lang/vm/name_caches.h.
struct NameCache {
  const Class* type = nullptr;
  uint64_t version = 0;
  const Value* found = nullptr;
  uint32_t position = 0;
  bool has_plain_setter = false;
};

// A frame's slots are the function, the parameters, the other variables, and then the operands.
class Code final : public Object {
 public:
  static constexpr Kind kKind = Kind::Code;
  // Parameters lie in this order: positional, keyword-only, `*rest`, `**keywords`.
  static constexpr uint32_t kFirstParameter = 1;

  Code() : Object(kKind, classes.code) {}

  uint32_t named_count() const { return positional_count + keyword_only_count; }
  uint32_t parameter_count() const { return named_count() + (has_rest ? 1 : 0) + (has_keywords ? 1 : 0); }
  const Region& region_at(uint32_t position) const { return regions[region_numbers[position]]; }

  std::vector<Instruction> instructions;
  // The first is None.
  std::vector<Value> constants;
  // One for each constant.
  std::vector<NameCache> name_caches;
  // The slots before the operands, and all of them.
  uint32_t variable_end = 0;
  uint32_t frame_size = 0;

  uint32_t positional_count = 0;
  uint32_t positional_only_count = 0;
  uint32_t keyword_only_count = 0;
  bool has_rest = false;
  bool has_keywords = false;
  // True where positional arguments that lie on the stack can become the frame as they are.
  bool binds_in_place = false;
  bool is_library = false;

  // Zero except in a generator. While it runs, this slot holds it, and the next one the default that `next` was given.
  uint32_t generator_slot = 0;

  // One for each instruction.
  std::vector<SourcePlace> places;
  std::vector<uint32_t> region_numbers;
  std::vector<Region> regions;

  // One for each variable slot; null for those that the compiler added.
  std::vector<Str*> slot_names;
  Str* name = nullptr;
  Value qualified_name;
  Value documentation;
  SourcePlace definition = 0;

  // Filled by liveness.cpp when it is first needed.
  std::vector<uint64_t> live_slots;
};

// Raises SyntaxError.
Ref<Code> compile_module(const SourceFile& file);

}  // namespace weft::lang
