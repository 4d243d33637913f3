// `weft.save`, `weft.load` and `weft.from_file`.
#include <map>
#include <set>
#include <system_error>
#include <tuple>

#include "frontend/binding/wrappers.h"
#include "frontend/ops/creation/options.h"
#include "frontend/ops/pointwise.h"
#include "frontend/ops/shapes.h"
#include "frontend/ops/structural.h"
#include "frontend/ops/types/types.h"
#include "frontend/tensors/modes.h"
#include "lang/values/protocols.h"
#include "runtime/cuda/gpu.h"
#include "runtime/safetensors/safetensors.h"

namespace weft::frontend {
namespace {

using runtime::Nesting;
using Kind = Nesting::Kind;

// The metadata says where each tensor was, unless that is the CPU.
std::string device_key(const std::string& tensor_name) { return "weft.device." + tensor_name; }

const std::string& path_argument(const lang::Arguments& a, size_t index) {
  const std::string& path = a.text(index);
  if (path.find('\0') != std::string::npos) raise(Error::ValueError, "embedded null byte");
  return path;
}

// Takes a value apart into its tensors and the nesting around them. A tensor is named by its path, such as "model.0.weight".
class Packer {
 public:
  Nesting pack(const Value& value, const std::string& path, int depth) {
    if (value.is_none()) return {};
    if (value.is_bool() || value.is_int()) return {.kind = value.is_bool() ? Kind::Bool : Kind::Int, .integer = value.as_int()};
    if (value.is_float()) return {.kind = Kind::Float, .real = value.as_float()};
    if (value.is<lang::Str>()) return {.kind = Kind::Text, .text = value.as<lang::Str>().text()};
    if (is_tensor(value)) return pack_tensor(Tensor::from(value), path);
    if (depth >= Nesting::kMaxDepth) {
      raise(Error::ValueError, "save() got containers that hold themselves, or nest more than {} deep", Nesting::kMaxDepth);
    }
    const std::string prefix = depth == 0 ? "" : path + ".";
    if (auto* dict = value.as_if<lang::Dict>()) return pack_dict(*dict, prefix, depth);
    const auto items = sequence_items(value);
    if (!items) {
      raise(Error::TypeError, "save() stores tensors, dicts, lists, tuples, numbers, strings and None, but got a {}{}",
            lang::type_name(value), depth == 0 ? "" : fmt::format(" at '{}'", path));
    }
    Nesting sequence{.kind = value.is<lang::List>() ? Kind::List : Kind::Tuple};
    for (const Value& item : *items)
      sequence.items.push_back(pack(item, prefix + std::to_string(sequence.items.size()), depth + 1));
    return sequence;
  }

  std::span<const runtime::TensorToStore> tensors() const { return stored_; }
  const runtime::Metadata& devices() const { return devices_; }

 private:
  Nesting pack_dict(lang::Dict& dict, const std::string& prefix, int depth) {
    Nesting nesting{.kind = Kind::Dict};
    for (const lang::Dict::Entry& entry : dict.entries()) {
      if (!entry.key.is<lang::Str>() && !entry.key.is_int()) {
        raise(Error::TypeError, "save() needs dict keys that are str or int, but got a {}", lang::type_name(entry.key));
      }
      nesting.items.push_back(pack(entry.key, "", depth + 1));
      nesting.items.push_back(pack(entry.value, prefix + lang::str(entry.key), depth + 1));
    }
    return nesting;
  }

  Nesting pack_tensor(const Tensor& x, const std::string& path) {
    if (is_wrapper(x.value())) {
      raise(Error::RuntimeError, "save() got a {} at '{}': save its full_tensor(), or use weft.distributed.checkpoint",
            lang::type_name(x.value()), path);
    }
    if (x.device().type == DeviceType::Meta)
      raise(Error::RuntimeError, "save() got a meta tensor at '{}', which has no data", path);
    std::string name = path;
    for (int copy = 2; !names_.insert(name).second; ++copy) name = fmt::format("{}#{}", path, copy);
    kept_.push_back(contiguous(to_device(alias(x), Device())));
    const runtime::View view = data_view(kept_.back(), "a save");
    stored_.push_back({name, view.dtype, view.sizes, view.data});
    if (x.device().type != DeviceType::Cpu) devices_[device_key(name)] = to_string(x.device());
    return {.kind = Kind::Tensor, .integer = x.requires_grad() ? 1 : 0, .text = first_name(x, name)};
  }

