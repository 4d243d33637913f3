// What WEFT_DEBUG asks the compiler to print. docs/jit.md lists the topics.
#pragma once

#include <absl/functional/function_ref.h>

#include <string>

#include "jit/fusion/fuse.h"

namespace weft::jit {

// Prints to standard error, if the topic is on.
void debug(std::string_view topic, std::string_view title, absl::FunctionRef<std::string()> text);

// The first line names the step.
std::string to_string(const Step& step);

}  // namespace weft::jit
