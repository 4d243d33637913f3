// `weft.load_library` uses a library as a C program would.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>

#include "frontend/binding/library.h"
#include "frontend/export/build.h"
#include "frontend/tensors/execute.h"
#include "jit/library/manifest.h"
#include "runtime/collectives/guest.h"
#include "runtime/cuda/gpu.h"
#include "runtime/library/tensors.h"

namespace weft::frontend {
namespace {

namespace library = runtime::library;
using lang::Arguments;
using lang::Tracing;

// The loader knows a library by its path, and would hand out the old one after a new build. So each file goes by a descriptor of
// its own, which stays open, as the library stays loaded.
void* open_library(const std::string& path) {
  static std::map<std::pair<dev_t, ino_t>, void*> opened;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat status{};
  if (descriptor < 0 || fstat(descriptor, &status) != 0) lang::raise_os_error(errno, path);
  void*& handle = opened[{status.st_dev, status.st_ino}];
  const bool is_new = handle == nullptr;
  if (is_new) handle = dlopen(fmt::format("/proc/self/fd/{}", descriptor).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!is_new || handle == nullptr) close(descriptor);
  if (handle == nullptr) raise(Error::OSError, "cannot load '{}': {}", path, dlerror());
  return handle;
}

Tensor copy_of(const DLTensor& result) {
  const Sizes sizes(result.shape, result.shape + result.ndim);
  Tensor tensor = allocate(sizes, *library::from_dlpack(result.dtype), *library::from_dlpack(result.device));
  const runtime::View view = data_view(tensor, "a library's result");
  if (view.device.type == DeviceType::Cuda && view.element_count() > 0) {
    runtime::cuda::Gpu& gpu = runtime::cuda::gpu(view.device.index);
    gpu.copy(view.data, result.data, library::byte_count(view));
    gpu.synchronize();
  } else {
    std::copy_n(static_cast<const std::byte*>(result.data), library::byte_count(view), static_cast<std::byte*>(view.data));
  }
  return tensor;
}

class LoadedModel final : public lang::Object {
 public:
  LoadedModel(lang::Class* type, const std::string& path)
      : Object(lang::Kind::Opaque, type), manifest(jit::read_manifest(path)), handle_(open_library(path)) {
    destroy_ = find<void(void*)>("destroy");
    const auto pause = lend_mpi();
    invoke<void**>("create", &model_);
  }
  ~LoadedModel() override { destroy_(model_); }

  Tensors call(const jit::Manifest::Entry& entry, const Tensors& arguments) const {
    std::vector<runtime::View> views;
    for (const Tensor& argument : arguments) views.push_back(data_view(argument, "a library's argument"));
    std::vector<DLTensor> inputs;
    for (runtime::View& view : views) {
      inputs.push_back({view.data, library::to_dlpack(view.device), static_cast<int>(view.rank()), library::to_dlpack(view.dtype),
                        view.sizes.data(), view.strides.data(), 0});
    }
    std::vector<DLManagedTensor*> outputs(entry.result_count);
    const auto pause = lend_mpi();
    invoke<void*, const DLTensor*>(entry.name, model_, inputs.data(), inputs.size(), outputs.data(), outputs.size());
    std::vector<std::shared_ptr<DLManagedTensor>> owned;
    for (DLManagedTensor* output : outputs) owned.emplace_back(output, output->deleter);
    Tensors results;
    for (const auto& output : owned) results.push_back(copy_of(output->dl_tensor));
    return results;
  }

  void use_file(const std::string& function, const std::string& path) const {
    if (path.find('\0') != std::string::npos) raise(Error::ValueError, "embedded null byte");
    invoke(function, model_, path.c_str());
  }

  const jit::Manifest manifest;

 private:
  std::unique_ptr<runtime::HostPause> lend_mpi() const {
    return manifest.ranks > 1 ? std::make_unique<runtime::HostPause>() : nullptr;
  }

  template <class Function>
  Function* find(const std::string& suffix) const {
    void* address = dlsym(handle_, fmt::format("{}_{}", manifest.name, suffix).c_str());
    if (address == nullptr) raise(Error::OSError, "the library lacks the function {}_{}", manifest.name, suffix);
    return reinterpret_cast<Function*>(address);
  }

  template <class... Parameters>
  void invoke(const std::string& suffix, Parameters... parameters) const {
    if (find<int(Parameters...)>(suffix)(parameters...) != 0) raise(Error::RuntimeError, "{}", find<const char*()>("error")());
  }

  void* handle_;
  void (*destroy_)(void*) = nullptr;
  void* model_ = nullptr;
};

Value list_entries(const Arguments& a) {
  std::vector<Value> names;
  for (const jit::Manifest::Entry& entry : a[0].as<LoadedModel>().manifest.entries) names.push_back(lang::make_str(entry.name));
  return lang::make_list(std::move(names));
}

Value call_entry(const Arguments& given) {
  const OpArguments a(given);
  const auto& model = a[0].as<LoadedModel>();
  const jit::Manifest::Entry& entry = model.manifest.entries.at(a.integer(1));
  const Tensors results = model.call(entry, a.tensors(2));
  return entry.returns_tuple ? to_tuple(results) : results.at(0).value();
}

}  // namespace

void define_loading(const Library& library) {
  lang::Class* type = lang::define_class("_LoadedModel", "weft");
  library.weft.define("_LoadedModel", type);
  lang::define_static_method(
      *type, "__new__(cls, path)", [type](const Arguments& a) { return lang::make<LoadedModel>(type, a.text(1)); },
      Tracing::Breaks);
  lang::define_method(*type, "entries(self)", list_entries);
  lang::define_method(*type, "call_library(self, entry, arguments)", call_entry, Tracing::Breaks);
  for (const std::string function : {"save", "load"}) {
    const auto use_file = [function](const Arguments& a) {
      return a[0].as<LoadedModel>().use_file(function, a.text(1)), Value();
    };
    lang::define_method(*type, function + "(self, path)", use_file, Tracing::Breaks);
  }
}

}  // namespace weft::frontend
