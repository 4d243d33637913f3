#include <cublasLt.h>

#include <cmath>

#include "tests/cuda/doubles/tests/fixture.h"

namespace weft::doubles {
namespace {

template <typename Value>
void set(cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t attribute, Value value) {
  cublasLtMatrixLayoutSetAttribute(layout, attribute, &value, sizeof value);
}

template <typename Value>
void set(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t attribute, Value value) {
  cublasLtMatmulDescSetAttribute(operation, attribute, &value, sizeof value);
}

template <typename Value>
void set(cublasLtMatmulPreference_t preference, cublasLtMatmulPreferenceAttributes_t attribute, Value value) {
  cublasLtMatmulPreferenceSetAttribute(preference, attribute, &value, sizeof value);
}

struct Matrix {
  Matrix(uint64_t rows, uint64_t columns, const Floats& values) : address(upload(values)) {
    cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, rows, columns, static_cast<int64_t>(rows));
  }

  CUdeviceptr address;
  cublasLtMatrixLayout_t layout = nullptr;
};

class Blas : public OnGpu {
 protected:
  Blas() {
    cublasLtCreate(&handle);
    cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
    cublasLtMatmulPreferenceCreate(&preference);
  }

  cublasStatus_t choose() {
    int found = 0;
    return cublasLtMatmulAlgoGetHeuristic(handle, operation, a.layout, b.layout, c.layout, d.layout, preference, 1, &choice,
                                          &found);
  }

  void run(CUdeviceptr workspace = 0, size_t bytes = 0) {
    cublasLtMatmul(handle, operation, &alpha, pointer(a.address), a.layout, pointer(b.address), b.layout, &beta,
                   pointer(c.address), c.layout, pointer(d.address), d.layout, &choice.algo, pointer(workspace), bytes, first);
  }

  Floats result(size_t count = 4) {
    choose();
    run();
    cuStreamSynchronize(first);
    return download(d.address, count);
  }

  void deepen(uint64_t depth) {
    a = Matrix(2, depth, Floats(2 * depth, 1));
    b = Matrix(depth, 2, Floats(2 * depth, 1));
  }

