// What the rest of the toolkit's code needs of the Courier.
#pragma once

namespace weft::runtime::cuda {

// Comes after the host has waited for a GPU. Throws DistError once NCCL has been aborted, which leaves garbage behind.
void confirm_transfers();

}  // namespace weft::runtime::cuda
