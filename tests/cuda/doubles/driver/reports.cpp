#include "tests/cuda/doubles/driver/reports.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <map>

#include "tests/cuda/doubles/calls.h"
#include "tests/cuda/doubles/exit_status.h"

namespace weft::doubles {
namespace {

// Negative where no log is wanted.
int open_log(const char* extension) {
  const std::string folder = setting("WEFT_DOUBLE_LOG");
  if (folder.empty()) return -1;
  mkdir(folder.c_str(), 0777);
  const int file =
      open(fmt::format("{}/{}.{}", folder, getpid(), extension).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  WEFT_INSIST(file >= 0, "WEFT_DOUBLE_LOG names {}, where nothing can be written", folder);
  return file;
}

// Each count is a line of fixed length that is rewritten in place, so the file is right however the process ends.
class Counts {
 public:
  void add(std::string_view name, uint64_t amount) {
    if (file_ < 0) return;
    auto found = lines_.find(name);
    if (found == lines_.end()) found = lines_.emplace(name, Line{.number = lines_.size()}).first;
    Line& line = found->second;
    line.value += amount;
    const std::string text = fmt::format("{:<58} {:>20}\n", name, line.value);
    WEFT_INSIST(pwrite(file_, text.data(), text.size(), line.number * text.size()) > 0, "the counts cannot be written");
  }

 private:
  struct Line {
    size_t number = 0;
    uint64_t value = 0;
  };

  int file_ = open_log("counts");
  std::map<std::string, Line, std::less<>> lines_;
};

}  // namespace

std::mutex& big_lock() { return lasting<std::mutex>(); }

std::unique_lock<std::mutex> services::begin_call(const char* function) {
  current_activity = function;
  return std::unique_lock(big_lock());
}

void services::violation(const std::string& message) {
  std::fflush(stdout);
  std::fprintf(stderr, "CUDA double: violation in %s: %s\n", current_activity, message.c_str());
  if (setting("WEFT_DOUBLE_ERRORS") == "abort") std::abort();
  _exit(kViolationStatus);
}

void services::wrong_call(const char* status, const std::string& message) {
  if (setting("WEFT_DOUBLE_ERRORS") != "return") violation(fmt::format("{} ({})", message, status));
}

bool services::is_dry() {
  static const bool is_wanted = setting("WEFT_DOUBLE_DRY") == "1";
  return is_wanted;
}

void services::count(std::string_view name, uint64_t amount) { lasting<Counts>().add(name, amount); }

void services::log(std::string_view line) {
  static const int file = open_log("log");
  if (file >= 0) dprintf(file, "%.*s\n", static_cast<int>(line.size()), line.data());
}

}  // namespace weft::doubles
