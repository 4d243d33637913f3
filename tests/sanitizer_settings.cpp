// Linked into each sanitized program, so that it behaves alike under ctest, under mpirun and by hand.
#include <new>

extern "C" {

// LLVM is not instrumented, but its allocators are inline: our copies would poison memory that its own then hand out.
const char* __asan_default_options() { return "allow_user_poisoning=0:allocator_may_return_null=1"; }

const char* __ubsan_default_options() { return "halt_on_error=1:print_stacktrace=1"; }

const char* __lsan_default_options() { return "print_suppressions=0"; }

// Open MPI and its helpers keep some memory to the end. Their frames cannot be unwound, so `asprintf`, which Weft never calls,
// stands for those that use it. The driver's double keeps each thread's stack of contexts, for calls at exit.
const char* __lsan_default_suppressions() {
  return "leak:libmpi.so\nleak:libopen-pal.so\nleak:libopen-rte.so\nleak:/openmpi/\nleak:libpmix.so\nleak:libhwloc.so\n"
         "leak:libevent\nleak:vasprintf\nleak:cuCtxSetCurrent\n";
}

// Open MPI's transports take their own locks in both orders, which is safe while one thread at a time calls them.
const char* __tsan_default_suppressions() { return "deadlock:mca_btl_\n"; }

// Keeps Open MPI's plug-ins loaded, so that what they leak has their name on it.
int dlclose(void* /*library*/) { return 0; }

// Takes the place of `operator new`. A sanitizer's own ends the process where the language would raise MemoryError.
void* __wrap__Znwm(std::size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}

}  // extern "C"
