// A program is CUDA C++ that may include the files of runtime/cuda/device, by their paths in this project, and nothing else.
// Its text is its identity. The runtime cannot compile one: the `weft` program has NVRTC do so, and a built library carries the
// cubins that it needs.
#pragma once

#include <string>

namespace weft::runtime::cuda {

// Returns the cubin, or throws.
using CubinSource = std::string (*)(const std::string& program, int architecture);

inline CubinSource cubin_source = nullptr;

}  // namespace weft::runtime::cuda
