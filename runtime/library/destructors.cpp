// A host may call a library from an `atexit` handler or a static object's destructor, as one does that saves its model last. By
// then C++ would have destroyed the runtime's static and thread-local objects. So within a library, these functions take the
// place of those that register their destructors: see cmake/library.cmake.
#include <pthread.h>

#include <new>

namespace weft::runtime::library {

using Destructor = void (*)(void*);

int keep_static(Destructor destroy, void* object, void* owner) noexcept asm("__wrap___cxa_atexit");
int keep_until_thread_ends(Destructor destroy, void* object, void* owner) noexcept asm("__wrap___cxa_thread_atexit");

namespace {

struct Registration {
  Destructor destroy;
  void* object;
  Registration* earlier;
};

void destroy_all(void* latest) {
  for (auto* next = static_cast<Registration*>(latest); next != nullptr;) {
    const Registration registration = *next;
    delete next;
    registration.destroy(registration.object);
    next = registration.earlier;
  }
}

}  // namespace

// A library is never unloaded, so only the end of the process would have destroyed it.
int keep_static(Destructor /*destroy*/, void* /*object*/, void* /*owner*/) noexcept { return 0; }

// A key's destructor runs after those of the host's thread-local objects, and never in `exit`.
int keep_until_thread_ends(Destructor destroy, void* object, void* /*owner*/) noexcept {
  static pthread_key_t key;
  static const int error = pthread_key_create(&key, destroy_all);
  if (error != 0) return error;
  auto* latest = new (std::nothrow) Registration{destroy, object, static_cast<Registration*>(pthread_getspecific(key))};
  return latest != nullptr ? pthread_setspecific(key, latest) : -1;
}

}  // namespace weft::runtime::library
