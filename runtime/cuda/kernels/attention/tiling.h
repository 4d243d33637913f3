// The shapes in which attention's kernels are compiled. See `Tiling` in runtime/cuda/device/attention/scores.cuh.
#pragma once

#include <string>
#include <vector>

#include "runtime/core/dtype.h"

namespace weft::runtime::cuda {

inline constexpr int kAttentionThreads = 128;

enum class Pass : uint8_t { Forward, QueryGradient, KeyGradient };

class Tiling {
 public:
  // `head_size` is the larger of the two. Blocks own `rows` rows of each head: keys in the last pass, and otherwise queries.
  Tiling(Pass pass, DType dtype, bool is_biased, int64_t head_size, int64_t rows);

  // Every one that these may come to, where a size that varies is -1.
  static std::vector<std::string> programs(Pass pass, DType dtype, bool is_biased, int64_t head_size, int64_t rows);

  // Its kernel is `attend`. The forward pass also has `merge`, and that for the queries `summarize`.
  std::string program() const;
  int block_rows() const { return 4 * warp_rows_; }
  int step_rows() const { return step_rows_; }
  size_t shared_bytes() const;
  // For a result of that many columns.
  int64_t slices(int64_t columns) const;

 private:
  Pass pass_;
  DType dtype_;
  bool is_biased_;
  bool is_sliced_;
  int width_;
  int warp_rows_;
  int step_rows_;
};

}  // namespace weft::runtime::cuda
