// Pinned memory, and the copies to and from it that the host has not yet synchronized with.
#pragma once

#include "tests/cuda/doubles/driver/clock.h"
#include "tests/cuda/doubles/driver/contexts.h"

namespace weft::doubles {

// A violation if only some of the bytes are.
bool is_pinned(const void* host, size_t bytes);

// Each is called as its copy enters a stream.
services::Step begin_upload(uint64_t to, const void* from, size_t bytes, Stamp stamp);
services::Step begin_download(void* to, uint64_t from, size_t bytes, Stamp stamp);

// Shows the host the downloads that its clock covers, and checks that it left the bytes of those copies alone meanwhile.
void settle_transfers(const Clock& host);

}  // namespace weft::doubles
