// Any bytes as a safetensors file: it is refused by name, or its tensors are whole and can be written and read again.
#include "runtime/safetensors/safetensors.h"

#include <algorithm>
#include <stdexcept>

#include "tests/fuzzers/target.h"

namespace weft::fuzzers {
namespace {

using namespace runtime;

constexpr const char* kPath = "input.safetensors";

// Few changes to a header keep its length right. So an input may also be a header, a NUL and the data, and gets its length here.
std::string file_for(std::string_view input) {
  if (!input.starts_with('{')) return std::string(input);
  const uint64_t length = std::min(input.find('\0'), input.size());
  std::string file(reinterpret_cast<const char*>(&length), sizeof length);
  return file.append(input.substr(0, length)).append(input.substr(std::min(length + 1, input.size())));
}

SafetensorsFile read(const std::string& bytes) {
  Memory contents = Memory::allocate(bytes.size());
  std::ranges::copy(bytes, reinterpret_cast<char*>(contents.data()));
  return read_safetensors(std::move(contents), kPath);
}

std::string write(const SafetensorsFile& file, const Metadata& metadata) {
  std::vector<TensorToStore> tensors;
  for (const StoredTensor& tensor : file.tensors)
    tensors.push_back({tensor.name, tensor.dtype, tensor.sizes, tensor.memory.data()});
  std::string bytes;
  emit_safetensors(tensors, metadata, [&](const void* data, size_t size) { bytes.append(static_cast<const char*>(data), size); });
  return bytes;
}

bool is_same(const StoredTensor& a, const StoredTensor& b) {
  return a.name == b.name && a.dtype == b.dtype && a.sizes == b.sizes &&
         std::ranges::equal(std::span(a.memory.data(), a.memory.size()), std::span(b.memory.data(), b.memory.size()));
}

void check_file(const SafetensorsFile& file, const Nesting& nesting) {
  for (const StoredTensor& tensor : file.tensors) {
    size_t bytes = size_of(tensor.dtype);
    for (const int64_t size : tensor.sizes) bytes *= size;
    require(bytes == tensor.memory.size(), "a tensor has the bytes that its shape needs", tensor.name);
  }
  const Metadata metadata = nesting_to_metadata(nesting);
  const SafetensorsFile again = read(write(file, metadata));
  require(std::ranges::is_permutation(file.tensors, again.tensors, is_same), "tensors survive a round trip");
  require(nesting_to_metadata(nesting_of(again, kPath)) == metadata, "the nesting survives a round trip");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  SafetensorsFile file;
  Nesting nesting;
  try {
    file = read(file_for(as_text(data, size)));
    nesting = nesting_of(file, kPath);
  } catch (const std::runtime_error& error) {
    require(std::string_view(error.what()).find(kPath) != std::string_view::npos, "a refusal names the file", error.what());
    return 0;
  }
  check_file(file, nesting);
  return 0;
}

}  // namespace weft::fuzzers
