// What the Tab key offers. It runs none of the user's code: no property, no `__getattr__`, and no import of a file.
#pragma once

#include <string>
#include <vector>

#include "lang/values/class.h"

namespace weft::prompt {

// The names that could finish the last word of `before_cursor`, in order.
std::vector<std::string> find_completions(std::string_view before_cursor, lang::Module& main);

}  // namespace weft::prompt
