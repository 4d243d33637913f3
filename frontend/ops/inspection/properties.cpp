// What a tensor says about itself without its data.
#include "frontend/ops/shapes.h"
#include "frontend/ops/shapes/pieces.h"
#include "frontend/ops/structural.h"
#include "frontend/ops/types/types.h"
#include "frontend/tensors/execute.h"
#include "frontend/tensors/modes.h"
#include "lang/values/protocols.h"

namespace weft::frontend {
namespace {

// The entry of `sizes` at the dimension that argument 1 names.
Value along_dim(const OpArguments& a, const Sizes& sizes) {
  if (sizes.empty()) raise(Error::IndexError, "Dimension specified as {} but tensor has no dimensions", a.integer(1));
  return to_value(sizes[a.dim(1, static_cast<int>(sizes.size()))]);
}

Tensor with_rows(const OpArguments& a, const char* use) {
  Tensor x = a.tensor(0);
  if (x.rank() == 0) raise(Error::TypeError, "{} a 0-d tensor", use);
  return x;
}

Value data_ptr_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  if (x.device().type == DeviceType::Meta) return 0;
  return reinterpret_cast<intptr_t>(data_view(x, "an address").data);
}

template <DeviceType kType>
Value is_on(const Tensor& x) {
  return x.device().type == kType;
}

}  // namespace

void define_properties(const OpTable& ops) {
  ops.property("shape", [](const Tensor& x) { return size_value(x.sizes()); });
  ops.property("ndim", [](const Tensor& x) { return Value(x.rank()); });
  ops.property("dtype", [](const Tensor& x) { return dtype_value(x.dtype()); });
  ops.property("device", [](const Tensor& x) { return device_value(x.device()); });
  ops.property("layout", [](const Tensor&) { return strided_layout(); });
  ops.property("itemsize", [](const Tensor& x) { return Value(size_of(x.dtype())); });
  ops.property("nbytes", [](const Tensor& x) { return to_value(x.element_count() * size_of(x.dtype())); });
  ops.property("is_cpu", is_on<DeviceType::Cpu>);
  ops.property("is_cuda", is_on<DeviceType::Cuda>);
  ops.property("is_meta", is_on<DeviceType::Meta>);
  for (const char* name : {"is_sparse", "is_nested", "is_quantized", "is_mps"}) {
    ops.property(name, [](const Tensor&) { return Value(false); });
  }

  ops.add(kMethod, "size", "input, dim=None",
          [](const OpArguments& a) { return a.given(1) ? along_dim(a, a.tensor(0).sizes()) : size_value(a.tensor(0).sizes()); });
  ops.add(kMethod, "stride", "input, dim=None", [](const OpArguments& a) {
    return a.given(1) ? along_dim(a, a.tensor(0).strides()) : to_tuple(a.tensor(0).strides());
  });
  ops.add(kMethod, "dim ndimension", "input", [](const OpArguments& a) { return Value(a.tensor(0).rank()); });
  ops.add(kCommon, "numel", "input", [](const OpArguments& a) { return to_value(a.tensor(0).element_count()); });
  ops.add(kMethod, "nelement", "input", [](const OpArguments& a) { return to_value(a.tensor(0).element_count()); });
  ops.add(kMethod, "element_size", "input", [](const OpArguments& a) { return Value(size_of(a.tensor(0).dtype())); });
  ops.add(kMethod, "storage_offset", "input", [](const OpArguments& a) { return to_value(a.tensor(0).layout().offset); });
  ops.add(kMethod, "data_ptr", "input", data_ptr_op);
  ops.add(kMethod, "get_device", "input", [](const OpArguments& a) { return Value(a.tensor(0).device().index); });
  ops.add(kMethod, "is_contiguous", "input, memory_format=None", [](const OpArguments& a) {
    static_cast<void>(asks_for_contiguous(a, 1));  // both formats ask the same question
    return to_value(ir::is_contiguous(a.tensor(0).layout()));
  });
  ops.add(kCommon, "is_floating_point", "input", [](const OpArguments& a) { return Value(a.tensor(0).is_floating()); });
  ops.add(kCommon, "is_signed", "input",
          [](const OpArguments& a) { return lang::get_attribute(dtype_value(a.tensor(0).dtype()), "is_signed"); });
  ops.add(kCommon, "is_complex is_pinned", "input", [](const OpArguments& a) {
    if (!is_tensor(a[0])) a.reject(0, "Tensor");
    return Value(false);
  });
  lang::define_function(
      ops.library.weft, "is_tensor(obj)", [](const lang::Arguments& a) { return Value(lang::is_instance(a[0], tensor_class())); },
      lang::Tracing::KeepsSymbols);

  ops.add(kMethod, "__len__", "input", [](const OpArguments& a) { return to_value(with_rows(a, "len() of").size(0)); });
  ops.add(kMethod, "__iter__", "input",
          [](const OpArguments& a) { return lang::iterate(to_tuple(unbind(with_rows(a, "iteration over"), 0))); });
  ops.add(kMethod, "__reversed__", "input", [](const OpArguments& a) { return flip(a.tensor(0), {0}); });
}

}  // namespace weft::frontend
