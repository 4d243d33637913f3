#include "frontend/command/ranks.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "lang/builtins/files/file.h"
#include "lang/vm/frames.h"
#include "lang/vm/safe_points.h"
#include "runtime/collectives/groups.h"
#include "runtime/collectives/job.h"
#include "runtime/core/threads.h"

namespace weft {
namespace {

std::string describe_source(int64_t source) { return source == 0 ? "" : lang::describe_place(source); }

void set_variable(const char* name, int value) { setenv(name, std::to_string(value).c_str(), 1); }

}  // namespace

void become_rank(const RunOptions& options) {
  const runtime::Placement placement = runtime::join_job({options.timeout_seconds, describe_source, lang::check_interrupt});
  if (options.ranks > 0 || runtime::launched_size()) {
    set_variable("RANK", placement.rank);
    set_variable("WORLD_SIZE", placement.size);
    set_variable("LOCAL_RANK", placement.local_rank);
    set_variable("LOCAL_WORLD_SIZE", placement.local_size);
  }
  if (options.threads > 0) {
    runtime::set_thread_count(options.threads);
  } else if (placement.local_size > 1 && !placement.has_own_cores) {
    runtime::set_thread_count(runtime::thread_count() / placement.local_size);
  }
}

void share_standard_output() {
  if (runtime::find_group(0).size() > 1) lang::original_stream(STDOUT_FILENO).flush_each_line();
}

void report_failure(int status, const std::string& error) {
  const runtime::Verdict verdict = runtime::fail_job(status, error.empty() || status == kInterrupted);
  const runtime::Group& world = runtime::find_group(0);
  std::string text = error;
  if (!error.empty() && world.size() > 1) {
    text.insert(0, fmt::format("Rank {} of {} {}:\n", world.place, world.size(), status == kInterrupted ? "stopped" : "failed"));
  } else if (verdict != runtime::Verdict::Unanimous) {
    text = fmt::format("weft: rank {} exited with status {}\n", world.place, status);
  }
  std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace weft
