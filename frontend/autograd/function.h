// The native half of autograd.Function.
#pragma once

#include "frontend/binding/library.h"

namespace weft::frontend {

// Defines `_record_function`, which puts a Function's call on the tape and returns its outputs with their history.
void define_function_recording(const Library& library);

}  // namespace weft::frontend
