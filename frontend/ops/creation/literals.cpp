// Tensors from nested lists of numbers, and from raw bytes.
#include <algorithm>

#include "frontend/ops/creation.h"
#include "frontend/ops/creation/options.h"
#include "frontend/ops/pointwise.h"
#include "frontend/ops/shapes.h"
#include "frontend/ops/structural.h"
#include "frontend/ops/types/types.h"
#include "frontend/tensors/modes.h"
#include "lang/values/protocols.h"

namespace weft::frontend {
namespace {

// Nested sequences as a shape, and their items in row-major order: numbers, symbolic or not, and tensors of one element.
class Literal {
 public:
  explicit Literal(const Value& data) { add(data, 0); }

  DType inferred_dtype() const {
    std::optional<DType> dtype;
    for (const Value& item : items_) {
      const DType own = item.is_number() ? dtype_for(to_scalar(item)) : Tensor::from(item).dtype();
      dtype = dtype && *dtype != own ? promote_types(*dtype, own) : own;
    }
    return dtype ? *dtype : default_dtype();
  }

  // Constants go in as bytes, and what only a run can give is then written over its place.
  Tensor build(DType dtype, Device device) const {
    if (sizes_.empty() && items_[0].is_number()) return full({}, checked(items_[0], dtype), dtype, device);
    std::string bytes(items_.size() * size_of(dtype), '\0');
    std::vector<size_t> later;
    for (size_t i = 0; i < items_.size(); ++i) {
      if (!items_[i].is_number() || items_[i].is_symbolic()) {
        later.push_back(i);
      } else if (const Scalar number = checked(items_[i], dtype); number.is_float()) {
        runtime::store_float(&bytes[i * size_of(dtype)], dtype, number.as_double());
      } else {
        runtime::store_int(&bytes[i * size_of(dtype)], dtype, number.slot().integer);
      }
    }
    Tensor result = from_bytes(std::move(bytes), sizes_, dtype, device);
    for (const size_t i : later) {
      const Tensor item = Tensor::from(items_[i]);
      run_write({result, Layout{{}, {}, i}},
                item.is_number() ? checked(items_[i], dtype) : alias(item, {{}, {}, item.layout().offset}));
    }
    return result;
  }

 private:
  static Scalar checked(const Value& item, DType dtype) {
    const Scalar number = to_scalar(item);
    // Unlike a fill value, an item that is too large for a float type becomes infinite.
    if (runtime::is_integer(dtype)) check_fits(number, dtype);
    return number;
  }

  void add(const Value& data, size_t depth) {
    if (data.is<lang::Range>()) return add(lang::make_list(lang::collect(data)), depth);
    const auto items = sequence_items(data);
    if (!items) return add_item(data, depth);
    if (depth == sizes_.size() && !shape_complete_) {
      if (depth == kMaxRank) raise(Error::ValueError, "too many dimensions: a tensor has at most {}", kMaxRank);
      sizes_.push_back(items->size());
      shape_complete_ = items->empty();
    }
    if (depth >= sizes_.size()) raise(Error::TypeError, "must be real number, not {}", lang::type_name(data));
    if (!sizes_[depth].same(items->size())) {
      raise(Error::ValueError, "expected sequence of length {} at dim {} (got {})", describe(sizes_[depth]), depth,
            items->size());
    }
    for (const Value& item : *items) add(item, depth + 1);
  }

  void add_item(const Value& item, size_t depth) {
    if (item.is<lang::Str>() || item.is<lang::Bytes>()) {
      raise(depth == 0 ? Error::TypeError : Error::ValueError, "a tensor cannot hold a '{}'", lang::type_name(item));
    }
    if (!item.is_number() && !is_tensor(item)) raise(Error::RuntimeError, "Could not infer dtype of {}", lang::type_name(item));
    if (is_tensor(item) && !expect(equal(Tensor::from(item).element_count(), 1))) {
      raise(Error::ValueError, "only one element tensors can be converted to Python scalars");
    }
    if (depth != sizes_.size()) raise(Error::TypeError, "not a sequence: expected one at dim {}, but got a number", depth);
    shape_complete_ = true;
    items_.push_back(item);
  }