  // Tied weights are stored under each of their names, for other tools. The nesting uses the first, so they load tied.
  const std::string& first_name(const Tensor& x, const std::string& name) {
    const runtime::View view = data_view(x, "a save");
    return first_names_.try_emplace({view.data, view.dtype, view.sizes, view.strides, x.requires_grad()}, name).first->second;
  }

  std::set<std::string> names_{"__metadata__"};
  std::map<std::tuple<const void*, DType, runtime::Dims, runtime::Dims, bool>, std::string> first_names_;
  Tensors kept_;
  std::vector<runtime::TensorToStore> stored_;
  runtime::Metadata devices_;
};

Tensor restore(const Tensor& x, const std::string& origin) {
  const std::optional<Device> device = as_device(lang::make_str(origin));
  if (device->type == DeviceType::Cuda && device->index >= runtime::cuda::gpu_count()) {
    raise(Error::RuntimeError, "load(): a tensor was saved from {}, and this machine has {} GPUs. Pass map_location='cpu'",
          origin, runtime::cuda::gpu_count());
  }
  return to_device(x, *device);
}

// `map_location` is a device, a dict of devices, or a function. Where it has no answer, a tensor goes back to its `origin`.
Tensor relocate(const Tensor& x, const std::string& origin, Value map_location) {
  const Value name = lang::make_str(origin);
  if (lang::is_callable(map_location)) {
    const Value moved = lang::call(map_location, {x.value(), name});
    return is_tensor(moved) ? Tensor::from(moved) : restore(x, origin);
  }
  if (auto* dict = map_location.as_if<lang::Dict>()) map_location = dict->find(name) != nullptr ? *dict->find(name) : Value();
  if (map_location.is_none()) return restore(x, origin);
  const std::optional<Device> device = device_from(map_location);
  if (!device) raise(Error::TypeError, "load(): map_location must name a device, but is a {}", lang::type_name(map_location));
  return to_device(x, *device);
}

// Puts a file's tensors back into their nesting.
class Unpacker {
 public:
  Unpacker(runtime::SafetensorsFile& file, const std::string& path, const Value& map_location) : path_(path) {
    for (runtime::StoredTensor& stored : file.tensors) {
      const Sizes sizes(stored.sizes.begin(), stored.sizes.end());
      check_sizes(sizes);
      const auto origin = file.metadata.find(device_key(stored.name));
      tensors_[stored.name] = relocate(from_memory(std::move(stored.memory), sizes, stored.dtype),
                                       origin == file.metadata.end() ? "cpu" : origin->second, map_location);
    }
  }

  Value unpack(const Nesting& nesting) const {
    std::vector<Value> items;
    for (const Nesting& item : nesting.items) items.push_back(unpack(item));
    switch (nesting.kind) {
      case Kind::None:
        return {};
      case Kind::Bool:
        return nesting.integer != 0;
      case Kind::Int:
        return nesting.integer;
      case Kind::Float:
        return nesting.real;
      case Kind::Text:
        return lang::make_str(nesting.text);
      case Kind::Tensor:
        return unpack_tensor(nesting);
      case Kind::List:
        return lang::make_list(std::move(items));
      case Kind::Tuple:
        return lang::Tuple::of(items);
      case Kind::Dict:
        break;
    }
    const Ref<lang::Dict> dict = lang::make<lang::Dict>();
    for (size_t i = 0; i < items.size(); i += 2) dict->set(items[i], items[i + 1]);
    return dict;
  }

 private:
  Value unpack_tensor(const Nesting& nesting) const {
    const auto found = tensors_.find(nesting.text);
    if (found == tensors_.end())
      raise(Error::RuntimeError, "cannot load '{}': its metadata names a tensor '{}' that it lacks", path_, nesting.text);
    if (nesting.integer != 0) make_trainable(found->second);
    return found->second.value();
  }

