// Shapes that reach each way in which a GPU's threads share a kernel. They are as right on the CPU.
#include <gtest/gtest.h>

#include "tests/jit/harness.h"

namespace weft::jit::testing {
namespace {

// Small integers, whose sums are exact in any order.
Tensor integers(Program& program, const Sizes& sizes, DType dtype = DType::Float32) {
  return program.input(dtype, sizes, [](int64_t position) { return position * 7 % 11 - 5 + position % 1009 / 1008; });
}

// A norm's backward pass in outline: a reduction along rows that is used along them, and two across them.
void add_row_work(Program& program, const Tensor& x) {
  const Tensor costly = program.apply(Function::FloorDivide, {x, Program::number(2, x.dtype)});
  const Tensor centered = program.apply(Function::Subtract, {costly, program.reduce(Reduction::Max, costly, 2)});
  program.output(centered);
  program.output(program.reduce(Reduction::Sum, centered, 2));
  program.output(program.reduce(Reduction::Sum, centered, 1));
  program.output(program.reduce(Reduction::Min, centered, 3));
}

TEST(Mapping, RowsOfEveryLength) {
  const std::vector<std::pair<int, int>> shapes{{700, 3}, {2100, 16}, {2050, 130}, {70, 768}, {66, 1001}, {64, 9000}, {3, 20000}};
  for (const auto& [rows, columns] : shapes) {
    SCOPED_TRACE(std::to_string(rows) + " by " + std::to_string(columns));
    Program program;
    add_row_work(program, integers(program, {rows, columns}));
    program.expect_agreement();
  }
}

TEST(Mapping, SizesThatVary) {
  Program program;
  const Size rows = program.symbol(300), quarter = program.symbol(32);
  add_row_work(program, integers(program, {rows, quarter * 4}));
  program.expect_agreement({{300, 32}, {0, 32}, {5, 0}, {1, 1}, {33, 700}});
}

TEST(Mapping, VectorsOfEveryDTypeAtAnyAlignment) {
  for (const DType dtype : {DType::Int8, DType::BFloat16, DType::Float16, DType::Float32, DType::Int64}) {
    SCOPED_TRACE(name_of(dtype));
    Program program;
    const Size start = program.symbol(0);
    const Tensor x = integers(program, {2100}, dtype).slice(0, start, 2048);
    const Tensor y = integers(program, {2100}, dtype).slice(0, 16, 2048);
    program.write(x, program.apply(Function::Add, {x, y}));
    program.output(program.apply(Function::Less, {x, y}));
    program.expect_agreement({{0}, {1}, {2}, {16}});
  }
}

TEST(Mapping, Transpositions) {
  for (const int rows : {64, 67}) {
    Program program;
    const Tensor x = integers(program, {3, rows, 48}), y = integers(program, {3, 48, rows});
    program.output(program.apply(Function::Add, {x, y.transpose(1, 2)}));
    program.output(program.reduce(Reduction::Sum, x, 2));
    program.output(program.reduce(Reduction::Max, x, 5));
    program.expect_agreement();
  }
}

TEST(Mapping, ARowIsReadBeforeItsNumberIsOverwritten) {
  for (const Sizes& sizes : {Sizes{40, 8}, Sizes{5, 600}}) {
    for (const bool is_transposed : {false, true}) {
      Program program;
      const Tensor x = is_transposed ? integers(program, {sizes[1], sizes[0]}).transpose(0, 1) : integers(program, sizes);
      const Tensor scale = integers(program, {sizes[0], 1});
      program.write(scale, program.reduce(Reduction::Sum, program.apply(Function::Multiply, {x, scale}), 2));
      program.expect_agreement();
    }
  }
}

TEST(Mapping, ACostlyNumberServesAllElements) {
  Program program;
  const Tensor x = integers(program, {3000}), exponent = program.input(DType::Float64, {}, [](int64_t) { return 3; });
  const Tensor power = program.apply(Function::Power, {Program::number(2, DType::Float64), exponent});
  program.write(x, program.apply(Function::Multiply, {x, program.apply(Function::Copy, {power}, DType::Float32)}));
  EXPECT_EQ(program.expect_agreement(), 1);
}

TEST(Mapping, FewLongRowsAreSplit) {
  for (const DType dtype : {DType::Float32, DType::BFloat16}) {
    Program program;
    const Size length = program.symbol(70001);
    const Tensor x = integers(program, {2, length}, dtype);
    program.output(program.reduce(Reduction::Sum, x, 2));
    program.output(program.reduce(Reduction::ArgMax, x, 2));
    const int kernels = program.expect_agreement({{70001}, {8192}, {5}});
    EXPECT_EQ(kernels > 2, is_testing_gpu());
  }
  Program program;
  program.output(program.reduce(Reduction::Sum, integers(program, {9, 3, 8000}), 5));
  program.expect_agreement();
}

}  // namespace
}  // namespace weft::jit::testing
