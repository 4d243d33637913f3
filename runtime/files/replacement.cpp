#include "runtime/files/replacement.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <mutex>
#include <set>
#include <system_error>

namespace weft::runtime {
namespace {

// A living writer, perhaps on another machine, touches its draft far more often.
constexpr time_t kSecondsUntilAbandoned = 3600;
constexpr int kMostLinks = 40;

std::string folder_of(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

// A symbolic link keeps pointing at the file that is replaced, or that does not exist yet.
std::string resolve_links(std::string path) {
  std::array<char, PATH_MAX> text{};
  for (int links = 0; links < kMostLinks; ++links) {
    const ssize_t length = readlink(path.c_str(), text.data(), text.size());
    if (length <= 0) break;
    path = (text[0] == '/' ? "" : folder_of(path)) + std::string(text.data(), length);
  }
  return path;
}

// Once for each folder, so that saving many files there does not list it for each.
void remove_abandoned_drafts(const std::string& folder) {
  static std::mutex mutex;
  static std::set<std::string> swept;
  const std::lock_guard lock(mutex);
  DIR* listing = swept.insert(folder).second ? opendir(folder.c_str()) : nullptr;
  if (listing == nullptr) return;
  while (const dirent* entry = readdir(listing)) {
    const std::string_view name = entry->d_name;
    struct stat status{};
    if (name.starts_with(".weft-") && name.ends_with(".tmp") && fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 &&
        std::time(nullptr) - status.st_mtime > kSecondsUntilAbandoned) {
      unlinkat(dirfd(listing), entry->d_name, 0);
    }
  }
  closedir(listing);
}

// Some file systems cannot, and the file is in place by now, so a failure is no error.
void sync_folder(const std::string& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

}  // namespace

Replacement::Replacement(const std::string& path, Purpose purpose) : path_(path), purpose_(purpose) {
  struct stat old{};
  const bool exists = purpose == Purpose::Keep && stat(path.c_str(), &old) == 0;
  // A device or a pipe must not be replaced by a file, and a folder refuses to open.
  if (exists && !S_ISREG(old.st_mode)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    check(descriptor_ >= 0);
    return;
  }
  // A rename would replace even a file that its owner has protected.
  check(!exists || access(path.c_str(), W_OK) == 0);
  target_ = purpose == Purpose::Keep ? resolve_links(path) : path;
  folder_ = folder_of(target_);
  remove_abandoned_drafts(folder_);
  open_draft();
  if (exists) fchmod(descriptor_, old.st_mode & ACCESSPERMS);
}

Replacement::~Replacement() {
  close(descriptor_);
  if (!draft_.empty()) unlink(draft_.c_str());
}

template <typename Create>
void Replacement::name_draft(Create create) {
  for (int attempt = 0; draft_.empty(); ++attempt) {
    const std::string name = fmt::format("{}.weft-{}-{}.tmp", folder_, getpid(), attempt);
    if (create(name.c_str())) draft_ = name;
    check(!draft_.empty() || errno == EEXIST);
  }
}

void Replacement::open_draft() {
  const mode_t mode = purpose_ == Purpose::Keep ? DEFFILEMODE : S_IRUSR | S_IWUSR;
  // Only through /proc can an ordinary user give the file a name later.
  if (access("/proc/self/fd", X_OK) == 0) descriptor_ = open(folder_.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  if (descriptor_ >= 0) return;
  name_draft([&](const char* name) {
    descriptor_ = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    return descriptor_ >= 0;
  });
}

void Replacement::append(const void* data, size_t bytes) const {
  for (size_t done = 0; done < bytes;) {
    const ssize_t written = write(descriptor_, static_cast<const char*>(data) + done, bytes - done);
    check(written >= 0 || errno == EINTR);
    done += static_cast<size_t>(std::max<ssize_t>(written, 0));
  }
}

void Replacement::commit() {
  if (folder_.empty()) return;
  // Without the sync, a power cut could leave the new name on a file whose data never reached the disk.
  check(purpose_ != Purpose::Keep || fsync(descriptor_) == 0);
  const std::string opened = fmt::format("/proc/self/fd/{}", descriptor_);
  name_draft([&](const char* name) { return linkat(AT_FDCWD, opened.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0; });
  check(std::rename(draft_.c_str(), target_.c_str()) == 0);
  draft_.clear();
  // The caller may go on to remove an older file, which must not reach the disk first.
  if (purpose_ == Purpose::Keep) sync_folder(folder_);
}

void Replacement::check(bool succeeded) const {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), path_);
}

}  // namespace weft::runtime
