// `_os`: the system calls under the `os` module.
#include <dirent.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "lang/builtins/text/codecs.h"
#include "lang/modules/native_modules.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"

namespace weft::lang {
namespace {

// Returns None, for the calls that have no result.
Value check(bool succeeded, const std::string& path = "") {
  const int error_number = errno;
  if (!succeeded) raise_os_error(error_number, decode_text(path, kSystemCodec));
  return {};
}

Value on_path(int (*operation)(const char*), const Value& argument) {
  const std::string path = system_path(argument);
  return check(operation(path.c_str()) == 0, path);
}

Value list_directory(const Arguments& arguments) {
  const std::string path = system_path(arguments[0]);
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(path.c_str()), closedir);
  check(directory != nullptr, path);
  std::vector<Value> names;
  while (const dirent* entry = readdir(directory.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.push_back(make_system_str(name));
  }
  return make_list(std::move(names));
}

Value make_directory(const Arguments& arguments) {
  const std::string path = system_path(arguments[0]);
  const auto mode = static_cast<mode_t>(arguments.integer(1));
  return check(mkdir(path.c_str(), mode) == 0, path);
}

Value replace(const Arguments& arguments) {
  const std::string source = system_path(arguments[0]);
  const std::string target = system_path(arguments[1]);
  if (std::rename(source.c_str(), target.c_str()) == 0) return {};
  const int error_number = errno;
  raise_os_error(error_number, decode_text(access(source.c_str(), F_OK) != 0 ? source : target, kSystemCodec));
}

Value status(const Arguments& arguments) {
  const std::string path = system_path(arguments[0]);
  struct stat found{};
  check((truth(arguments[1]) ? stat : lstat)(path.c_str(), &found) == 0, path);
  const double modified = static_cast<double>(found.st_mtim.tv_sec) + (static_cast<double>(found.st_mtim.tv_nsec) * 1e-9);
  return tuple_of({found.st_mode, found.st_size, modified});
}

// Takes over a string that the C library allocated.
Value adopt_path(char* text, const std::string& subject) {
  const std::unique_ptr<char, void (*)(void*)> owned(text, std::free);
  check(owned != nullptr, subject);
  return make_system_str(owned.get());
}

Value resolve(const Arguments& arguments) {
  const std::string path = system_path(arguments[0]);
  return adopt_path(realpath(path.c_str(), nullptr), path);
}

std::string variable_text(const Arguments& arguments, size_t index) { return system_path(make_str(arguments.text(index))); }

Value get_variable(const Arguments& arguments) {
  const char* value = std::getenv(variable_text(arguments, 0).c_str());
  return value != nullptr ? make_system_str(value) : Value();
}

Value set_variable(const Arguments& arguments) {
  const std::string name = variable_text(arguments, 0);
  if (name.find('=') != std::string::npos) raise(Error::ValueError, "illegal environment variable name");
  return check(setenv(name.c_str(), variable_text(arguments, 1).c_str(), 1) == 0);
}

Value variable_names(const Arguments& /*arguments*/) {
  std::vector<Value> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    names.push_back(make_system_str(text.substr(0, text.find('='))));
  }
  return make_list(std::move(names));
}

Value random_bytes(const Arguments& arguments) {
  if (arguments.integer(0) < 0) raise(Error::ValueError, "negative argument not allowed");
  std::string bytes(arguments.integer(0), '\0');
  for (size_t filled = 0; filled < bytes.size();) {
    const ssize_t count = getrandom(bytes.data() + filled, bytes.size() - filled, 0);
    check(count >= 0);
    filled += count;
  }
  return make_bytes(std::move(bytes));
}

int descriptor_argument(const Arguments& arguments) { return static_cast<int>(arguments.integer(0)); }

// So that a rename there outlasts a power cut. Some file systems cannot, which is no error.
Value sync_folder(const Arguments& arguments) {
  const auto sync = [](const char* path) {
    DIR* folder = opendir(path);
    if (folder == nullptr) return -1;
    fsync(dirfd(folder));
    return closedir(folder);
  };
  return on_path(+sync, arguments[0]);
}

Value terminal_size(const Arguments& arguments) {
  winsize size{};
  check(ioctl(descriptor_argument(arguments), TIOCGWINSZ, &size) == 0);
  return tuple_of({size.ws_col, size.ws_row});
}

}  // namespace

void fill_os_module(Module& module) {
  const auto define = [&](const char* signature, Value (*body)(const Arguments&)) {
    define_function(module, signature, body, Tracing::Breaks);
  };
  define("getcwd()", [](const Arguments&) { return adopt_path(getcwd(nullptr, 0), ""); });
  define("chdir(path)", [](const Arguments& a) { return on_path(chdir, a[0]); });
  define("listdir(path='.')", list_directory);
  define("mkdir(path, mode=511)", make_directory);
  define("rmdir(path)", [](const Arguments& a) { return on_path(rmdir, a[0]); });
  define("remove(path)", [](const Arguments& a) { return on_path(unlink, a[0]); });
  define("replace(src, dst)", replace);
  define("status(path, follow_symlinks=True)", status);
  define("resolve(path)", resolve);
  define("getenv(key)", get_variable);
  define("putenv(key, value)", set_variable);
  define("unsetenv(key)", [](const Arguments& a) { return check(unsetenv(variable_text(a, 0).c_str()) == 0); });
  define("variable_names()", variable_names);
  define("getpid()", [](const Arguments&) { return Value(getpid()); });
  define("cpu_count()", [](const Arguments&) { return Value(sysconf(_SC_NPROCESSORS_ONLN)); });
  define("urandom(size, /)", random_bytes);
  define("isatty(fd, /)", [](const Arguments& a) { return Value(isatty(descriptor_argument(a)) != 0); });
  define("fsync(fd)", [](const Arguments& a) { return check(fsync(descriptor_argument(a)) == 0); });
  define("sync_folder(path, /)", sync_folder);
  define("terminal_size(fd, /)", terminal_size);
}

}  // namespace weft::lang
