// The heuristic and cublasLtMatmul: what they ask of their arguments.
#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "tests/cuda/doubles/blas/product.h"

using namespace weft::doubles;
using namespace weft::doubles::blas;

namespace {

// The heuristic's made-up rules, which let tests reach a caller's rarer paths.
constexpr uint64_t kUnsupportedDepth = 13;
constexpr uint64_t kLeastDepthWithWorkspace = 64;
constexpr uint64_t kWorkspaceBytes = 5000;

constexpr uint64_t kWorkspaceAlignment = 256;
constexpr uint64_t kWidestLoad = 16;

struct Types {
  int32_t compute, scale;
  uint32_t inputs, result;
  const char* counted_as;
};

// The rows of NVIDIA's table for real floating-point types that accumulate in 32 bits or more.
constexpr Types kTypes[] = {
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16F, CUDA_R_16F, "matmuls_32f"},
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16F, CUDA_R_32F, "matmuls_32f"},
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16BF, CUDA_R_16BF, "matmuls_32f"},
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16BF, CUDA_R_32F, "matmuls_32f"},
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, "matmuls_32f"},
    {CUBLAS_COMPUTE_32F_FAST_TF32, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, "matmuls_tf32"},
    {CUBLAS_COMPUTE_64F, CUDA_R_64F, CUDA_R_64F, CUDA_R_64F, "matmuls_64f"},
};

// What the heuristic was told, which its algorithm may count on.
struct Choice {
  Problem problem;  // without the bias's address
  std::array<uint32_t, 4> alignments;
  uint64_t bias_alignment;
  uint64_t workspace_bytes;
};

// An algorithm's first word is one more than its place here.
std::vector<Choice>& choices() { return lasting<std::vector<Choice>>(); }

const Types& types_of(const Problem& problem) {
  const auto* found = std::ranges::find_if(kTypes, [&](const Types& types) {
    return types.compute == problem.operation.compute_type && types.scale == problem.operation.scale_type &&
           types.inputs == problem.a.type && types.inputs == problem.b.type && types.result == problem.c.type &&
           types.result == problem.d.type;
  });
  // The caller may take the status for a shape that has no algorithm, and quietly go a slower way.
  WEFT_INSIST(found != std::end(kTypes), "compute type {}, scale type {} and the types {}, {}, {} and {} do not go together",
              problem.operation.compute_type, problem.operation.scale_type, problem.a.type, problem.b.type, problem.c.type,
              problem.d.type);
  return *found;
}

void require_layout(char name, const Layout& layout, int32_t transform, uint64_t rows, uint64_t columns, int32_t batch_count) {
  WEFT_INSIST(layout.order == CUBLASLT_ORDER_COL || layout.order == CUBLASLT_ORDER_ROW, "the double does not know {}'s order",
              name);
  WEFT_REQUIRE(transform == CUBLAS_OP_N || transform == CUBLAS_OP_T, CUBLAS_STATUS_INVALID_VALUE, "{}'s transform is {}", name,
               transform);
  if (transform == CUBLAS_OP_T) std::swap(rows, columns);
  WEFT_REQUIRE(layout.rows == rows && layout.columns == columns, CUBLAS_STATUS_INVALID_VALUE,
               "{} is {} by {}, and should be {} by {}", name, layout.rows, layout.columns, rows, columns);
  WEFT_REQUIRE(rows > 0 && columns > 0, CUBLAS_STATUS_INVALID_VALUE, "{} is empty", name);
  WEFT_REQUIRE(layout.leading >= static_cast<int64_t>(layout.length()), CUBLAS_STATUS_INVALID_VALUE,
               "{}'s leading dimension is {}, and must be at least {}", name, layout.leading, layout.length());
  WEFT_REQUIRE(std::max<uint64_t>(layout.lines(), layout.leading) <= INT32_MAX, CUBLAS_STATUS_NOT_SUPPORTED,
               "{}'s sizes do not fit in 32 bits", name);
  WEFT_REQUIRE(layout.batch_count == batch_count && batch_count > 0, CUBLAS_STATUS_INVALID_VALUE,
               "{}'s batch count is {}, and D's is {}", name, layout.batch_count, batch_count);
}

