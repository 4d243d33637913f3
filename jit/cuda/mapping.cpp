#include "jit/cuda/mapping.h"

#include <algorithm>
#include <bit>
#include <set>

#include "jit/loops/schedule.h"

namespace weft::jit {
namespace {

using Style = Mapping::Style;

constexpr int kVectorBytes = 16;
constexpr int kWidest = 8;
// Below this a kernel's time is all latency, which more threads hide better than wider ones.
constexpr int64_t kFewestVectorized = 1024;
// About as many threads as keep a large GPU's memory busy.
constexpr int64_t kBusyThreads = 65536;
constexpr int kBlockThreads = 128;
// Leaves each thread 128 registers.
constexpr int kMostLanes = 512;
constexpr int kMostChunkLanes = 256;
constexpr int64_t kUsualTurns = 4;
constexpr int64_t kMostUnrolledTurns = 8;
// More copies of the arithmetic would take long to compile, and spill.
constexpr int64_t kMostUnrolledCost = 1600;
// About a barrier's worth of waiting.
constexpr int kLeastBlockCost = 64;
// A size that varies may be small in this call and grow.
constexpr int64_t kLeastVaryingLength = 128;
// Leaves room for a counter's last step.
constexpr int64_t kMostNarrowIndex = 2'000'000'000;
// A warp covers this many vectors by this many rows of a transposition, and so whole sectors of both arrays.
constexpr int64_t kTileVectors = 4;
constexpr int64_t kTileRows = 8;

int power_of_two(int64_t wanted, int most) {
  return static_cast<int>(std::bit_ceil(static_cast<uint64_t>(std::clamp<int64_t>(wanted, 1, most))));
}

template <typename Visit>
void for_each_access(const Kernel& kernel, const Visit& visit) {
  for (const Value& value : kernel.values) {
    if (value.kind == ValueKind::Load) visit(*value.memory, value.index);
  }
  for (const Store& store : kernel.stores) visit(*store.memory, store.index);
}

bool needs_rows(const Kernel& kernel) {
  return kernel.has_rows && std::ranges::any_of(kernel.dimensions, &Dimension::inner) &&
         (std::ranges::count(kernel.values, ValueKind::Reduce, &Value::kind) > 0 ||
          std::ranges::any_of(kernel.stores,
                              [](const Store& store) { return store.per_row || store.kind == StoreKind::Columns; }));
}

Style settle_style(Kernel& kernel) {
  if (std::ranges::count(kernel.stores, StoreKind::Assign, &Store::kind) == std::ssize(kernel.stores)) kernel.chunks.reset();
  if (needs_rows(kernel)) return kernel.rows_are_adjacent() ? Style::Interleaved : Style::Rows;
  const bool shares_row = kernel.chunks && kernel.rank() > 0;
  for (Dimension& dimension : kernel.dimensions) dimension.inner = shares_row;
  for (Store& store : kernel.stores) store.per_row = !shares_row;
  kernel.coalesce();
  return shares_row ? Style::OneRow : Style::Elements;
}

int choose_width(const Kernel& kernel, Style style) {
  if (style == Style::Interleaved || estimate(ir::element_count(kernel.sizes())) < kFewestVectorized) return 1;
  size_t largest = 0;
  for_each_access(kernel, [&](const ir::Buffer& memory, const Index& index) {
    if (index.strides.back().same(1)) largest = std::max(largest, size_of(memory.dtype));
  });
  int width = largest == 0 ? 1 : std::min<int>(kWidest, kVectorBytes / largest);
  const auto fits = [&] {
    return ir::exact_quotient(kernel.dimensions.back().size, width) && int64_t{width} * cost_of(kernel) <= kMostUnrolledCost;
  };
  while (width > 1 && !fits()) width /= 2;
  return width;
}

void list_digits(const Kernel& kernel, Mapping& mapping) {
  for (int d = kernel.rank() - 1; d >= 0; --d) {
    const int64_t step = d == kernel.rank() - 1 ? mapping.width : 1;
    const Dimension& dimension = kernel.dimensions[d];
    const Size extent = step == 1 ? dimension.size : ir::exact_quotient(dimension.size, step).value();
    (dimension.inner ? mapping.inner_digits : mapping.row_digits).push_back({d, extent, step});
  }
}

void tile_transposition(const Kernel& kernel, std::vector<Digit>& digits) {
  const std::optional<int> transposed = kernel.rank() > 1 ? find_transposed(kernel) : std::nullopt;
  if (!transposed) return;
  Digit& along = digits.front();
  Digit& across = *std::ranges::find(digits, *transposed, &Digit::dimension);
  const std::optional<Size> tiles_along = ir::exact_quotient(along.extent, kTileVectors);
  const std::optional<Size> tiles_across = ir::exact_quotient(across.extent, kTileRows);
  if (!tiles_along || !tiles_across) return;
  const std::array tile{Digit{along.dimension, kTileVectors, along.step}, Digit{across.dimension, kTileRows, 1}};
  along = {along.dimension, *tiles_along, along.step * kTileVectors};
  across = {across.dimension, *tiles_across, kTileRows};
  digits.insert(digits.begin(), tile.begin(), tile.end());
}

// Those that do not vary and that varying ones use, if there is enough work in them.
std::vector<ValueId> find_block_values(const Kernel& kernel) {
  const std::vector<uint64_t> variation = find_variation(kernel);
  std::set<ValueId> used;
  int cost = 0;
  for (size_t id = 0; id < kernel.values.size(); ++id) {
    if (variation[id] == 0) cost += cost_of(kernel.values[id]);
    Value::for_each_input(kernel.values[id], [&](ValueId input) {
      if (variation[id] != 0 && variation[input] == 0 && kernel.values[input].kind == ValueKind::Apply) used.insert(input);
    });
  }
  return cost < kLeastBlockCost ? std::vector<ValueId>() : std::vector(used.begin(), used.end());
}

void choose_row_groups(const Kernel& kernel, int64_t rows, int64_t length, Mapping& mapping) {
  if (kernel.chunks) {
    mapping.lanes = power_of_two(length, kMostChunkLanes);
  } else {
    const bool fits_warp = length <= kWarpSize * kMostUnrolledTurns;
    const int usual = fits_warp ? power_of_two(length, kWarpSize) : power_of_two(length / kUsualTurns, kMostLanes);
    mapping.lanes = rows * usual >= kBusyThreads ? usual : power_of_two(length, kMostLanes);
  }
  mapping.groups = mapping.lanes > kWarpSize ? 1 : kBlockThreads / mapping.lanes;
}

void choose_groups(const Kernel& kernel, Mapping& mapping) {
  const int64_t rows = std::max<int64_t>(1, estimate(count_of(mapping.row_digits)));
  const Size inner = count_of(mapping.inner_digits);
  const int64_t length = inner.is_constant() ? inner.constant() : std::max(estimate(inner), kLeastVaryingLength);
  switch (mapping.style) {
    case Style::Elements:
      mapping.block_values = find_block_values(kernel);
      mapping.groups = mapping.block_values.empty() ? kBlockThreads : kMostLanes;
      return;
    case Style::OneRow:
      mapping.lanes = kMostChunkLanes;
      return;
    case Style::Rows:
      choose_row_groups(kernel, rows, length, mapping);
      break;
    case Style::Interleaved:
      mapping.lanes = power_of_two(std::min(length / kUsualTurns, kBusyThreads / rows), kMostLanes / kWarpSize);
      mapping.groups = std::max(kWarpSize, kBlockThreads / mapping.lanes);
  }
  const int64_t turns = (length + mapping.lanes - 1) / mapping.lanes;
  const bool is_short = turns <= kMostUnrolledTurns && turns * mapping.width * cost_of(kernel) <= kMostUnrolledCost;
  if (inner.is_constant() && (is_short || turns == 1)) mapping.turns = std::max<int64_t>(turns, 1);
}

bool has_narrow_indices(const Kernel& kernel) {
  bool is_narrow = ir::known(ir::element_count(kernel.sizes()) <= kMostNarrowIndex);
  for_each_access(kernel, [&](const ir::Buffer& /*memory*/, const Index& index) {
    Size reach = 0;
    for (int d = 0; d < kernel.rank(); ++d) reach += index.strides[d] * kernel.dimensions[d].size;
    for (const Lookup& lookup : index.lookups) reach += lookup.stride * lookup.range;
    is_narrow = is_narrow && ir::known(reach <= kMostNarrowIndex);
  });
  for (const Store& store : kernel.stores) {
    is_narrow = is_narrow && (!kernel.chunks || ir::known(*kernel.chunks * store.chunk_stride <= kMostNarrowIndex / 2));
  }
  return is_narrow;
}

}  // namespace

Size count_of(std::span<const Digit> digits) {
  Size count = 1;
  for (const Digit& digit : digits) count *= digit.extent;
  return count;
}

Mapping map_to_threads(Kernel& kernel) {
  Mapping mapping{.style = settle_style(kernel)};
  mapping.width = choose_width(kernel, mapping.style);
  list_digits(kernel, mapping);
  if (mapping.style == Style::Elements) tile_transposition(kernel, mapping.row_digits);
  choose_groups(kernel, mapping);
  mapping.has_narrow_indices = has_narrow_indices(kernel);
  return mapping;
}

}  // namespace weft::jit