  Sizes sizes_;
  bool shape_complete_ = false;
  std::vector<Value> items_;
};

Tensor tensor_op(const OpArguments& a) {
  const CreationOptions options = is_tensor(a[0]) ? CreationOptions(a, a.tensor(0)) : CreationOptions(a);
  return options.finish(tensor_from_data(a[0], options.dtype, options.device));
}

Tensor as_tensor_op(const OpArguments& a) {
  const std::optional<DType> dtype = a.dtype(1);
  if (!is_tensor(a[0]))
    return tensor_from_data(a[0], dtype, usable_device(a.given(2) ? device_argument(a, 2) : default_device()));
  const Tensor x = a.given(2) ? to_device(a.tensor(0), device_argument(a, 2)) : a.tensor(0);
  return dtype ? convert(x, *dtype) : x;
}

// `weft.Tensor(...)`, `weft.LongTensor(...)` and `x.new(...)` take either sizes or one sequence.
Tensor construct(const OpArguments& a, size_t rest, DType dtype, Device device) {
  const lang::Tuple& given = a[rest].as<lang::Tuple>();
  if (given.size() == 0) return allocate({0}, dtype, device);
  if (given.size() == 1 && is_tensor(given[0])) return convert(Tensor::from(given[0]), dtype);
  if (given.size() == 1 && !given[0].is_number() && lang::type_of(given[0]) != size_class()) {
    return tensor_from_data(given[0], dtype, device);
  }
  return allocate(a.sizes(rest), dtype, device);
}

Value new_tensor_object(const lang::Arguments& arguments) {
  auto* type = arguments[0].as_if<lang::Class>();
  if (type == nullptr || !type->derives_from(tensor_class())) arguments.reject(0, "a subclass of Tensor");
  const Tensor made = construct(OpArguments(arguments), 1, default_dtype(), Device());
  if (type == tensor_class()) return made.value();
  if (made.requires_grad()) raise(Error::NotImplementedError, "a subclass of Tensor cannot take over a tensor's gradient");
  return Tensor::with_geometry(made.geometry(), type).value();
}

Tensor frombuffer_op(const OpArguments& a) {
  if (!a[0].is<lang::Bytes>()) raise(Error::ValueError, "frombuffer() expects bytes, not {}", lang::type_name(a[0]));
  const std::string& bytes = a[0].as<lang::Bytes>().data();
  const std::optional<DType> dtype = a.dtype(1);
  if (!dtype) a.reject(1, "a dtype");
  const auto width = static_cast<int64_t>(size_of(*dtype));
  const int64_t offset = a.integer(3);
  int64_t count = a.integer(2);
  if (count == 0 || offset < 0 || offset >= std::ssize(bytes)) {
    raise(Error::ValueError, "frombuffer(): count ({}) must not be 0, and offset ({}) must lie within the {} bytes", count,
          offset, bytes.size());
  }
  const int64_t available = std::ssize(bytes) - offset;
  if (count < 0 && available % width != 0) {
    raise(Error::ValueError, "buffer length ({} bytes) after offset must be a multiple of element size ({})", available, width);
  }
  if (count > available / width)
    raise(Error::ValueError, "frombuffer(): {} elements of {} bytes do not fit in {} bytes", count, width, available);
  if (count < 0) count = available / width;
  // Kernels rely on a bool being 0 or 1, so those are converted from bytes.
  const DType stored = *dtype == DType::Bool ? DType::UInt8 : *dtype;
  Tensor result = convert(from_bytes(bytes.substr(offset, count * width), {count}, stored, Device()), *dtype);
  if (a.flag(4)) make_trainable(result);
  return result;
}

}  // namespace

Tensor tensor_from_data(const Value& data, std::optional<DType> dtype, Device device) {
  if (is_tensor(data)) {
    const Tensor x = to_device(alias(Tensor::from(data)), device);
    return run_copy(x, {dense_like(x.layout()), dtype.value_or(x.dtype())}, device);
  }
  const Literal literal(data);
  return literal.build(dtype ? *dtype : literal.inferred_dtype(), device);
}

void define_literals(const OpTable& ops) {
  ops.add(kFunction, "tensor", with_options("data"), tensor_op);
  ops.add(kFunction, "as_tensor asarray", "data, dtype=None, device=None", as_tensor_op);
  ops.add(kMethod, "new_tensor", with_options("input, data"), [](const OpArguments& a) {
    const CreationOptions options(a, a.tensor(0));
    return options.finish(tensor_from_data(a[1], options.dtype, options.device));
  });
  ops.add(kMethod, "new", "input, *data",
          [](const OpArguments& a) { return construct(a, 1, a.tensor(0).dtype(), a.tensor(0).device()); });
  ops.add(kFunction, "frombuffer", "buffer, *, dtype, count=-1, offset=0, requires_grad=False", frombuffer_op);
  lang::define_static_method(ops.library.tensor, "__new__(cls, *data)", new_tensor_object, lang::Tracing::KeepsSymbols);
  for (const runtime::DTypeTraits& traits : runtime::kDTypes) {
    if (traits.dtype == DType::UInt16) continue;
    ops.library.define(kFunction, fmt::format("{}(*data)", tensor_type_name(traits.dtype)),
                       [dtype = traits.dtype](const OpArguments& a) { return construct(a, 0, dtype, Device()).value(); });
  }
}

}  // namespace weft::frontend