  const std::string& path_;
  std::map<std::string, Tensor> tensors_;
};

// Whether argument `index` is an open file, as opposed to a path.
bool is_file(const lang::Arguments& a, size_t index, std::string_view method) {
  return !lang::find_attribute(a[index], lang::intern(method)).is_unbound();
}

Value save(const lang::Arguments& a) {
  Packer packer;
  runtime::Metadata metadata = nesting_to_metadata(packer.pack(a[0], "tensor", 0));
  metadata.insert(packer.devices().begin(), packer.devices().end());
  if (is_file(a, 1, "write")) {
    // All at once, since `write` may be a script's, and change the tensors.
    std::string contents;
    runtime::emit_safetensors(packer.tensors(), metadata,
                              [&](const void* data, size_t bytes) { contents.append(static_cast<const char*>(data), bytes); });
    lang::call_method(a[1], "write", {lang::make_bytes(std::move(contents))});
    return {};
  }
  const std::string& path = path_argument(a, 1);
  try {
    runtime::write_safetensors(path, packer.tensors(), metadata);
  } catch (const std::system_error& error) {
    lang::raise_os_error(error.code().value(), path);
  }
  return {};
}

runtime::Memory read_rest(const Value& file) {
  const Value contents = lang::call_method(file, "read", {});
  if (!contents.is<lang::Bytes>()) raise(Error::TypeError, "load() needs a file that was opened in binary mode");
  const std::string& bytes = contents.as<lang::Bytes>().data();
  runtime::Memory memory = runtime::Memory::allocate(bytes.size());
  bytes.copy(reinterpret_cast<char*>(memory.data()), bytes.size());
  return memory;
}

// `weights_only` and `mmap` ask for what a load always does.
Value load(const lang::Arguments& a) {
  const bool is_open = is_file(a, 0, "read");
  const std::string path = is_open ? lang::str(a[0]) : path_argument(a, 0);
  runtime::SafetensorsFile file;
  try {
    file = is_open ? runtime::read_safetensors(read_rest(a[0]), path) : runtime::read_safetensors(path);
  } catch (const std::system_error& error) {
    lang::raise_os_error(error.code().value(), path);
  }
  const Nesting nesting = nesting_of(file, path);
  return Unpacker(file, path, a[1]).unpack(nesting);
}

Value from_file(const lang::Arguments& arguments) {
  const OpArguments a(arguments);
  const std::string& path = path_argument(a, 0);
  // As in PyTorch, the default device does not apply.
  const CreationOptions options(a, allocate({0}, default_dtype(), Device()));
  const DType dtype = *options.dtype;
  const int64_t count = a.given(2) ? a.integer(2) : 0;
  if (options.device.type != DeviceType::Cpu)
    raise(Error::RuntimeError, "from_file() maps a file on the CPU only: pass device='cpu'");
  // Kernels rely on a bool being 0 or 1, which a file need not keep to.
  if (dtype == DType::Bool) raise(Error::NotImplementedError, "from_file() cannot map bools: map uint8, and convert it");
  runtime::Memory memory;
  try {
    memory = runtime::Memory::map_file(path, a.given(1) && a.flag(1));
  } catch (const std::system_error& error) {
    raise(Error::RuntimeError, "unable to open file <{}>: {}", path, error.code().message());
  }
  if (count < 0 || static_cast<size_t>(count) > memory.size() / size_of(dtype)) {
    raise(Error::RuntimeError, "file <{}> has {} bytes, which is too few for {} elements of {}", path, memory.size(), count,
          name_of(dtype));
  }
  return options.finish(from_memory(std::move(memory), {count}, dtype)).value();
}

}  // namespace

void define_files(const OpTable& ops) {
  lang::Module& weft = ops.library.weft;
  lang::define_function(weft, "save(obj, f|path)", save, lang::Tracing::Breaks);
  lang::define_function(weft, "load(f|path, map_location=None, *, weights_only=None, mmap=None)", load, lang::Tracing::Breaks);
  lang::define_function(weft, fmt::format("from_file({})", with_options("filename, shared=None, size=0")), from_file,
                        lang::Tracing::Breaks);
}

}  // namespace weft::frontend
