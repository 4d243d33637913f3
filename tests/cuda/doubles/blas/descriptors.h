// What cuBLASLt's handles stand for. Each member has the type that cublasLt.h gives its attribute.
#pragma once

#include <cublasLt.h>

#include <array>

#include "tests/cuda/doubles/calls.h"

namespace weft::doubles::blas {

struct Library {
  int gpu = 0;
};

struct Layout {
  uint32_t type = 0;
  int32_t order = CUBLASLT_ORDER_COL;
  uint64_t rows = 0;
  uint64_t columns = 0;
  int64_t leading = 0;
  int32_t batch_count = 1;
  int64_t batch_stride = 0;

  bool operator==(const Layout&) const = default;

  size_t element_bytes() const { return type == CUDA_R_64F ? 8 : type == CUDA_R_32F ? 4 : 2; }
  // A matrix is `lines()` dense runs of `length()` elements.
  uint64_t lines() const { return order == CUBLASLT_ORDER_COL ? columns : rows; }
  uint64_t length() const { return order == CUBLASLT_ORDER_COL ? rows : columns; }
};

struct Operation {
  int32_t compute_type = 0;
  int32_t scale_type = 0;
  int32_t transform_a = CUBLAS_OP_N;
  int32_t transform_b = CUBLAS_OP_N;
  uint32_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  int64_t bias_batch_stride = 0;
  const void* bias = nullptr;

  bool operator==(const Operation&) const = default;
};

struct Preference {
  uint64_t most_workspace_bytes = 0;
  uint32_t reduction_schemes = CUBLASLT_REDUCTION_SCHEME_MASK;
  std::array<uint32_t, 4> alignments{256, 256, 256, 256};  // of A, B, C and D
};

template <typename Body>
cublasStatus_t call(const char* function, Body body) {
  return run_call(function, CUBLAS_STATUS_EXECUTION_FAILED, body);
}

// Each refuses a handle that is not live.
Library& object_of(cublasLtHandle_t handle);
Layout& object_of(cublasLtMatrixLayout_t handle);
Operation& object_of(cublasLtMatmulDesc_t handle);
Preference& object_of(cublasLtMatmulPreference_t handle);

}  // namespace weft::doubles::blas
