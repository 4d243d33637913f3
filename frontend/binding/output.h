// The `out=` keyword, which every op takes in its function form.
#pragma once

#include "frontend/binding/library.h"

namespace weft::frontend {

// `signature` with `out=None` as its last parameter.
std::string with_output(std::string_view signature);

// Runs `op` on all of the arguments but `out`. Where that is given, stores the result in it, and returns it.
Value call_with_output(const lang::NativeBody& op, const lang::Arguments& arguments);

}  // namespace weft::frontend
