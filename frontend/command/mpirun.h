// What Weft knows of Open MPI's mpirun: how to call it for one machine, and how to read what it says.
#pragma once

#include <string>
#include <vector>

namespace weft {

// Replaces this process. What mpirun has to say for itself goes to the descriptor `messages`, and its files into `folder`.
[[noreturn]] void execute_mpirun(int count, const std::vector<std::string>& program, int messages, const std::string& folder);

// Its banners as one line, or as nothing where a rank has spoken for itself. Any that we do not know is kept whole.
std::string reword_banners(const std::string& banners);

}  // namespace weft
