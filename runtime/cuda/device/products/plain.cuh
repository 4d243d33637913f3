// A product of any dtype and any strides, without tensor cores. Each thread keeps a square of sums in registers.
#pragma once

#include "runtime/cuda/device/products/piece.cuh"

// Unsigned for integers, which wrap around.
template <typename T>
WEFT_DEVICE auto to_sum(T x) {
  if constexpr (is_floating<T>) {
    return widen(x);
  } else if constexpr (sizeof(T) == sizeof(uint64)) {
    return static_cast<uint64>(x);
  } else {
    return static_cast<uint32>(x);
  }
}

// A block has kSide * kSide threads.
template <typename T, int kTile, int kSide>
class PlainProduct {
 public:
  static WEFT_DEVICE void run(const ProductArguments& product) {
    __shared__ Panel panels[2][2];
    const Piece<T> piece = piece_of_block<T, kTile>(product);
    if (piece.rows == 0) return;
    Reader a(piece.a, piece.rows);
    Reader b(piece.b, piece.columns);
    Sums sums = {};
    a.fetch(piece.depth);
    b.fetch(piece.depth);
    int turn = 0;
    for (int64 left = piece.depth; left > 0; left -= kStep, turn ^= 1) {
      a.put(panels[turn][0]);
      b.put(panels[turn][1]);
      __syncthreads();
      a.fetch(left - kStep);
      b.fetch(left - kStep);
      accumulate(sums, panels[turn][0], panels[turn][1]);
    }
    store(sums, piece, product.addend.data != nullptr);
  }

 private:
  using Sum = decltype(to_sum(T{}));
  static constexpr int kStep = 8;
  // A thread's rows, and its columns, come in runs of four, so that a warp reads neighbouring vectors of shared memory.
  static constexpr int kRun = 4;
  static constexpr int kRuns = kTile / kSide / kRun;
  using Sums = Sum[kRuns * kRun][kRuns * kRun];
  // With the padding, threads that go along the depth store to different banks.
  struct alignas(16) Panel {
    Sum values[kStep][kTile + kRun];
  };

  // Carries one operand into shared memory, a step ahead of its use. Neighbouring threads go along the smaller stride.
  class Reader {
   public:
    WEFT_DEVICE Reader(const Matrix<T>& matrix, int rows) : matrix_(matrix), rows_(rows) {
      const bool along_depth = matrix.column_stride < matrix.row_stride;
      row_ = along_depth ? threadIdx.x / kStep : threadIdx.x % kSpan;
      depth_ = along_depth ? threadIdx.x % kStep : threadIdx.x / kSpan;
      matrix_ = matrix.from(row_, depth_);
    }

    WEFT_DEVICE void fetch(int64 depth_left) {
      const int rows = depth_ < depth_left ? rows_ - row_ : 0;
#pragma unroll
      for (int i = 0; i < kTile / kSpan; ++i) fetched_[i] = i * kSpan < rows ? *matrix_.at(i * kSpan, 0) : T{};
      matrix_ = matrix_.from(0, kStep);
    }

    WEFT_DEVICE void put(Panel& panel) const {
#pragma unroll
      for (int i = 0; i < kTile / kSpan; ++i) panel.values[depth_][row_ + i * kSpan] = to_sum(fetched_[i]);
    }

   private:
    static constexpr int kSpan = kSide * kSide / kStep;

    Matrix<T> matrix_;
    int rows_;
    int row_;
    int depth_;
    T fetched_[kTile / kSpan];
  };

  static WEFT_DEVICE int row_of(int run) { return (run * kSide + threadIdx.x / kSide) * kRun; }
  static WEFT_DEVICE int column_of(int run) { return (run * kSide + threadIdx.x % kSide) * kRun; }

  static WEFT_DEVICE void accumulate(Sums& sums, const Panel& a, const Panel& b) {
#pragma unroll
    for (int depth = 0; depth < kStep; ++depth) {
      Vector<Sum, kRun> left[kRuns];
      Vector<Sum, kRun> right[kRuns];
#pragma unroll
      for (int run = 0; run < kRuns; ++run) {
        left[run] = load_vector<kRun>(&a.values[depth][row_of(run)]);
        right[run] = load_vector<kRun>(&b.values[depth][column_of(run)]);
      }
#pragma unroll
      for (int i = 0; i < kRuns * kRun; ++i) {
#pragma unroll
        for (int j = 0; j < kRuns * kRun; ++j) sums[i][j] += left[i / kRun][i % kRun] * right[j / kRun][j % kRun];
      }
    }
  }

  static WEFT_DEVICE void store(const Sums& sums, const Piece<T>& piece, bool has_addend) {
    const bool in_vectors = !has_addend && piece.columns % kRun == 0 && piece.out.has_vectors_of(alignof(Vector<T, kRun>));
#pragma unroll
    for (int i = 0; i < kRuns * kRun; ++i) {
#pragma unroll
      for (int run = 0; run < kRuns; ++run) {
        const int row = row_of(i / kRun) + i % kRun;
        const int column = column_of(run);
        if (row >= piece.rows || column >= piece.columns) continue;
        const Sum* values = &sums[i][run * kRun];
        if (in_vectors) {
          store_vector(piece.out.at(row, column), Vector<T, kRun>{convert<T>(values[0]), convert<T>(values[1]),
                                                                  convert<T>(values[2]), convert<T>(values[3])});
        } else {
          store_singly(piece, has_addend, row, column, values);
        }
      }
    }
  }

  // The loop is not unrolled, for the compiler's sake, so the values move up through the registers instead.
  static WEFT_DEVICE void store_singly(const Piece<T>& piece, bool has_addend, int row, int column, const Sum* values) {
    Sum first = values[0], second = values[1], third = values[2];
    const int end = min(column + kRun, piece.columns);
#pragma unroll 1
    for (; column < end; ++column, first = second, second = third, third = values[3]) {
      *piece.out.at(row, column) = convert<T>(has_addend ? first + to_sum(*piece.addend.at(row, column)) : first);
    }
  }
};
