// Modules, and launches with their limits.
#include <cstring>
#include <map>
#include <set>

#include "tests/cuda/doubles/driver/memory.h"
#include "tests/cuda/doubles/driver/streams.h"

using namespace weft::doubles;
namespace ptx = weft::ptx;

namespace {

constexpr int kWarpSize = 32;

struct Module {
  const Context* context;
  std::shared_ptr<ptx::Module> code;
  std::map<std::string, CUfunction> functions;
};

struct Function {
  const Context* context;
  const ptx::Kernel* kernel;
  std::weak_ptr<ptx::Module> code;
  const char* activity;
  size_t most_dynamic_bytes;
};

Handles<CUmodule, Module>& modules() { return lasting<Handles<CUmodule, Module>>(); }
Handles<CUfunction, Function>& functions() { return lasting<Handles<CUfunction, Function>>(); }

template <typename Handle, typename Object>
Object& in_current_context(const Handles<Handle, Object>& handles, Handle handle, const char* kind) {
  const Context& context = current_context();
  Object* object = handles.find(handle).get();
  WEFT_REQUIRE(object != nullptr, CUDA_ERROR_INVALID_HANDLE, "this is not a live {}", kind);
  WEFT_REQUIRE(object->context == &context, CUDA_ERROR_INVALID_HANDLE,
               "the {} belongs to GPU {}, and GPU {}'s context is current", kind, object->context->ordinal, context.ordinal);
  return *object;
}

// Each of a multiprocessor's four parts has a quarter of the registers, and gives them to whole warps, eight to a thread at a
// time.
int most_threads_by_registers(int registers) {
  const int for_a_warp = std::max((registers + 7) / 8 * 8, 8) * kWarpSize;
  return std::min(kRegistersPerBlock / 4 / for_a_warp * 4 * kWarpSize, kMostThreads);
}

void require_within(const char* what, ptx::Dimensions sizes, ptx::Dimensions most) {
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    WEFT_REQUIRE(sizes[axis] >= 1 && sizes[axis] <= most[axis], CUDA_ERROR_INVALID_VALUE,
                 "the {}'s size along {} is {}, and must be from 1 to {}", what, "xyz"[axis], sizes[axis], most[axis]);
  }
}

void require_limits(const Function& function, ptx::Dimensions grid, ptx::Dimensions block, size_t shared_bytes) {
  const ptx::Signature& signature = function.kernel->signature();
  require_within("grid", grid, kLargestGrid);
  require_within("block", block, kLargestBlock);
  const auto threads = static_cast<int>(block[0] * block[1] * block[2]);
  const int most_threads = std::min(signature.most_threads, kMostThreads);
  WEFT_REQUIRE(threads <= most_threads, CUDA_ERROR_INVALID_VALUE, "a block of {} has {} threads, and may have {}", signature.name,
               threads, most_threads);
  WEFT_REQUIRE(threads <= most_threads_by_registers(signature.registers), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
               "{} threads of {}, with {} registers each, do not fit in a block", threads, signature.name, signature.registers);
  WEFT_REQUIRE(shared_bytes <= function.most_dynamic_bytes, CUDA_ERROR_INVALID_VALUE,
               "{} asks for {} bytes of dynamic shared memory, and may have {} unless cuFuncSetAttribute allows more",
               signature.name, shared_bytes, function.most_dynamic_bytes);
}

std::vector<std::byte> pack(const ptx::Signature& signature, void** arguments) {
  std::vector<std::byte> packed(signature.parameter_bytes);
  for (size_t i = 0; i < signature.parameters.size(); ++i) {
    WEFT_REQUIRE(arguments != nullptr && arguments[i] != nullptr, CUDA_ERROR_INVALID_VALUE, "argument {} of {} is missing", i,
                 signature.name);
    std::memcpy(&packed[signature.parameters[i].offset], arguments[i], signature.parameters[i].bytes);
  }
  return packed;
}

// An error of the interpreter is a violation.
template <typename Body>
auto interpreting(Body body) {
  try {
    return body();
  } catch (const ptx::Error& error) {
    services::violation(error.what());
  }
}

}  // namespace

