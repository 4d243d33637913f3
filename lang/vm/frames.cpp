// The call stack's memory, and frames as plain data.
#include "lang/vm/frames.h"

#include <array>
#include <cstdlib>

#include "lang/bytecode/liveness.h"
#include "lang/vm/arguments.h"
#include "lang/vm/generator.h"
#include "lang/vm/interpreter.h"

namespace weft::lang {
namespace {

// Returns the top of the operands.
Value* restore_frames(FrameImages& images) {
  Frame* const caller = call_stack.top;
  Value* top = caller->end();
  try {
    for (FrameImage& image : images) {
      auto& function = image.slots[0].as<Function>();
      Frame frame = prepare_frame(top, function, code_of(function), static_cast<OnReturn>(image.state));
      frame.next += image.position;
      for (Value& value : image.slots) put(top++, std::move(value));
      push_frame(frame);
    }
  } catch (...) {
    while (call_stack.top != caller) discard_top_frame();
    throw;
  }
  return top;
}

// Dropping a generator may run its `finally` blocks, so a dead variable keeps one.
bool must_outlive_its_uses(const Value& value) { return value.is<Generator>() && value.as<Generator>().needs_closing(); }

FrameImage export_frame(const Frame& frame, Value* end, bool is_innermost) {
  Code& code = *frame.code;
  FrameImage image{static_cast<uint32_t>(frame.next - code.instructions.data()), static_cast<uint32_t>(frame.on_return), {}};
  image.slots.assign(std::make_move_iterator(frame.slots), std::make_move_iterator(end));
  for (uint32_t slot = 0; slot < code.variable_end; ++slot) {
    const bool is_live = is_innermost ? is_live_before(code, image.position, slot) : is_live_during(code, frame.position(), slot);
    if (!is_live && !must_outlive_its_uses(image.slots[slot])) image.slots[slot] = Value::unbound();
  }
  return image;
}

// Notes where a trace starts, for as long as its frames run.
class TraceBottom {
 public:
  TraceBottom() {
    if (active_recorder == nullptr) {
      call_stack.trace_bottom = nullptr;
    } else if (outer_ == nullptr) {
      call_stack.trace_bottom = call_stack.top + 1;
    }
  }
  ~TraceBottom() { call_stack.trace_bottom = outer_; }
  TraceBottom(const TraceBottom&) = delete;
  TraceBottom& operator=(const TraceBottom&) = delete;

 private:
  Frame* outer_ = call_stack.trace_bottom;
};

RunOutcome run_steps(FrameImages& frames, Steps steps) {
  const TraceBottom trace_bottom;
  Frame* const entry = call_stack.top + 1;
  Value* const base = entry[-1].end();
  run(entry, restore_frames(frames), &steps);
  if (steps.suspended_top == nullptr) {
    ++steps.taken;
    return {take(base), {}};
  }
  RunOutcome outcome;
  for (Frame* frame = entry; frame <= call_stack.top; ++frame) {
    const bool is_innermost = frame == call_stack.top;
    outcome.suspended.push_back(export_frame(*frame, is_innermost ? steps.suspended_top : frame[1].slots, is_innermost));
  }
  call_stack.top = entry - 1;
  return outcome;
}

}  // namespace

void create_call_stack(Dict& builtins) {
  // Zero bytes are Unbound values, and pages that are never reached cost nothing.
  constexpr size_t kValueCapacity = size_t{1} << 24;
  auto* values = static_cast<Value*>(std::calloc(kValueCapacity, sizeof(Value)));
  if (values == nullptr) throw std::bad_alloc();
  static std::array<Frame, CallStack::kDepthLimit + 1> frames;
  auto* sentinel = new Code();
  sentinel->retain();
  sentinel->is_library = true;
  frames[0] = {.slots = values, .code = sentinel};
  call_stack = {frames.data(), frames.data(), &frames.back(), values + kValueCapacity, nullptr, &builtins};
}

void raise_stack_overflow() { raise(Error::RecursionError, "maximum recursion depth exceeded"); }

FrameImage frame_for_call(Function& function, const CallArguments& arguments) {
  Code& code = code_of(function);
  FrameImage image{.slots = std::vector<Value>(code.variable_end)};
  bind_arguments(function, code, arguments, image.slots.data());
  return image;
}

bool is_generator_function(Function& function) { return code_of(function).generator_slot != 0; }

Value run_frames(FrameImages frames) {
  const TraceBottom trace_bottom;
  Frame* const entry = call_stack.top + 1;
  return run_to_result(entry[-1].end(), entry, restore_frames(frames));
}

RunOutcome run_frames(FrameImages frames, uint64_t step_limit, uint64_t& steps_taken) {
  steps_taken = 0;
  return run_steps(frames, {step_limit, steps_taken});
}

RunOutcome step_over(FrameImages frames) {
  uint64_t taken = 0;
  return run_steps(frames, {1, taken, call_stack.top + frames.size()});
}

SourcePlace current_user_place() {
  for (const Frame* frame = call_stack.top; frame != call_stack.bottom; --frame) {
    if (!frame->code->is_library) return frame->code->places[frame->position()];
  }
  return 0;
}

size_t call_depth() { return call_stack.top - call_stack.bottom; }

}  // namespace weft::lang
