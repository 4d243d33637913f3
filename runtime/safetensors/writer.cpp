// Lays out a safetensors file.
#include <algorithm>

#include "runtime/files/replacement.h"
#include "runtime/safetensors/header.h"

namespace weft::runtime {
namespace {

// The data starts on a cache line, as allocated tensors do.
constexpr size_t kDataAlignment = 64;

size_t byte_count(const TensorToStore& tensor) {
  size_t bytes = size_of(tensor.dtype);
  for (const int64_t size : tensor.sizes) bytes *= static_cast<size_t>(size);
  return bytes;
}

}  // namespace

void emit_safetensors(std::span<const TensorToStore> tensors, const Metadata& metadata,
                      const std::function<void(const void* data, size_t bytes)>& sink) {
  // The format allows no padding between tensors, so the widest elements go first to keep every tensor aligned.
  std::vector<const TensorToStore*> order;
  for (const TensorToStore& tensor : tensors) order.push_back(&tensor);
  std::sort(order.begin(), order.end(),
            [](auto* a, auto* b) { return std::pair(size_of(b->dtype), a) < std::pair(size_of(a->dtype), b); });

  Header header{{}, metadata};
  uint64_t offset = 0;
  for (const TensorToStore* tensor : order) {
    header.entries.push_back({tensor->name, tensor->dtype, tensor->sizes, offset, offset + byte_count(*tensor)});
    offset = header.entries.back().end;
  }
  std::string text = format_header(header);
  while ((sizeof(uint64_t) + text.size()) % kDataAlignment != 0) text += ' ';
  const uint64_t length = text.size();

  sink(&length, sizeof length);
  sink(text.data(), text.size());
  for (const TensorToStore* tensor : order) sink(tensor->data, byte_count(*tensor));
}

void write_safetensors(const std::string& path, std::span<const TensorToStore> tensors, const Metadata& metadata) {
  Replacement file(path, Replacement::Purpose::Keep);
  emit_safetensors(tensors, metadata, [&](const void* data, size_t bytes) { file.append(data, bytes); });
  file.commit();
}

}  // namespace weft::runtime
