#include "jit/cuda/nvrtc.h"

#include <absl/cleanup/cleanup.h>
#include <cuda.h>
#include <fmt/core.h>
#include <nvrtc.h>

#include <vector>

#include "runtime/cuda/gpu.h"
#include "runtime/cuda/toolkit/shared_library.h"

namespace weft::jit {
namespace {

using runtime::cuda::CudaError;

struct Nvrtc {
  runtime::cuda::SharedLibrary library{fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000), "NVRTC, the CUDA toolkit's compiler,"};

  WEFT_LOADED(nvrtcVersion);
  WEFT_LOADED(nvrtcGetErrorString);
  WEFT_LOADED(nvrtcCreateProgram);
  WEFT_LOADED(nvrtcDestroyProgram);
  WEFT_LOADED(nvrtcCompileProgram);
  WEFT_LOADED(nvrtcGetProgramLogSize);
  WEFT_LOADED(nvrtcGetProgramLog);
  WEFT_LOADED(nvrtcGetCUBINSize);
  WEFT_LOADED(nvrtcGetCUBIN);

  std::string version;

  Nvrtc() {
    int major = 0;
    int minor = 0;
    if (nvrtcVersion(&major, &minor) != NVRTC_SUCCESS) throw CudaError("NVRTC does not tell its version");
    version = fmt::format("{}.{}", major, minor);
    // NVRTC looks for this on the loader's path alone.
    library.load_neighbour("libnvrtc-builtins.so." + version);
  }
};

const Nvrtc& nvrtc() {
  static const Nvrtc* const loaded = new Nvrtc();
  return *loaded;
}

void check(nvrtcResult result) {
  if (result != NVRTC_SUCCESS) throw CudaError(fmt::format("NVRTC failed: {}", nvrtc().nvrtcGetErrorString(result)));
}

template <typename Size, typename Get>
std::string fetch(nvrtcProgram program, Size size_of, Get get) {
  size_t size = 0;
  check(size_of(program, &size));
  std::string contents(size, '\0');
  check(get(program, contents.data()));
  return contents;
}

}  // namespace

std::string nvrtc_version() { return nvrtc().version; }

std::string compile_with_nvrtc(const std::string& source, int architecture) {
  nvrtcProgram program = nullptr;
  check(nvrtc().nvrtcCreateProgram(&program, source.c_str(), "weft.cu", 0, nullptr, nullptr));
  const absl::Cleanup destroy = [&] { nvrtc().nvrtcDestroyProgram(&program); };
  const std::string target = fmt::format("--gpu-architecture=sm_{}", architecture);
  // --minimal leaves out textures and the device runtime, which saves a fifth of a small kernel's time.
  std::vector options{target.c_str(), "--std=c++17", "--minimal", "--generate-line-info"};
  // From 12.9 on, NVRTC would store each cubin a second time, through the driver's private interface.
  if (CUDA_VERSION >= 12090) options.push_back("--no-cache");
  const nvrtcResult result = nvrtc().nvrtcCompileProgram(program, options.size(), options.data());
  if (result != NVRTC_SUCCESS) {
    throw CudaError(fmt::format("NVRTC {} cannot compile a kernel for sm_{} ({}):\n{}", nvrtc_version(), architecture,
                                nvrtc().nvrtcGetErrorString(result),
                                fetch(program, nvrtc().nvrtcGetProgramLogSize, nvrtc().nvrtcGetProgramLog).c_str()));
  }
  return fetch(program, nvrtc().nvrtcGetCUBINSize, nvrtc().nvrtcGetCUBIN);
}

}  // namespace weft::jit
