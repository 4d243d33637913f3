// Raising exceptions, and finding their handlers.
#pragma once

#include "lang/vm/stack.h"

namespace weft::lang {

// An exception as it is, or a new instance of an exception class.
Ref<Exception> as_exception(const Value& value);
// For a `raise` statement with `count` operands.
Ref<Exception> exception_to_raise(Value* top, size_t count);
bool matches_handler(const Value& exception, const Value& wanted);

// The exception that the innermost `except` or `finally` block under way is handling, or null.
Exception* handled_exception();

// Pops frames until one has a handler, and returns the top of its operands. Null once `entry` has been popped too.
// With `is_repeat`, the innermost frame is in the traceback already.
Value* unwind(Ref<Exception>& exception, Frame* entry, bool is_repeat);

}  // namespace weft::lang