CUresult cuModuleLoadData(CUmodule* handle, const void* image) {
  return call(__func__, [&] {
    const Context& context = current_context();
    require_no_strict_capture();
    WEFT_REQUIRE(image != nullptr, CUDA_ERROR_INVALID_VALUE, "the image is null");
    WEFT_REQUIRE(std::memcmp(image, "\177ELF", 4) == 0, CUDA_ERROR_INVALID_IMAGE, "the image is not a cubin");
    stall_if_asked(context);
    std::shared_ptr<ptx::Module> code = interpreting([&] { return ptx::load_module(image); });
    const int target = code->architecture();
    WEFT_REQUIRE(target / 10 == context.architecture / 10 && target <= context.architecture, CUDA_ERROR_NO_BINARY_FOR_GPU,
                 "the cubin is for sm_{}, and the GPU is sm_{}", target, context.architecture);
    out(handle) = modules().add(std::make_shared<Module>(Module{&context, std::move(code), {}}));
    services::count("modules");
  });
}

CUresult cuModuleUnload(CUmodule handle) {
  return call(__func__, [&] {
    for (const auto& [name, function] : in_current_context(modules(), handle, "module").functions) functions().remove(function);
    modules().remove(handle);
  });
}

CUresult cuModuleGetFunction(CUfunction* handle, CUmodule module_handle, const char* name) {
  return call(__func__, [&] {
    Module& module = in_current_context(modules(), module_handle, "module");
    WEFT_REQUIRE(name != nullptr, CUDA_ERROR_INVALID_VALUE, "the name is null");
    const ptx::Kernel* kernel = interpreting([&] { return module.code->kernel(name); });
    if (kernel == nullptr) return CUDA_ERROR_NOT_FOUND;
    CUfunction& function = module.functions[name];
    if (function == nullptr) {
      const char* activity = lasting<std::set<std::string>>().insert(fmt::format("the kernel {}", name)).first->c_str();
      const size_t room = kPlainSharedBytes - kernel->signature().static_shared_bytes;
      function = functions().add(std::make_shared<Function>(Function{module.context, kernel, module.code, activity, room}));
    }
    out(handle) = function;
    return CUDA_SUCCESS;
  });
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
  return call(__func__, [&] {
    Function& function = in_current_context(functions(), handle, "kernel");
    if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
      WEFT_REQUIRE(value >= -1 && value <= 100, CUDA_ERROR_INVALID_VALUE, "{} is not a percentage", value);
      return;
    }
    WEFT_REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, CUDA_ERROR_INVALID_VALUE,
                 "attribute {} cannot be set", static_cast<int>(attribute));
    const int room = function.context->most_shared_bytes() - static_cast<int>(function.kernel->signature().static_shared_bytes);
    WEFT_REQUIRE(value >= 0 && value <= room, CUDA_ERROR_INVALID_VALUE,
                 "{} bytes of dynamic shared memory are asked for, and there is room for {}", value, room);
    function.most_dynamic_bytes = value;
  });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction handle) {
  return call(__func__, [&] {
    const Function& function = in_current_context(functions(), handle, "kernel");
    const ptx::Signature& signature = function.kernel->signature();
    const std::map<CUfunction_attribute, int> known{
        {CU_FUNC_ATTRIBUTE_NUM_REGS, signature.registers},
        {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, signature.static_shared_bytes},
        {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function.most_dynamic_bytes},
        {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
         std::min(signature.most_threads, most_threads_by_registers(signature.registers))}};
    WEFT_INSIST(known.contains(attribute), "the double does not know function attribute {}", static_cast<int>(attribute));
    out(value) = known.at(attribute);
  });
}

CUresult cuLaunchKernel(CUfunction handle, unsigned int grid_x, unsigned int grid_y, unsigned int grid_z, unsigned int block_x,
                        unsigned int block_y, unsigned int block_z, unsigned int shared_bytes, CUstream stream_handle,
                        void** arguments, void** extra) {
  return call(__func__, [&] {
    const Function& function = in_current_context(functions(), handle, "kernel");
    Stream& stream = usable_stream(stream_handle);
    const ptx::Dimensions grid{grid_x, grid_y, grid_z};
    const ptx::Dimensions block{block_x, block_y, block_z};
    require_limits(function, grid, block, shared_bytes);
    WEFT_INSIST(extra == nullptr, "the double does not take arguments through `extra`");
    auto step = [=, parameters = pack(function.kernel->signature(), arguments)](services::DeviceMemory& memory) {
      WEFT_INSIST(!function.code.expired(), "its module has been unloaded");
      interpreting([&] { function.kernel->launch(grid, block, shared_bytes, parameters, static_cast<TrackedMemory&>(memory)); });
      return true;
    };
    enqueue_step(stream, function.activity, "kernel_launches", std::move(step));
  });
}
