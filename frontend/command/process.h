// What the interpreter needs of its process.
#pragma once

namespace weft {

// Makes room for deep calls, and turns Ctrl-C and a closed pipe into exceptions.
void prepare_process();

}  // namespace weft
