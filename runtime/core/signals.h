// Keeps signals away from the threads that the runtime starts.
#pragma once

#include <pthread.h>

#include <csignal>
#include <initializer_list>

namespace weft::runtime {

// Threads that start while one lives leave signals to the program's own threads, whose sleeps and reads Ctrl-C must end, and
// which may block a signal in order to wait for it.
class SignalsHeld {
 public:
  // All but those of a thread's own faults and of profilers.
  SignalsHeld() {
    sigset_t signals;
    sigfillset(&signals);
    for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF}) sigdelset(&signals, own);
    pthread_sigmask(SIG_BLOCK, &signals, &before_);
  }
  explicit SignalsHeld(int only) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, only);
    pthread_sigmask(SIG_BLOCK, &signals, &before_);
  }
  SignalsHeld(const SignalsHeld&) = delete;
  SignalsHeld& operator=(const SignalsHeld&) = delete;
  ~SignalsHeld() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace weft::runtime
