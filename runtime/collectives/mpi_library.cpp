#include "runtime/collectives/mpi_library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <stdexcept>

namespace weft::runtime {
namespace {

// Open MPI 3 to 5.
constexpr const char* kLibraryName = "libmpi.so.40";

template <class Pointer>
void find(void* library, const char* name, Pointer& pointer) {
  pointer = reinterpret_cast<Pointer>(dlsym(library, name));
  if (pointer == nullptr) throw std::runtime_error(fmt::format("{} lacks {}", kLibraryName, name));
}

MpiLibrary load() {
  // Global, because its plugins look for its symbols.
  void* library = dlopen(kLibraryName, RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) throw std::runtime_error(fmt::format("Open MPI cannot be loaded: {}", dlerror()));
  MpiLibrary loaded;
#define WEFT_FIND(symbol, name) find(library, "MPI_" #symbol, loaded.name);
  WEFT_MPI_FUNCTIONS(WEFT_FIND)
#undef WEFT_FIND
  find(library, "ompi_mpi_comm_world", loaded.world);
  find(library, "ompi_mpi_byte", loaded.byte);
  find(library, "ompi_mpi_info_null", loaded.no_info);
  return loaded;
}

}  // namespace

bool MpiLibrary::is_complete(MPI_Request& request) const {
  int complete = 0;
  test(&request, &complete, MPI_STATUS_IGNORE);
  return complete != 0;
}

const MpiLibrary& mpi() {
  static const MpiLibrary library = load();
  return library;
}

}  // namespace weft::runtime
