// The kernel behind each primitive. primitive.h says what they compute; the CPU has been checked before they are called.
#pragma once

#include <span>

#include "runtime/kernels/micro/microkernels.h"
#include "runtime/kernels/primitive.h"

namespace weft::runtime::kernels {

void pointwise(Function function, std::span<const View> inputs, const View& out);
inline void copy(const View& from, const View& to) { pointwise(Function::Copy, {&from, 1}, to); }

void reduce(Reduction reduction, uint32_t dimensions, const View& x, const View& out);
void scan(Reduction reduction, const View& x, const View& out);
void sort(bool descending, const View& x, const View& out);

void gather(const View& source, std::span<const View> indices, const View& out);
void scatter(bool accumulate, const View& values, std::span<const View> indices, const View& target);

void iota(const View& out);
void nonzero(const View& mask, const View& out);
void check(const View& condition);
void check_index(bool wrap, const View& index, int64_t size, const View& out);

// `addend` may be null.
void matmul(const Microkernels& microkernels, const View& a, const View& b, const View* addend, const View& out);
void grouped_matmul(const Microkernels& microkernels, const View& x, const View& w, const View& ends, const View& out);
void grouped_outer(const Microkernels& microkernels, const View& x, const View& y, const View& ends, const View& out);

void attention_forward(const Microkernels& microkernels, bool causal, std::span<const View> inputs,
                       std::span<const View> outputs);
void attention_backward(const Microkernels& microkernels, bool causal, std::span<const View> inputs,
                        std::span<const View> outputs);

}  // namespace weft::runtime::kernels
