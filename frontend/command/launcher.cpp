#include "frontend/command/launcher.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <utility>

#include "frontend/command/options.h"

namespace weft {
namespace {

constexpr const char* kRankMark = "--as-rank";
// mpirun gives words such as `:` and `--mca` a meaning wherever they stand, so each of ours travels behind this.
constexpr char kWordMark = '=';
// How long the ranks have to end by themselves after Ctrl-C.
constexpr unsigned kSecondsToStop = 7;
constexpr int kSignalStatus = 128;

std::vector<std::string> mpirun_command(int count, const std::vector<std::string>& words) {
  std::vector<std::string> command{"mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"};
  command.insert(command.end(), {"--host", fmt::format("localhost:{}", count), "-n", std::to_string(count)});
  command.insert(command.end(), {"-x", "OPAL_OUTPUT_STDERR_FD=2", std::filesystem::read_symlink("/proc/self/exe"), kRankMark});
  for (const std::string& word : words) command.push_back(kWordMark + word);
  return command;
}

// The user's own settings win.
void set_mpi_defaults() {
  // On one machine, probing for networks only takes time.
  setenv("OMPI_MCA_pml", "ob1", 0);
  setenv("OMPI_MCA_btl", "self,vader", 0);
  // mpirun would otherwise need ssh to be installed, and would sleep between the signals with which it ends a job.
  setenv("OMPI_MCA_plm", "isolated", 0);
  setenv("OMPI_MCA_odls_base_sigkill_timeout", "0", 0);
  // A rank that crashes is named by the launcher, with no native backtrace.
  setenv("OMPI_MCA_opal_signal", "", 0);
}

// What mpirun itself has to say goes to `messages`. It stays in our process group, where it may read a terminal, but never sees
// Ctrl-C, at which it would kill the ranks unheard.
[[noreturn]] void become_mpirun(std::vector<std::string> command, int messages) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  sigset_t held;
  sigemptyset(&held);
  sigaddset(&held, SIGINT);
  sigprocmask(SIG_SETMASK, &held, nullptr);
  set_mpi_defaults();
  setenv("OPAL_OUTPUT_STDERR_FD", std::to_string(messages).c_str(), 1);
  std::vector<char*> pointers;
  pointers.reserve(command.size() + 1);
  for (std::string& word : command) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execvp(pointers[0], pointers.data());
  fmt::print(stderr, "weft: -n needs Open MPI's mpirun (Debian: openmpi-bin), which cannot be run: {}\n", std::strerror(errno));
  _exit(kWrongCall);
}

void signal_children(pid_t parent, int signal) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    std::string line;
    std::getline(std::ifstream(entry.path() / "stat"), line);
    // "pid (name) state parent ..."
    std::istringstream fields(line.substr(line.rfind(')') + 1));
    char state = 0;
    pid_t its_parent = 0;
    if (fields >> state >> its_parent && its_parent == parent) kill(std::stoi(line), signal);
  }
}

struct Ending {
  int status = 0;  // as from `wait`
  int signal = 0;  // the first that asked this process to stop
  bool was_forced = false;
};

// The first Ctrl-C becomes a KeyboardInterrupt in each rank. A second one, or the end of their time, kills them.
Ending supervise(pid_t mpirun, const sigset_t& signals) {
  Ending ending;
  while (waitpid(mpirun, &ending.status, WNOHANG) == 0) {
    const int signal = sigwaitinfo(&signals, nullptr);
    if (signal < 0 || signal == SIGCHLD) continue;
    if (ending.signal == 0) {
      ending.signal = signal;
      signal_children(mpirun, signal);
      alarm(kSecondsToStop);
    } else {
      signal_children(mpirun, SIGKILL);
      kill(mpirun, std::exchange(ending.was_forced, true) ? SIGKILL : SIGTERM);
      alarm(1);
    }
  }
  // Ranks that outlived mpirun have become our children.
  signal_children(getpid(), SIGKILL);
  while (wait(nullptr) > 0) continue;
  return ending;
}

std::optional<long> number_after(const std::string& text, std::string_view words) {
  const size_t found = text.find(words);
  if (found == std::string::npos) return std::nullopt;
  return std::strtol(text.c_str() + found + words.size(), nullptr, 10);
}

// mpirun's banners as one line, or as nothing where a rank has spoken for itself. Any that we do not know is shown whole.
std::string reword(const std::string& banners) {
  const std::optional<long> rank = number_after(banners, "process rank ");
  if (const std::optional<long> signal = number_after(banners, "exited on signal "); rank && signal) {
    return fmt::format("weft: rank {} was killed by signal {} ({})\n", *rank, *signal, strsignal(static_cast<int>(*signal)));
  }
  if (rank && banners.find("exiting improperly") != std::string::npos) {
    return fmt::format("weft: rank {} exited in the middle of the job\n", *rank);
  }
  return banners.find("non-zero") != std::string::npos ? "" : banners;
}

std::string contents_of(int descriptor) {
  std::string text(std::max<off_t>(lseek(descriptor, 0, SEEK_END), 0), '\0');
  text.resize(std::max<ssize_t>(pread(descriptor, text.data(), text.size(), 0), 0));
  return text;
}

sigset_t watched_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  // An ignored SIGCHLD would discard mpirun's status.
  std::signal(SIGCHLD, SIG_DFL);
  for (const int signal : {SIGCHLD, SIGALRM, SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&signals, signal);
  }
  return signals;
}

}  // namespace

int launch_ranks(int count, const std::vector<std::string>& words) {
  const sigset_t signals = watched_signals();
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const int messages = memfd_create("mpirun", 0);
  const pid_t mpirun = messages < 0 ? -1 : fork();
  if (mpirun == 0) become_mpirun(mpirun_command(count, words), messages);
  if (mpirun < 0) {
    fmt::print(stderr, "weft: cannot start the ranks: {}\n", std::strerror(errno));
    return kUncaughtError;
  }
  const Ending ending = supervise(mpirun, signals);
  const int status = WIFEXITED(ending.status) ? WEXITSTATUS(ending.status) : kSignalStatus + WTERMSIG(ending.status);
  if (ending.signal == 0) {
    std::fputs(reword(contents_of(messages)).c_str(), stderr);
    return status;
  }
  if (ending.was_forced) std::fputs("weft: the ranks did not stop in time, and were killed\n", stderr);
  return ending.signal == SIGINT && !ending.was_forced ? status : kSignalStatus + ending.signal;
}

bool receive_launch(std::vector<std::string>& words) {
  if (words.empty() || words[0] != kRankMark) return false;
  words.erase(words.begin());
  for (std::string& word : words) word.erase(0, 1);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  return true;
}

}  // namespace weft
