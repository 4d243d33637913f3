// Every pointwise function and every conversion, generated against eager, on edge values.
#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "tests/jit/harness.h"

namespace weft::jit::testing {
namespace {

using runtime::Domain;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr std::array kEdges{0.0,        -0.0,
                            1.0,        -1.0,
                            2.0,        -2.5,
                            0.5,        3.0,
                            -7.0,       31.0,
                            64.0,       0.001,
                            88.5,       -100.0,
                            127.0,      -128.0,
                            255.0,      1e-40,
                            1e30,       0x1p31,
                            -0x1p63,    1.00390625,
                            65520.0,    kInfinity,
                            -kInfinity, std::numeric_limits<double>::quiet_NaN(),
                            9.75};
constexpr auto kEdgeCount = static_cast<int64_t>(kEdges.size());

Tensor edges(Program& program, DType dtype, const Sizes& sizes) {
  return program.input(dtype, sizes, [](int64_t position) { return kEdges[position]; });
}

bool takes(Domain domain, DType dtype) {
  if (dtype == DType::UInt16 || domain == Domain::Special) return false;
  if (domain == Domain::Number) return dtype != DType::Bool;
  if (domain == Domain::Float) return is_floating(dtype);
  if (domain == Domain::IntegerOrBool) return !is_floating(dtype);
  return domain == Domain::Any || is_integer(dtype);
}

bool is_approximate(Function function) {
  if (is_testing_gpu() && (function == Function::Rsqrt || function == Function::Power)) return true;
  return function >= Function::Exp && function <= Function::Sigmoid;
}

TEST(Functions, AgreeOnEdgeValues) {
  for (const runtime::DTypeTraits& type : runtime::kDTypes) {
    for (const bool approximate : {false, true}) {
      SCOPED_TRACE(type.name);
      Program program;
      const Tensor across = edges(program, type.dtype, {kEdgeCount}).expand({kEdgeCount, kEdgeCount});
      const Tensor down = edges(program, type.dtype, {kEdgeCount, 1}).expand({kEdgeCount, kEdgeCount});
      for (size_t i = 0; i < runtime::kFunctions.size(); ++i) {
        const auto function = static_cast<Function>(i);
        if (!takes(traits_of(function).domain, type.dtype) || is_approximate(function) != approximate) continue;
        // The operand that is constant along a row is computed as a scalar.
        const bool is_unary = traits_of(function).arity == 1;
        program.output(program.apply(function, is_unary ? std::vector{down} : std::vector{down, across}));
        if (is_unary) program.output(program.apply(function, {across}));
      }
      program.expect_agreement({{}}, approximate ? (is_narrow_float(type.dtype) ? 1 : 6) : 0);
    }
  }
}

TEST(Functions, ConvertBetweenAllDTypes) {
  for (const runtime::DTypeTraits& from : runtime::kDTypes) {
    SCOPED_TRACE(from.name);
    Program program;
    const Tensor x = edges(program, from.dtype, {kEdgeCount});
    for (const runtime::DTypeTraits& to : runtime::kDTypes) program.output(program.apply(Function::Copy, {x}, to.dtype));
    program.expect_agreement();
  }
}

TEST(Functions, InlineMathIsAccurate) {
  constexpr int64_t kCount = 60001;
  for (const Function function :
       {Function::Exp, Function::Log, Function::Log1p, Function::Tanh, Function::Erf, Function::Sigmoid}) {
    SCOPED_TRACE(traits_of(function).name);
    Program program;
    const Tensor x = program.input(DType::Float32, {kCount}, [](int64_t i) { return 85 * std::pow(2.0 * i / kCount - 1, 5); });

    program.output(program.apply(function, {x}));
    program.expect_agreement({{}}, 5);
  }
}

TEST(Functions, SaturateExactly) {
  Program program;
  const Tensor x =
      program.input(DType::Float32, {40}, [](int64_t i) { return (i % 2 == 0 ? 1 : -1) * (10 + std::exp(3.0 * i)); });
  program.output(program.apply(Function::Tanh, {x}));
  program.output(program.apply(Function::Erf, {x}));
  program.expect_agreement();
}

TEST(Functions, DrawTheSameRandomNumbers) {
  Program program;
  const Tensor index = program.add({.primitive = Primitive::Iota}, {}, DType::Int64, ir::contiguous_layout({333}));
  const std::vector operands{index, Program::number(program.symbol(1), DType::Int64),
                             Program::number(int64_t{5} << 33, DType::Int64)};
  program.output(program.apply(Function::RandomBits, operands));
  for (const DType dtype : {DType::Float32, DType::Float64}) {
    program.output(program.apply(Function::RandomUniform, operands, dtype));
    program.output(program.apply(Function::RandomNormal, operands, dtype));
  }
  program.expect_agreement({{1}, {0x123456789abcdef}}, is_testing_gpu() ? 4 : 0);
}

}  // namespace
}  // namespace weft::jit::testing
