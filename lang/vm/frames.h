// Running the interpreter in pieces: what the tracer needs to stop at any step and go on later.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "lang/values/function.h"
#include "lang/values/native.h"

namespace weft::lang {

// A suspended frame as plain data. Two images with the same code, `position` and `state` have slots of the same meaning.
struct FrameImage {
  uint32_t position = 0;  // of the next instruction
  uint32_t state = 0;     // whatever else the interpreter knows of the frame, such as what to do with its result
  // The Function first, and then every other value that the frame holds. A variable that will not be read again is Unbound.
  std::vector<Value> slots;
};

// Outermost first.
using FrameImages = std::vector<FrameImage>;

// The frame with which a call starts. `function` must not be a generator function.
FrameImage frame_for_call(Function& function, const CallArguments& arguments);
bool is_generator_function(Function& function);

struct RunOutcome {
  Value result;           // of the outermost frame, if `suspended` is empty
  FrameImages suspended;  // the frames as they stood when the steps ran out
};

// Runs frames on top of the current stack until the outermost returns.
Value run_frames(FrameImages frames);

// The same, but it suspends once it has taken `step_limit` steps. A step is one instruction of these frames or of those that
// they push; what runs under a native's `call` is part of that native's step. `steps_taken` counts finished steps as they
// happen, so it is right after an exception too. A C++ exception that is neither Raised nor a std::exception discards the
// frames and runs none of their handlers.
RunOutcome run_frames(FrameImages frames, uint64_t step_limit, uint64_t& steps_taken);
// Takes one step, and all those of the frames that it pushes.
RunOutcome step_over(FrameImages frames);

// A place in a source file, packed so that it is cheap to note at every tensor operation. Zero stands for nowhere.
using SourcePlace = int64_t;

struct SourceLocation {
  std::string file;
  int line = 0;
  int column = 0;
};

// Where the innermost frame outside the standard library stands.
SourcePlace current_user_place();
SourceLocation locate(SourcePlace place);
// As every message gives it: "file:line:column".
std::string describe_place(SourcePlace place);

// The traceback (see Exception::kTraceback) that an exception raised now would have after leaving every frame above `depth`.
// It holds nothing that belongs to a trace.
Value capture_traceback(size_t depth);
size_t call_depth();

}  // namespace weft::lang
