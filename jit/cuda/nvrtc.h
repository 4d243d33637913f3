// NVRTC, which is loaded on first use. It needs no GPU.
#pragma once

#include <string>

namespace weft::jit {

// As in "13.0". Throws CudaError where NVRTC is missing.
std::string nvrtc_version();

// `source` includes nothing. The cubin has line numbers, for profilers and sanitizers, and with them its PTX.
std::string compile_with_nvrtc(const std::string& source, int architecture);

}  // namespace weft::jit
