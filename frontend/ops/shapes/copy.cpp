// Copies of a tensor to another dtype, device or layout, and into existing memory.
#include "frontend/autograd/gradient.h"
#include "frontend/ops/creation/options.h"
#include "frontend/ops/pointwise.h"
#include "frontend/ops/shapes.h"
#include "frontend/ops/structural.h"
#include "frontend/ops/types/types.h"
#include "frontend/tensors/execute.h"
#include "frontend/tensors/modes.h"
#include "frontend/tensors/tensor_recorder.h"

namespace weft::frontend {
namespace {

// The backward pass itself brings a gradient to its input's dtype and device.
void pass_through(Backward& b) { b.set(0, b.grad()); }

const GradientRule kClone{"CloneBackward0", pass_through};
const GradientRule kToCopy{"ToCopyBackward0", pass_through};

Tensor copy_as(const Tensor& x, ResultType type, Device device, const GradientRule& rule) {
  if (x.device().type == DeviceType::Meta && device.type != DeviceType::Meta) {
    raise(Error::NotImplementedError, "Cannot copy out of meta tensor; no data!");
  }
  Tensor y = device.type == DeviceType::Meta ? allocate(std::move(type), device) : run_copy(x, std::move(type), device);
  if (Recording recording{rule, {x}}) recording.finish(y);
  return y;
}

Tensor contiguous_copy(const Tensor& x) { return copy_as(x, {ir::contiguous_layout(x.sizes()), x.dtype()}, x.device(), kClone); }

// A script can tell the tensor from a copy by writing to it, so a trace guards on which it gets, as for `reshape`.
Tensor observable_contiguous(const Tensor& x) {
  const Condition dense = ir::is_contiguous(x.layout());
  if (known(dense)) return x;
  const Condition stays = dense && x.element_count() > 0;
  if (!ir::depends_on_data(stays) && decide(stays)) return x;
  Tensor copy = contiguous_copy(x);
  if (tensor_recorder != nullptr) tensor_recorder->note_doubtful_copy(x, copy, stays);
  return copy;
}

bool is_on(const Tensor& x, Device device) { return x.device() == resolve(device); }

// `format` is the argument that holds a memory format.
Tensor move_to(const OpArguments& a, Device device, DType dtype, bool always_copies, size_t format) {
  Tensor x = a.tensor(0);
  const bool row_major = asks_for_contiguous(a, format);
  const bool in_place = is_on(x, device);
  if (in_place && dtype == x.dtype() && !always_copies) return x;
  Layout layout = row_major ? ir::contiguous_layout(x.sizes()) : dense_like(x.layout());
  return copy_as(x, {std::move(layout), dtype}, in_place ? x.device() : usable_device(device), kToCopy);
}

// Positional arguments are a tensor, or a device, a dtype or both; and then `non_blocking` and `copy`.
Tensor to_op(const OpArguments& a) {
  const std::span<const Value> rest = a[1].as<lang::Tuple>().items();
  std::optional<Device> device = a.device(2);
  std::optional<DType> dtype = a.dtype(3);
  size_t next = 0;
  if (!rest.empty() && is_tensor(rest[0]) && !device && !dtype) {
    device = Tensor::from(rest[0]).device();
    dtype = Tensor::from(rest[next++]).dtype();
  } else {
    if (!rest.empty() && !device && (rest[0].is_none() || (device = device_from(rest[0])))) ++next;
    if (next < rest.size() && !dtype && (rest[next].is_none() || (dtype = dtype_from(rest[next])))) ++next;
  }
  const std::span<const Value> flags = rest.subspan(next);
  if (flags.size() > 2 || !std::all_of(flags.begin(), flags.end(), [](const Value& flag) { return flag.is_bool(); })) {
    raise(Error::TypeError, "to() takes a device, a dtype, both, or a tensor, and then non_blocking and copy");
  }
  const Tensor x = a.tensor(0);
  return move_to(a, device.value_or(x.device()), dtype.value_or(x.dtype()), flags.size() == 2 ? flags[1].as_bool() : a.flag(5),
                 6);
}

template <DType kDType>
Tensor cast_op(const OpArguments& a) {
  return move_to(a, a.tensor(0).device(), kDType, false, 1);
}

Tensor cuda_op(const OpArguments& a) {
  const std::optional<Device> device = a.given(1) ? device_from(a[1]) : Device{DeviceType::Cuda};
  if (!device || device->type != DeviceType::Cuda) raise(Error::RuntimeError, "Invalid device, must be cuda device");
  return move_to(a, *device, a.tensor(0).dtype(), false, 3);
}

Value type_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  const auto name_for = [](DeviceType type, DType dtype) {
    const char* place = type == DeviceType::Cuda ? "cuda." : type == DeviceType::Meta ? "meta." : "";
    return fmt::format("torch.{}{}", place, tensor_type_name(dtype));
  };
  if (!a.given(1)) return lang::make_str(name_for(x.device().type, x.dtype()));
  if (const std::optional<DType> dtype = as_dtype(a[1])) return convert(x, *dtype).value();
  // A tensor type names a kind of device too.
  for (const DeviceType type : {DeviceType::Cpu, DeviceType::Cuda, DeviceType::Meta}) {
    for (const runtime::DTypeTraits& traits : runtime::kDTypes) {
      const bool by_text = a[1].is<lang::Str>() && a.text(1) == name_for(type, traits.dtype);
      const bool by_constructor = a[1].is<lang::Native>() && a[1].as<lang::Native>().name() == tensor_type_name(traits.dtype);
      if (by_text || by_constructor) return convert(type == x.device().type ? x : to_device(x, {type}), traits.dtype).value();
    }
  }
  a.reject(1, "a dtype");
}

// Unlike other writes, a fill may go to an expanded tensor, since every copy of an element gets the same value.
void fill(const Tensor& x, const Tensor& value) {
  Tensor target = x;
  for (int dim = 0; dim < x.rank(); ++dim) {
    if (x.strides()[dim].same(0)) target = narrow(target, dim, 0, min(x.size(dim), 1));
  }
  assign(target, value);
}

Value fill_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  const Tensor value = a.operand(1);
  if (value.rank() != 0) {
    raise(Error::RuntimeError, "fill_ only supports 0-dimension value tensor but got tensor with {} dimensions.", value.rank());
  }
  if (value.is_number()) check_fits(value.number(), x.dtype());
  fill(x, value);
  return a[0];
}

}  // namespace