Problem problem_of(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, std::array<cublasLtMatrixLayout_t, 4> layouts) {
  const int gpu = services::current_gpu().ordinal;
  WEFT_INSIST(object_of(handle).gpu == gpu, "the handle was made for GPU {}, and GPU {} is current", object_of(handle).gpu, gpu);
  const Problem problem{object_of(operation), object_of(layouts[0]), object_of(layouts[1]), object_of(layouts[2]),
                        object_of(layouts[3])};
  const Layout& d = problem.d;
  types_of(problem);
  require_layout('A', problem.a, problem.operation.transform_a, d.rows, problem.depth(), d.batch_count);
  require_layout('B', problem.b, problem.operation.transform_b, problem.depth(), d.columns, d.batch_count);
  require_layout('C', problem.c, CUBLAS_OP_N, d.rows, d.columns, d.batch_count);
  require_layout('D', d, CUBLAS_OP_N, d.rows, d.columns, d.batch_count);
  WEFT_REQUIRE(problem.c.order == d.order, CUBLAS_STATUS_NOT_SUPPORTED, "C and D differ in their order");
  WEFT_INSIST(problem.has_bias() || problem.operation.epilogue == CUBLASLT_EPILOGUE_DEFAULT,
              "the double does not know epilogue {}", problem.operation.epilogue);
  WEFT_REQUIRE(!problem.has_bias() || d.order == CUBLASLT_ORDER_COL, CUBLAS_STATUS_NOT_SUPPORTED,
               "a bias needs a column-major D");
  return problem;
}

Problem without_bias_address(Problem problem) {
  problem.operation.bias = nullptr;
  return problem;
}

void insist_aligned(std::string_view name, uint64_t address, uint64_t alignment) {
  WEFT_INSIST(address % alignment == 0, "{} is at {:#x}, and must be aligned to {} bytes", name, address, alignment);
}

const Choice& choice_for(const Product& product, const cublasLtMatmulAlgo_t* algorithm) {
  static const Choice kImplicit{{}, {256, 256, 256, 256}, 1, 0};
  if (algorithm == nullptr) return kImplicit;
  WEFT_REQUIRE(algorithm->data[0] - 1 < choices().size(), CUBLAS_STATUS_INVALID_VALUE,
               "the heuristic did not make this algorithm");
  const Choice& choice = choices()[algorithm->data[0] - 1];
  WEFT_INSIST(choice.problem == without_bias_address(product), "the algorithm was chosen for other descriptors");
  return choice;
}

void check_addresses(const Product& product, const Choice& choice) {
  const std::array layouts{&product.a, &product.b, &product.c, &product.d};
  for (size_t i = 0; i < layouts.size(); ++i) {
    const std::string_view name(&"ABCD"[i], 1);
    WEFT_REQUIRE(product.addresses[i] != 0 || (name == "C" && product.beta == 0), CUBLAS_STATUS_INVALID_VALUE, "{} is null",
                 name);
    insist_aligned(name, product.addresses[i], std::max<uint64_t>(choice.alignments[i], layouts[i]->element_bytes()));
  }
  WEFT_REQUIRE(product.addresses[2] != product.addresses[3] || product.c == product.d, CUBLAS_STATUS_INVALID_VALUE,
               "C and D are one matrix with two layouts");
  if (!product.has_bias()) return;
  WEFT_REQUIRE(product.operation.bias != nullptr, CUBLAS_STATUS_INVALID_VALUE, "the bias is null");
  insist_aligned("the bias", address_of(product.operation.bias), std::max(choice.bias_alignment, product.d.element_bytes()));
}

// Each lies in device memory. Blocks run in any order, so nothing that is written may be read or written through another name.
class Operands {
 public:
  void add(const char* name, uint64_t address, uint64_t bytes, bool is_written) {
    services::check_range(name, address, bytes, gpu_);
    if (bytes > 0) runs_.push_back({address, address + bytes, name, is_written});
  }

  void add(const char* name, const Layout& layout, uint64_t address, bool is_written) {
    const uint64_t together = layout.leading == static_cast<int64_t>(layout.length()) ? layout.lines() : 1;
    for (int64_t batch = 0; batch < layout.batch_count; ++batch) {
      for (uint64_t line = 0; line < layout.lines(); line += together) {
        add(name, line_address(layout, address, batch, line), together * layout.length() * layout.element_bytes(), is_written);
      }
    }
  }

  void insist_apart() {
    std::ranges::sort(runs_, {}, &Run::begin);
    Run furthest;
    Run furthest_written;
    for (const Run& run : runs_) {
      const Run& rival = run.is_written ? furthest : furthest_written;
      WEFT_INSIST(rival.end <= run.begin, "{} and {} overlap at {:#x}", rival.name, run.name, run.begin);
      if (run.end > furthest.end) furthest = run;
      if (run.is_written) furthest_written = run;
    }
  }

