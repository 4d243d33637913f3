// Computes a kernel's values at the position of the loops that are open.
#pragma once

#include "jit/cpu/elements.h"
#include "jit/cpu/emit.h"

namespace weft::jit {

class Evaluator {
 public:
  // Vectors of `lanes` run along the last dimension.
  Evaluator(const Kernel& kernel, Code& code, int lanes);

  // Forgets what was computed at the dimension's old position.
  void move_to(int dimension, const Term& position);
  const Term& position_along(int dimension) const { return positions_[dimension]; }
  // Which lanes are inside the last dimension, where some may not be.
  std::optional<Term> mask;

  Term value(ValueId id);
  bool varies_by_lane(ValueId id) const { return ((dependencies_[id] >> (kernel_.rank() - 1)) & 1U) != 0; }
  void define(ValueId id, Term term) { terms_[id] = std::move(term); }
  // `total`, which has `dtype`, combined with a value.
  Term accumulate(Reduction reduction, const Term& total, DType dtype, ValueId id);

  Term size(const Size& size);
  Term position(const Index& index);
  // A number that the kernel receives even if it is a constant.
  Term argument(const ir::Scalar& scalar);
  Place locate(const ir::Buffer* memory, const Index& index);
  // For a pointer that already includes the index's offset.
  Place locate(Term pointer, DType dtype, const Index& index);

  std::vector<KernelArgument> arguments;

 private:
  Term receive(const KernelArgument& argument, Element element);
  std::vector<Term> terms_of(const Index& index);
  std::optional<int64_t> lane_step(const Index& index) const;
  std::optional<int64_t> lane_step(ValueId id) const;
  Term lane_numbers(const Size& stride);

  Term compute(const Value& value);
  Term scalar(const Value& value);
  Term application(const Value& value);
  Term contract(const Contraction& contraction);

  const Kernel& kernel_;
  Code& code_;
  int lanes_;
  std::vector<Term> positions_;             // for each dimension
  std::vector<std::optional<Term>> terms_;  // for each value
  std::vector<uint64_t> dependencies_;      // for each value, a bit for each dimension
};

}  // namespace weft::jit
