// D = alpha op(A) op(B) + beta C + bias, on the host.
#pragma once

#include "tests/cuda/doubles/blas/descriptors.h"

namespace weft::doubles::blas {

struct Problem {
  Operation operation;
  Layout a, b, c, d;

  bool operator==(const Problem&) const = default;

  uint64_t depth() const { return operation.transform_a == CUBLAS_OP_N ? a.columns : a.rows; }
  bool has_bias() const { return operation.epilogue == CUBLASLT_EPILOGUE_BIAS; }
};

struct Product : Problem {
  std::array<uint64_t, 4> addresses;  // of A, B, C and D
  double alpha;
  double beta;  // C is not read where this is zero
};

inline uint64_t line_address(const Layout& layout, uint64_t address, int64_t batch, uint64_t line) {
  return address + (((batch * layout.batch_stride) + (line * layout.leading)) * layout.element_bytes());
}

void multiply(const Product& product, services::DeviceMemory& memory);

}  // namespace weft::doubles::blas
