// Writes the body of one LLVM function as text.
//
// An instruction without effects goes into the outermost open loop that has all its operands, and is written there once. So the
// text needs no optimizer, which would take longer than code generation does.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/core/cpu.h"

namespace weft::jit {

enum class Element : uint8_t { I1, I8, I16, I32, I64, Half, Float, Double, Pointer };

// One lane is a scalar.
struct Type {
  Element element = Element::I64;
  int lanes = 1;

  bool is_float() const { return element >= Element::Half && element <= Element::Double; }
  int bits() const;
  std::string text() const;
  // As in the name of an intrinsic: "v8f32".
  std::string suffix() const;
};

class Code;

// An SSA value or a literal.
struct Term {
  Code* code = nullptr;
  std::string name;
  Type type;
  int level = 0;                        // how many loops surround its definition
  std::optional<int64_t> integer = {};  // of a scalar integer literal

  bool is_literal() const { return name[0] != '%'; }
  std::string typed() const { return type.text() + " " + name; }
  // A literal of the same element type.
  Term like(double number) const;
};

class Code {
 public:
  explicit Code(runtime::VectorLevel level) : vector_level(level) {}

  Term integer(int64_t number, Element element = Element::I64);
  Term real(double number, Element element);
  Term vector(std::span<const int64_t> numbers, Element element);
  Term parameter(std::string name, Element element) { return {this, std::move(name), {element}}; }

  // `instruction` has no effect, and reads nothing that is stored before it is last used.
  Term pure(Type type, std::string instruction, int level);
  // Stays at this point of the innermost open loop, or of the one at `level`.
  Term pinned(Type type, std::string_view instruction, std::optional<int> level = {});
  void effect(std::string_view instruction, std::optional<int> level = {});

  // Room on the stack. One that is only loaded and stored becomes a register.
  Term variable(Type type, int count = 1);
  void set(const Term& variable, const Term& value) { effect("store " + value.typed() + ", " + variable.typed()); }
  Term get(const Term& variable, Type type) { return pinned(type, "load " + type.text() + ", " + variable.typed()); }

  void loop(const Term& begin, const Term& end, int64_t step, absl::FunctionRef<void(const Term&)> body);
  // Nothing that is written later moves ahead of this.
  void return_unless(const Term& condition);

  std::string finish() const { return variables_ + sections_[0].text + "  ret void\n"; }

  const runtime::VectorLevel vector_level;

 private:
  struct Section {
    std::string text;
    std::unordered_map<std::string, std::string> names;  // by instruction
  };

  int depth() const { return static_cast<int>(sections_.size()) - 1; }
  std::string new_name() { return "%t" + std::to_string(count_++); }

  std::vector<Section> sections_{1};
  std::string variables_;
  int count_ = 0;
};

// Wherever scalars meet vectors, they are repeated in every lane.
Term widen(const Term& term, int lanes);
Term binary(std::string_view opcode, const Term& a, const Term& b);
Term compare(std::string_view predicate, const Term& a, const Term& b);
Term select(const Term& condition, const Term& a, const Term& b);
Term cast(std::string_view opcode, const Term& term, Element element);
// An intrinsic whose operands and result share one type, named without "llvm." and the suffix.
Term intrinsic(std::string_view name, std::vector<Term> operands);
// Lanes of `a`, counted from 0, and of `b`, counted on from there.
Term pick_lanes(const Term& a, const Term& b, std::span<const int64_t> positions);
// `count` lanes from `first` on.
Term lanes_of(const Term& term, int first, int count);

Term operator+(const Term& a, const Term& b);
Term operator-(const Term& a, const Term& b);
Term operator*(const Term& a, const Term& b);
inline Term operator&(const Term& a, const Term& b) { return binary("and", a, b); }
inline Term operator|(const Term& a, const Term& b) { return binary("or", a, b); }
inline Term operator^(const Term& a, const Term& b) { return binary("xor", a, b); }
inline Term multiply_add(const Term& a, const Term& b, const Term& c) { return intrinsic("fma", {a, b, c}); }

}  // namespace weft::jit
