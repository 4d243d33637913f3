// One of NVIDIA's libraries, loaded on first use, so that one program runs with them or without.
#pragma once

#include <string>

// The symbol behind a function's name, which a header may have defined as another: cuMemAlloc is cuMemAlloc_v2.
#define WEFT_SYMBOL_OF(function) WEFT_QUOTED(function)
#define WEFT_QUOTED(text) #text
// A member of a table of functions, with the type that the header gives it. The table has a SharedLibrary `library` before it.
#define WEFT_LOADED(function) decltype(&::function) function = library.find<decltype(&::function)>(WEFT_SYMBOL_OF(function))

namespace weft::runtime::cuda {

class SharedLibrary {
 public:
  // `file` has its version, as in "libnccl.so.2". Looks where the dynamic loader does, and then in the toolkit's usual folders.
  // Throws a CudaError that says that `what` is missing. The library stays loaded.
  SharedLibrary(const std::string& file, const std::string& what);

  template <typename Function>
  Function find(const char* symbol) const {
    return reinterpret_cast<Function>(address_of(symbol));
  }

  // Loads a file from this library's own folder, if it is there. This library then finds it by name, whatever the loader's path.
  void load_neighbour(const std::string& file) const;

 private:
  void* address_of(const char* symbol) const;

  std::string file_;
  void* handle_ = nullptr;
};

}  // namespace weft::runtime::cuda
