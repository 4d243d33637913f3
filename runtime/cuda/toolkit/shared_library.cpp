#include "runtime/cuda/toolkit/shared_library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "runtime/cuda/gpu.h"

namespace weft::runtime::cuda {

SharedLibrary::SharedLibrary(const std::string& file, const std::string& what) : file_(file) {
  handle_ = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ != nullptr) return;
  const std::string cause = dlerror();
  for (const char* root : std::initializer_list<const char*>{std::getenv("CUDA_HOME"), "/usr/local/cuda"}) {
    // conda and pip have the second.
    for (const char* folder : {"lib64", "lib"}) {
      if (root != nullptr && handle_ == nullptr) handle_ = dlopen(fmt::format("{}/{}/{}", root, folder, file).c_str(), RTLD_NOW);
    }
  }
  if (handle_ == nullptr) throw CudaError(fmt::format("{} is missing ({})", what, cause));
}

void SharedLibrary::load_neighbour(const std::string& file) const {
  std::array<char, PATH_MAX> folder{};
  if (dlinfo(handle_, RTLD_DI_ORIGIN, folder.data()) == 0) dlopen(fmt::format("{}/{}", folder.data(), file).c_str(), RTLD_NOW);
}

void* SharedLibrary::address_of(const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr) throw CudaError(fmt::format("{} is too old: it lacks {}", file_, symbol));
  return address;
}

}  // namespace weft::runtime::cuda
