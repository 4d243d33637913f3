// How ops become functions and methods of the language.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "frontend/tensors/tensor.h"
#include "lang/values/class.h"
#include "lang/values/errors.h"
#include "lang/values/native.h"

namespace weft::frontend {

using lang::Error;
using lang::raise;

// An op's arguments, with PyTorch's conversions. Numbers stay symbolic unless they are read by `integer`, `flag` or `dim`.
// Each reader raises a TypeError that names the op and the parameter.
class OpArguments : public lang::Arguments {
 public:
  explicit OpArguments(const lang::Arguments& arguments) : Arguments(arguments) {}

  // Neither None nor missing.
  bool given(size_t index) const { return !(*this)[index].is_none() && !(*this)[index].is_unbound(); }

  Tensor tensor(size_t index) const;
  // Undefined where it is not given.
  Tensor optional_tensor(size_t index) const;
  // A tensor or a wrapped number.
  Tensor operand(size_t index) const;
  // A list or tuple of tensors.
  Tensors tensors(size_t index) const;

  // These two also take a tensor of one element, without a break.
  Scalar scalar(size_t index) const;
  Size size_at(size_t index) const;
  // One int, a sequence of ints, or a `*rest` that holds either.
  Sizes sizes(size_t index) const;

  int dim(size_t index, int rank) const;
  // Given as for `sizes`. Wrapped, in the order given, and with no repeats.
  DimensionList dims(size_t index, int rank) const;

  std::optional<DType> dtype(size_t index) const;
  std::optional<Device> device(size_t index) const;
};

// The names under which an op is offered.
enum Forms : unsigned {
  kFunction = 1,    // weft.name
  kMethod = 2,      // Tensor.name, with the tensor as the first parameter
  kInPlace = 4,     // Tensor.name_, derived through `update_in_place`
  kFunctional = 8,  // weft.nn.functional.name
  kCommon = kFunction | kMethod,
  kAllForms = kCommon | kInPlace,
};

// What `autocast` does to an op's float tensors (other than float64) before its body sees them.
enum class Autocast : uint8_t { Leave, Lower, Float32 };

using OpBody = std::function<Value(const OpArguments&)>;

struct Library {
  lang::Module& weft;        // `weft._native`, whose public names `weft` takes over
  lang::Module& functional;  // `weft._functional`, the same for `weft.nn.functional`
  lang::Class& tensor;

  // Every op passes through here, whatever its forms. See lang::Native for the signature.
  void define(unsigned forms, const std::string& signature, const OpBody& body, Autocast autocast = Autocast::Leave) const;
};

Value to_tuple(const Tensors& tensors);
// A `torch.Size`.
Value size_value(const Sizes& sizes);
// A tuple with `values` and `indices`, which prints as `torch.return_types.<op>`.
Value values_and_indices(const char* op, const Tensor& values, const Tensor& indices);

// Registers the native halves of the `weft` package, and `torch` as its other name.
void register_tensor_library();

// The families, each in files of its own.
void define_math_ops(const Library& library);
void define_structural_ops(const Library& library);
void define_autograd(const Library& library);
void define_compiling(const Library& library);

}  // namespace weft::frontend
