// The file that keeps typed lines from one prompt to the next. Without one that can be used, the prompt works all the same.
#pragma once

#include <string>
#include <vector>

namespace weft::prompt {

// Oldest first.
std::vector<std::string> load_history();
// Each line is added as it is entered, so prompts that are open together, or that are killed, lose nothing.
void append_history(const std::string& line);

}  // namespace weft::prompt
