// All that Weft asks of LLVM, whose headers are slow to compile.
#pragma once

#include <string>
#include <string_view>

#include "runtime/core/cpu.h"
#include "runtime/plan/plan.h"

namespace weft::jit {

std::string_view llvm_version();

// The object file for an emitted kernel, in which its function is called `name`. Many threads may call this at once.
std::string compile_to_object(const std::string& text, const std::string& name, runtime::VectorLevel level);

// Links such an object into this process, for good. Each name is loaded once.
runtime::plan::KernelFunction load_object(std::string_view object, const std::string& name);

}  // namespace weft::jit
