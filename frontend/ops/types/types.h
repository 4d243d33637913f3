// The values that describe a tensor: dtypes and their ranges, devices, memory formats and sizes.
#pragma once

#include <string_view>

#include "frontend/binding/library.h"

namespace weft::frontend {

struct FloatRange {
  double largest;
  double smallest_normal;
  double epsilon;
  double resolution;
};

struct IntegerRange {
  int64_t lowest;
  int64_t largest;
};

FloatRange float_range(DType dtype);
IntegerRange integer_range(DType dtype);
// Such as "LongTensor".
std::string_view tensor_type_name(DType dtype);

// As `as_dtype`, and also takes the classes `float`, `int` and `bool`.
std::optional<DType> dtype_from(const Value& value);
// As `as_device`, and also takes an int, which names a GPU.
std::optional<Device> device_from(const Value& value);
Device device_argument(const OpArguments& arguments, size_t index);

// True for `contiguous_format`, false for `preserve_format` or None, and an error for anything else.
bool asks_for_contiguous(const OpArguments& arguments, size_t index);
Value strided_layout();

lang::Class* size_class();

class OpTable;
void define_gpus(const OpTable& ops);

}  // namespace weft::frontend
