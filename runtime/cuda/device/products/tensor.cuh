// A product on the tensor cores, of 16-bit floats or in TF32, without an addend. Four warps take a quarter of a tile each.
#pragma once

#include "runtime/cuda/device/products/piece.cuh"
#include "runtime/cuda/device/products/tensor_cores.cuh"

// Two steps of one factor, laid out as it is in global memory, so that it can be copied in chunks.
template <typename T, int kTile, bool kAlongDepth>
struct Panel;

template <typename T, int kTile>
struct Panel<T, kTile, true> {
  Tile<T, kTile, 2 * kStepDepth<T>> tile;

  WEFT_DEVICE void load(const Matrix<T>& matrix, int rows, int depth) { tile.load(matrix, rows, depth); }
  template <Factor kFactor>
  WEFT_DEVICE Fragment read(int row, int depth) const {
    return read_fragment<kFactor>(tile, row, depth);
  }
};

// A padding of 8 elements puts the four depths that a warp reads of float32 in different banks.
template <typename T, int kTile>
struct Panel<T, kTile, false> {
  Tile<T, 2 * kStepDepth<T>, kTile, 8> tile;

  WEFT_DEVICE void load(const Matrix<T>& matrix, int rows, int depth) { tile.load(matrix.transposed(), depth, rows); }
  template <Factor kFactor>
  WEFT_DEVICE Fragment read(int row, int depth) const {
    return read_transposed_fragment<kFactor>(tile, row, depth);
  }
};

// The flags say which factors are dense along the depth. They are hints: any strides work.
template <typename T, int kTile, bool kAAlongDepth, bool kBAlongDepth, int kSharedBytes>
class TensorProduct {
 public:
  static WEFT_DEVICE void run(const ProductArguments& product) {
    const Piece<T> piece = piece_of_block<T, kTile>(product);
    if (piece.rows == 0) return;
    Shared& shared = *reinterpret_cast<Shared*>(tile_memory);
    Sums<kQuarter, kQuarter> sums;
    const int64 steps = (piece.depth + kDepth - 1) / kDepth;
#pragma unroll 1
    for (int step = 0; step < kStages - 1; ++step) load(shared, piece, step, steps);
#pragma unroll 1
    for (int64 step = 0; step < steps; ++step) {
      await_loads<kStages - 2>();
      load(shared, piece, step + kStages - 1, steps);
      accumulate(sums, shared.stages[step & (kStages - 1)]);
    }
    await_loads();
    sums.put(shared.out, first_row(), first_column());
    __syncthreads();
    shared.out.store(piece.out, piece.rows, piece.columns);
  }

 private:
  static constexpr int kQuarter = kTile / 2;
  static constexpr int kDepth = 2 * kStepDepth<T>;
  static constexpr int kStages = 4;

  struct Stage {
    Panel<T, kTile, kAAlongDepth> a;
    Panel<T, kTile, kBAlongDepth> b;
  };
  union Shared {
    Stage stages[kStages];
    Tile<T, kTile, kTile> out;
  };
  static_assert(sizeof(Shared) <= kSharedBytes);

  static WEFT_DEVICE int first_row() { return warp_index() / 2 * kQuarter; }
  static WEFT_DEVICE int first_column() { return warp_index() % 2 * kQuarter; }

  static WEFT_DEVICE void load(Shared& shared, const Piece<T>& piece, int64 step, int64 steps) {
    if (step < steps) {
      Stage& stage = shared.stages[step & (kStages - 1)];
      const int depth = at_most(piece.depth - step * kDepth, kDepth);
      stage.a.load(piece.a.from(0, step * kDepth), piece.rows, depth);
      stage.b.load(piece.b.from(0, step * kDepth), piece.columns, depth);
    }
    commit_loads();
  }

  static WEFT_DEVICE Fragment rounded(const Fragment& fragment) {
    return is_narrow_float<T> ? fragment : round_to_tf32(fragment);
  }

  static WEFT_DEVICE void accumulate(Sums<kQuarter, kQuarter>& sums, const Stage& stage) {
#pragma unroll
    for (int depth = 0; depth < kDepth; depth += kStepDepth<T>) {
      Fragment a[kQuarter / 16];
#pragma unroll
      for (int row = 0; row < kQuarter; row += 16)
        a[row / 16] = rounded(stage.a.template read<Factor::Left>(first_row() + row, depth));
#pragma unroll
      for (int column = 0; column < kQuarter; column += 16) {
        sums.template add_product<T>(a, rounded(stage.b.template read<Factor::Right>(first_column() + column, depth)), column);
      }
    }
  }
};
