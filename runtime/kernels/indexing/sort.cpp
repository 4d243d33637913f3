// Stable sorts and top-k. Every dtype and both directions become integer keys that sort upward.
#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "runtime/kernels/kernels.h"
#include "runtime/kernels/loops/lines.h"
#include "runtime/kernels/loops/scratch.h"
#include "runtime/kernels/loops/target.h"
#include "runtime/kernels/loops/vector.h"

WEFT_BEGIN_AVX2
namespace weft::runtime::kernels {
namespace {

constexpr int64_t kCostPerElement = 16;
constexpr int kVectorBytes = 32;
// Up to this many vectors of keys, comparing all pairs beats a radix sort, since it takes no branch on data.
constexpr int64_t kMostRankedVectors = 24;
constexpr int64_t kFewestGroups = 16;
constexpr int kDigitBits = 8;
constexpr int kDigits = 1 << kDigitBits;

template <typename Key>
constexpr int64_t kLanes = kVectorBytes / sizeof(Key);

// With room to read a whole vector from any key on. A position has its key's type, so that the two fill one word or two.
template <typename Key>
class Keys : public ScratchArray<Key> {
 public:
  explicit Keys(int64_t count) : ScratchArray<Key>(count + kLanes<Key>) {
    vector_at<kVectorBytes>(this->data() + count).value = {};
  }
};

// Both zeros get one key, and so do all NaNs.
template <typename Key>
Key key_of_float(Key bits) {
  using Float = std::conditional_t<sizeof(Key) == sizeof(float), float, double>;
  constexpr Key kInfinity = std::bit_cast<Key>(std::numeric_limits<Float>::infinity());
  const Key magnitude = bits & std::numeric_limits<Key>::max();
  if (magnitude > kInfinity) return kInfinity + 1;
  return bits < 0 ? -magnitude : magnitude;
}

template <typename Key>
void read_keys(Key* keys, const Matrix& line, int64_t length, bool descending) {
  const bool floating = is_floating(line.dtype);
  constexpr DType kFloat = sizeof(Key) == sizeof(float) ? DType::Float32 : DType::Float64;
  constexpr DType kInteger = sizeof(Key) == sizeof(int32_t) ? DType::Int32 : DType::Int64;
  copy_matrix({keys, floating ? kFloat : kInteger}, line, 1, length);
  const Key flip = descending ? -1 : 0;
  WEFT_INDEPENDENT
  for (int64_t i = 0; i < length; ++i) keys[i] = (floating ? key_of_float(keys[i]) : keys[i]) ^ flip;
}

// A key's place is the number of keys that precede it. Each lane counts for one key, and a true comparison is -1.
template <typename Key>
void sort_by_rank(const Key* keys, int64_t length, Key* order) {
  using V = Vector<Key, kVectorBytes>;
  V lanes{};
  for (Key lane = 0; lane < kLanes<Key>; ++lane) lanes[lane] = lane;
  for (int64_t first = 0; first < length; first += kLanes<Key>) {
    const V ours = vector_at<kVectorBytes>(keys + first).value;
    const int64_t end = std::min(first + kLanes<Key>, length);
    V ranks = V{} + static_cast<Key>(first);
#pragma unroll 4
    for (int64_t j = 0; j < first; ++j) ranks += ours < keys[j];
    for (int64_t j = first; j < end; ++j) ranks -= (ours > keys[j]) | ((ours == keys[j]) & (lanes > static_cast<Key>(j - first)));
#pragma unroll 4
    for (int64_t j = end; j < length; ++j) ranks -= ours > keys[j];
    for (int64_t i = first; i < end; ++i) order[ranks[i - first]] = static_cast<Key>(i);
  }
}

// Skips the bits in which all keys agree.
template <typename Key>
void sort_by_digits(const Key* keys, int64_t length, Key* order) {
  using Bits = std::make_unsigned_t<Key>;
  struct Entry {
    Bits key;
    Key position;
  };
  const ScratchArray<Entry> room(2 * length);
  Entry *entries = room.data(), *spare = entries + length;
  Key least = keys[0];
  for (int64_t i = 0; i < length; ++i) least = std::min(least, keys[i]);
  Bits differing = 0;
  for (int64_t i = 0; i < length; ++i) {
    entries[i] = {static_cast<Bits>(keys[i]) - static_cast<Bits>(least), static_cast<Key>(i)};
    differing |= entries[i].key;
  }
  while (differing != 0) {
    const int shift = std::countr_zero(differing);
    differing &= ~(Bits{kDigits - 1} << shift);
    const auto digit = [shift](const Entry& entry) { return (entry.key >> shift) % kDigits; };
    // Each half has counters of its own, so that a run of equal digits does not wait for a single one.
    std::array<Key, kDigits> front{}, back{};
    const int64_t half = length / 2;
    for (int64_t i = 0; i < half; ++i) ++front[digit(entries[i])], ++back[digit(entries[half + i])];
    if (length % 2 != 0) ++back[digit(entries[length - 1])];
    for (Key d = 0, start = 0; d < kDigits; ++d) {
      start += std::exchange(front[d], start);
      start += std::exchange(back[d], start);
    }
    for (int64_t i = 0; i < half; ++i) {
      const Entry first = entries[i], second = entries[half + i];
      spare[front[digit(first)]++] = first;
      spare[back[digit(second)]++] = second;
    }
    if (length % 2 != 0) spare[back[digit(entries[length - 1])]] = entries[length - 1];
    std::swap(entries, spare);
  }
  for (int64_t i = 0; i < length; ++i) order[i] = entries[i].position;
}

template <typename Key>
void sort_all(const Key* keys, int64_t length, Key* order) {
  (length <= kMostRankedVectors * kLanes<Key> ? sort_by_rank<Key> : sort_by_digits<Key>)(keys, length, order);
}

// A key that at least `wanted` keys do not exceed, and as a rule few more: that many groups have their least at or below it.
template <typename Key>
Key find_bound(const Key* keys, int64_t length, int64_t wanted, int64_t groups, Key* order) {
  const Keys<Key> least(groups);
  Key* const bests = least.data();
  std::copy_n(keys, groups, bests);
  for (int64_t first = groups; first + groups <= length; first += groups) {
    for (int64_t g = 0; g < groups; g += kLanes<Key>) {
      auto& best = vector_at<kVectorBytes>(bests + g);
      best.value = __builtin_elementwise_min(best.value, vector_at<kVectorBytes>(keys + first + g).value);
    }
  }
  sort_all(bests, groups, order);
  return bests[order[wanted - 1]];
}

// `order` has room for all the keys' positions, of which the first `wanted` come out right.
template <typename Key>
void sort_first(const Key* keys, int64_t length, int64_t wanted, Key* order) {
  const int64_t groups = round_up(2 * wanted, kFewestGroups);
  if (length < 3 * groups) return sort_all(keys, length, order);
  const Key bound = find_bound(keys, length, wanted, groups, order);
  const ScratchArray<Key> room(length);
  Key* const positions = room.data();
  int64_t count = 0;
  for (int64_t i = 0; i < length; ++i) {
    positions[count] = static_cast<Key>(i);
    count += static_cast<int64_t>(keys[i] <= bound);
  }
  const Keys<Key> kept(count);
  for (int64_t i = 0; i < count; ++i) kept[i] = keys[positions[i]];
  sort_all(kept.data(), count, order);
  for (int64_t i = 0; i < wanted; ++i) order[i] = positions[order[i]];
}

template <typename Key>
void sort_line(const Matrix& line, const Matrix& result, int64_t length, int64_t wanted, bool descending) {
  const Keys<Key> keys(length);
  const ScratchArray<Key> order(length);
  read_keys(keys.data(), line, length, descending);
  sort_first(keys.data(), length, wanted, order.data());
  for (int64_t i = 0; i < wanted; ++i) result.elements<int64_t>()[i * result.column_stride] = order[i];
}

}  // namespace

void sort(bool descending, const View& x, const View& out) {
  const int64_t length = x.sizes.back();
  const bool is_narrow = size_of(x.dtype) <= sizeof(int32_t) && length <= std::numeric_limits<int32_t>::max();
  const auto sorter = is_narrow ? sort_line<int32_t> : sort_line<int64_t>;
  for_each_line(x, out, length * kCostPerElement,
                [&](const Matrix& line, const Matrix& result) { sorter(line, result, length, out.sizes.back(), descending); });
}

}  // namespace weft::runtime::kernels
WEFT_END_TARGET
