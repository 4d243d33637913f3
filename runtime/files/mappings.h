// Tensors that were loaded by mapping a file, and that must keep their values when the program writes over that file.
#pragma once

#include <memory>
#include <string>

#include "runtime/core/memory.h"

namespace weft::runtime {

// A private mapping that `detach_mappings` knows of.
std::shared_ptr<Memory> map_until_written(const std::string& path);

// Turns this file's mappings into copies at the same addresses. Throws std::bad_alloc where they do not fit.
void detach_mappings(const std::string& path);

}  // namespace weft::runtime
