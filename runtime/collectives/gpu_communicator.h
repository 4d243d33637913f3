// The communicator for one GPU's tensors. Its calls are matched in one sequence with the CPU's, and then go to the Courier.
#pragma once

#include <string>
#include <vector>

#include "runtime/collectives/communicator.h"

namespace weft::runtime {

class MpiCommunicator;

// `job` is null in a lone process.
Communicator& gpu_communicator(int gpu_index, MpiCommunicator* job);

// As `cuda::programs_for`: every program that such an exchange may load.
std::vector<std::string> programs_for_exchange(const Exchange& exchange, DType dtype, Device device);

}  // namespace weft::runtime
