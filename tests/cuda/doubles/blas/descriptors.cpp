#include "tests/cuda/doubles/blas/descriptors.h"

#include <cstring>

namespace weft::doubles::blas {
namespace {

template <typename Object, typename Handle>
Object& live(Handle handle, const char* kind) {
  Object* object = lasting<Handles<Handle, Object>>().find(handle).get();
  WEFT_REQUIRE(object != nullptr, CUBLAS_STATUS_INVALID_VALUE, "this is not a live {}", kind);
  return *object;
}

template <typename Object, typename Handle>
void create(Handle* handle, const Object& object) {
  WEFT_REQUIRE(handle != nullptr, CUBLAS_STATUS_INVALID_VALUE, "the pointer for the handle is null");
  *handle = lasting<Handles<Handle, Object>>().add(std::make_shared<Object>(object));
}

template <typename Handle>
cublasStatus_t destroy(const char* function, Handle handle) {
  return call(function, [&] {
    if (handle == nullptr) return;
    object_of(handle);
    lasting<Handles<Handle, std::remove_reference_t<decltype(object_of(handle))>>>().remove(handle);
  });
}

// The new value of an attribute.
struct Setting {
  int attribute;
  const void* value;
  size_t bytes;

  template <typename Member>
  void store_in(Member& member) const {
    WEFT_REQUIRE(value != nullptr, CUBLAS_STATUS_INVALID_VALUE, "the value of attribute {} is null", attribute);
    WEFT_REQUIRE(bytes == sizeof(Member), CUBLAS_STATUS_INVALID_VALUE, "attribute {} has {} bytes, not {}", attribute,
                 sizeof(Member), bytes);
    std::memcpy(static_cast<void*>(&member), value, bytes);
  }

  [[noreturn]] void refuse() const { services::violation(fmt::format("the double does not know attribute {}", attribute)); }
};

// clang-format off
void set(Layout& layout, const Setting& setting) {
  switch (setting.attribute) {
    case CUBLASLT_MATRIX_LAYOUT_TYPE: return setting.store_in(layout.type);
    case CUBLASLT_MATRIX_LAYOUT_ORDER: return setting.store_in(layout.order);
    case CUBLASLT_MATRIX_LAYOUT_ROWS: return setting.store_in(layout.rows);
    case CUBLASLT_MATRIX_LAYOUT_COLS: return setting.store_in(layout.columns);
    case CUBLASLT_MATRIX_LAYOUT_LD: return setting.store_in(layout.leading);
    case CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT: return setting.store_in(layout.batch_count);
    case CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET: return setting.store_in(layout.batch_stride);
    default: setting.refuse();
  }
}

void set(Operation& operation, const Setting& setting) {
  switch (setting.attribute) {
    case CUBLASLT_MATMUL_DESC_COMPUTE_TYPE: return setting.store_in(operation.compute_type);
    case CUBLASLT_MATMUL_DESC_SCALE_TYPE: return setting.store_in(operation.scale_type);
    case CUBLASLT_MATMUL_DESC_TRANSA: return setting.store_in(operation.transform_a);
    case CUBLASLT_MATMUL_DESC_TRANSB: return setting.store_in(operation.transform_b);
    case CUBLASLT_MATMUL_DESC_EPILOGUE: return setting.store_in(operation.epilogue);
    case CUBLASLT_MATMUL_DESC_BIAS_POINTER: return setting.store_in(operation.bias);
    case CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE: return setting.store_in(operation.bias_batch_stride);
    default: setting.refuse();
  }
}

void set(Preference& preference, const Setting& setting) {
  switch (setting.attribute) {
    case CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES: return setting.store_in(preference.most_workspace_bytes);
    case CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK: return setting.store_in(preference.reduction_schemes);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES: return setting.store_in(preference.alignments[0]);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES: return setting.store_in(preference.alignments[1]);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES: return setting.store_in(preference.alignments[2]);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES: return setting.store_in(preference.alignments[3]);
    default: setting.refuse();
  }
}
// clang-format on

}  // namespace

Library& object_of(cublasLtHandle_t handle) { return live<Library>(handle, "cuBLASLt handle"); }
Layout& object_of(cublasLtMatrixLayout_t handle) { return live<Layout>(handle, "layout"); }
Operation& object_of(cublasLtMatmulDesc_t handle) { return live<Operation>(handle, "descriptor of a product"); }
Preference& object_of(cublasLtMatmulPreference_t handle) { return live<Preference>(handle, "preference"); }

}  // namespace weft::doubles::blas

using namespace weft::doubles::blas;

size_t cublasLtGetVersion() { return CUBLAS_VERSION; }

const char* cublasLtGetStatusName(cublasStatus_t status) {
  switch (status) {
    case CUBLAS_STATUS_SUCCESS:
      return "CUBLAS_STATUS_SUCCESS";
    case CUBLAS_STATUS_INVALID_VALUE:
      return "CUBLAS_STATUS_INVALID_VALUE";
    case CUBLAS_STATUS_EXECUTION_FAILED:
      return "CUBLAS_STATUS_EXECUTION_FAILED";
    case CUBLAS_STATUS_NOT_SUPPORTED:
      return "CUBLAS_STATUS_NOT_SUPPORTED";
    default:
      return "a status that the double never gives";
  }
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  return call(__func__, [&] { create(handle, Library{weft::doubles::services::current_gpu().ordinal}); });
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, cudaDataType type, uint64_t rows, uint64_t columns,
                                          int64_t leading) {
  return call(__func__, [&] { create(layout, Layout{.type = type, .rows = rows, .columns = columns, .leading = leading}); });
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* operation, cublasComputeType_t compute_type,
                                        cudaDataType scale_type) {
  return call(__func__, [&] {
    create(operation,
           Operation{.compute_type = static_cast<int32_t>(compute_type), .scale_type = static_cast<int32_t>(scale_type)});
  });
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* preference) {
  return call(__func__, [&] { create(preference, Preference()); });
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) { return destroy(__func__, handle); }
cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) { return destroy(__func__, layout); }
cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t operation) { return destroy(__func__, operation); }
cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) { return destroy(__func__, preference); }

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t attribute,
                                                const void* value, size_t bytes) {
  return call(__func__, [&] { set(object_of(layout), {attribute, value, bytes}); });
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t attribute,
                                              const void* value, size_t bytes) {
  return call(__func__, [&] { set(object_of(operation), {attribute, value, bytes}); });
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t attribute, const void* value,
                                                    size_t bytes) {
  return call(__func__, [&] { set(object_of(preference), {attribute, value, bytes}); });
}
