/* Trains one model alone, and then the same in several threads at once, half of them in a second copy of the library. Every
 * loss must be the same. It also checks that the libraries set no signal handler, and can be closed. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"

enum { kThreads = 6, kSteps = 30, kRows = 4096 };

typedef struct {
  void* library;
  float losses[kSteps];
  DLManagedTensor* last;
} Run;

static float data[kRows * 4];

#define FIND(run, function) ((__typeof__(&function))dlsym((run)->library, #function))
#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d failed\n", __LINE__), exit(1)))

static void* train(void* argument) {
  Run* run = argument;
  int64_t shapes[2][2] = {{kRows, 4}, {kRows, 1}};
  const DLTensor inputs[] = {{data, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shapes[0], NULL, 0},
                             {data, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shapes[1], NULL, 0}};
  model_model* model = NULL;
  REQUIRE(FIND(run, model_create)(&model) == 0);
  REQUIRE(strcmp(FIND(run, model_error)(), "") == 0);
  for (int step = 0; step < kSteps; ++step) {
    if (run->last != NULL) run->last->deleter(run->last);
    REQUIRE(FIND(run, model_step)(model, inputs, 1, &run->last, 1) != 0);
    REQUIRE(FIND(run, model_step)(model, inputs, 2, &run->last, 1) == 0);
    run->losses[step] = *(const float*)run->last->dl_tensor.data;
  }
  FIND(run, model_destroy)(model);
  return NULL;
}

int main(int count, char** paths) {
  REQUIRE(count == 3);
  for (int i = 0; i < kRows * 4; ++i) data[i] = (float)(i % 17) / 9;
  Run alone = {.library = dlopen(paths[1], RTLD_NOW | RTLD_GLOBAL)};
  REQUIRE(alone.library != NULL);
  train(&alone);
  REQUIRE(alone.losses[kSteps - 1] < alone.losses[0]);

  Run runs[kThreads];
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; ++i) {
    runs[i] = (Run){.library = dlopen(paths[1 + i % 2], RTLD_NOW)};
    REQUIRE(runs[i].library != NULL && pthread_create(&threads[i], NULL, train, &runs[i]) == 0);
  }
  for (int i = 0; i < kThreads; ++i) {
    REQUIRE(pthread_join(threads[i], NULL) == 0 && dlclose(runs[i].library) == 0);
    REQUIRE(memcmp(runs[i].losses, alone.losses, sizeof alone.losses) == 0);
  }
  REQUIRE(dlclose(alone.library) == 0);
  for (int i = 0; i < kThreads; ++i) runs[i].last->deleter(runs[i].last);
  for (int signal = 1; signal <= SIGSYS; ++signal) {
    struct sigaction action;
    REQUIRE(sigaction(signal, NULL, &action) == 0 && (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN));
  }
  puts("the same");
  return 0;
}
