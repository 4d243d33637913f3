#include "frontend/command/launcher.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "frontend/command/mpirun.h"
#include "frontend/command/options.h"

namespace weft {
namespace {

// A rank's first word, which the launcher's process id follows.
constexpr std::string_view kRankMark = "--rank-of=";
// mpirun gives words such as `:` and `--mca` a meaning wherever they stand, so each of ours travels behind this.
constexpr char kWordMark = '=';
// How long the ranks have to end by themselves after Ctrl-C.
constexpr unsigned kSecondsToStop = 7;
// Tools such as `timeout` send one signal twice, to the process and to its group.
constexpr std::chrono::milliseconds kEchoTime{200};
constexpr int kSignalStatus = 128;

std::vector<std::string> rank_program(const std::vector<std::string>& words) {
  std::vector<std::string> program{std::filesystem::read_symlink("/proc/self/exe"), fmt::format("{}{}", kRankMark, getpid())};
  for (const std::string& word : words) program.push_back(kWordMark + word);
  return program;
}

// mpirun stays in our process group, where it may read a terminal, but never sees Ctrl-C, at which it would kill the ranks
// unheard.
void prepare_for_mpirun() {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  sigset_t held;
  sigemptyset(&held);
  sigaddset(&held, SIGINT);
  sigprocmask(SIG_SETMASK, &held, nullptr);
}

sigset_t watched_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  // Ignoring the first would discard mpirun's status.
  std::signal(SIGCHLD, SIG_DFL);
  std::signal(SIGALRM, SIG_DFL);
  for (const int signal : {SIGCHLD, SIGALRM, SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&signals, signal);
  }
  return signals;
}

// Returns how many there were.
int signal_children(pid_t parent, int signal) {
  int count = 0;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    std::string line;
    std::getline(std::ifstream(entry.path() / "stat"), line);
    // "pid (name) state parent ..."
    std::istringstream fields(line.substr(line.rfind(')') + 1));
    char state = 0;
    pid_t its_parent = 0;
    if (fields >> state >> its_parent && its_parent == parent && kill(std::stoi(line), signal) == 0) ++count;
  }
  return count;
}

struct Ending {
  int status = 0;
  int signal = 0;  // the first that asked this process to stop
  bool was_forced = false;
};

// The first Ctrl-C becomes a KeyboardInterrupt in each rank. A second one, or the end of their time, kills them.
Ending supervise(pid_t mpirun, int count, const sigset_t& signals) {
  Ending ending;
  int status = 0;
  std::chrono::steady_clock::time_point asked_at;
  while (waitpid(mpirun, &status, WNOHANG) == 0) {
    const int signal = sigwaitinfo(&signals, nullptr);
    if (signal < 0 || signal == SIGCHLD) continue;
    if (ending.signal != 0) {
      if (std::chrono::steady_clock::now() < asked_at + kEchoTime) continue;
      ending.was_forced = true;
      kill(mpirun, SIGKILL);
      continue;
    }
    ending.signal = signal;
    asked_at = std::chrono::steady_clock::now();
    alarm(kSecondsToStop);
    // A job that is still starting has nothing to clean up.
    if (signal_children(mpirun, signal) < count) kill(mpirun, SIGKILL);
  }
  // Ranks that outlived mpirun have become our children.
  signal_children(getpid(), SIGKILL);
  while (wait(nullptr) > 0) continue;
  ending.status = WIFEXITED(status) ? WEXITSTATUS(status) : kSignalStatus + WTERMSIG(status);
  const bool was_handled = ending.signal == SIGINT && WIFEXITED(status);
  if (ending.signal != 0 && !was_handled) ending.status = kSignalStatus + ending.signal;
  return ending;
}

std::string contents_of(int descriptor) {
  std::string text(std::max<off_t>(lseek(descriptor, 0, SEEK_END), 0), '\0');
  text.resize(std::max<ssize_t>(pread(descriptor, text.data(), text.size(), 0), 0));
  return text;
}

// Through mpirun, a rank could tell neither that it writes to a terminal nor that the reader of a pipe has left.
// A file is left to mpirun, because opening it again would give it a second position.
void write_directly(const std::string& launcher, int descriptor) {
  const std::string path = fmt::format("/proc/{}/fd/{}", launcher, descriptor);
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !(S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode))) return;
  const int opened = open(path.c_str(), O_WRONLY | O_NOCTTY | O_NONBLOCK);
  if (opened < 0) return;
  fcntl(opened, F_SETFL, 0);
  redirect_output(descriptor, opened);
}

// For the memory that the ranks share, which a killed mpirun would leave behind. Empty where none can be made.
std::string make_folder() {
  std::error_code ignored;
  for (const std::filesystem::path& base : {std::filesystem::path("/dev/shm"), std::filesystem::temp_directory_path(ignored)}) {
    std::string folder = base / "weft-ranks-XXXXXX";
    if (mkdtemp(folder.data()) != nullptr) return folder;
  }
  return "";
}

int refuse_launch(const char* step) {
  fmt::print(stderr, "weft: cannot start the ranks: {}: {}\n", step, std::strerror(errno));
  return kUncaughtError;
}

int run_job(int count, const std::vector<std::string>& program, const std::string& folder, const sigset_t& signals) {
  const int messages = memfd_create("mpirun", 0);
  if (messages < 0) return refuse_launch("memfd_create");
  const pid_t mpirun = fork();
  if (mpirun < 0) return refuse_launch("fork");
  if (mpirun == 0) {
    prepare_for_mpirun();
    execute_mpirun(count, program, messages, folder);
  }
  const Ending ending = supervise(mpirun, count, signals);
  if (ending.signal == 0) std::fputs(reword_banners(contents_of(messages)).c_str(), stderr);
  if (ending.was_forced) std::fputs("weft: the ranks did not stop when they were asked to, and were killed\n", stderr);
  return ending.status;
}

}  // namespace

int launch_ranks(int count, const std::vector<std::string>& words) {
  const sigset_t signals = watched_signals();
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const std::string folder = make_folder();
  if (folder.empty()) return refuse_launch("a temporary folder");
  const int status = run_job(count, rank_program(words), folder, signals);
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
  return status;
}

void redirect_output(int descriptor, int opened) {
  // mpirun's own channel stays open: it takes its end for that of the rank, and would drop input that is still to come.
  fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  dup2(opened, descriptor);
  close(opened);
}

bool receive_launch(std::vector<std::string>& words) {
  if (words.empty() || !words[0].starts_with(kRankMark)) return false;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) write_directly(words[0].substr(kRankMark.size()), descriptor);
  words.erase(words.begin());
  for (std::string& word : words) word.erase(0, 1);
  return true;
}

}  // namespace weft
