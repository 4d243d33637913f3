// Picks the arrays to stage, and moves their groups of rows in and out.
#include "jit/cpu/staging.h"

#include <algorithm>
#include <numeric>

#include "jit/loops/schedule.h"

namespace weft::jit {
namespace {

constexpr int64_t kLineElements = 16;
constexpr int64_t kFewestRows = 12;
// A group of longer rows would leave the second-level cache.
constexpr int64_t kLongestRow = 8192;

bool can_stage_rows(const Kernel& kernel, int across) {
  const int64_t length = estimate(kernel.dimensions.back().size);
  return length >= kLineElements && length <= kLongestRow && estimate(kernel.dimensions[across].size) >= kFewestRows;
}

bool can_stage(const ir::Buffer* memory, const Index& index, int across) {
  return memory != nullptr && size_of(memory->dtype) == sizeof(float) && index.lookups.empty() && index.strides[across].same(1) &&
         estimate(index.strides.back()) > kLongestStep;
}

// Each round interleaves the first half of the vectors with the second.
std::vector<Term> transposed(std::vector<Term> square) {
  const auto side = std::ssize(square);
  std::vector<int64_t> positions(side);
  for (int64_t done = 1; done < side; done *= 2) {
    std::vector<Term> next;
    for (int64_t i = 0; i < side; ++i) {
      for (int64_t lane = 0; lane < side; ++lane) positions[lane] = (lane % 2 * side) + (i % 2 * side / 2) + (lane / 2);
      next.push_back(pick_lanes(square[i / 2], square[(side + i) / 2], positions));
    }
    square = std::move(next);
  }
  return square;
}

}  // namespace

void prefer_staged_rows(Kernel& kernel) {
  const std::optional<int> across = kernel.has_rows ? std::nullopt : find_transposed(kernel);
  if (!across || !can_stage_rows(kernel, *across)) return;
  const auto is_served = [&](const auto& access) {
    return access.memory == nullptr || estimate(access.index.strides.back()) <= kLongestStep ||
           can_stage(access.memory, access.index, *across);
  };
  if (!std::ranges::all_of(kernel.values, is_served) || !std::ranges::all_of(kernel.stores, is_served)) return;
  kernel.move_last(*across);
  kernel.move_last(kernel.rank() - 2);
  kernel.dimensions.back().inner = true;
  kernel.has_rows = true;
}

Staging::Staging(const Kernel& kernel, Code& code, Evaluator& values, int lanes)
    : kernel_(kernel), code_(code), values_(values), lanes_(lanes), side_(vector_bytes(code.vector_level) / int{sizeof(float)}) {
  const int across = kernel.rank() - 2;
  if (across < 0 || !kernel.dimensions.back().inner || kernel.dimensions.back().tile > 0) return;
  if (std::ranges::count(kernel.dimensions, true, &Dimension::inner) > 1 || !can_stage_rows(kernel, across)) return;
  // An odd number of cache lines, so that the rows fall into different sets.
  pitch_ = ir::floor_divide(kernel.dimensions.back().size + (kLineElements - 1), 2 * kLineElements) * (2 * kLineElements) +
           kLineElements;
  for (ValueId id = 0; id < std::ssize(kernel.values); ++id) {
    const Value& value = kernel.values[id];
    if (can_stage(value.memory, value.index, across)) loads_.emplace_back(id, add(value.memory, value.index));
  }
  for (const Store& store : kernel.stores) {
    if (store.kind == StoreKind::Assign && can_stage(store.memory, store.index, across))
      stores_.push_back(add(store.memory, store.index));
  }
}

Staging::Array Staging::add(const ir::Buffer* memory, const Index& index) {
  const Array array{memory, &index, scratch_bytes_};
  scratch_bytes_ += pitch_ * (side_ * int64_t{sizeof(float)});
  return array;
}

Term Staging::row_in_group() { return values_.position_along(kernel_.rank() - 2) & code_.integer(side_ - 1); }

Place Staging::staged(const Array& array, const Term& row, const Term& column, int lanes) {
  const DType dtype = array.memory->dtype;
  const Term start = advance(code_.parameter("%scratch", Element::Pointer), values_.size(array.offset), DType::UInt8);
  return {.dtype = dtype, .pointer = advance(advance(start, row * values_.size(pitch_), dtype), column, dtype), .lanes = lanes};
}

// The group's elements in one column. The last column stands in for those beyond it.
Place Staging::column_in_memory(const Array& array, const Term& column, const Term& mask) {
  Index first = *array.index;
  first.strides.back() = 0;
  const DType dtype = array.memory->dtype;
  const Term start = advance(values_.locate(array.memory, first).pointer, code_.integer(0) - row_in_group(), dtype);
  const Term within = intrinsic("smin", {column, values_.size(kernel_.dimensions.back().size - 1)});
  return {.dtype = dtype,
          .pointer = advance(start, within * values_.size(array.index->strides.back()), dtype),
          .lanes = side_,
          .mask = mask};
}

Term Staging::rows_below(const Term& count) {
  std::vector<int64_t> rows(side_);
  std::iota(rows.begin(), rows.end(), 0);
  const Term bounded = intrinsic("smax", {intrinsic("smin", {count, code_.integer(side_)}), code_.integer(0)});
  return compare("icmp slt", code_.vector(rows, Element::I32), cast("trunc", bounded, Element::I32));
}

void Staging::for_each_square(const Term& condition, absl::FunctionRef<void(const Term&)> body) {
  code_.loop(code_.integer(0), select(condition, values_.size(kernel_.dimensions.back().size), code_.integer(0)), side_, body);
}

void Staging::enter_row(const Term& row, const Term& begin) {
  if (loads_.empty()) return;
  const int across = kernel_.rank() - 2;
  const Term starts_group = compare("icmp eq", row_in_group(), code_.integer(0)) | compare("icmp eq", row, begin);
  const Term mask = rows_below(values_.size(kernel_.dimensions[across].size) - (values_.position_along(across) - row_in_group()));
  for (const auto& [id, array] : loads_) {
    for_each_square(starts_group, [&](const Term& column) {
      std::vector<Term> square;
      for (int i = 0; i < side_; ++i) square.push_back(load(column_in_memory(array, column + code_.integer(i), mask), true));
      square = transposed(std::move(square));
      for (int i = 0; i < side_; ++i) store(staged(array, code_.integer(i), column, side_), square[i]);
    });
  }
}

void Staging::leave_row(const Term& row, const Term& begin, const Term& end) {
  if (stores_.empty()) return;
  const int across = kernel_.rank() - 2;
  const Term one = code_.integer(1), done = row_in_group() + one;
  const Term ends_group = compare("icmp eq", done, code_.integer(side_)) | compare("icmp eq", row + one, end) |
                          compare("icmp eq", values_.position_along(across) + one, values_.size(kernel_.dimensions[across].size));
  // The group's rows before `begin` are another call's.
  const Term mask = rows_below(done) ^ rows_below(row_in_group() - (row - begin));
  for (const Array& array : stores_) {
    for_each_square(ends_group, [&](const Term& column) {
      std::vector<Term> square;
      for (int i = 0; i < side_; ++i) square.push_back(load(staged(array, code_.integer(i), column, side_), true));
      square = transposed(std::move(square));
      // Backward, so that the last column's own values come after those for which it stands in.
      for (int i = side_ - 1; i >= 0; --i) store(column_in_memory(array, column + code_.integer(i), mask), square[i]);
    });
  }
}

void Staging::define_loads() {
  for (const auto& [id, array] : loads_) {
    values_.define(id, load(staged(array, row_in_group(), values_.position_along(kernel_.rank() - 1), lanes_), true));
  }
}

std::optional<Place> Staging::place_of(const Store& store) {
  const auto found = std::ranges::find(stores_, &store.index, &Array::index);
  if (found == stores_.end()) return std::nullopt;
  Place place = staged(*found, row_in_group(), values_.position_along(kernel_.rank() - 1), lanes_);
  place.mask = values_.mask;
  return place;
}

}  // namespace weft::jit
