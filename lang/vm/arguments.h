// Matches a call's arguments to the parameters of a Weft function.
#pragma once

#include "lang/values/native.h"
#include "lang/vm/stack.h"

namespace weft::lang {

// Fills a frame's slots up to `code.variable_end`. They must hold no objects, and hold none again if this raises.
void bind_arguments(Function& function, const Code& code, const CallArguments& arguments, Value* slots);

}  // namespace weft::lang
