// `weft run -n N`: starts the ranks through mpirun, and sees them to their end.
#pragma once

#include <string>
#include <vector>

namespace weft {

// Runs `weft WORDS` as each of `count` ranks, and returns the job's exit status.
int launch_ranks(int count, const std::vector<std::string>& words);

// In a rank that `launch_ranks` started, turns `words` back into those that it was given, and returns true.
bool receive_launch(std::vector<std::string>& words);

// In a rank, makes `descriptor`, which is 1 or 2, write to what `opened` does, and closes `opened`.
void redirect_output(int descriptor, int opened);

}  // namespace weft
