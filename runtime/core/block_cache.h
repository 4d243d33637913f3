// Keeps freed blocks of memory by size class, to hand them out again.
#pragma once

#include <cstddef>

namespace weft::runtime {

// Aligned to 64 bytes, and never null. Throws a std::bad_alloc whose message gives the size.
std::byte* take_block(size_t bytes);
// `bytes` is what the block was taken with.
void return_block(std::byte* block, size_t bytes) noexcept;

}  // namespace weft::runtime