  cublasLtHandle_t handle = nullptr;
  cublasLtMatmulDesc_t operation = nullptr;
  cublasLtMatmulPreference_t preference = nullptr;
  cublasLtMatmulHeuristicResult_t choice{};
  float alpha = 1;
  float beta = 0;
  Matrix a{2, 3, {1, 4, 2, 5, 3, 6}};
  Matrix b{3, 2, {1, 0, 2, 0, 1, 1}};
  Matrix c{2, 2, Floats(4, NAN)};
  Matrix d{2, 2, Floats(4, NAN)};
};

TEST_F(Blas, IsColumnMajorAndIgnoresCWhenBetaIsZero) { EXPECT_EQ(result(), (Floats{7, 16, 5, 11})); }

TEST_F(Blas, TakesTransposesRowOrderAndLeadingDimensions) {
  a = Matrix(3, 2, {1, 2, 3, NAN, 4, 5, 6});
  set(a.layout, CUBLASLT_MATRIX_LAYOUT_LD, int64_t{4});
  set(operation, CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
  for (const Matrix& matrix : {c, d}) set(matrix.layout, CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_ORDER_ROW);
  EXPECT_EQ(result(), (Floats{7, 5, 16, 11}));
}

TEST_F(Blas, AddsCAndABiasToEachOfABatch) {
  b = Matrix(3, 1, {1, 0, 2, 0, 1, 1});
  c = Matrix(2, 1, {1, 2});
  d = Matrix(2, 1, Floats(4));
  for (const Matrix& matrix : {a, b, c, d}) set(matrix.layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 2);
  set(b.layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t{3});
  EXPECT_VIOLATION(result(), "D and D overlap");
  set(d.layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t{2});
  set(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
  set(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, upload({1000, 2000}));
  alpha = 2;
  beta = 100;
  EXPECT_EQ(result(), (Floats{1114, 2232, 1110, 2222}));
}

TEST_F(Blas, RoundsToTf32OnlyWhenAsked) {
  a = Matrix(2, 3, {1 + 0x1p-12F, 1 + 0x3p-12F, 0, 0, 0, 0});
  EXPECT_EQ(result(2), (Floats{1 + 0x1p-12F, 1 + 0x3p-12F}));
  const uint64_t before = count_of("matmuls_tf32");
  set(operation, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, CUBLAS_COMPUTE_32F_FAST_TF32);
  EXPECT_EQ(result(2), (Floats{1, 1 + 0x1p-10F}));
  EXPECT_EQ(count_of("matmuls_tf32"), before + 1);
}

TEST_F(Blas, CopiesItsArgumentsIntoAGraph) {
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  choose();
  cuStreamBeginCapture(first, CU_STREAM_CAPTURE_MODE_GLOBAL);
  run();
  cuStreamEndCapture(first, &graph);
  alpha = 0;
  cublasLtMatrixLayoutDestroy(a.layout);
  EXPECT_TRUE(std::isnan(download(d.address, 1)[0]));
  cuGraphInstantiateWithFlags(&executable, graph, 0);
  cuGraphLaunch(executable, nullptr);
  EXPECT_EQ(download(d.address, 4), (Floats{7, 16, 5, 11}));
}

TEST_F(Blas, ChecksDescriptors) {
  EXPECT_VIOLATION(set(a.layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, int64_t{1}), "has 4 bytes, not 8");
  EXPECT_VIOLATION((set(a.layout, CUBLASLT_MATRIX_LAYOUT_TYPE, CUDA_R_16F), choose()), "do not go together");
  EXPECT_VIOLATION((set(operation, CUBLASLT_MATMUL_DESC_SCALE_TYPE, CUDA_R_64F), choose()), "do not go together");
  EXPECT_VIOLATION((set(b.layout, CUBLASLT_MATRIX_LAYOUT_LD, int64_t{2}), choose()), "B's leading dimension is 2");
  EXPECT_VIOLATION((set(operation, CUBLASLT_MATMUL_DESC_TRANSB, CUBLAS_OP_T), choose()), "B is 3 by 2, and should be 2 by 3");
  EXPECT_VIOLATION((set(c.layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 2), choose()), "C's batch count is 2");
  EXPECT_VIOLATION((choose(), deepen(4), run()), "chosen for other descriptors");
  EXPECT_VIOLATION((enter(1), choose()), "made for GPU 0");
}

TEST_F(Blas, HoldsPointersToThePromisedAlignment) {
  a.address = upload({0, 1, 4, 2, 5, 3, 6}) + 4;
  EXPECT_VIOLATION(result(), "A is at .* aligned to 256 bytes");
  set(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, 4);
  EXPECT_EQ(result(), (Floats{7, 16, 5, 11}));
  set(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
  set(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, data);
  choose();
  EXPECT_VIOLATION((set(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, data + 4), run()), "the bias is at");
}

TEST_F(Blas, ChecksItsMemory) {
  EXPECT_VIOLATION((d.address = a.address, result()), "overlap");
  EXPECT_VIOLATION((a.address = data, result()), "A: 24 bytes at offset 0 run past the end");
  EXPECT_VIOLATION((cuMemsetD8Async(b.address, 0, 1, second), result()), "cublasLtMatmul: it reads 1 bytes");
}

TEST_F(Blas, ChecksTheWorkspace) {
  deepen(64);
  EXPECT_EQ(result(), Floats(4, 64));
  set(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t{1} << 20);
  choose();
  const size_t bytes = choice.workspaceSize;
  EXPECT_VIOLATION(run(allocate(bytes), bytes - 1), "the algorithm needs");
  EXPECT_VIOLATION(run(allocate(2 * bytes) + 16, bytes), "the workspace is at");
  EXPECT_VIOLATION(run(allocate(bytes - 1), bytes), "the workspace: .* run past the end");
}

TEST_F(Blas, OffersNothingForOneDepth) {
  deepen(13);
  EXPECT_EQ(choose(), CUBLAS_STATUS_NOT_SUPPORTED);
}

}  // namespace
}  // namespace weft::doubles
