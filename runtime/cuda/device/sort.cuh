// Sort, for the program's type T: a bitonic network sorts tiles in shared memory, and longer rows are then merged pair by pair.
// Every dtype and both directions become unsigned keys that sort upward. Positions break ties, which makes the sort stable.
#pragma once

#include "runtime/cuda/device/walk.cuh"

struct alignas(2 * sizeof(Key)) Entry {
  Key position;
  Key key;
};

WEFT_DEVICE bool precedes(const Entry& a, const Entry& b) { return a.key < b.key || (a.key == b.key && a.position < b.position); }

// Both zeros get one key, and so do all NaNs.
template <typename Value>
WEFT_DEVICE Key key_of(Value value) {
  constexpr Key kSignBit = Key{1} << (8 * sizeof(Key) - 1);
  if constexpr (is_floating<Value>) {
    Key bits;
    memcpy(&bits, &value, sizeof bits);
    const Key magnitude = bits & ~kSignBit;
    return value != value ? ~Key{0} : (bits == magnitude ? kSignBit + magnitude : kSignBit - magnitude);
  } else {
    return static_cast<Key>(value) ^ kSignBit;
  }
}

WEFT_DEVICE int64 pitch_of(const Stretches& stretches) { return min(stretches.length, stretches.wanted); }

// Zero or less past the row's end.
WEFT_DEVICE int64 entries_in(const Stretches& stretches, int64 number) {
  return min(pitch_of(stretches), stretches.row_length - number * stretches.length);
}

// The block has a thread for every two entries. Up to a distance of 32, each warp stays within its own 64 entries.
WEFT_DEVICE void sort_in_block(Entry* entries, uint32 tile_length) {
#pragma unroll 1
  for (uint32 size = 2; size <= tile_length; size *= 2) {
#pragma unroll 1
    for (uint32 distance = size / 2, partner = size - 1; distance > 0; distance /= 2, partner = distance) {
      if (size > 64 && distance >= 32) {
        __syncthreads();
      } else {
        __syncwarp();
      }
      const uint32 low = threadIdx.x + (threadIdx.x & ~(distance - 1));
      const Entry a = entries[low];
      const Entry b = entries[low ^ partner];
      if (precedes(b, a)) {
        entries[low] = b;
        entries[low ^ partner] = a;
      }
    }
  }
}

struct Home {
  bool exists;
  Run tile;
  uint32 place;  // within the tile
};

// A block holds several tiles where they are short.
WEFT_DEVICE Home home_of(uint32 slot, uint32 tile_length, const Walk& tiles) {
  const int64 number = (2LL * blockIdx.x * blockDim.x + slot) >> (31 - __clz(tile_length));
  return {number < tiles.runs, locate(tiles, min(number, tiles.runs - 1)), slot & (tile_length - 1)};
}

// `tiles` has a line for each row, with an element for each tile. Its operands are x, out and the row's start in `sorted`. Where
// `sorted` is null, a tile is a whole row and its positions go to `out`.
extern "C" __global__ void __launch_bounds__(1024)
    sort_tiles(int64* out, int64 out_step, Entry* sorted, const Input x, int64 step, bool descending, const Stretches stretches,
               const Walk tiles) {
  extern __shared__ Entry entries[];
  const auto tile_length = static_cast<uint32>(stretches.length);
#pragma unroll 1
  for (uint32 slot = threadIdx.x; slot < 2 * blockDim.x; slot += blockDim.x) {
    const auto [exists, tile, place] = home_of(slot, tile_length, tiles);
    const int64 position = tile.column * tile_length + place;
    Key key = ~Key{0};
    if (exists && position < stretches.row_length) {
      key = key_of(widen(read<T>(x, tile.offsets[0] + position * step))) ^ (descending ? ~Key{0} : Key{0});
    }
    entries[slot] = {static_cast<Key>(position), key};
  }
  __syncthreads();
  sort_in_block(entries, tile_length);
  __syncthreads();
#pragma unroll 1
  for (uint32 slot = threadIdx.x; slot < 2 * blockDim.x; slot += blockDim.x) {
    const auto [exists, tile, place] = home_of(slot, tile_length, tiles);
    if (!exists || place >= entries_in(stretches, tile.column)) continue;
    if (sorted == nullptr) {
      out[tile.offsets[1] + place * out_step] = entries[slot].position;
    } else {
      sorted[tile.offsets[2] + tile.column * pitch_of(stretches) + place] = entries[slot];
    }
  }
}

// How many of the first `count` merged entries come from `left`.
WEFT_DEVICE int64 split_of(const Entry* left, int64 left_count, const Entry* right, int64 right_count, int64 count) {
  int64 low = max(0LL, count - right_count);
  for (int64 high = min(count, left_count); low < high;) {
    const int64 middle = (low + high) / 2;
    if (precedes(left[middle], right[count - 1 - middle])) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// Each thread makes one run of a stretch of twice the length. `pairs` has a line for each such stretch, and its operands are the
// stretch's number, out, and the row's start in `from` and `to`. Where `to` is null, this is the last merge.
extern "C" __global__ void merge_pairs(int64* out, int64 out_step, Entry* to, const Entry* from, const Stretches stretches,
                                       const Walk pairs) {
  if (thread_number() >= pairs.runs) return;
  const Run run = locate<kWidth>(pairs, thread_number());
  const int64 pair = run.offsets[0];
  const Entry* const left = from + run.offsets[2] + 2 * pair * pitch_of(stretches);
  const Entry* const right = left + pitch_of(stretches);
  const int64 left_count = entries_in(stretches, 2 * pair);
  const int64 right_count = max(0LL, entries_in(stretches, 2 * pair + 1));
  const int64 end = min(run.column + run.length, left_count + right_count);
  if (run.column >= end) return;
  int64 taken = split_of(left, left_count, right, right_count, run.column);
#pragma unroll 1
  for (int64 place = run.column; place < end; ++place) {
    const bool takes_left = place - taken == right_count || (taken < left_count && precedes(left[taken], right[place - taken]));
    const Entry entry = takes_left ? left[taken++] : right[place - taken];
    if (to == nullptr) {
      out[run.offsets[1] + place * out_step] = entry.position;
    } else {
      to[run.offsets[2] + pair * pairs.line_length + place] = entry;
    }
  }
}
