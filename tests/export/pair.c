/* Takes the steps of pair.dsl in the library of its rank. With HOST_MPI it starts MPI itself, and uses it between the steps.
 * Its arguments are a number to add to the rank, and how many steps rank 1 takes. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "pair.h"
#ifdef HOST_MPI
#include <mpi.h>
#endif

#define FIND(function) ((__typeof__(&function))dlsym(library, #function))

int main(int count, char** words) {
  const char* variable = getenv("OMPI_COMM_WORLD_RANK");
  const int rank = variable != NULL ? atoi(variable) : 0;
  if (count != 3) return 2;
#ifdef HOST_MPI
  int token = 0;
  MPI_Request request;
  MPI_Init(&count, &words);
  /* It would take a message of the library's, if they shared a communicator. */
  MPI_Irecv(&token, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
#endif
  char path[32];
  snprintf(path, sizeof path, "./libpair.%d.so", (rank + atoi(words[1])) % 2);
  void* library = dlopen(path, RTLD_NOW);
  pair_model* model = NULL;
  if (library == NULL) return 2;
  if (FIND(pair_create)(&model) != 0) return fprintf(stderr, "%s\n", FIND(pair_error)()), 1;
  for (int number = 0; number < (rank == 1 ? atoi(words[2]) : 5); ++number) {
    float x[] = {(float)rank + 1, (float)number, 0.5F};
    int64_t shape[] = {3};
    const DLTensor input = {x, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, shape, NULL, 0};
    DLManagedTensor* loss = NULL;
    if (FIND(pair_step)(model, &input, 1, &loss, 1) != 0) return fprintf(stderr, "%s\n", FIND(pair_error)()), 1;
    printf("%d %d %.3f\n", rank, number, *(const float*)loss->dl_tensor.data);
    loss->deleter(loss);
#ifdef HOST_MPI
    MPI_Barrier(MPI_COMM_WORLD);
#endif
  }
  FIND(pair_destroy)(model);
  dlclose(library);
#ifdef HOST_MPI
  MPI_Send(&count, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return MPI_Finalize() != MPI_SUCCESS || token != count;
#else
  return signal(SIGSEGV, SIG_DFL) != SIG_DFL;
#endif
}
