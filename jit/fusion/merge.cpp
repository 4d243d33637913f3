// Lines up the loops of two kernels, checks their accesses for hazards, and joins them.
#include "jit/fusion/merge.h"

#include <algorithm>
#include <cstdlib>

namespace weft::jit {
namespace {

// Larger kernels compile slowly, spill registers, and stream more arrays than a prefetcher follows.
constexpr size_t kMostValues = 256;
constexpr int kMostCost = 600;
constexpr int kMostLoads = 32;

struct Alignment {
  absl::InlinedVector<int, 4> places;  // for each dimension of the later kernel, the earlier one's
  bool per_row = false;                // the later kernel runs once for each of the earlier one's rows
};

// Splits dimensions of both kernels until they pair off.
std::optional<Alignment> align(Kernel& kernel, Kernel& later, bool per_row) {
  int ours = 0;
  Alignment alignment{.per_row = per_row};
  const auto skip_inner = [&] {
    while (per_row && ours < kernel.rank() && kernel.dimensions[ours].inner) ++ours;
  };
  for (int theirs = 0; theirs < later.rank(); ++theirs, ++ours) {
    skip_inner();
    if (ours == kernel.rank()) return std::nullopt;
    const Size a = kernel.dimensions[ours].size;
    const Size b = later.dimensions[theirs].size;
    if (!a.same(b)) {
      const std::optional<Size> rest_of_ours = ir::exact_quotient(a, b);
      const std::optional<Size> rest_of_theirs = ir::exact_quotient(b, a);
      if (!rest_of_ours && !rest_of_theirs) return std::nullopt;
      rest_of_ours ? kernel.split(ours, *rest_of_ours) : later.split(theirs, *rest_of_theirs);
    }
    if (kernel.has_rows && later.has_rows && kernel.dimensions[ours].inner != later.dimensions[theirs].inner) return std::nullopt;
    alignment.places.push_back(ours);
  }
  skip_inner();
  return ours == kernel.rank() ? std::optional(alignment) : std::nullopt;
}

std::optional<Alignment> align(Kernel& kernel, Kernel& later) {
  const Size count = ir::element_count(later.sizes());
  if (count.same(ir::element_count(kernel.sizes()))) return align(kernel, later, false);
  Size rows = 1;
  for (const Dimension& dimension : kernel.dimensions) rows *= dimension.inner ? 1 : dimension.size;
  // Chunks that suit a total over the rows are too few for the rows' own work.
  if (kernel.has_rows && !later.has_rows && !later.chunks && count.same(rows)) return align(kernel, later, true);
  return std::nullopt;
}

void adopt_loops(Kernel& later, const Kernel& kernel, const Alignment& alignment) {
  if (!alignment.per_row) return;
  const auto spread = [&](Index& index) {
    ir::Sizes strides(kernel.dimensions.size(), 0);
    for (size_t d = 0; d < alignment.places.size(); ++d) strides[alignment.places[d]] = index.strides[d];
    index.strides = strides;
  };
  for (Value& value : later.values) {
    if (value.has_index()) spread(value.index);
  }
  for (Store& store : later.stores) {
    spread(store.index);
    store.per_row = true;
  }
}

// True for two equal blocks side by side, such as the halves of a concatenation: the small strides sweep a block, the offsets
// differ by at least a block, and both blocks fit in a period of which the large strides are multiples.
bool are_disjoint(const Index& a, const Index& b, const Kernel& kernel) {
  const Size difference = a.offset - b.offset;
  if (!a.lookups.empty() || !b.lookups.empty() || !difference.is_constant() || !ir::same(a.strides, b.strides)) return false;
  const int64_t distance = std::abs(difference.constant());
  int64_t block = 1;
  std::vector<Size> large;
  for (int d = 0; d < kernel.rank(); ++d) {
    const Size& stride = a.strides[d];
    const Size& size = kernel.dimensions[d].size;
    if (stride.same(0)) continue;
    if (!stride.is_constant() || stride.constant() > distance) {
      large.push_back(stride);
    } else if (size.is_constant()) {
      block += stride.constant() * (size.constant() - 1);
    } else {
      return false;
    }
  }
  const auto is_period = [&](const Size& period) {
    return ir::known(period >= distance + block) &&
           std::ranges::all_of(large, [&](const Size& stride) { return ir::exact_quotient(stride, period).has_value(); });
  };
  return block <= distance && (large.empty() || std::ranges::any_of(large, is_period));
}

// Whether an access may share a kernel with a store: each iteration must see only its own element of what is stored.
bool is_safe(const Store& store, const ir::Buffer* memory, const Index& index, const Kernel& kernel) {
  if (store.memory != memory) return true;
  return store.kind == StoreKind::Assign && (store.index.same(index) || are_disjoint(store.index, index, kernel));
}

bool has_hazard(const Kernel& kernel, const Kernel& later) {
  const auto loads_safely = [&](const Kernel& reader, const Store& store) {
    return std::ranges::all_of(reader.values,
                               [&](const Value& value) { return is_safe(store, value.memory, value.index, kernel); });
  };
  for (const Store& store : kernel.stores) {
    if (!loads_safely(later, store)) return true;
  }
  for (const Store& store : later.stores) {
    if (!store.in_place) continue;
    const auto stores_safely = [&](const Store& earlier) { return is_safe(earlier, store.memory, store.index, kernel); };
    if (!loads_safely(kernel, store) || !std::ranges::all_of(kernel.stores, stores_safely)) return true;
  }
  return false;
}

bool is_too_large(const Kernel& kernel, const Kernel& later) {
  const auto is_load = [](const Value& value) { return value.kind == ValueKind::Load; };
  return kernel.values.size() + later.values.size() > kMostValues || kernel.stores.size() > kMostValues ||
         cost_of(kernel) + cost_of(later) > kMostCost || std::ranges::count_if(kernel.values, is_load) > kMostLoads;
}

bool chunks_agree(const Kernel& kernel, const Kernel& later) {
  if (!kernel.chunks && !later.chunks) return true;
  if (kernel.rows_are_adjacent() || later.rows_are_adjacent()) return false;
  return !kernel.chunks || !later.chunks || kernel.chunks->same(*later.chunks);
}

Store* find_store(Kernel& kernel, const ir::Buffer* memory, const Index& index) {
  const auto found =
      std::ranges::find_if(kernel.stores, [&](const Store& store) { return store.memory == memory && store.index.same(index); });
  return found == kernel.stores.end() ? nullptr : &*found;
}

void append(Kernel& kernel, Kernel& later) {
  std::vector<ValueId> renamed;
  for (Value& value : later.values) {
    Value::for_each_input(value, [&](ValueId& input) { input = renamed[input]; });
    const Store* source = value.kind == ValueKind::Load ? find_store(kernel, value.memory, value.index) : nullptr;
    renamed.push_back(source != nullptr ? source->value : kernel.add(std::move(value)));
  }
  for (Store& store : later.stores) {
    store.value = renamed[store.value];
    if (Store* replaced = find_store(kernel, store.memory, store.index)) {
      *replaced = std::move(store);
    } else {
      kernel.stores.push_back(std::move(store));
    }
  }
  if (later.has_rows) kernel.dimensions = later.dimensions;
  kernel.has_rows = kernel.has_rows || later.has_rows;
  if (later.chunks) kernel.chunks = later.chunks;
}

}  // namespace

bool try_merge(Kernel& kernel, Kernel later) {
  if (kernel.device != later.device || is_too_large(kernel, later) || !chunks_agree(kernel, later)) return false;
  const std::optional<Alignment> alignment = align(kernel, later);
  if (alignment) adopt_loops(later, kernel, *alignment);
  const bool merges = alignment && !has_hazard(kernel, later);
  if (merges) append(kernel, later);
  kernel.coalesce();
  return merges;
}

}  // namespace weft::jit
