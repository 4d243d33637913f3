#include "runtime/cuda/kernels/attention/tiling.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "runtime/kernels/loops/matrix.h"

namespace weft::runtime::cuda {
namespace {

constexpr int64_t kNarrowest = 32;
constexpr int64_t kWidest = 128;
constexpr int64_t kFewRows = 64;

struct Shape {
  int warp_rows;
  int step_rows;
};

// A warp with 32 rows reads half as much shared memory for each product as one with 16, which is what limits it. These are the
// largest shapes that spill at most a few registers, and fit the 99 KiB of the smallest GPUs.
Shape shape_for(Pass pass, DType dtype, int width, bool may_be_tall) {
  if (dtype == DType::Float32) return {16, pass != Pass::Forward && width == kWidest ? 16 : 32};
  if (pass == Pass::Forward) return {may_be_tall ? 32 : 16, may_be_tall && width < kWidest ? 64 : 32};
  return {may_be_tall && width < kWidest ? 32 : 16, 32};
}

}  // namespace

Tiling::Tiling(Pass pass, DType dtype, bool is_biased, int64_t head_size, int64_t rows)
    : pass_(pass),
      dtype_(dtype),
      is_biased_(is_biased),
      is_sliced_(head_size > kWidest),
      width_(static_cast<int>(std::bit_ceil(static_cast<uint64_t>(std::clamp(head_size, kNarrowest, kWidest))))) {
  const Shape shape = shape_for(pass, dtype, width_, rows > kFewRows && !is_biased && !is_sliced_);
  warp_rows_ = shape.warp_rows;
  step_rows_ = shape.step_rows;
}

std::vector<std::string> Tiling::programs(Pass pass, DType dtype, bool is_biased, int64_t head_size, int64_t rows) {
  std::vector<std::string> programs;
  for (const int64_t size : {kNarrowest, 2 * kNarrowest, kWidest, 2 * kWidest}) {
    for (const int64_t count : {kFewRows, 2 * kFewRows}) {
      std::string program = Tiling(pass, dtype, is_biased, head_size < 0 ? size : head_size, rows < 0 ? count : rows).program();
      if (std::ranges::count(programs, program) == 0) programs.push_back(std::move(program));
    }
  }
  return programs;
}

std::string Tiling::program() const {
  const bool is_forward = pass_ == Pass::Forward;
  std::string text =
      fmt::format("#include \"runtime/cuda/device/attention/{}.cuh\"\nusing Shape = Tiling<{}, {}, {}, {}, {}, {}>;\n",
                  is_forward ? "forward" : "backward", name_of(dtype_), width_, warp_rows_, step_rows_, is_biased_, is_sliced_);
  const auto add_kernel = [&](std::string_view name, std::string_view body) {
    text += fmt::format("extern \"C\" __global__ void __launch_bounds__({}) {}(const AttentionArguments call) {{ {}; }}\n",
                        kAttentionThreads, name, body);
  };
  if (is_forward) {
    add_kernel("attend", fmt::format("Forward<Shape, {}>{{call}}.attend()", shared_bytes()));
    add_kernel("merge", fmt::format("Forward<Shape, {}>::merge(call)", shared_bytes()));
  } else {
    add_kernel("attend", fmt::format("Backward<Shape, {}, {}>{{call}}.run()", pass_ == Pass::KeyGradient, shared_bytes()));
    if (pass_ == Pass::QueryGradient) add_kernel("summarize", "summarize_queries<Shape>(call)");
  }
  return text;
}

// One or two tiles that the block owns, and two steps of two that it streams. Each row is padded by 16 bytes.
size_t Tiling::shared_bytes() const {
  const size_t rows = ((pass_ == Pass::Forward ? 1 : 2) * block_rows()) + (4 * step_rows_);
  return rows * ((width_ * size_of(dtype_)) + 16);
}

int64_t Tiling::slices(int64_t columns) const { return std::max<int64_t>(divide_up(columns, width_), 1); }

}  // namespace weft::runtime::cuda
