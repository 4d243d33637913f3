// How an uncaught exception is shown.
#pragma once

#include <string>

#include "lang/syntax/source.h"

namespace weft::lang {

// The exceptions that led to this one, its frames, and `Class: message`. Ends in a newline.
std::string format_traceback(Exception& exception, bool is_colored = false);

// The source line of a place, and under it a line of carets, both indented.
std::string format_excerpt(SourcePlace place, bool is_colored = false);

}  // namespace weft::lang
