// Pointwise and Write, and with them every copy within a GPU.
#include <fmt/core.h>

#include <algorithm>

#include "runtime/cuda/kernels/copies.h"
#include "runtime/cuda/kernels/families.h"
#include "runtime/cuda/kernels/launch.h"

namespace weft::runtime::cuda {
namespace {

struct Formula {
  Function function;
  DType out;
  absl::InlinedVector<DType, 3> inputs;

  bool only_moves() const { return function == Function::Copy && inputs[0] == out; }

  int width() const {
    size_t largest = size_of(out);
    for (const DType dtype : inputs) largest = std::max(largest, size_of(dtype));
    return run_width(largest);
  }

  std::string program() const {
    const auto type = [&](DType dtype) { return only_moves() ? bits_type(dtype) : name_of(dtype); };
    const auto input = [&](size_t i) { return i < inputs.size() ? type(inputs[i]) : "void"; };
    return program_of("pointwise.cuh",
                      fmt::format("#define WEFT_FUNCTION op::{}{}\nusing Out = {};\nusing A = {};\nusing B = {};\nusing C = {};\n"
                                  "constexpr int kWidth = {};",
                                  traits_of(function).name, function >= Function::RandomBits ? "<Wide<Out>>" : "", type(out),
                                  input(0), input(1), input(2), width()));
  }
};

Formula formula_of(Function function, std::span<const View> inputs, const View& out) {
  Formula formula{function, out.dtype, {}};
  for (const View& input : inputs) formula.inputs.push_back(input.dtype);
  return formula;
}

// The driver copies and clears whole blocks with no program to compile. Returns whether that did it.
bool move_as_block(Gpu& gpu, const View& from, const View& to, const Walk& walk) {
  const bool is_single = walk.line_length == 1;
  if (walk.rank > 1 || (walk.steps[0] != 1 && !is_single)) return false;
  const size_t bytes = walk.line_length * size_of(to.dtype);
  if (is_number(from) ? input_of(from).number != 0 : walk.steps[1] != 1 && !is_single) return false;
  if (is_number(from)) {
    gpu.clear(to.data, bytes);
  } else if (from.data != to.data) {
    gpu.copy(to.data, from.data, bytes);
  }
  return true;
}

void enqueue_function(Gpu& gpu, Function function, std::span<const View> inputs, const View& out) {
  if (out.element_count() == 0) return;
  absl::InlinedVector<const View*, kMostOperands> views{&out};
  std::array<Input, 3> operands{};
  for (size_t i = 0; i < inputs.size(); ++i) {
    views.push_back(&inputs[i]);
    operands[i] = input_of(inputs[i]);
  }
  Nest nest(views, out.rank());
  nest.order_by(0);
  const Formula formula = formula_of(function, inputs, out);
  const Walk walk = walk_of(nest, formula.width());
  if (formula.only_moves() && move_as_block(gpu, inputs[0], out, walk)) return;
  gpu.run(gpu.kernel(formula.program(), "pointwise"), grid_of(walk.runs), out.data, operands[0], operands[1], operands[2], walk);
}

Function function_of(const Operation& operation) {
  return operation.primitive == Primitive::Pointwise ? operation.function : Function::Copy;
}

void enqueue_pointwise(Gpu& gpu, const Request& request) {
  enqueue_function(gpu, function_of(request.operation), request.inputs, request.outputs[0]);
}

std::vector<std::string> pointwise_programs(const Request& request) {
  return {formula_of(function_of(request.operation), request.inputs, request.outputs[0]).program()};
}

}  // namespace

const Family kPointwiseFamily{enqueue_pointwise, pointwise_programs};

void enqueue_copy(Gpu& gpu, const View& from, const View& to) { enqueue_function(gpu, Function::Copy, {&from, 1}, to); }

std::string copy_program(DType from, DType to) { return Formula{Function::Copy, to, {from}}.program(); }

Temporary::Temporary(Gpu& gpu, DType dtype, const Dims& sizes)
    : view_{nullptr, dtype, sizes, contiguous_strides(sizes), gpu.device()},
      scratch_(gpu, std::max<size_t>(1, view_.element_count() * size_of(dtype))) {
  view_.data = scratch_.data();
}

Temporary::Temporary(Gpu& gpu, const View& source) : Temporary(gpu, source.dtype, source.sizes) {
  enqueue_copy(gpu, source, view_);
}

}  // namespace weft::runtime::cuda
