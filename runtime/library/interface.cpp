// What a library's C functions call. No exception leaves these. Their names have no underscore, so no NAME_ENTRY can be one.
#include <fmt/core.h>

#include <array>
#include <cstdio>
#include <stdexcept>

#include "runtime/library/model.h"

namespace weft::runtime::library {
namespace {

// It never moves: in `printf("%d %s", NAME_save(...), NAME_error())`, C may ask for the text first.
thread_local std::array<char, 8192> latest_error{};

void set_error(const char* function, const char* cause) noexcept {
  std::snprintf(latest_error.data(), latest_error.size(), "%s: %s", function, cause);
}

template <class Action>
int guarded(const char* function, Action action) noexcept {
  try {
    action();
    return 0;
  } catch (const std::exception& error) {
    set_error(function, error.what());
  } catch (...) {
    set_error(function, "an unknown failure");
  }
  return 1;
}

template <class T>
T* require(T* pointer, const char* name) {
  if (pointer == nullptr) throw std::invalid_argument(fmt::format("{} is NULL", name));
  return pointer;
}

}  // namespace

extern "C" {

int WeftCreate(const char* function, const Image* image, Model** model) {
  return guarded(function, [&] {
    *require(model, "model") = nullptr;
    *model = new Model(*image);
  });
}

int WeftCall(const char* function, Model* model, size_t entry, const DLTensor* inputs, size_t input_count,
             DLManagedTensor** outputs, size_t output_count) {
  return guarded(function, [&] { require(model, "model")->call(entry, inputs, input_count, outputs, output_count); });
}

int WeftSave(const char* function, Model* model, const char* path) {
  return guarded(function, [&] { require(model, "model")->save(require(path, "path")); });
}

int WeftLoad(const char* function, Model* model, const char* path) {
  return guarded(function, [&] { require(model, "model")->load(require(path, "path")); });
}

void WeftDestroy(Model* model) { delete model; }

const char* WeftError() { return latest_error.data(); }
}

}  // namespace weft::runtime::library
