// `x[key]`, `x[key] = value` and `index_put`.
#include "frontend/ops/creation.h"
#include "frontend/ops/creation/options.h"
#include "frontend/ops/indexing/subscript.h"
#include "frontend/ops/pointwise.h"
#include "frontend/ops/shapes.h"
#include "frontend/ops/shapes/window.h"
#include "frontend/ops/structural.h"

namespace weft::frontend {
namespace {

Tensor get_item_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  const Subscript subscript(x, a[1]);
  Tensor view = subscript.view();
  if (subscript.has_arrays()) return take(view, subscript.lookup(view), kIndexRule);
  return view.same_object(x) ? view_window(x, kAliasRule, [](Layout layout) { return layout; }) : view;
}

// A value may have more dimensions than its place, if they have size 1.
Tensor trimmed(Tensor value, int rank) {
  while (value.rank() > rank && expect(equal(value.size(0), 1))) value = squeeze(value, 0);
  return value;
}

Tensor values_for(const Tensor& target, const Lookup& lookup, const Tensor& given) {
  if (given.is_number()) return given;
  if (given.rank() > 0 && given.dtype() != target.dtype()) {
    raise(Error::RuntimeError,
          "Index put requires the source and destination dtypes match, got {} for the destination and {} for the source.",
          name_of(target.dtype()), name_of(given.dtype()));
  }
  return convert(trimmed(given, static_cast<int>(lookup.shape.size())), target.dtype());
}

void write_at_arrays(const Subscript& subscript, const Tensor& value, bool accumulate) {
  const Tensor view = subscript.view();
  // One value under a mask needs no count of the mask's elements. uint16 can be copied, but `where` does not take it.
  if (const Tensor mask =
          value.rank() == 0 && !accumulate && view.dtype() != DType::UInt16 ? subscript.lone_mask(view) : Tensor();
      mask.defined()) {
    const Tensor filler =
        value.is_number() ? full({}, value.number(), view.dtype(), view.device()) : convert(value, view.dtype());
    return assign(view, where(mask, filler, view));
  }
  const Lookup lookup = subscript.lookup(view);
  put_in_place(view, lookup, values_for(view, lookup, value), accumulate);
}

Value set_item_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  if (!is_tensor(a[2]) && !a[2].is_number()) raise(Error::TypeError, "can't assign a {} to a tensor", lang::type_name(a[2]));
  const Tensor value = a.operand(2);
  // Unlike a fill value, a number that is too large for a float type becomes infinite.
  if (value.is_number() && !x.is_floating()) check_fits(value.number(), x.dtype());
  const Subscript subscript(x, a[1]);
  if (subscript.has_arrays()) {
    write_at_arrays(subscript, value, false);
  } else {
    const Tensor view = subscript.view();
    assign(view, trimmed(value, view.rank()));
  }
  return {};
}

Tensor index_put(const Tensor& x, const OpArguments& a) {
  const Subscript subscript(x, to_tuple(a.tensors(1)));
  const Tensor values = a.tensor(2);
  if (subscript.has_arrays()) {
    write_at_arrays(subscript, values, a.flag(3));
  } else {
    const Tensor view = subscript.view();
    assign(view, a.flag(3) ? view + values : values);
  }
  return x;
}

}  // namespace

void define_subscripts(const OpTable& ops) {
  ops.add(kMethod, "__getitem__", "input, key", get_item_op);
  ops.add(kMethod, "__setitem__", "input, key, value", set_item_op);
  constexpr std::string_view kPut = "input, indices, values, accumulate=False";
  ops.add(kCommon, "index_put", kPut, [](const OpArguments& a) { return index_put(clone(a.tensor(0)), a); });
  ops.add(kCommon, "index_put_", kPut, [](const OpArguments& a) { return index_put(a.tensor(0), a); });
}

}  // namespace weft::frontend
