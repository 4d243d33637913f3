// A generator from before a break outlives any trace, which holds on to it. So its `finally` blocks would run too late, unless
// the interpreter takes the step that drops it.
#pragma once

#include "lang/vm/frames.h"

namespace weft::frontend {

// Whether `before` holds a generator of this call that rests inside `try` or `with`, and `after` no longer does.
bool drops_generator(const lang::FrameImages& before, const lang::RunOutcome& after, uint64_t call_epoch);

}  // namespace weft::frontend
