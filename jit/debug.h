// What WEFT_DEBUG asks the compiler to print. docs/jit.md lists the topics.
#pragma once

#include <absl/functional/function_ref.h>

#include <span>
#include <string>

#include "jit/fusion/fuse.h"

namespace weft::jit {

bool is_debugging(std::string_view topic);
// Prints to standard error, if the topic is on.
void debug(std::string_view topic, std::string_view title, absl::FunctionRef<std::string()> text);

// The first line names the step.
std::string to_string(const Step& step);
// One line for each label that is not empty.
std::string format_times(std::span<const std::string> labels, std::span<const double> seconds);

}  // namespace weft::jit