 private:
  struct Run {
    uint64_t begin = 0;
    uint64_t end = 0;
    const char* name = "";
    bool is_written = false;
  };

  int gpu_ = services::current_gpu().ordinal;
  std::vector<Run> runs_;
};

void check_extents(const Product& product, uint64_t workspace, size_t workspace_bytes) {
  Operands operands;
  operands.add("A", product.a, product.addresses[0], false);
  operands.add("B", product.b, product.addresses[1], false);
  if (product.beta != 0 && product.addresses[2] != product.addresses[3])
    operands.add("C", product.c, product.addresses[2], false);
  operands.add("D", product.d, product.addresses[3], true);
  if (product.has_bias())
    operands.add("the bias", address_of(product.operation.bias), product.d.rows * product.d.element_bytes(), false);
  operands.add("the workspace", workspace, workspace_bytes, true);
  operands.insist_apart();
}

double scalar_at(const void* pointer, const Problem& problem) {
  WEFT_REQUIRE(pointer != nullptr, CUBLAS_STATUS_INVALID_VALUE, "alpha or beta is null");
  return problem.operation.scale_type == CUDA_R_64F ? *static_cast<const double*>(pointer) : *static_cast<const float*>(pointer);
}

}  // namespace

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t a,
                                              cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference_handle, int wanted,
                                              cublasLtMatmulHeuristicResult_t results[], int* found) {
  return call(__func__, [&] {
    const Problem problem = problem_of(handle, operation, {a, b, c, d});
    const Preference& preference = object_of(preference_handle);
    WEFT_REQUIRE(wanted > 0 && results != nullptr && found != nullptr, CUBLAS_STATUS_INVALID_VALUE,
                 "there is no room for a result");
    WEFT_INSIST(std::ranges::all_of(preference.alignments, std::has_single_bit<uint32_t>), "an alignment is not a power of two");
    services::count("heuristics");
    *found = 0;
    if (problem.depth() == kUnsupportedDepth) return CUBLAS_STATUS_NOT_SUPPORTED;
    const bool has_workspace = problem.depth() >= kLeastDepthWithWorkspace && preference.most_workspace_bytes >= kWorkspaceBytes;
    const uint64_t bias_alignment = uint64_t{1} << std::countr_zero(address_of(problem.operation.bias) | kWidestLoad);
    choices().push_back(
        {without_bias_address(problem), preference.alignments, bias_alignment, has_workspace ? kWorkspaceBytes : 0});
    results[(*found)++] = {.algo = {{choices().size()}}, .workspaceSize = choices().back().workspace_bytes, .wavesCount = 1};
    return CUBLAS_STATUS_SUCCESS;
  });
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, const void* alpha, const void* a,
                              cublasLtMatrixLayout_t a_layout, const void* b, cublasLtMatrixLayout_t b_layout, const void* beta,
                              const void* c, cublasLtMatrixLayout_t c_layout, void* d, cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t* algorithm, void* workspace, size_t workspace_bytes,
                              cudaStream_t stream) {
  return call(__func__, [&] {
    const Problem problem = problem_of(handle, operation, {a_layout, b_layout, c_layout, d_layout});
    const Product product{problem,
                          {address_of(a), address_of(b), address_of(c), address_of(d)},
                          scalar_at(alpha, problem),
                          scalar_at(beta, problem)};
    const Choice& choice = choice_for(product, algorithm);
    services::check_stream(stream, object_of(handle).gpu);
    check_addresses(product, choice);
    WEFT_REQUIRE(workspace_bytes >= choice.workspace_bytes, CUBLAS_STATUS_INVALID_VALUE,
                 "the workspace has {} bytes, and the algorithm needs {}", workspace_bytes, choice.workspace_bytes);
    insist_aligned("the workspace", address_of(workspace), kWorkspaceAlignment);
    check_extents(product, address_of(workspace), workspace_bytes);
    const services::Step step = [=, used_bytes = choice.workspace_bytes](services::DeviceMemory& memory) {
      std::fill_n(memory.write(address_of(workspace), workspace_bytes), used_bytes, std::byte{0xFF});
      multiply(product, memory);
      return true;
    };
    services::enqueue(stream, "cublasLtMatmul", [step, counted_as = types_of(product).counted_as] {
      services::count("matmuls");
      services::count(counted_as);
      return step;
    });
  });
}
