// Running primitives on tensors. The same calls compute at once, extend the graph in a trace, or, on `meta`, do nothing.
// Nothing here records a gradient or promotes a dtype: ops do that around these calls.
#pragma once

#include <span>
#include <string>

#include "frontend/tensors/tensor.h"
#include "runtime/cuda/host_copy.h"
#include "runtime/kernels/primitive.h"

namespace weft::frontend {

using runtime::Function;
using runtime::Operation;
using runtime::Primitive;
using runtime::Reduction;

// A tensor's memory under some layout, or a number repeated over a shape. Cheaper than a view, and has no history.
struct Operand {
  Operand(const Tensor& tensor);
  Operand(const Tensor& tensor, Layout layout);
  Operand(const Scalar& number, DType dtype, const Sizes& sizes = {});

  Geometry geometry;
  Scalar number;
};

struct ResultType {
  Layout layout;  // dense, at offset zero
  DType dtype;
};

// See runtime/kernels/primitive.h for what each primitive takes. A failed data check throws runtime::CheckFailure when eager;
// when traced it makes the graph fail, and the interpreter then comes to the same place.
Tensor run(const Operation& operation, std::span<const Operand> operands, ResultType result, Device device);
Tensors run(const Operation& operation, std::span<const Operand> operands, std::span<const ResultType> results, Device device);
// For Write and Scatter. Operands that overlap the target are copied first. Does not count as a write: see `note_write`.
void run_into(const Operation& operation, std::span<const Operand> operands, const Operand& target);

// Uninitialized. Refuses negative sizes, too many dimensions and too many bytes.
Tensor allocate(const Sizes& sizes, DType dtype, Device device);
Tensor allocate(ResultType type, Device device);
// A contiguous tensor that holds these bytes.
Tensor from_bytes(std::string bytes, const Sizes& sizes, DType dtype, Device device);
// A contiguous CPU tensor over existing memory. Not in a trace.
Tensor from_memory(runtime::Memory memory, const Sizes& sizes, DType dtype);

// A tensor with no history on the same memory, as `detach` gives.
Tensor alias(const Tensor& tensor);
Tensor alias(const Tensor& tensor, Layout layout);

// The one element of a tensor. In a trace it is a symbol that depends on data, and no break.
Scalar read_item(const Tensor& tensor);
// The same for a count, which is known not to be negative.
Size read_count(const Tensor& tensor);
// The elements, on the tensor's own device. In a trace this throws ir::DependsOnData{use}. An error on `meta`.
runtime::View data_view(const Tensor& tensor, const char* use);
// The same where the host can read them, for printing, saving and the like.
runtime::cuda::HostCopy host_copy(const Tensor& tensor, const char* use);

// False where some element of `condition` is. True in a trace, where the graph does the checking.
[[nodiscard]] bool check_all(const Tensor& condition);

// The device that these tensors share, or an error. Wrapped numbers and 0-d CPU tensors go with any.
Device common_device(std::span<const Tensor> tensors);
// Raises where this build or machine cannot make tensors on `device`.
void require_available(Device device);
std::string to_string(Device device);

// The shape to which two shapes broadcast, or PyTorch's RuntimeError.
Sizes broadcast_sizes(const Sizes& a, const Sizes& b);
// `layout` seen with `sizes`, by strides of zero, or a RuntimeError.
Layout broadcast_layout(const Layout& layout, const Sizes& sizes);
// The dense layout that a pointwise result or a copy of `layout` gets: its dimensions keep their order in memory.
Layout dense_like(const Layout& layout);

// `function` of broadcast operands. Each is first converted to `dtype`, except a Where's condition and a Random's operands.
// The result has `dtype`, or bool for a comparison. The function must take that dtype: see runtime::Domain.
Tensor run_pointwise(Function function, std::initializer_list<Tensor> operands, DType dtype);
// Keeps the reduced dimensions, with size 1.
Tensor run_reduce(Reduction reduction, const Tensor& x, const DimensionList& dims);
// A new tensor with the elements of `source`, which is broadcast and converted as needed, and may be a wrapped number.
Tensor run_copy(const Tensor& source, ResultType result, Device device);
// The same into existing memory. Does not count as a write.
void run_write(const Operand& target, const Tensor& source);

}  // namespace weft::frontend
