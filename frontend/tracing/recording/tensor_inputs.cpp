// Takes the shape and the memory of an older tensor into a trace.
#include <algorithm>

#include "frontend/tracing/recording/inputs.h"
#include "lang/values/class.h"

namespace weft::frontend {
namespace {

// Apart from the numbers of the tensor's fields.
enum Part : uint8_t { kSizes = 100, kStrides, kDistance, kStorage };

PathName name_of(PathName tensor, Part part, const Layout& layout, int dim) { return tensor / part / layout.rank() / dim; }

}  // namespace

Layout Inputs::adopt_geometry(TensorObject& tensor) {
  const Origin& origin = origin_of(tensor);
  const Geometry& actual = tensor.raw_geometry;
  adopt_mutable(*actual.storage, origin.access(Access::Way::Storage), origin.name / kStorage);

  GeometryGuard guard{.dtype = actual.dtype, .device = actual.storage->device};
  const bool all_dynamic = dynamic_ == true && !tensor.type()->derives_from(parameter_class());
  Layout seen;
  for (int dim = 0; dim < actual.layout.rank(); ++dim) {
    const int64_t size = actual.layout.sizes[dim].constant();
    const PathName name = name_of(origin.name, kSizes, actual.layout, dim);
    if (all_dynamic || (tensor.dynamic_dims >> dim & 1) != 0) history_.mark_varying(name);
    const bool is_symbolic = dynamic_ != false && history_.has_varied(name, size);
    seen.sizes.push_back(adopt_extent(size, is_symbolic, {.low = 0}, guard.sizes.emplace_back()));
  }
  adopt_strides(actual.layout, origin.name, seen, guard);
  adopt_offset(actual, origin.name, seen, guard);

  guards_.steps.push_back({.access = origin.access(Access::Way::Itself),
                           .test = Guard::Test::Geometry,
                           .target = static_cast<uint32_t>(guards_.geometries.size())});
  guards_.geometries.push_back(std::move(guard));
  return seen;
}

bool Inputs::mark_dynamic(TensorObject& tensor, int dim) {
  history_.mark_varying(name_of(origin_of(tensor).name, kSizes, tensor.raw_geometry.layout, dim));
  return dynamic_ != false;
}

Size Inputs::adopt_extent(int64_t value, bool is_symbolic, ir::Interval range, Extent& extent) {
  extent.constant = value;
  if (!is_symbolic) return value;
  const Scalar symbol = new_symbol('s', value, range);
  extent.slot = slot_of(symbol);
  return symbol.as_size();
}

void Inputs::adopt_strides(const Layout& actual, PathName name, Layout& seen, GeometryGuard& guard) {
  const bool is_empty = ir::element_count(actual.sizes).same(0);
  const bool has_symbolic_size = !std::ranges::all_of(seen.sizes, &Size::is_constant);
  if (const auto order = ir::dense_order(is_empty ? ir::contiguous_layout(actual.sizes) : actual)) {
    guard.dense_order = *order;
    seen.strides = has_symbolic_size ? ir::dense_layout(seen.sizes, *order).strides : actual.strides;
    return;
  }
  // The strides of a slice tend to change with the sizes.
  for (int dim = 0; dim < actual.rank(); ++dim) {
    const int64_t stride = actual.strides[dim].constant();
    const bool has_varied = dynamic_ != false && history_.has_varied(name_of(name, kStrides, actual, dim), stride);
    const bool is_symbolic = stride > 1 && (has_varied || has_symbolic_size);
    seen.strides.push_back(adopt_extent(stride, is_symbolic, {.low = 1}, guard.strides.emplace_back()));
  }
}

// The graph sees only distances from the first tensor in each storage, so slices of one data set share a graph.
void Inputs::adopt_offset(const Geometry& actual, PathName name, Layout& seen, GeometryGuard& guard) {
  Storage& storage = *actual.storage;
  guard.is_first = storage.traced_origin.is_constant();
  if (guard.is_first) {
    storages_.emplace_back(&storage);
    storage.traced_origin = new_symbol('o', actual.layout.offset, {.low = 0}).as_size();
  }
  if (guard.is_first && storage.device.type != DeviceType::Meta) {
    guard.input = graph_.inputs.size();
    storage.traced = graph_.inputs.emplace_back(graph_.add_buffer(actual.dtype, storage.device, seen));
  }
  guard.origin_slot = slot_of(storage.traced_origin);
  const int64_t distance = actual.layout.offset.constant() - storage.traced_origin.expression()->hint.integer;
  const bool is_symbolic = !guard.is_first && history_.has_varied(name / kDistance, distance);
  seen.offset = storage.traced_origin + adopt_extent(distance, is_symbolic, {}, guard.distance);
}

}  // namespace weft::frontend
