// Turns programs for a GPU into cubins, compiling each at most once.
#pragma once

#include <span>
#include <string>

namespace weft::jit {

// Looks in this process, then on disk, and else compiles. This is a runtime::cuda::CubinSource.
std::string obtain_cubin(const std::string& program, int architecture);

// Has all of them ready for `obtain_cubin`, compiling on all threads.
void prepare_cubins(std::span<const std::string> programs, int architecture);

}  // namespace weft::jit
