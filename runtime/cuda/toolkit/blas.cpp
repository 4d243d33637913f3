// cuBLASLt's matrices are column-major, so it is asked for the transpose of the result: its A is our b, and its B is our a.
#include "runtime/cuda/blas.h"

#include <cublasLt.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <compare>
#include <map>
#include <mutex>

#include "runtime/cuda/toolkit/shared_library.h"

#define WEFT_BLAS(function, ...) check_status(blas().function(__VA_ARGS__), #function)

namespace weft::runtime::cuda {
namespace {

// What NVIDIA recommends for Hopper. A product takes only as much as its algorithm asks for.
constexpr uint64_t kMostWorkspaceBytes = uint64_t{32} << 20;
// Sizes that vary would otherwise add plans without end.
constexpr size_t kMostPlans = 4096;

struct Blas {
  SharedLibrary library{fmt::format("libcublasLt.so.{}", CUBLAS_VER_MAJOR), "cuBLASLt, the CUDA toolkit's library of products,"};

  WEFT_LOADED(cublasLtCreate);
  WEFT_LOADED(cublasLtGetStatusName);
  WEFT_LOADED(cublasLtMatmulDescCreate);
  WEFT_LOADED(cublasLtMatmulDescDestroy);
  WEFT_LOADED(cublasLtMatmulDescSetAttribute);
  WEFT_LOADED(cublasLtMatrixLayoutCreate);
  WEFT_LOADED(cublasLtMatrixLayoutDestroy);
  WEFT_LOADED(cublasLtMatrixLayoutSetAttribute);
  WEFT_LOADED(cublasLtMatmulPreferenceCreate);
  WEFT_LOADED(cublasLtMatmulPreferenceDestroy);
  WEFT_LOADED(cublasLtMatmulPreferenceSetAttribute);
  WEFT_LOADED(cublasLtMatmulAlgoGetHeuristic);
  WEFT_LOADED(cublasLtMatmul);
};

const Blas& blas() {
  static const Blas* const loaded = new Blas();
  return *loaded;
}

void check_status(cublasStatus_t status, const char* function) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw CudaError(fmt::format("{} failed: {}", function, blas().cublasLtGetStatusName(status)));
}

struct Destroy {
  void operator()(cublasLtMatmulDesc_t operation) const { blas().cublasLtMatmulDescDestroy(operation); }
  void operator()(cublasLtMatrixLayout_t layout) const { blas().cublasLtMatrixLayoutDestroy(layout); }
  void operator()(cublasLtMatmulPreference_t preference) const { blas().cublasLtMatmulPreferenceDestroy(preference); }
};
template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy>;

// Each attribute has a type of its own, which cublasLt.h names.
template <typename T>
void set(const Owned<cublasLtMatmulDesc_t>& operation, cublasLtMatmulDescAttributes_t attribute, std::type_identity_t<T> value) {
  WEFT_BLAS(cublasLtMatmulDescSetAttribute, operation.get(), attribute, static_cast<const void*>(&value), sizeof(T));
}
template <typename T>
void set(const Owned<cublasLtMatrixLayout_t>& layout, cublasLtMatrixLayoutAttribute_t attribute, std::type_identity_t<T> value) {
  WEFT_BLAS(cublasLtMatrixLayoutSetAttribute, layout.get(), attribute, &value, sizeof(T));
}
template <typename T>
void set(const Owned<cublasLtMatmulPreference_t>& preference, cublasLtMatmulPreferenceAttributes_t attribute,
         std::type_identity_t<T> value) {
  WEFT_BLAS(cublasLtMatmulPreferenceSetAttribute, preference.get(), attribute, &value, sizeof(T));
}

// Strided matrices as cuBLASLt sees them: `lines` dense columns of `length` elements.
struct Layout {
  int64_t length = 0;
  int64_t lines = 0;
  int64_t line_stride = 0;
  int64_t batch_stride = 0;
  uint32_t alignment = 0;  // in bytes, of each matrix
  bool is_transposed = false;

  auto operator<=>(const Layout&) const = default;
};

// All that the choice of an algorithm depends on.
struct Problem {
  Layout a, b, c, d;
  int64_t count = 0;
  DType dtype = DType::Float32;
  bool uses_tf32 = false;
  bool adds_c = false;
  uint32_t bias_alignment = 0;  // zero without a bias

