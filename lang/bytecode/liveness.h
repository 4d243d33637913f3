// Which variables may still be read, so that a suspended frame need not keep the others.
#pragma once

#include "lang/bytecode/code.h"

namespace weft::lang {

// For a frame that is about to run the instruction at `position`.
bool is_live_before(Code& code, uint32_t position, uint32_t slot);
// For a frame whose instruction at `position` is under way, and may yet go on, jump or raise.
bool is_live_during(Code& code, uint32_t position, uint32_t slot);

}  // namespace weft::lang
