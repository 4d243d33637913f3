/* Does what servers do around a library that has two threads: it forks, waits for a signal, and uses its model while it exits. */
#define _GNU_SOURCE
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "model.h"

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d failed\n", __LINE__), _exit(1)))

enum { kRows = 8192 };

static model_model* model;

static void step(void) {
  static float data[kRows * 4];
  int64_t shapes[2][2] = {{kRows, 4}, {kRows, 1}};
  const DLTensor inputs[] = {{data, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shapes[0], NULL, 0},
                             {data, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shapes[1], NULL, 0}};
  DLManagedTensor* loss = NULL;
  REQUIRE(model_step(model, inputs, 2, &loss, 1) == 0);
  loss->deleter(loss);
}

static void use_everything(void) {
  step();
  const char* asked_early = model_error();
  REQUIRE(model_load(model, "absent") != 0 && strstr(asked_early, "model_load: absent") != NULL);
  REQUIRE(model_save(model, "host/state") == 0 && model_load(model, "host/state") == 0);
}

static int count_threads(void) {
  DIR* tasks = opendir("/proc/self/task");
  REQUIRE(tasks != NULL);
  int count = 0;
  for (const struct dirent* task; (task = readdir(tasks)) != NULL;) count += task->d_name[0] != '.';
  closedir(tasks);
  return count;
}

static void finish(void) {
  use_everything();
  model_destroy(model);
  puts("saved at exit");
}

int main(void) {
  atexit(finish);
  REQUIRE(model_create(&model) == 0);
  use_everything();

  const pid_t child = fork();
  if (child == 0) {
    step();
    _exit(count_threads() == 2 ? 0 : 1);
  }
  int status = 1;
  REQUIRE(waitpid(child, &status, 0) == child && status == 0);
  puts("forked");

  sigset_t signals;
  int taken = 0;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  REQUIRE(sigprocmask(SIG_BLOCK, &signals, NULL) == 0 && kill(getpid(), SIGTERM) == 0);
  REQUIRE(sigwait(&signals, &taken) == 0 && taken == SIGTERM);
  puts("signalled");
  return 0;
}