  auto operator<=>(const Problem&) const = default;
};

// Between a vector's 16 bytes and the 256 that cuBLASLt assumes, more kinds would only make more plans.
uint32_t alignment_of(const void* data, int64_t batch_bytes = 0) {
  const auto address = std::bit_cast<uint64_t>(data);
  if (address % 256 == 0 && batch_bytes % 16 == 0) return 256;
  return 1U << std::countr_zero(address | static_cast<uint64_t>(batch_bytes) | 16);
}

Layout layout_of(Matrices matrices, int64_t rows, int64_t columns, int64_t count, DType dtype) {
  const bool is_transposed = !has_dense_rows(matrices, rows, columns);
  if (is_transposed) {
    matrices = transposed(matrices);
    std::swap(rows, columns);
  }
  const int64_t batch_stride = count > 1 ? matrices.batch_stride : 0;
  return {.length = columns,
          .lines = rows,
          .line_stride = rows > 1 ? matrices.row_stride : columns,
          .batch_stride = batch_stride,
          .alignment = alignment_of(matrices.data, batch_stride * static_cast<int64_t>(size_of(dtype))),
          .is_transposed = is_transposed};
}

Problem problem_of(const ProductArguments& product, DType dtype, bool allows_tf32) {
  const bool adds_c = product.addend.data != nullptr && !adds_bias(product);
  return {.a = layout_of(product.b, product.depth, product.columns, product.count, dtype),
          .b = layout_of(product.a, product.rows, product.depth, product.count, dtype),
          .c = layout_of(adds_c ? product.addend : product.out, product.rows, product.columns, product.count, dtype),
          .d = layout_of(product.out, product.rows, product.columns, product.count, dtype),
          .count = product.count,
          .dtype = dtype,
          .uses_tf32 = allows_tf32 && dtype == DType::Float32,
          .adds_c = adds_c,
          .bias_alignment = adds_bias(product) ? alignment_of(product.addend.data) : 0};
}

bool fits_int32(const Problem& problem) {
  return problem.count <= INT32_MAX &&
         std::ranges::all_of(std::array{problem.a, problem.b, problem.c, problem.d},
                             [](const Layout& x) { return std::max({x.length, x.lines, x.line_stride}) <= INT32_MAX; });
}

cudaDataType type_of(DType dtype) {
  switch (dtype) {
    case DType::Float16:
      return CUDA_R_16F;
    case DType::BFloat16:
      return CUDA_R_16BF;
    case DType::Float32:
      return CUDA_R_32F;
    default:
      return CUDA_R_64F;
  }
}

Owned<cublasLtMatrixLayout_t> describe(const Layout& layout, const Problem& problem) {
  cublasLtMatrixLayout_t created = nullptr;
  WEFT_BLAS(cublasLtMatrixLayoutCreate, &created, type_of(problem.dtype), layout.length, layout.lines, layout.line_stride);
  Owned<cublasLtMatrixLayout_t> owned(created);
  if (problem.count > 1) {
    set<int32_t>(owned, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<int32_t>(problem.count));
    set<int64_t>(owned, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, layout.batch_stride);
  }
  return owned;
}

Owned<cublasLtMatmulDesc_t> describe(const Problem& problem) {
  const cublasComputeType_t in_float32 = problem.uses_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
  cublasLtMatmulDesc_t created = nullptr;
  WEFT_BLAS(cublasLtMatmulDescCreate, &created, problem.dtype == DType::Float64 ? CUBLAS_COMPUTE_64F : in_float32,
            type_of(arithmetic_type(problem.dtype)));
  Owned<cublasLtMatmulDesc_t> owned(created);
  set<int32_t>(owned, CUBLASLT_MATMUL_DESC_TRANSA, problem.a.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
  set<int32_t>(owned, CUBLASLT_MATMUL_DESC_TRANSB, problem.b.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
  if (problem.bias_alignment != 0) set<uint32_t>(owned, CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
  return owned;
}

Owned<cublasLtMatmulPreference_t> preference_for(const Problem& problem) {
  cublasLtMatmulPreference_t created = nullptr;
  WEFT_BLAS(cublasLtMatmulPreferenceCreate, &created);
  Owned<cublasLtMatmulPreference_t> owned(created);
  set<uint64_t>(owned, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kMostWorkspaceBytes);
  set<uint32_t>(owned, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, problem.a.alignment);
  set<uint32_t>(owned, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, problem.b.alignment);
  set<uint32_t>(owned, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, problem.c.alignment);
  set<uint32_t>(owned, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, problem.d.alignment);
  // The other schemes round partial sums to the result's type.
  if (is_narrow_float(problem.dtype))
    set<uint32_t>(owned, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
  return owned;
}

class Plan {
 public:
  // The heuristic reads the alignment of the bias from its address.
  Plan(cublasLtHandle_t handle, const Problem& problem, const void* addend)
      : handle_(handle),
        problem_(problem),
        operation_(describe(problem)),
        a_(describe(problem.a, problem)),
        b_(describe(problem.b, problem)),
        c_(describe(problem.c, problem)),
        d_(describe(problem.d, problem)) {
    point_at_bias(addend);
    int found = 0;
    const cublasStatus_t status = blas().cublasLtMatmulAlgoGetHeuristic(
        handle, operation_.get(), a_.get(), b_.get(), c_.get(), d_.get(), preference_for(problem).get(), 1, &choice_, &found);
    if (status == CUBLAS_STATUS_NOT_SUPPORTED) return;
    check_status(status, "cublasLtMatmulAlgoGetHeuristic");
    is_offered_ = found > 0 && choice_.state == CUBLAS_STATUS_SUCCESS;
  }

  bool run(Gpu& gpu, const ProductArguments& product) {
    if (!is_offered_) return false;
    point_at_bias(product.addend.data);
    std::optional<Scratch> workspace;
    if (choice_.workspaceSize > 0) workspace.emplace(gpu, choice_.workspaceSize);
    // In place, C and D must have the very same descriptor.
    const void* c = problem_.adds_c ? product.addend.data : product.out.data;
    const cublasStatus_t status =
        blas().cublasLtMatmul(handle_, operation_.get(), factor(true), product.b.data, a_.get(), product.a.data, b_.get(),
                              factor(problem_.adds_c), c, c == product.out.data ? d_.get() : c_.get(), product.out.data, d_.get(),
                              &choice_.algo, workspace ? workspace->data() : nullptr, choice_.workspaceSize, gpu.stream());
    is_offered_ = status != CUBLAS_STATUS_NOT_SUPPORTED;
    if (is_offered_) check_status(status, "cublasLtMatmul");
    return is_offered_;
  }

 private:
  void point_at_bias(const void* addend) {
    if (problem_.bias_alignment != 0) set<const void*>(operation_, CUBLASLT_MATMUL_DESC_BIAS_POINTER, addend);
  }

  const void* factor(bool is_one) const {
    static constexpr std::array<float, 2> kFloats{0, 1};
    static constexpr std::array<double, 2> kDoubles{0, 1};
    if (problem_.dtype == DType::Float64) return &kDoubles[is_one ? 1 : 0];
    return &kFloats[is_one ? 1 : 0];
  }

  cublasLtHandle_t handle_;
  Problem problem_;
  Owned<cublasLtMatmulDesc_t> operation_;
  Owned<cublasLtMatrixLayout_t> a_, b_, c_, d_;
  cublasLtMatmulHeuristicResult_t choice_{};
  bool is_offered_ = false;
};

// One GPU's, and guarded by its lock.
struct Planner {
  cublasLtHandle_t handle = nullptr;
  std::map<Problem, Plan> plans;
};

// Never destroyed, since the library may have shut down by then.
Planner& planner_of(Gpu& gpu) {
  static std::mutex mutex;
  static auto* const planners = new std::map<Gpu*, Planner>();
  const std::lock_guard lock(mutex);
  Planner& planner = (*planners)[&gpu];
  if (planner.handle == nullptr) WEFT_BLAS(cublasLtCreate, &planner.handle);
  return planner;
}

}  // namespace

bool multiply_with_blas(Gpu& gpu, const ProductArguments& product, DType dtype, bool allows_tf32) {
  const Problem problem = problem_of(product, dtype, allows_tf32);
  if (!fits_int32(problem)) return false;
  Planner& planner = planner_of(gpu);
  if (planner.plans.size() >= kMostPlans) planner.plans.clear();
  return planner.plans.try_emplace(problem, planner.handle, problem, product.addend.data).first->second.run(gpu, product);
}

}  // namespace weft::runtime::cuda
