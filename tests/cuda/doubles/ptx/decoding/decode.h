#pragma once

#include "tests/cuda/doubles/ptx/decoding/source.h"

namespace weft::ptx {

// The program refers to the source and to the signature's name.
Program decode_kernel(const Source& source, const Signature& signature);

}  // namespace weft::ptx