Tensor clone(const Tensor& x) { return copy_as(x, {dense_like(x.layout()), x.dtype()}, x.device(), kClone); }

Tensor contiguous(const Tensor& x) { return known(ir::is_contiguous(x.layout())) ? x : contiguous_copy(x); }

Tensor to_device(const Tensor& x, Device device) {
  return is_on(x, device) ? x : copy_as(x, {dense_like(x.layout()), x.dtype()}, usable_device(device), kToCopy);
}

void define_copying(const OpTable& ops) {
  ops.add(kCommon, "clone", "input, *, memory_format=None",
          [](const OpArguments& a) { return asks_for_contiguous(a, 1) ? contiguous_copy(a.tensor(0)) : clone(a.tensor(0)); });
  ops.add(kMethod, "contiguous", "input, *, memory_format=None", [](const OpArguments& a) {
    if (a.given(1) && !asks_for_contiguous(a, 1)) a.reject(1, "torch.contiguous_format");
    return observable_contiguous(a.tensor(0));
  });
  ops.add(kMethod, "to", "input, *targets, device=None, dtype=None, non_blocking=False, copy=False, memory_format=None", to_op);
  ops.add(kMethod, "type_as", "input, other", [](const OpArguments& a) {
    const Tensor other = a.tensor(1);
    return convert(to_device(a.tensor(0), other.device()), other.dtype());
  });
  ops.add(kMethod, "type", "input, dtype=None, non_blocking=False", type_op);

  constexpr std::string_view kCast = "input, *, memory_format=None";
  ops.add(kMethod, "float", kCast, cast_op<DType::Float32>);
  ops.add(kMethod, "double", kCast, cast_op<DType::Float64>);
  ops.add(kMethod, "half", kCast, cast_op<DType::Float16>);
  ops.add(kMethod, "bfloat16", kCast, cast_op<DType::BFloat16>);
  ops.add(kMethod, "long", kCast, cast_op<DType::Int64>);
  ops.add(kMethod, "int", kCast, cast_op<DType::Int32>);
  ops.add(kMethod, "char", kCast, cast_op<DType::Int8>);
  ops.add(kMethod, "byte", kCast, cast_op<DType::UInt8>);
  ops.add(kMethod, "bool", kCast, cast_op<DType::Bool>);
  ops.add(kMethod, "cpu", kCast, [](const OpArguments& a) { return move_to(a, Device(), a.tensor(0).dtype(), false, 1); });
  ops.add(kMethod, "cuda", "input, device=None, non_blocking=False, memory_format=None", cuda_op);
  // Pinning only tunes the speed of PyTorch's transfers.
  ops.add(kMethod, "pin_memory", "input", [](const OpArguments& a) { return a.tensor(0); });

  ops.add(kMethod, "copy_", "input, src|other, non_blocking=False", [](const OpArguments& a) {
    assign(a.tensor(0), a.operand(1));
    return a[0];
  });
  ops.add(kCommon, "fill_", "input, value", fill_op);
  ops.add(kCommon, "zero_", "input", [](const OpArguments& a) {
    fill(a.tensor(0), 0);
    return a[0];
  });
}

}  // namespace weft::frontend
