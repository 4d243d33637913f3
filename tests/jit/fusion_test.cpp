// How many kernels common patterns take, and what happens when a check or a verification fails.
#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>

#include "tests/jit/harness.h"

namespace weft::jit::testing {
namespace {

constexpr uint32_t kRows = 1;
constexpr uint32_t kColumns = 2;

Tensor integers(Program& program, const Sizes& sizes) {
  return program.input(DType::Float32, sizes, [](int64_t position) { return position * 7 % 11 - 5; });
}

TEST(Fusion, SoftmaxIsOneKernelForAnySize) {
  Program program;
  const Size rows = program.symbol(5), columns = program.symbol(70);
  const Tensor x = integers(program, {rows, columns});
  const Tensor weights =
      program.apply(Function::Exp, {program.apply(Function::Subtract, {x, program.reduce(Reduction::Max, x, kColumns)})});
  program.output(program.apply(Function::Divide, {weights, program.reduce(Reduction::Sum, weights, kColumns)}));
  EXPECT_EQ(program.expect_agreement({{5, 70}, {0, 3}, {3, 0}, {1, 1}, {200, 1024}}, 16), 1);
}

TEST(Fusion, ColumnSumsJoinARowKernel) {
  Program program;
  const Tensor x = integers(program, {512, 200});
  const Tensor centered = program.apply(Function::Subtract, {x, program.reduce(Reduction::Sum, x, kColumns)});
  program.output(centered);
  program.output(program.reduce(Reduction::Sum, centered, kRows));
  // The second kernel adds up the chunks.
  EXPECT_EQ(program.expect_agreement(), 2);
}

TEST(Fusion, ShortStepsTouchOnlyTheirOwnElements) {
  for (const DType dtype : {DType::Float32, DType::Int64, DType::BFloat16}) {
    Program program;
    const Size count = program.symbol(37);
    for (const int64_t step : {2, 3, 8, 9}) {
      const Tensor x = program.input(dtype, {count * step}, [](int64_t position) { return position % 101; });
      const Tensor first = x.slice(0, 0, count, step), last = x.slice(0, step - 1, count, step);
      program.write(last, program.apply(Function::Subtract, {first, last}));
    }
    program.expect_agreement({{37}, {1}, {16}, {2100}});
  }
}

TEST(Fusion, RowsOfAFewElementsShareVectors) {
  for (const int64_t length : {2, 3, 4, 6, 7}) {
    Program program;
    const Tensor x = integers(program, {3, program.symbol(45), length});
    program.output(program.apply(Function::Subtract, {x, program.reduce(Reduction::Max, x, 4)}));
    program.output(program.reduce(Reduction::Sum, integers(program, {20, length}), kRows));
    program.output(program.apply(Function::Multiply, {integers(program, {50, length}), integers(program, {length})}));
    program.expect_agreement({{45}, {1}, {0}, {32}});
  }
}

TEST(Fusion, TransposedArraysPassThroughScratchMemory) {
  Program program;
  const Size rows = program.symbol(37), columns = program.symbol(50);
  const Tensor x = integers(program, {3, rows, columns}), across = integers(program, {3, columns, rows}).transpose(1, 2);
  const Tensor sum = program.apply(Function::Add, {x, across});
  const Tensor centered = program.apply(Function::Subtract, {sum, program.reduce(Reduction::Sum, sum, 4)});
  program.output(centered);
  program.write(across, centered);
  program.output(program.apply(Function::Add,
                               {integers(program, {columns, 2, rows}), integers(program, {rows, 2, columns}).transpose(0, 2)}));
  program.expect_agreement({{37, 50}, {1, 1}, {16, 32}, {5, 0}, {0, 5}, {2, 17}, {301, 333}});
}

TEST(Fusion, HugeResultsMayHaveRowsOfAnyLength) {
  Program program;
  const Tensor x = integers(program, {program.symbol(100'000), program.symbol(1001)});
  const Tensor kept = program.apply(Function::Divide, {x, Program::number(0.25, DType::Float32)});
  program.output(program.apply(Function::Subtract, {kept, program.reduce(Reduction::Max, kept, kColumns)}));
  const Tensor y = integers(program, x.sizes());
  program.output(program.apply(Function::Add, {y, integers(program, {x.sizes()[1]})}));
  program.expect_agreement({{40, 1001}, {33, 1}, {20, 15}, {3, 5003}, {2, 32}});
}

TEST(Fusion, TinyProductsJoinTheKernelsAroundThem) {
  for (const bool transposed : {false, true}) {
    Program program;
    const Size batch = program.symbol(100);
    const Tensor a = integers(program, {batch, 5, 9});
    const Tensor b = transposed ? integers(program, {batch, 20, 9}).transpose(1, 2) : integers(program, {batch, 9, 20});
    const Tensor product = program.add({.primitive = Primitive::Matmul}, {a, b}, a.dtype, ir::contiguous_layout({batch, 5, 20}));
    program.output(program.apply(Function::Absolute, {product}));
    EXPECT_EQ(program.expect_agreement({{100}, {1}, {0}}), is_testing_gpu() ? 2 : 1);
  }
}

TEST(Fusion, LookupsMayRunBackward) {
  Program program;
  const Size count = program.symbol(37);
  const Tensor positions = program.add({.primitive = Primitive::Iota}, {}, DType::Int64, ir::contiguous_layout({count}));
  const Tensor reversed = program.apply(Function::Subtract, {Program::number(count - 1, DType::Int64, {count}), positions});
  Tensor source = integers(program, {count});
  source.layout = {{count, count}, {1, 0}, 0};
  program.output(program.add({.primitive = Primitive::Gather}, {source, reversed}, DType::Float32, positions.layout));
  EXPECT_EQ(program.expect_agreement({{37}, {1}, {16}, {2100}}), 1);
}

TEST(Fusion, UpdatesInPlaceShareAKernel) {
  Program program;
  const Tensor weight = integers(program, {33, 17}), momentum = integers(program, {33, 17}),
               gradient = integers(program, {33, 17});
  program.write(momentum, program.apply(Function::Multiply, {momentum, Program::number(0.5, DType::Float32)}));
  program.write(momentum, program.apply(Function::Add, {momentum, gradient}));
  program.write(weight, program.apply(Function::Subtract, {weight, momentum}));
  EXPECT_EQ(program.expect_agreement(), 1);
}

TEST(Fusion, AShiftInPlaceReadsTheOldContents) {
  Program program;
  const Tensor x = integers(program, {5000});
  program.write(x.slice(0, 1, 4999), program.apply(Function::Negate, {x.slice(0, 0, 4999)}));
  EXPECT_EQ(program.expect_agreement(), 2);
}

TEST(Fusion, LongSumsDoNotStall) {
  Program program;
  const Tensor tenth = program.input(DType::Float32, {1}, [](int64_t) { return 0.1; });
  const Size length = program.symbol(100);
  program.output(program.reduce(Reduction::Sum, tenth.expand({length}), kRows));
  program.output(program.reduce(Reduction::Sum, tenth.expand({2, length}), kColumns));
  program.output(program.reduce(Reduction::Sum, tenth.expand({length, 2}), kRows));
  program.expect_agreement({{100}, {3'000'000}}, 64);
}

TEST(Fusion, LargeResultsOfAnyWidthBypassTheCaches) {
  Program program;
  const Tensor x = integers(program, {4096}).expand({4096, 4096});
  for (const DType dtype : {DType::BFloat16, DType::Float32}) program.output(program.apply(Function::Copy, {x}, dtype));
  program.expect_agreement();
}

TEST(Fusion, EqualProductsCancelExactly) {
  Program program;
  const Filler thirds = [](int64_t position) { return position / 3.0; };
  const Tensor x = program.input(DType::Float32, {100}, thirds), y = program.input(DType::Float32, {100}, thirds);
  program.output(
      program.apply(Function::Subtract, {program.apply(Function::Multiply, {x, x}), program.apply(Function::Multiply, {y, y})}));
  program.expect_agreement();
}

TEST(Fusion, WorkOnAConcatenationMovesIntoItsPieces) {
  Program program;
  const Tensor x = integers(program, {6, 64});
  const Tensor swapped = program.add({}, {}, DType::Float32, x.layout);
  program.write(swapped.slice(1, 0, 32), program.apply(Function::Negate, {x.slice(1, 32, 32)}));
  program.write(swapped.slice(1, 32, 32), x.slice(1, 0, 32));
  program.output(program.apply(Function::Add, {program.apply(Function::Multiply, {swapped, integers(program, {64})}), x}));
  EXPECT_EQ(program.expect_agreement(), 1);
}

TEST(Fusion, TransposesOfAnySizeAreTiled) {
  Program program;
  const Size rows = program.symbol(100), columns = program.symbol(150);
  const Tensor x = integers(program, {rows, columns}), y = integers(program, {columns, rows});
  const Tensor sum = program.apply(Function::Add, {x, y.transpose(0, 1)});
  program.output(sum);
  program.output(program.reduce(Reduction::Sum, sum, kRows | kColumns));
  program.expect_agreement({{100, 150}, {64, 128}, {1, 65}, {0, 5}});
}

// The unrounded product is not quite one.
void verify_magnified_rounding() {
  Program program;
  const auto number = [](double value) { return Program::number(value, DType::Float32); };
  const Tensor third = program.input(DType::Float32, {20}, [](int64_t) { return 1 / 3.0; });
  const Tensor error = program.apply(Function::Subtract, {program.apply(Function::Multiply, {third, number(3)}), number(1)});
  program.output(program.apply(Function::Multiply, {error, number(1e9)}));
  program.expect_agreement({{}}, 0, true);
}

TEST(Verify, NamesTheResultThatDiffers) {
  EXPECT_NONFATAL_FAILURE(verify_magnified_rounding(), "verify failed at buffer 3: element 0");
}

TEST(Checks, AFailureTakesBackEarlierStores) {
  Program program;
  const Tensor x = integers(program, {4, 40});
  const Size limit = program.symbol(100);
  const Tensor row = x.slice(0, 2, 1);
  program.write(row, program.apply(Function::Add, {row, Program::number(50, DType::Float32)}));
  program.check(program.apply(Function::Less, {x, Program::number(limit, DType::Float32)}));
  program.output(program.apply(Function::Negate, {x}));
  program.expect_agreement({{100}, {10}, {100}});
}

}  // namespace
}  // namespace weft::jit::testing
