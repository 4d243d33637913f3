// Tensors that stand for others, as a DTensor does for its shards. A wrapper lives on `meta`, keeps a plain tensor in its
// attribute `_local`, and takes over every op that meets it.
#pragma once

#include "frontend/binding/library.h"

namespace weft::frontend {

bool is_wrapper(const Value& value);
// The plain tensor inside a wrapper. Any other tensor is its own.
Tensor local_tensor(const Tensor& tensor);

// `body`, except that a call with a wrapper among its arguments, or in a list or tuple of them, becomes a call of
// `type(wrapper)._dispatch(op, arguments)`. The arguments come as a dict by parameter name, and `_run_op(op, arguments)` runs
// `body` on such a dict.
lang::NativeBody dispatching(lang::NativeBody body);

// `_Wrapper`, the base of such classes, and what their handlers need.
void define_wrappers(const Library& library);

}  // namespace weft::frontend
