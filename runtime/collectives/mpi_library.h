// Open MPI, loaded at run time, so that a lone process neither needs it nor pays for it.
#pragma once

#define OMPI_SKIP_MPICXX
#include <mpi.h>

namespace weft::runtime {

// clang-format off
#define WEFT_MPI_FUNCTIONS(X)                                                                                      \
  X(Init_thread, init_thread) X(Finalize, finalize) X(Get_library_version, get_library_version)                    \
  X(Comm_rank, comm_rank) X(Comm_size, comm_size) X(Comm_split_type, comm_split_type) X(Isend, isend)              \
  X(Irecv, irecv) X(Test, test) X(Cancel, cancel) X(Wait, wait) X(Initialized, initialized)                \
  X(Finalized, finalized) X(Comm_dup, comm_dup) X(Comm_create_keyval, comm_create_keyval)                          \
  X(Comm_set_attr, comm_set_attr)
// clang-format on

// MPI's default error handler ends the job, so callers ignore the codes that these return.
struct MpiLibrary {
#define WEFT_DECLARE(symbol, name) decltype(&MPI_##symbol) name = nullptr;
  WEFT_MPI_FUNCTIONS(WEFT_DECLARE)
#undef WEFT_DECLARE
  // The header's macros for these are addresses inside the library.
  MPI_Comm world = nullptr;
  MPI_Comm self = nullptr;
  MPI_Datatype byte = nullptr;
  MPI_Info no_info = nullptr;

  // Drives all transfers a little, and says whether this one is over.
  bool is_complete(MPI_Request& request) const;
};

// Loads it at the first call. Throws std::runtime_error where it is not installed.
const MpiLibrary& mpi();
// Whether anything in this process has loaded it.
bool is_mpi_loaded();
// From here on, `world` is a copy whose messages cannot meet those of other code in this process. All ranks call it.
void use_private_world();

}  // namespace weft::runtime
