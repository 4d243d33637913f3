// NCCL's data types, and how it combines them.
#pragma once

#include <nccl.h>

#include <span>
#include <vector>

namespace weft::doubles::nccl {

using Bytes = std::vector<std::byte>;

// Refuses a type that the double lacks.
size_t size_of(ncclDataType_t type);
const char* name_of(ncclDataType_t type);

// `parts` has one entry for each rank. As in NCCL's ring, each partial result is rounded to the type.
void reduce(ncclDataType_t type, ncclRedOp_t combination, std::span<const Bytes> parts, std::byte* result);

}  // namespace weft::doubles::nccl
