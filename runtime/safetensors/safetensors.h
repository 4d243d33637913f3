// Reading and writing safetensors files: an 8-byte length, a JSON header, and the tensors' bytes.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "runtime/core/memory.h"
#include "runtime/core/view.h"

namespace weft::runtime {

using Metadata = std::map<std::string, std::string>;

struct StoredTensor {
  std::string name;
  DType dtype = DType::Float32;
  Dims sizes;
  Memory memory;  // row-major; part of a private mapping of the file, unless the file is small or misaligns it
};

struct SafetensorsFile {
  std::vector<StoredTensor> tensors;  // in the order of their bytes
  Metadata metadata;
};

// Throws std::system_error where the file cannot be opened, and a std::runtime_error that names the cause where it is damaged.
SafetensorsFile read_safetensors(const std::string& path);
// The same for a file's contents. `path` is for errors.
SafetensorsFile read_safetensors(Memory contents, const std::string& path);

struct TensorToStore {
  std::string name;  // distinct, and not "__metadata__"
  DType dtype = DType::Float32;
  Dims sizes;
  const void* data = nullptr;  // row-major, with no gaps
};

// Hands the bytes of a file to `sink`, in order.
void emit_safetensors(std::span<const TensorToStore> tensors, const Metadata& metadata,
                      const std::function<void(const void* data, size_t bytes)>& sink);
// Atomic: where it throws, an older file at `path` is whole, and no other file is left.
void write_safetensors(const std::string& path, std::span<const TensorToStore> tensors, const Metadata& metadata);

// The containers and plain values around a file's tensors.
struct Nesting {
  enum class Kind : uint8_t { None, Bool, Int, Float, Text, Tensor, List, Tuple, Dict };
  static constexpr int kMaxDepth = 200;

  Kind kind = Kind::None;
  int64_t integer = 0;  // Bool and Int; for a Tensor, whether it requires a gradient
  double real = 0;
  std::string text;            // Text, or a Tensor's name
  std::vector<Nesting> items;  // a Dict's keys and values alternate
};

// The metadata that records `nesting`, with the version of the format.
Metadata nesting_to_metadata(const Nesting& nesting);
// A file that records none, such as another tool's, is a flat dict. Throws std::runtime_error on damage or a newer version.
Nesting nesting_of(const SafetensorsFile& file, const std::string& path);

}  // namespace weft::runtime
