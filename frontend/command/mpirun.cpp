#include "frontend/command/mpirun.h"

#include <fmt/core.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstring>
#include <optional>

#include "frontend/command/options.h"

namespace weft {
namespace {

// Some containers forbid the call with which one rank copies straight from another's memory.
bool can_read_other_processes() {
  char from = 0;
  char to = 0;
  const iovec source{&from, 1};
  const iovec target{&to, 1};
  return process_vm_readv(getpid(), &target, 1, &source, 1, 0) == 1;
}

// The user's own setting wins.
void set_default(const char* parameter, const std::string& value) {
  setenv(fmt::format("OMPI_MCA_{}", parameter).c_str(), value.c_str(), 0);
}

void set_defaults(const std::string& folder) {
  // On one machine, probing for networks only takes time, and ssh need not be installed.
  set_default("pml", "ob1");
  set_default("btl", "self,vader");
  set_default("plm", "isolated");
  // Inside a batch job, mpirun would take its machines from the scheduler.
  set_default("ras", "^slurm,gridengine");
  if (!can_read_other_processes()) set_default("btl_vader_single_copy_mechanism", "none");
  // Jobs that start together race to make and remove the folder that they would otherwise share.
  set_default("orte_tmpdir_base", folder);
  set_default("btl_vader_backing_directory", folder);
  // It would sleep between the signals with which it ends a job.
  set_default("odls_base_sigkill_timeout", "0");
  // A rank that crashes is named in one line, with no native backtrace.
  set_default("opal_signal", "");
}

std::optional<int> number_after(const std::string& text, std::string_view words) {
  const size_t found = text.find(words);
  if (found == std::string::npos) return std::nullopt;
  return static_cast<int>(std::strtol(text.c_str() + found + words.size(), nullptr, 10));
}

}  // namespace

void execute_mpirun(int count, const std::vector<std::string>& program, int messages, const std::string& folder) {
  set_defaults(folder);
  setenv("OPAL_OUTPUT_STDERR_FD", std::to_string(messages).c_str(), 1);
  std::vector<std::string> command{"mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"};
  command.insert(command.end(), {"--host", fmt::format("localhost:{}", count), "-n", std::to_string(count)});
  command.insert(command.end(), {"-x", "OPAL_OUTPUT_STDERR_FD=2"});
  command.insert(command.end(), program.begin(), program.end());
  std::vector<char*> pointers(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) pointers[i] = command[i].data();
  execvp(pointers[0], pointers.data());
  fmt::print(stderr, "weft: -n needs Open MPI's mpirun (Debian: openmpi-bin), which cannot be run: {}\n", std::strerror(errno));
  _exit(kWrongCall);
}

std::string reword_banners(const std::string& banners) {
  const std::optional<int> rank = number_after(banners, "process rank ");
  if (const std::optional<int> signal = number_after(banners, "exited on signal "); rank && signal) {
    return fmt::format("weft: rank {} was killed by signal {} ({})\n", *rank, *signal, strsignal(*signal));
  }
  if (rank && banners.find("exiting improperly") != std::string::npos) {
    return fmt::format("weft: rank {} exited in the middle of the job\n", *rank);
  }
  return banners.find("non-zero") != std::string::npos ? "" : banners;
}

}  // namespace weft
