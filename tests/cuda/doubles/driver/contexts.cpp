#include "tests/cuda/doubles/driver/contexts.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <vector>

namespace weft::doubles {
namespace {

struct Machine {
  bool is_initialized = false;
  std::vector<Context> contexts;
};

// The last is current. A plain pointer, so that calls from destructors at exit still find it.
std::vector<Context*>& context_stack() {
  static thread_local auto* const stack = new std::vector<Context*>();
  return *stack;
}

int number_setting(const char* name, const char* otherwise) {
  const std::string text = setting(name, otherwise);
  int value = -1;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), value).ptr;
  WEFT_INSIST(value >= 0 && *end == '\0', "{} is '{}', which is not a count", name, text);
  return value;
}

// The list ends at the first entry that names no GPU.
std::vector<int> visible_gpus(int count) {
  std::vector<int> visible;
  const char* list = std::getenv("CUDA_VISIBLE_DEVICES");
  if (list == nullptr) {
    for (int index = 0; index < count; ++index) visible.push_back(index);
    return visible;
  }
  for (const char* end = list + std::strlen(list); list < end;) {
    int index = -1;
    list = std::from_chars(list, end, index).ptr + 1;
    if (index < 0 || index >= count || std::ranges::count(visible, index) > 0) break;
    visible.push_back(index);
  }
  return visible;
}

std::vector<Context> make_contexts() {
  const int architecture = number_setting("WEFT_DOUBLE_ARCHITECTURE", "90");
  const size_t bytes = static_cast<size_t>(number_setting("WEFT_DOUBLE_MEMORY_MIB", services::is_dry() ? "81920" : "8192")) << 20;
  std::vector<Context> contexts;
  for (const int physical : visible_gpus(number_setting("WEFT_DOUBLE_GPUS", "4"))) {
    contexts.push_back({{static_cast<int>(contexts.size()), physical, architecture}, 0, bytes});
  }
  return contexts;
}

Context& context_of(CUdevice device) {
  std::vector<Context>& contexts = lasting<Machine>().contexts;
  WEFT_REQUIRE(device >= 0 && device < std::ssize(contexts), CUDA_ERROR_INVALID_DEVICE, "there is no device {}", device);
  return contexts[device];
}

CUcontext handle_of(Context* context) { return reinterpret_cast<CUcontext>(context); }

Context* context_behind(CUcontext handle) {
  std::vector<Context>& contexts = lasting<Machine>().contexts;
  const auto found = std::ranges::find_if(contexts, [&](Context& context) { return handle_of(&context) == handle; });
  WEFT_REQUIRE(found != contexts.end() && found->retained > 0, CUDA_ERROR_INVALID_CONTEXT, "this is not a live context");
  return &*found;
}

int attribute_of(const Context& context, CUdevice_attribute attribute) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return context.architecture / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      return context.architecture % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return context.architecture == 90 ? 132 : 108;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
      return 32;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return kMostThreads;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
      return 2 * kMostThreads;
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
      return kRegistersPerBlock;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
      return kPlainSharedBytes;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
      return context.most_shared_bytes();
    default:
      services::violation(fmt::format("the double does not know device attribute {}", static_cast<int>(attribute)));
  }
}

}  // namespace

void require_initialized() {
  WEFT_REQUIRE(lasting<Machine>().is_initialized, CUDA_ERROR_NOT_INITIALIZED, "cuInit has not succeeded");
}

Context& current_context() {
  WEFT_REQUIRE(!context_stack().empty(), CUDA_ERROR_INVALID_CONTEXT, "no context is current on this thread");
  WEFT_REQUIRE(context_stack().back()->retained > 0, CUDA_ERROR_CONTEXT_IS_DESTROYED, "the current context was released");
  return *context_stack().back();
}

services::GpuIdentity services::current_gpu() { return current_context(); }

}  // namespace weft::doubles

using namespace weft::doubles;

CUresult cuInit(unsigned int flags) {
  return run_call(__func__, CUDA_ERROR_UNKNOWN, [&] {
    WEFT_REQUIRE(flags == 0, CUDA_ERROR_INVALID_VALUE, "the flags must be 0");
    Machine& machine = lasting<Machine>();
    if (!machine.is_initialized) machine.contexts = make_contexts();
    machine.is_initialized = !machine.contexts.empty();
    return machine.is_initialized ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
  });
}

CUresult cuDriverGetVersion(int* version) {
  return run_call(__func__, CUDA_ERROR_UNKNOWN, [&] { out(version) = CUDA_VERSION; });
}

CUresult cuDeviceGetCount(int* count) {
  return call(__func__, [&] { out(count) = static_cast<int>(lasting<Machine>().contexts.size()); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return call(__func__, [&] { out(device) = context_of(ordinal).ordinal; });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  return call(__func__, [&] {
    WEFT_REQUIRE(length > 0, CUDA_ERROR_INVALID_VALUE, "there is no room for the name");
    std::snprintf(&out(name), length, "Test double %d (not a real GPU)", context_of(device).physical);
  });
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  return call(__func__, [&] {
    std::memcpy(out(uuid).bytes, "weft-double-gpu", sizeof(uuid->bytes));
    uuid->bytes[sizeof(uuid->bytes) - 1] = static_cast<char>(context_of(device).physical);
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return call(__func__, [&] { out(value) = attribute_of(context_of(device), attribute); });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return call(__func__, [&] { out(bytes) = context_of(device).memory_bytes; });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return call(__func__, [&] {
    out(context) = handle_of(&context_of(device));
    ++context_of(device).retained;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return call(__func__, [&] {
    WEFT_REQUIRE(context_of(device).retained > 0, CUDA_ERROR_INVALID_CONTEXT, "the context is not retained");
    --context_of(device).retained;
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return call(__func__, [&] { out(context) = context_stack().empty() ? nullptr : handle_of(context_stack().back()); });
}

CUresult cuCtxSetCurrent(CUcontext handle) {
  return call(__func__, [&] {
    Context* context = handle != nullptr ? context_behind(handle) : nullptr;
    if (!context_stack().empty()) context_stack().pop_back();
    if (context != nullptr) context_stack().push_back(context);
  });
}

CUresult cuCtxPushCurrent(CUcontext handle) {
  return call(__func__, [&] { context_stack().push_back(context_behind(handle)); });
}

CUresult cuCtxPopCurrent(CUcontext* handle) {
  return call(__func__, [&] {
    Context& context = current_context();
    if (handle != nullptr) *handle = handle_of(&context);
    context_stack().pop_back();
  });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return call(__func__, [&] { out(device) = current_context().ordinal; });
}
