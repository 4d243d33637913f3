// One PTX instruction while it is decoded, and the means to emit what it does.
#pragma once

#include <initializer_list>
#include <map>

#include "tests/cuda/doubles/ptx/decoding/lexer.h"
#include "tests/cuda/doubles/ptx/program.h"

namespace weft::ptx {

// A register, a number, or a variable's address.
struct Term {
  enum Kind : uint8_t { Register, Number, Sink };
  Kind kind = Number;
  Operand operand = 0;
  bool is_wide = false;
  bool is_predicate = false;
  bool is_negated = false;
  Literal literal;
  Space space = Space::Generic;  // of a variable
  int64_t offset = 0;            // in brackets

  static Term number(uint64_t bits) { return {.literal = {bits}}; }
};

// What all the statements of a kernel add to.
struct Builder {
  Program program;
  std::vector<bool> is_wide;  // for each register
  std::map<std::pair<uint64_t, bool>, Operand> constants;
  Term carry = new_register({});

  Term new_register(Type type);
  Operand constant(uint64_t bits, bool wide);
};

class Statement {
 public:
  Statement(Builder& builder, std::string_view opcode, int line);

  std::string_view name() const { return name_; }
  bool has(std::string_view modifier) const;
  // Each of these removes the modifier that it finds. One that nothing takes makes the instruction unknown.
  bool take(std::string_view modifier);
  std::optional<int> take_one_of(std::initializer_list<std::string_view> modifiers);
  void ignore(std::initializer_list<std::string_view> modifiers);
  Type take_type();
  Space take_space();
  void finish() const;
  [[noreturn]] void reject() const;

  const Term& term(size_t index) const;
  Term temporary(int bytes = 4) { return builder.new_register({Type::Bits, bytes}); }

  // These emit a conversion where the register is wider than the type: a source's at once, and a destination's after `emit`.
  Operand source(const Term& term, Type type);
  Operand destination(const Term& term, Type type);
  // The reference holds until the next call.
  Instruction& emit(Handler run, const std::vector<Operand>& destinations, const std::vector<Operand>& sources);
  // The address becomes the first source.
  Instruction& emit_access(Handler run, const std::vector<Operand>& destinations, const Term& address, Space space, int bytes,
                           std::vector<Operand> sources = {});

  Builder& builder;
  std::vector<Term> terms;   // with braces and bars flattened
  size_t leading_terms = 0;  // before the first comma outside braces
  Operand guard = kNoOperand;
  bool is_guard_negated = false;
  uint16_t float_mode = 0;  // bits of the host's MXCSR, for what is emitted from now on

 private:
  struct Widening {
    Operand to;
    Operand from;
    bool is_signed;
  };

  Instruction& append(Handler run, const std::vector<Operand>& destinations, const std::vector<Operand>& sources);

  std::string_view opcode_;
  std::string_view name_;
  std::vector<std::string_view> modifiers_;
  std::vector<Widening> widenings_;
  int line_;
};

}  // namespace weft::ptx
