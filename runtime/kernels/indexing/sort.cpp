// Stable sorts and top-k. Every dtype and both directions become unsigned keys that sort upward.
#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "runtime/kernels/kernels.h"
#include "runtime/kernels/loops/lines.h"
#include "runtime/kernels/loops/scratch.h"

namespace weft::runtime::kernels {
namespace {

constexpr int64_t kCostPerElement = 16;
// Up to this many results, keeping the best so far in order beats sorting everything.
constexpr int64_t kFewResults = 64;
constexpr uint64_t kSignBit = uint64_t{1} << 63;

struct Entry {
  uint64_t key;
  int64_t position;
};

// Both zeros get one key, and so do all NaNs. The low bits that a float32 leaves empty stay empty.
uint64_t key_of_double(uint64_t bits) {
  constexpr uint64_t kInfinity = uint64_t{0x7ff} << 52;
  const uint64_t magnitude = bits & ~kSignBit;
  if (magnitude > kInfinity) return kSignBit + kInfinity + (uint64_t{1} << 51);
  return (bits & kSignBit) != 0 ? kSignBit - magnitude : kSignBit + magnitude;
}

void read_entries(Entry* entries, const Matrix& line, int64_t length, bool descending) {
  const bool floating = is_floating(line.dtype);
  const ScratchArray<std::byte> staged(length * static_cast<int64_t>(sizeof(uint64_t)));
  copy_matrix({staged.data(), floating ? DType::Float64 : DType::Int64}, line, 1, length);
  for (int64_t i = 0; i < length; ++i) {
    uint64_t bits = 0;
    __builtin_memcpy(&bits, staged.data() + i * sizeof bits, sizeof bits);
    const uint64_t key = floating ? key_of_double(bits) : bits ^ kSignBit;
    entries[i] = {descending ? ~key : key, i};
  }
}

// An insertion sort that forgets what falls past `wanted`.
void select_first(Entry* entries, int64_t length, int64_t wanted) {
  for (int64_t next = 1; next < length; ++next) {
    const Entry entry = entries[next];
    if (next >= wanted && entry.key >= entries[wanted - 1].key) continue;
    int64_t place = std::min(next, wanted - 1);
    for (; place > 0 && entry.key < entries[place - 1].key; --place) entries[place] = entries[place - 1];
    entries[place] = entry;
  }
}

// A radix sort that skips the bytes in which all keys agree. Returns whichever array holds the result.
Entry* sort_all(Entry* entries, Entry* spare, int64_t length) {
  uint64_t differing = 0;
  for (int64_t i = 0; i < length; ++i) differing |= entries[i].key ^ entries[0].key;
  while (differing != 0) {
    const int shift = std::countr_zero(differing);
    differing &= ~(uint64_t{0xff} << shift);
    std::array<int64_t, 256> starts{};
    for (int64_t i = 0; i < length; ++i) ++starts[entries[i].key >> shift & 0xff];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), int64_t{0});
    for (int64_t i = 0; i < length; ++i) spare[starts[entries[i].key >> shift & 0xff]++] = entries[i];
    std::swap(entries, spare);
  }
  return entries;
}

}  // namespace

void sort(bool descending, const View& x, const View& out) {
  const int64_t length = x.sizes.back();
  const int64_t wanted = out.sizes.back();
  for_each_line(x, out, length * kCostPerElement, [&](const Matrix& line, const Matrix& result) {
    const ScratchArray<Entry> entries(wanted <= kFewResults ? length : 2 * length);
    read_entries(entries.data(), line, length, descending);
    const Entry* sorted = entries.data();
    if (wanted <= kFewResults) {
      select_first(entries.data(), length, wanted);
    } else {
      sorted = sort_all(entries.data(), entries.data() + length, length);
    }
    for (int64_t i = 0; i < wanted; ++i) result.elements<int64_t>()[i * result.column_stride] = sorted[i].position;
  });
}

}  // namespace weft::runtime::kernels
