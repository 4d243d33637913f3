// Builds graphs as the tracer would, and runs them both compiled and node by node through the eager kernels.
#pragma once

#include <functional>

#include "ir/graph/graph.h"
#include "jit/compile.h"

namespace weft::jit::testing {

using ir::Layout;
using ir::Scalar;
using ir::Size;
using ir::Sizes;
using runtime::DType;
using runtime::Function;
using runtime::Primitive;
using runtime::Reduction;

// Graphs are compiled for the CPU, or under WEFT_TEST_DEVICE=cuda for the first GPU. The reference is always the CPU.
bool is_testing_gpu();
runtime::Device tested_device();

// A view of a storage, which follows the stores into it, or a repeated number.
struct Tensor {
  int storage = -1;
  Layout layout;
  DType dtype = DType::Float32;
  Scalar scalar = {};

  const Sizes& sizes() const { return layout.sizes; }
  int rank() const { return layout.rank(); }
  Tensor transpose(int a, int b) const;
  Tensor slice(int dimension, const Size& start, const Size& count, int64_t step = 1) const;
  // Broadcasts, as PyTorch does.
  Tensor expand(const Sizes& sizes) const;
};

using Filler = std::function<double(int64_t position)>;

class Program {
 public:
  Size symbol(int64_t hint);
  Tensor input(DType dtype, const Sizes& sizes, Filler filler);
  static Tensor number(const Scalar& value, DType dtype, const Sizes& sizes = {});

  Tensor add(const runtime::Operation& operation, const std::vector<Tensor>& operands, DType dtype, const Layout& layout);
  // Broadcasts the operands to the shape of the first.
  Tensor apply(Function function, std::vector<Tensor> operands, std::optional<DType> dtype = {});
  Tensor reduce(Reduction reduction, const Tensor& x, uint32_t dimensions);
  void store(const runtime::Operation& operation, const Tensor& target, const std::vector<Tensor>& operands);
  void write(const Tensor& target, const Tensor& values) { store({.primitive = Primitive::Write}, target, {values}); }
  void check(const Tensor& condition);
  // Of the whole storage, as it is at the end. Inputs are compared anyway.
  void output(const Tensor& tensor);

  // Compiles once, runs for each list of symbol values, and fails the test on any difference beyond `ulps` units in the last
  // place. Returns the count of kernels.
  int expect_agreement(const std::vector<std::vector<int64_t>>& calls = {{}}, double ulps = 0, bool verify = false);

 private:
  ir::Operand operand(const Tensor& tensor) const;
  std::vector<ir::Operand> operands(const std::vector<Tensor>& tensors) const;
  Tensor adopt(ir::Buffer* buffer);

  ir::Graph graph_;
  std::vector<ir::Buffer*> storages_;
  std::vector<Filler> fillers_;
  std::vector<int> outputs_;
};

}  // namespace weft::jit::testing
