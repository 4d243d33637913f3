#include "frontend/prompt/history.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace weft::prompt {
namespace {

// The first line. Each line after it is one that was typed.
constexpr std::string_view kHeading = "# Weft history, version 1";

// Found once, since a statement may change the folder or the environment. Empty for none.
const std::string& history_path() {
  static const std::string kPath = [] {
    const char* chosen = std::getenv("WEFT_HISTORY");
    const char* home = std::getenv("HOME");
    const std::string path = chosen != nullptr ? chosen : home != nullptr ? std::string(home) + "/.weft_history" : "";
    std::error_code ignored;
    return std::filesystem::absolute(path, ignored).string();
  }();
  return kPath;
}

}  // namespace

std::vector<std::string> load_history() {
  std::vector<std::string> lines;
  std::ifstream file(history_path());
  for (std::string line; std::getline(file, line);) {
    if (line != kHeading) lines.push_back(std::move(line));
  }
  return lines;
}

void append_history(const std::string& line) {
  const int file = open(history_path().c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return;
  const std::string text = (lseek(file, 0, SEEK_END) == 0 ? std::string(kHeading) + '\n' : "") + line + '\n';
  std::ignore = write(file, text.data(), text.size());
  close(file);
}

}  // namespace weft::prompt
