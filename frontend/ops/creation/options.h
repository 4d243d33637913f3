// The keywords that every op which makes a tensor takes, and the checks on what goes into one.
#pragma once

#include <string>
#include <string_view>

#include "frontend/binding/library.h"
#include "frontend/tensors/execute.h"

namespace weft::frontend {

// `parameters`, and after them those that CreationOptions reads.
std::string with_options(std::string_view parameters);

// Read from the last arguments of an op whose parameters came from `with_options`.
class CreationOptions {
 public:
  explicit CreationOptions(const OpArguments& arguments);
  // Defaults come from `model`, as for `zeros_like` and `new_zeros`.
  CreationOptions(const OpArguments& arguments, const Tensor& model);

  DType dtype_or(DType fallback) const { return dtype.value_or(fallback); }
  // The layout and dtype of a tensor like `model`.
  ResultType like(const Tensor& model) const;
  // `made`, as a leaf that requires a gradient if that was asked for.
  Tensor finish(const Tensor& made) const;

  std::optional<DType> dtype;
  Device device;

 private:
  void read(const OpArguments& arguments, const Tensor& model);

  bool requires_grad_ = false;
  bool contiguous_ = false;
};

// Makes a new tensor a leaf that requires a gradient, which only floats can.
void make_trainable(const Tensor& made);
// `device` as tensors record it, or an error where none can be made there.
Device usable_device(Device device);
// The dtype that a number of this type gives a new tensor.
DType dtype_for(const Scalar& number);
// A RuntimeError where `number` is outside the range of `dtype`.
void check_fits(const Scalar& number, DType dtype);
// A RuntimeError for a negative size, or for too many.
void check_sizes(const Sizes& sizes);

// `weft.tensor(data)`.
Tensor tensor_from_data(const Value& data, std::optional<DType> dtype, Device device);

}  // namespace weft::frontend
