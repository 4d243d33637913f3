// A warp's products on the tensor cores, in steps of 16 rows by 8 columns by 32 bytes of depth. Counted in bytes, the fragments
// of 16-bit floats and of TF32 have the same layout, so one kernel serves both.
#pragma once

#include "runtime/cuda/device/products/tiles.cuh"

template <typename T>
constexpr int kStepDepth = 32 / sizeof(T);

WEFT_DEVICE int warp_index() { return threadIdx.x / 32; }
WEFT_DEVICE int lane_index() { return threadIdx.x % 32; }
// Four neighbouring lanes, a quad, share a row of each 8 by 8 block.
WEFT_DEVICE int quad_index() { return lane_index() / 4; }
WEFT_DEVICE int place_in_quad() { return threadIdx.x % 4; }

// A block of 16 rows by one step of depth: a left factor, or two right ones. Each word holds this lane's part of 8 rows by half a
// step.
struct Fragment {
  uint32 words[4];
};

// An instruction takes each factor from consecutive registers, so the two have their words in different orders.
enum class Factor { Left, Right };

template <Factor kFactor>
WEFT_DEVICE int half_of_rows(int word) {
  return kFactor == Factor::Left ? word & 1 : word >> 1;
}
template <Factor kFactor>
WEFT_DEVICE int half_of_depth(int word) {
  return kFactor == Factor::Left ? word >> 1 : word & 1;
}

// Lanes 8 w to 8 w + 7 each point to a chunk of word w.
#define WEFT_LDMATRIX(options, fragment, chunk)                                                                     \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" options ".shared.b16 {%0, %1, %2, %3}, [%4];"                        \
               : "=r"(fragment.words[0]), "=r"(fragment.words[1]), "=r"(fragment.words[2]), "=r"(fragment.words[3]) \
               : "r"(shared_address(chunk))                                                                         \
               : "memory")

// Of a tile whose rows run along the depth.
template <Factor kFactor, typename TileType>
WEFT_DEVICE Fragment read_fragment(const TileType& tile, int row, int depth) {
  const int word = lane_index() / 8;
  Fragment fragment;
  const auto* first =
      &tile.values[8 * half_of_rows<kFactor>(word) + threadIdx.x % 8][TileType::kChunk * half_of_depth<kFactor>(word)];
  WEFT_LDMATRIX("", fragment, first + row * TileType::kPitch + depth);
  return fragment;
}

// Of a tile whose columns run along the depth. With kInterleaved, a step of float32 takes its even depths before its odd ones.
template <Factor kFactor, bool kInterleaved = false, typename TileType>
WEFT_DEVICE Fragment read_transposed_fragment(const TileType& tile, int column, int depth) {
  Fragment fragment;
  if constexpr (sizeof(tile.values[0][0]) == 2) {
    const int word = lane_index() / 8;
    const auto* first = &tile.values[8 * half_of_depth<kFactor>(word) + threadIdx.x % 8][8 * half_of_rows<kFactor>(word)];
    WEFT_LDMATRIX(".trans", fragment, first + depth * TileType::kPitch + column);
  } else {
#pragma unroll
    for (int word = 0; word < 4; ++word) {
      const int half = half_of_depth<kFactor>(word);
      const int row = depth + (kInterleaved ? 2 * place_in_quad() + half : place_in_quad() + 4 * half);
      fragment.words[word] = __float_as_uint(tile.values[row][column + 8 * half_of_rows<kFactor>(word) + quad_index()]);
    }
  }
  return fragment;
}

template <typename T>
WEFT_DEVICE uint32 pack(float32 first, float32 second) {
  uint32 word;
  if constexpr (is_same<T, float16>) {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(second), "f"(first));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(second), "f"(first));
  }
  return word;
}

// The tensor cores would truncate.
WEFT_DEVICE Fragment round_to_tf32(Fragment fragment) {
#pragma unroll
  for (uint32& word : fragment.words) asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(word) : "f"(__uint_as_float(word)));
  return fragment;
}

// A lane's part of 16 by 8 sums: two neighbours in the row of its quad, and the two that lie 8 rows below.
using Quartet = float32[4];

