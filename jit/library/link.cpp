// The C compiler links the embedded runtime, the kernels, and a small file that defines the exported functions.
#include "jit/library/link.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "jit/cache/kernel_cache.h"
#include "jit/library/header.h"
#include "jit/library/manifest.h"
#include "runtime/cuda/host_copy.h"

// See cmake/library.cmake.
extern "C" const char weft_runtime_object[], weft_runtime_object_end[];

namespace weft::jit {
namespace {

namespace fs = std::filesystem;
using runtime::library::Description;

constexpr const char* kDefaultPath = "/usr/bin:/bin";
constexpr size_t kBlockAlignment = 64;
// The assembler counts what one directive includes in 32 bits.
constexpr size_t kLargestInclusion = size_t{1} << 30;

// The weights are a large section, which the linker puts last, so that no other address is out of the code's reach.
constexpr std::string_view kSource = R"(#include "interface.h"
__asm__(".pushsection {section},\"\",@progbits\n.incbin \"manifest\"\n.popsection\n"
        ".pushsection .lrodata,\"a\",@progbits\n"
        "WeftDescription:\n.incbin \"description\"\n.balign 4096\nWeftWeights:\n{inclusions}.byte 0\n.popsection\n");
extern const char WeftDescription[], WeftWeights[];
{kernel_declarations}
static void (*const WeftKernels[])(void) = {{{kernels}0}};
static const struct {{ const char *description; size_t bytes; const char *weights; void (*const *kernels)(void); }} WeftImage = {{
    WeftDescription, {description_bytes}, WeftWeights, WeftKernels}};
int WeftCreate(const char *, const void *, {name}_model **);
int WeftCall(const char *, {name}_model *, size_t, const DLTensor *, size_t, DLManagedTensor **, size_t);
int WeftSave(const char *, {name}_model *, const char *);
int WeftLoad(const char *, {name}_model *, const char *);
void WeftDestroy({name}_model *);
const char *WeftError(void);
int {name}_create({name}_model **model) {{ return WeftCreate(__func__, &WeftImage, model); }}
int {name}_save({name}_model *model, const char *path) {{ return WeftSave(__func__, model, path); }}
int {name}_load({name}_model *model, const char *path) {{ return WeftLoad(__func__, model, path); }}
void {name}_destroy({name}_model *model) {{ WeftDestroy(model); }}
const char *{name}_error(void) {{ return WeftError(); }}
{entries})";

[[noreturn]] void fail(int code, const fs::path& path) { throw std::system_error(code, std::generic_category(), path.string()); }

class OutputFile {
 public:
  explicit OutputFile(const fs::path& path) : path_(path), file_(std::fopen(path.c_str(), "wbe"), &std::fclose) {
    if (!file_) fail(errno, path);
  }

  void append(std::string_view bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() || std::fflush(file_.get()) != 0)
      fail(errno, path_);
    size += bytes.size();
  }

  size_t size = 0;

 private:
  fs::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

// Beside the library, so that a finished file can be renamed into place.
class Workshop {
 public:
  explicit Workshop(const fs::path& library) {
    std::string pattern = fs::absolute(library).replace_filename(".weft-build-XXXXXX");
    if (mkdtemp(pattern.data()) == nullptr) fail(errno, library);
    folder_ = pattern;
  }
  Workshop(const Workshop&) = delete;
  Workshop& operator=(const Workshop&) = delete;
  ~Workshop() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  fs::path path(const std::string& name) const { return folder_ / name; }
  void write(const std::string& name, std::string_view bytes) const { OutputFile(path(name)).append(bytes); }

  // No shell sees the words.
  void run(std::vector<std::string> words) const {
    std::vector<char*> pointers;
    for (std::string& word : words) pointers.push_back(word.data());
    pointers.push_back(nullptr);
    // The compiler finds its linker by PATH, which a service may lack.
    setenv("PATH", kDefaultPath, 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, folder_.c_str());
    pid_t child = 0;
    const int error = posix_spawn(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) fail(error, words[0]);
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    if (status != 0) throw std::runtime_error(words[0] + " could not link the library");
  }

