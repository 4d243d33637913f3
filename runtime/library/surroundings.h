// What all the models of a library share, and need from the process around them.
#pragma once

#include "runtime/library/description.h"

namespace weft::runtime::library {

// Checks the CPU, the GPUs and the world, and joins the job. Throws std::runtime_error where one is not what the library was
// built for. The description lives as long as the process.
const Description& settle_in(const Image& image);

// Null where the description does not have it.
const Source* find_source(const Description& description, int64_t packed);

}  // namespace weft::runtime::library
