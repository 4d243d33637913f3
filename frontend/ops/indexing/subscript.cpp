// Reads a subscript by PyTorch's rules: ints and slices apply first, and the arrays broadcast together.
#include "frontend/ops/indexing/subscript.h"

#include <algorithm>

#include "frontend/binding/wrappers.h"
#include "frontend/ops/creation/options.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/pointwise.h"
#include "frontend/ops/shapes.h"
#include "frontend/ops/shapes/window.h"
#include "frontend/ops/structural.h"
#include "frontend/tensors/execute.h"
#include "lang/values/protocols.h"

namespace weft::frontend {
namespace {

using lang::Tag;
using Items = absl::InlinedVector<Value, 6>;

bool is_ellipsis(const Value& item) { return item.tag() == Tag::Ellipsis; }
bool is_int(const Value& item) { return item.is_int() || item.tag() == Tag::SymbolicInt; }
bool is_sequence(const Value& item) { return item.is<lang::List>() || item.is<lang::Tuple>() || item.is<lang::Range>(); }
bool is_mask(const Tensor& index) { return index.dtype() == DType::Bool || index.dtype() == DType::UInt8; }

// A short list with anything but numbers in it stands for a tuple, as it once did in NumPy.
bool stands_for_tuple(const Value& key) {
  constexpr size_t kLongest = 31;
  auto* list = key.as_if<lang::List>();
  if (list == nullptr || list->size() > kLongest) return false;
  return std::any_of(list->items().begin(), list->items().end(), [](const Value& item) { return !item.is_number(); });
}

// The subscript's items, with sequences and bools made tensors.
Items items_of(const Value& key) {
  const std::span<const Value> given = key.is<lang::Tuple>() || stands_for_tuple(key) ? *sequence_items(key) : std::span(&key, 1);
  Items items(given.begin(), given.end());
  for (Value& item : items) {
    if (!is_sequence(item) && !item.is_bool() && item.tag() != Tag::SymbolicBool) continue;
    const Tensor array = tensor_from_data(item, std::nullopt, Device());
    item = (array.is_floating() ? convert(array, DType::Int64) : array).value();
  }
  return items;
}

int dims_taken_by(const Value& item) {
  if (item.is_none() || is_ellipsis(item)) return 0;
  if (!is_tensor(item)) return 1;
  const Tensor index = Tensor::from(item);
  return is_mask(index) ? index.rank() : 1;
}

Size slice_field(const Value& field) {
  if (is_int(field)) return to_scalar(field).as_size();
  if (is_tensor(field) && !is_wrapper(field)) {
    const Tensor x = Tensor::from(field);
    if (!x.is_floating() && expect(equal(x.element_count(), 1))) return read_item(x).as_size();
  }
  return lang::to_int(field, lang::Use::Index);
}

// A bound such as `sys.maxsize` is brought to where arithmetic on it cannot overflow, which is still past the end of any memory.
std::optional<Size> tamed(const std::optional<Size>& bound) {
  constexpr int64_t kFar = int64_t{1} << 61;
  return bound && bound->is_constant() ? Size(std::clamp(bound->constant(), -kFar, kFar)) : bound;
}

// `if_true` or `if_false`. A bound that changes between calls seldom changes sides, and guarding on its side keeps a length
// such as (p + 1) - p constant. A bound from data cannot be guarded on, and a constant one must let the size vary freely.
Size choose(bool guards, const Condition& condition, const Size& if_true, const Size& if_false) {
  if (guards && !ir::depends_on_data(condition)) return decide(condition, "a slice") ? if_true : if_false;
  return ir::select(condition, if_true, if_false);
}

Size at_least_zero(bool guards, const Size& n) {
  return guards && !ir::depends_on_data(n) ? choose(true, n < 0, 0, n) : max(n, 0);
}

// Where a slice starts and how many positions it spans, before its step.
std::pair<Size, Size> clamp_bounds(const std::optional<Size>& start, const std::optional<Size>& stop, const Size& size) {
  const auto varies = [](const std::optional<Size>& bound) {
    return bound && !bound->is_constant() && !ir::depends_on_data(*bound);
  };
  Size first = 0;
  if (start) {
    const bool guards = varies(start);
    first = known(*start >= 0) ? *start : at_least_zero(guards, *start + choose(guards, *start < 0, size, 0));
  }
  Size end = size;
  if (stop && known(*stop < 0)) {
    end = *stop + size;
  } else if (stop) {
    const bool guards = varies(stop) && !ir::depends_on_data(size);
    end = known(*stop >= 0) ? *stop : *stop + choose(guards, *stop < 0, size, 0);
    end = guards ? choose(true, end <= size, end, size) : min(end, size);
  }
  const bool guards = varies(start) || varies(stop);
  const Size length = at_least_zero(guards, end - first);
  return {varies(start) ? choose(true, first <= size, first, size) : min(first, size), length};
}

}  // namespace

Subscript::Subscript(const Tensor& x, const Value& key) : x_(x) {
  const Items items = items_of(key);
  int taken = 0;
  for (const Value& item : items) taken += dims_taken_by(item);
  if (taken > x.rank()) {
    if (x.rank() == 0 && is_int(key))
      raise(Error::IndexError, "invalid index of a 0-dim tensor. Use `tensor.item()` to convert it to a number");
    raise(Error::IndexError, "too many indices for tensor of dimension {}", x.rank());
  }
  int untaken = x.rank() - taken;
  for (const Value& item : items) add(item, is_ellipsis(item) ? std::exchange(untaken, 0) : 0);
}

void Subscript::add(const Value& item, int ellipsis_dims) {
  if (is_int(item)) return add_position(to_scalar(item).as_size());
  if (item.is<lang::Slice>()) return add_slice(item);
  if (item.is_none()) return cuts_.push_back({Cut::NewDimension, view_dim_++});
  if (is_tensor(item)) return add_array(Tensor::from(item));
  if (is_ellipsis(item)) {
    source_dim_ += ellipsis_dims;
    view_dim_ += ellipsis_dims;
    return;
  }
  if (lang::type_of(item)->lookup(lang::intern("__index__")) == nullptr) {
    raise(item.is<lang::Str>() ? Error::TypeError : Error::IndexError,
          "only integers, slices (`:`), ellipsis (`...`), None and long or bool tensors are valid indices (got {})",
          lang::type_name(item));
  }
  add_position(lang::to_int(item, lang::Use::Index));
}

void Subscript::add_position(const Size& index) {
  cuts_.push_back({Cut::Select, view_dim_, wrap_index(index, x_.size(source_dim_), source_dim_)});
  ++source_dim_;
}

void Subscript::add_slice(const Value& slice) {
  const auto field = [&](uint32_t index) {
    const Value value = slice.as<lang::Slice>().get(index);
    return value.is_none() ? std::nullopt : std::optional(slice_field(value));
  };
  const std::optional<Size> start = tamed(field(lang::Slice::kStart));
  const std::optional<Size> stop = tamed(field(lang::Slice::kStop));
  const std::optional<Size> step = field(lang::Slice::kStep);
  if (step && !expect(*step > 0)) raise(Error::ValueError, "step must be greater than zero");
  if (start || stop || step) {
    const auto [first, span] = clamp_bounds(start, stop, x_.size(source_dim_));
    const Size length = step ? ir::floor_divide(span - 1, *step) + 1 : span;
    // A step that is never taken may be too large to multiply a stride by.
    const bool steps = step && !(known(length <= 1) && known(*step > INT32_MAX));
    cuts_.push_back({Cut::Slice, view_dim_, first, length, steps ? *step : Size(1)});
  }
  ++source_dim_;
  ++view_dim_;
}

void Subscript::add_array(const Tensor& index) {
  if (is_mask(index)) {
    for (int dim = 0; dim < index.rank(); ++dim) {
      if (expect(equal(index.size(dim), x_.size(source_dim_ + dim)))) continue;
      raise(Error::IndexError,
            "The shape of the mask {} at index {} does not match the shape of the indexed tensor {} at index {}",
            describe(index.sizes()), dim, describe(x_.sizes()), source_dim_ + dim);
    }
    // A 0-d mask keeps or drops a new dimension.
    if (index.rank() == 0) cuts_.push_back({Cut::NewDimension, view_dim_});
    arrays_.push_back({convert(index.rank() == 0 ? unsqueeze(index, 0) : index, DType::Bool), view_dim_});
    source_dim_ += index.rank();
    view_dim_ += arrays_.back().index.rank();
    return;
  }
  if (index.rank() == 0 && !index.is_floating() && index.device().type != DeviceType::Meta)
    return add_position(read_item(index).as_size());
  if (index.dtype() != DType::Int64 && index.dtype() != DType::Int32) {
    raise(Error::IndexError, "tensors used as indices must be long, int, byte or bool tensors");
  }
  arrays_.push_back({index, view_dim_++});
  ++source_dim_;
}

Layout Subscript::cut(Layout layout) const {
  for (const Cut& cut : cuts_) {
    if (cut.kind == Cut::Select) {
      select_layout(layout, cut.dim, cut.start);
    } else if (cut.kind == Cut::NewDimension) {
      unsqueeze_layout(layout, cut.dim);
    } else {
      narrow_layout(layout, cut.dim, cut.start, cut.length);
      layout.strides[cut.dim] *= cut.step;
    }
  }
  return layout;
}

Tensor Subscript::view() const {
  if (cuts_.empty()) return x_;
  if (cuts_.size() == 1 && cuts_[0].kind == Cut::NewDimension) return unsqueeze(x_, cuts_[0].dim);
  return view_window(x_, cuts_.back().kind == Cut::Select ? kSelectRule : kSliceRule,
                     [&](Layout layout) { return cut(std::move(layout)); });
}

Lookup Subscript::lookup(const Tensor& view) const {
  Lookup lookup{{}, DimensionList(view.rank()), {}};
  for (const auto& [index, first] : arrays_) {
    int dim = first;
    for (const Tensor& positions :
         is_mask(index) ? true_positions(index) : Tensors{checked_index(index, view.size(dim), true, dim)}) {
      lookup.follows[dim++] = Lookup::kIndexed;
      lookup.indices.push_back(positions);
    }
  }
  Sizes common = lookup.indices[0].sizes();
  for (const Tensor& index : lookup.indices) {
    try {
      common = broadcast_sizes(common, index.sizes());
    } catch (const lang::Raised&) {
      raise(Error::IndexError, "shape mismatch: indexing tensors could not be broadcast together with shapes {}, {}",
            describe(common), describe(index.sizes()));
    }
  }
  // The arrays' shape takes the place of the dimensions that they index where those are adjacent, and otherwise goes first.
  const auto first = lookup.follows.begin() + arrays_[0].dim;
  const bool adjacent = std::all_of(first, first + std::ssize(lookup.indices), [](int dim) { return dim == Lookup::kIndexed; });
  const int place = adjacent ? arrays_[0].dim : 0;
  for (int dim = 0; dim < view.rank(); ++dim) {
    if (dim == place) lookup.shape.insert(lookup.shape.end(), common.begin(), common.end());
    if (lookup.follows[dim] == Lookup::kIndexed) continue;
    lookup.follows[dim] = static_cast<int>(lookup.shape.size());
    lookup.shape.push_back(view.size(dim));
  }
  for (Tensor& index : lookup.indices) {
    Sizes padded = index.sizes();
    padded.resize(padded.size() + lookup.shape.size() - place - common.size(), 1);
    if (std::ssize(padded) > index.rank()) index = reshape(index, padded);
  }
  return lookup;
}

Tensor Subscript::lone_mask(const Tensor& view) const {
  if (arrays_.size() != 1 || !is_mask(arrays_[0].index)) return {};
  Sizes padded = arrays_[0].index.sizes();
  padded.resize(view.rank() - arrays_[0].dim, 1);
  return to_device(reshape(arrays_[0].index, padded), view.device());
}

}  // namespace weft::frontend