 private:
  fs::path folder_;
};

std::string find_program(const std::string& name) {
  const auto is_program = [](const fs::path& path) { return access(path.c_str(), X_OK) == 0 && !fs::is_directory(path); };
  if (name.find('/') != std::string::npos) return is_program(name) ? fs::absolute(name).string() : "";
  const char* variable = std::getenv("PATH");
  const std::string folders = fmt::format("{}:", variable != nullptr ? variable : kDefaultPath);
  for (size_t start = 0; start < folders.size(); start = folders.find(':', start) + 1) {
    const fs::path path = fs::path(folders.substr(start, folders.find(':', start) - start)) / name;
    if (is_program(path)) return fs::absolute(path);
  }
  return "";
}

// Empty where there is none.
std::string find_compiler() {
  const char* chosen = std::getenv("CC");
  for (const char* name : {chosen != nullptr ? chosen : "cc", "cc", "gcc", "clang", "clang-19"}) {
    if (std::string path = *name != '\0' ? find_program(name) : ""; !path.empty()) return path;
  }
  return "";
}

// Returns their size.
size_t write_weights(LibraryParts& parts, const fs::path& path) {
  OutputFile file(path);
  for (size_t i = 0; i < parts.contents.size(); ++i) {
    runtime::library::StateBlock& block = parts.description.blocks[i];
    file.append(std::string(-file.size % kBlockAlignment, '\0'));
    block.place = file.size;
    file.append({static_cast<const char*>(runtime::cuda::HostCopy(parts.contents[i]).view.data), block.bytes});
  }
  return file.size;
}

std::string write_source(const Description& description, std::span<const KernelObject> kernels, size_t description_bytes,
                         size_t weight_bytes) {
  std::string inclusions;
  for (size_t start = 0; start < weight_bytes; start += kLargestInclusion) {
    inclusions += fmt::format(R"(.incbin \"weights\",{},{}\n)", start, std::min(kLargestInclusion, weight_bytes - start));
  }
  std::string declarations;
  std::string table;
  for (const KernelObject& kernel : kernels) {
    declarations += fmt::format("void {}(void);\n", kernel.name);
    table += kernel.name + ", ";
  }
  std::string entries;
  for (size_t i = 0; i < description.entries.size(); ++i) {
    entries += fmt::format("{} {{ return WeftCall(__func__, model, {}, inputs, n_inputs, outputs, n_outputs); }}\n",
                           signature_of(description.name, description.entries[i].name), i);
  }
  return fmt::format(kSource, fmt::arg("section", kManifestSection), fmt::arg("inclusions", inclusions),
                     fmt::arg("kernel_declarations", declarations), fmt::arg("kernels", table),
                     fmt::arg("name", description.name), fmt::arg("description_bytes", description_bytes),
                     fmt::arg("entries", entries));
}

void write_lists(const Description& description, const Workshop& workshop) {
  Manifest manifest{description.name, description.world.size, {}};
  std::string exports = fmt::format("{0}_create; {0}_save; {0}_load; {0}_destroy; {0}_error;", description.name);
  for (const runtime::library::Entry& entry : description.entries) {
    manifest.entries.push_back({entry.name, entry.result_count, entry.returns_tuple});
    exports += fmt::format(" {}_{};", description.name, entry.name);
  }
  workshop.write("manifest", to_string(manifest));
  workshop.write("exports", fmt::format("{{ global: {} local: *; }};\n", exports));
}

}  // namespace

std::string find_fault_in_linker() {
  return find_compiler().empty() ? "a library is linked by the C compiler, and there is none: install gcc, or set CC" : "";
}

void write_library(LibraryParts parts, const std::string& header, const std::string& library_path,
                   const std::string& header_path) {
  const Workshop workshop(library_path);
  const std::vector<KernelObject> kernels = obtain_objects(parts.kernel_texts);
  std::string objects;
  for (const KernelObject& kernel : kernels) {
    workshop.write(kernel.name + ".o", kernel.object);
    objects += kernel.name + ".o\n";
  }
  workshop.write("objects", objects + "runtime.o\n");
  workshop.write("runtime.o", {weft_runtime_object, weft_runtime_object_end});
  const size_t weight_bytes = write_weights(parts, workshop.path("weights"));
  const std::string description = encode(parts.description);
  workshop.write("description", description);
  workshop.write("interface.h", header);
  workshop.write("library.c", write_source(parts.description, kernels, description.size(), weight_bytes));
  write_lists(parts.description, workshop);
  // The library is never unloaded, because its threads and its outputs may outlive a dlclose. The system's libraries go by the
  // names that every machine has, and not only one with their headers.
  workshop.run({find_compiler(), "-shared", "-fPIC", "-O1", "-o", "library.so", "-xc", "library.c", "-xnone", "@objects",
                "-Wl,--version-script=exports,--gc-sections,--as-needed,--strip-all,-z,defs,-z,nodelete,-z,noexecstack",
                "-l:libstdc++.so.6", "-l:libmvec.so.1", "-lm", "-ldl", "-pthread"});
  fs::rename(workshop.path("library.so"), library_path);
  fs::rename(workshop.path("interface.h"), header_path);
}

}  // namespace weft::jit
