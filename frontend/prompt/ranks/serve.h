// One rank's part in a prompt over several.
#pragma once

namespace weft::prompt {

// Runs the statements that the prompt sends, until it closes its pipe.
void serve_prompt();

}  // namespace weft::prompt
