// What generated kernels may call.
#pragma once

#include <cstdint>
#include <string_view>

namespace weft::runtime::plan {

inline constexpr std::string_view kApplyFunctionName = "weft_apply_function";

// Applies a Function of one or two operands, which are runs of `count` elements, one after the other at `values`. The result
// replaces the first.
extern "C" void weft_apply_function(int32_t function, int32_t dtype, void* values, int64_t count);

}  // namespace weft::runtime::plan
