#include "runtime/collectives/mpi_library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <stdexcept>

namespace weft::runtime {
namespace {

// Open MPI 3 to 5.
constexpr const char* kLibraryName = "libmpi.so.40";

// Not in the library alone: a program that is linked with it holds the copy of MPI_COMM_WORLD that counts.
template <class Pointer>
void find(const char* name, Pointer& pointer) {
  pointer = reinterpret_cast<Pointer>(dlsym(RTLD_DEFAULT, name));
  if (pointer == nullptr) throw std::runtime_error(fmt::format("{} lacks {}", kLibraryName, name));
}

MpiLibrary load() {
  // Global, because its plugins look for its symbols.
  void* library = dlopen(kLibraryName, RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) throw std::runtime_error(fmt::format("Open MPI cannot be loaded: {}", dlerror()));
  MpiLibrary loaded;
#define WEFT_FIND(symbol, name) find("MPI_" #symbol, loaded.name);
  WEFT_MPI_FUNCTIONS(WEFT_FIND)
#undef WEFT_FIND
  find("ompi_mpi_comm_world", loaded.world);
  find("ompi_mpi_comm_self", loaded.self);
  find("ompi_mpi_byte", loaded.byte);
  find("ompi_mpi_info_null", loaded.no_info);
  return loaded;
}

MpiLibrary& loaded_library() {
  static MpiLibrary library = load();
  return library;
}

}  // namespace

bool MpiLibrary::is_complete(MPI_Request& request) const {
  int complete = 0;
  test(&request, &complete, MPI_STATUS_IGNORE);
  return complete != 0;
}

const MpiLibrary& mpi() { return loaded_library(); }

bool is_mpi_loaded() { return dlopen(kLibraryName, RTLD_NOW | RTLD_NOLOAD) != nullptr; }

void use_private_world() { mpi().comm_dup(mpi().world, &loaded_library().world); }

}  // namespace weft::runtime