#define WEFT_MMA(instruction)                                                                                \
  asm volatile(instruction " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                \
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])                                  \
               : "r"(a.words[0]), "r"(a.words[1]), "r"(a.words[2]), "r"(a.words[3]), "r"(b.words[2 * half]), \
                 "r"(b.words[2 * half + 1]))

// Adds a times the transpose of 8 rows of b.
template <typename T>
WEFT_DEVICE void multiply_half(Quartet& sums, const Fragment& a, const Fragment& b, int half) {
  if constexpr (is_same<T, float16>) {
    WEFT_MMA("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32");
  } else if constexpr (is_same<T, bfloat16>) {
    WEFT_MMA("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32");
  } else {
    WEFT_MMA("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32");
  }
}

// A warp's sums, each element in one lane's register.
template <int kRowCount, int kColumnCount>
struct Sums {
  static constexpr int kRowBlocks = kRowCount / 16;
  static constexpr int kColumnBlocks = kColumnCount / 8;
  // This lane has a part of that many rows, and that many elements in each.
  static constexpr int kLaneRows = 2 * kRowBlocks;
  static constexpr int kLaneColumns = 2 * kColumnBlocks;

  Quartet blocks[kRowBlocks][kColumnBlocks] = {};

  WEFT_DEVICE float32& at(int i, int j) { return blocks[i / 2][j / 2][i % 2 * 2 + j % 2]; }
  WEFT_DEVICE float32 at(int i, int j) const { return blocks[i / 2][j / 2][i % 2 * 2 + j % 2]; }
  static WEFT_DEVICE int row_of(int i) { return 8 * i + quad_index(); }
  static WEFT_DEVICE int column_of(int j) { return j / 2 * 8 + 2 * place_in_quad() + j % 2; }

  // Calls `visit(i, j)` for each of this lane's elements.
  template <typename Visit>
  static WEFT_DEVICE void for_each(Visit visit) {
#pragma unroll
    for (int i = 0; i < kLaneRows; ++i) {
#pragma unroll
      for (int j = 0; j < kLaneColumns; ++j) visit(i, j);
    }
  }

  WEFT_DEVICE void scale_row(int i, float32 factor) {
#pragma unroll
    for (int j = 0; j < kLaneColumns; ++j) at(i, j) *= factor;
  }

  // Adds a times the transpose of b to the 16 columns from `column` on.
  template <typename T>
  WEFT_DEVICE void add_product(const Fragment (&a)[kRowBlocks], const Fragment& b, int column) {
#pragma unroll
    for (int i = 0; i < kRowBlocks; ++i) {
      multiply_half<T>(blocks[i][column / 8], a[i], b, 0);
      multiply_half<T>(blocks[i][column / 8 + 1], a[i], b, 1);
    }
  }

  // One step of 16 rows as a left factor, in the registers where it is. In float32 it comes out interleaved.
  template <typename T>
  WEFT_DEVICE Fragment as_fragment(int row_block, int depth) const {
    const Quartet& a = blocks[row_block][depth / 8];
    if constexpr (is_narrow_float<T>) {
      const Quartet& b = blocks[row_block][depth / 8 + 1];
      return {pack<T>(a[0], a[1]), pack<T>(a[2], a[3]), pack<T>(b[0], b[1]), pack<T>(b[2], b[3])};
    } else {
      return {__float_as_uint(a[0]), __float_as_uint(a[2]), __float_as_uint(a[1]), __float_as_uint(a[3])};
    }
  }

  template <typename T, int kRows, int kColumns>
  WEFT_DEVICE void put(Tile<T, kRows, kColumns>& tile, int row, int column) const {
#pragma unroll
    for (int i = 0; i < kLaneRows; ++i) {
#pragma unroll
      for (int j = 0; j < kLaneColumns; j += 2) {
        T* pair = &tile.values[row + row_of(i)][column + column_of(j)];
        if constexpr (is_narrow_float<T>) {
          *reinterpret_cast<uint32*>(pair) = pack<T>(at(i, j), at(i, j + 1));
        } else {
          *reinterpret_cast<float2*>(pair) = {at(i, j), at(i, j + 1)};
        }
      }
    }
  }
};
