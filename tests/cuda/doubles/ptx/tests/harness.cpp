#include "tests/cuda/doubles/ptx/tests/harness.h"

#include <nvrtc.h>

namespace weft::ptx {

std::unique_ptr<Module> compile(const std::string& source, int architecture) {
  const std::string text = "#define KERNEL extern \"C\" __global__ void\n#define t int(threadIdx.x)\n" + source;
  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, text.c_str(), "test.cu", 0, nullptr, nullptr);
  const std::string target = "--gpu-architecture=sm_" + std::to_string(architecture);
  const std::array options{target.c_str(), "--std=c++17", "--minimal", "--generate-line-info"};
  const bool compiled = nvrtcCompileProgram(program, options.size(), options.data()) == NVRTC_SUCCESS;
  size_t size = 0;
  (compiled ? nvrtcGetCUBINSize : nvrtcGetProgramLogSize)(program, &size);
  std::string output(size, '\0');
  (compiled ? nvrtcGetCUBIN : nvrtcGetProgramLog)(program, output.data());
  nvrtcDestroyProgram(&program);
  if (!compiled) throw std::invalid_argument(output);
  return load_module(output.data());
}

void Arguments::launch(const Kernel& kernel, const Shape& shape) {
  const Signature& signature = kernel.signature();
  ASSERT_EQ(signature.parameters.size(), values_.size());
  std::vector<std::byte> parameters(signature.parameter_bytes);
  for (size_t i = 0; i < values_.size(); ++i) {
    ASSERT_EQ(signature.parameters[i].bytes, values_[i].size());
    std::memcpy(parameters.data() + signature.parameters[i].offset, values_[i].data(), values_[i].size());
  }
  kernel.launch(shape.grid, shape.block, shape.shared_bytes, parameters, *this);
}

std::optional<Allocation> Arguments::find(uint64_t address) {
  for (const Allocation& allocation : allocations_) {
    if (address - allocation.address < allocation.bytes) return allocation;
  }
  return std::nullopt;
}

}  // namespace weft::ptx
