// The .dsl files of this folder, as the build embeds them in the program.
#pragma once

#include "lang/vm/modules.h"

namespace weft {

std::span<const lang::EmbeddedFile> standard_library();

}  // namespace weft
