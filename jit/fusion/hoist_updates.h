// Reorders steps for the caches' sake.
#pragma once

#include "jit/fusion/fuse.h"

namespace weft::jit {

// Moves each kernel that only stores in place to right after the last step that it depends on. An optimizer then updates each
// parameter while its gradient is in the cache, and that gradient's memory serves the next.
void hoist_updates(std::vector<Step>& steps, ir::BufferMap<ir::Uses>& uses);

}  // namespace weft::jit
