// Writes the statements that compute and store a kernel's values, at the position of the loops that are open.
//
// The position along dimension d is the variable `id`. Value n is `vn`, which is a Vector where it varies along a thread's
// elements. Expressions are written for element `e` of those.
#pragma once

#include <absl/functional/function_ref.h>

#include <set>

#include "jit/loops/kernel.h"

namespace weft::jit {

class Statements {
 public:
  Statements(const Kernel& kernel, int width);

  void line(std::string_view text);
  // What is computed inside is forgotten at its end.
  void block(std::string_view opening, absl::FunctionRef<void()> body);
  // Once for each of the thread's elements.
  void for_each_element(std::string_view statement);

  // Computes it here, unless that was done, and returns its expression.
  std::string value(ValueId id);
  // Computes those parts of it that do not change along a row.
  void hoist(ValueId id);
  void define(ValueId id, std::string_view expression);
  std::string type_of(ValueId id) const;
  // `total`, which has `dtype`, combined with a value.
  std::string accumulate(Reduction reduction, const std::string& total, DType dtype, ValueId id);

  // As a Count.
  std::string size(const Size& size);
  // A parameter, even for a constant.
  std::string argument(const ir::Scalar& number);

  // These take a Vector if `is_vector`, and else one element. A store across rows is placed by the variable `chunk`.
  std::string vector_type(DType dtype, bool is_vector) const;
  void load(const Store& partials, const std::string& variable);
  void store(const Store& target, const std::string& variable, bool is_vector);
  void store_value(const Store& target, bool is_vector);

  const std::string& text() const { return text_; }
  std::string parameter_list(bool with_types) const;
  // Whether the pointers that may be misaligned for vectors are not. Empty where there are none such.
  std::string alignment_test() const;

  std::vector<KernelArgument> arguments;

 private:
  struct Access {
    const ir::Buffer* memory;
    const Index& index;
    std::optional<Size> chunk_stride = {};
  };

  static Access access_of(const Store& target);
  bool is_vector(ValueId id) const;
  std::string receive(const KernelArgument& argument);
  std::string offset(const Access& access, const char* type, bool of_element);
  std::string element_address(const Access& access, bool of_element);
  // The address of a whole vector, and whether it is aligned, where the elements are neighbours.
  std::optional<std::pair<std::string, std::string>> vector_address(const Access& access);
  void read(const Access& access, const std::string& variable, bool is_vector);
  void assign(ValueId id, const std::string& expression);
  std::string expression_of(const Value& value);
  std::string application(const Value& value);
  std::string operand(ValueId id);
  bool is_restricted(const ir::Buffer* memory) const;

  const Kernel& kernel_;
  int width_;
  std::vector<uint64_t> variation_;
  uint64_t inner_bits_ = 0;
  std::vector<bool> is_defined_;
  std::set<std::string> doubtful_pointers_;
  std::string text_;
  int depth_ = 1;
};

// As device code names it.
std::string reduction_type(Reduction reduction);

}  // namespace weft::jit
