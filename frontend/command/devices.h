// What --device does.
#pragma once

#include "frontend/command/options.h"

namespace weft {

// Lets GPUs compile their programs, and sets the default device. After `become_rank` and the start of the language.
void prepare_devices(const RunOptions& options);

}  // namespace weft
