// A tensor's data as plain values. In a trace they are symbolic numbers, so reading one breaks no graph.
#include <absl/functional/function_ref.h>

#include <cmath>

#include "frontend/ops/pointwise.h"
#include "frontend/ops/reductions.h"
#include "frontend/ops/structural.h"
#include "frontend/tensors/execute.h"

namespace weft::frontend {
namespace {

constexpr const char* kUse = "the length of a list";

Scalar only_element(const Tensor& x, Error error) {
  if (!expect(equal(x.element_count(), 1))) {
    raise(error, "a Tensor with {} elements cannot be converted to Scalar", describe(x.element_count()));
  }
  return read_item(x);
}

Value int_op(const OpArguments& a) {
  const Scalar number = only_element(a.tensor(0), Error::ValueError);
  if (!number.is_float()) return to_value(number.as_size());
  if (number.is_constant() && std::isnan(number.as_double())) raise(Error::ValueError, "cannot convert float NaN to integer");
  if (number.is_constant() && !(number.as_double() >= -0x1p63 && number.as_double() < 0x1p63)) {
    raise(Error::OverflowError, "cannot convert float {} to a 64-bit integer", number.as_double());
  }
  return to_value(ir::apply(runtime::ScalarOp::ToInt, number));
}

Value index_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  if (x.is_floating() || !expect(equal(x.element_count(), 1))) {
    raise(Error::TypeError, "only integer tensors of a single element can be converted to an index");
  }
  return to_value(read_item(x).as_size());
}

Value bool_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  if (!expect(equal(x.element_count(), 1))) {
    raise(Error::RuntimeError, "Boolean value of Tensor with {} is ambiguous",
          expect(x.element_count() > 1) ? "more than one value" : "no values");
  }
  return to_value(read_item(x).as_condition());
}

// Nested lists of `element(offset)`, over the dimensions from `dim` on.
Value nested_lists(const Layout& layout, int dim, const Size& offset, absl::FunctionRef<Value(const Size&)> element) {
  if (dim == layout.rank()) return element(offset);
  std::vector<Value> items(specialize(layout.sizes[dim], kUse));
  for (size_t i = 0; i < items.size(); ++i) items[i] = nested_lists(layout, dim + 1, offset + layout.strides[dim] * i, element);
  return lang::make_list(std::move(items));
}

Value tolist_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  if (x.device().type == DeviceType::Meta) raise(Error::NotImplementedError, "Cannot copy out of meta tensor; no data!");
  if (lang::active_recorder != nullptr) {
    return nested_lists(x.layout(), 0, x.layout().offset,
                        [&](const Size& offset) { return to_value(read_item(alias(x, {{}, {}, offset}))); });
  }
  const runtime::cuda::HostCopy copy = host_copy(x, kUse);
  const runtime::View& view = copy.view;
  const Layout layout{x.sizes(), Sizes(view.strides.begin(), view.strides.end()), 0};
  return nested_lists(layout, 0, 0, [&](const Size& offset) -> Value {
    const char* element = static_cast<const char*>(view.data) + specialize(offset) * static_cast<int64_t>(size_of(view.dtype));
    if (runtime::is_floating(view.dtype)) return runtime::load_float(element, view.dtype);
    const int64_t number = runtime::load_int(element, view.dtype);
    return view.dtype == DType::Bool ? Value(number != 0) : Value(number);
  });
}

Condition all_true(const Tensor& mask) { return read_item(all(mask, all_dims(mask))).as_condition(); }

// uint16 has no comparisons of its own.
Tensor comparable(const Tensor& x) { return x.dtype() == DType::UInt16 ? convert(x, DType::Int32) : x; }

Value contains_op(const OpArguments& a) {
  if (!is_tensor(a[1]) && !a[1].is_number()) {
    raise(Error::RuntimeError, "Tensor.__contains__ only supports Tensor or scalar, but you passed in a {}",
          lang::type_name(a[1]));
  }
  return to_value(!all_true(ne(comparable(a.tensor(0)), a.operand(1))));
}

}  // namespace

void define_reading(const OpTable& ops) {
  ops.add(kMethod, "item", "input",
          [](const OpArguments& a) { return to_value(only_element(a.tensor(0), Error::RuntimeError)); });
  ops.add(kMethod, "__float__", "input",
          [](const OpArguments& a) { return to_value(only_element(a.tensor(0), Error::ValueError).as_float()); });
  ops.add(kMethod, "__int__", "input", int_op);
  ops.add(kMethod, "__index__", "input", index_op);
  ops.add(kMethod, "__bool__", "input", bool_op);
  ops.add(kCommon, "is_nonzero", "input", bool_op);
  ops.add(kMethod, "__contains__", "input, element", contains_op);
  ops.add(kMethod, "tolist", "input", tolist_op);
}

}  // namespace weft::frontend
