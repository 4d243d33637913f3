// Appends instructions to one Code, and keeps track of labels, regions and the depth of the operand stack.
#pragma once

#include "lang/bytecode/code.h"

namespace weft::lang {

class Assembler {
 public:
  // Zero is no label.
  using Label = uint32_t;

  Assembler(const SourceFile& file, std::vector<Str*> slot_names);

  Code& code() { return *code_; }

  void emit(Span span, Opcode opcode, uint32_t operand = 0, uint8_t variant = 0, size_t count = 0);
  uint32_t constant(Value value);
  // A slot for a value that the compiler keeps for itself.
  uint32_t hidden_slot();

  Label new_label();
  void bind(Label label);

  // Instructions are emitted in this region. The handler is a label until `finish`.
  uint32_t region = 0;
  // Each enters a region inside the current one. A handler starts with the exception on top of `kept` operands.
  void protect(Label handler, int kept);
  void start_handling(uint32_t slot);

  int depth = 0;

  Ref<Code> finish();

 private:
  struct LabelState {
    uint32_t position = 0;
    int depth = -1;  // known once something leads here
  };

  void enter(Region inner);

  const SourceFile& file_;
  Ref<Code> code_ = make<Code>();
  std::vector<LabelState> labels_{1};
  int greatest_depth_ = 0;
};

}  // namespace weft::lang
