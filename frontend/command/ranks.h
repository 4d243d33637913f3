// What the program does to be one rank among others.
#pragma once

#include "frontend/command/options.h"

namespace weft {

// Joins the job, if a launcher started this process, and sets RANK, LOCAL_RANK, WORLD_SIZE and the number of threads.
// Throws std::runtime_error.
void become_rank(const RunOptions& options);

// Makes a rank write whole lines, at once: they then neither mix with another rank's nor are lost when the job is ended.
// The language must have started.
void share_standard_output();

// Ends the job with `status`, which is not zero. Of all the ranks that fail, one shows its `error`, which may be empty.
void report_failure(int status, const std::string& error);

}  // namespace weft
