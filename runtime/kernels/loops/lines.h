// Visits each line along the last dimension, for kernels that turn one line into another.
#pragma once

#include <absl/functional/function_ref.h>

#include "runtime/core/threads.h"
#include "runtime/kernels/loops/matrix.h"
#include "runtime/kernels/loops/nest.h"

namespace weft::runtime {

// Each line comes as a matrix of one row. `cost` is that of a line, in cheap elements.
inline void for_each_line(const View& x, const View& out, int64_t cost,
                          absl::FunctionRef<void(const Matrix& line, const Matrix& result)> visit) {
  if (out.element_count() == 0) return;
  const Nest lines(std::array{&x, &out}, x.rank() - 1);
  parallel_for(lines.count(), divide_up(kElementsPerTask, cost), [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      const Offsets offsets = lines.offsets_of(line);
      visit({advance(x.data, x.dtype, offsets[0]), x.dtype, 0, x.strides.back()},
            {advance(out.data, out.dtype, offsets[1]), out.dtype, 0, out.strides.back()});
    }
  });
}

}  // namespace weft::runtime
