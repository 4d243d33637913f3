// The prompt's input on a terminal: editing, history and completion, through libedit.
#pragma once

#include <functional>
#include <vector>

#include "frontend/prompt/input.h"

namespace weft::prompt {

// The names that could finish the last word of the text before the cursor.
using Completer = std::function<std::vector<std::string>(const std::string& before_cursor)>;

// Shows `banner` first. There can be only one.
std::unique_ptr<Input> open_line_editor(const std::string& banner, Completer completer);

// Whether this descriptor is a terminal, of a kind and for a user that take colour.
bool takes_color(int descriptor);

}  // namespace weft::prompt
