#include "runtime/library/state.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <stdexcept>

#include "runtime/safetensors/safetensors.h"

namespace weft::runtime::library {
namespace {

constexpr const char* kVersionKey = "weft_library_state";
constexpr const char* kVersion = "1";
// Saved only where there is more than one phase. No path of a script has such a name.
constexpr const char* kPhaseName = "<gradients present>";

View view_of(const StateTensor& tensor, std::byte* block, Device device) {
  return {block + tensor.offset, tensor.dtype, Dims(tensor.sizes.begin(), tensor.sizes.end()),
          Dims(tensor.strides.begin(), tensor.strides.end()), device};
}

// The tensors of a file that have not been asked for yet.
class Stock {
 public:
  explicit Stock(const std::string& path) : path_(path) {
    SafetensorsFile file = read_safetensors(path);
    // A file that another tool has written has no version.
    if (const auto version = file.metadata.find(kVersionKey); version != file.metadata.end() && version->second != kVersion) {
      refuse(fmt::format("its format has version {}, and this library reads version {}", version->second, kVersion));
    }
    for (StoredTensor& tensor : file.tensors) tensors_.emplace(std::string(tensor.name), std::move(tensor));
  }

  Memory take(const std::string& name, DType dtype, std::span<const int64_t> sizes) {
    auto found = tensors_.extract(name);
    if (found.empty()) refuse(fmt::format("it lacks the tensor '{}'", name));
    StoredTensor& tensor = found.mapped();
    if (tensor.dtype != dtype || !std::ranges::equal(tensor.sizes, sizes)) {
      refuse(fmt::format("its tensor '{}' is {}{}, and the model's is {}{}", name, name_of(tensor.dtype), describe(tensor.sizes),
                         name_of(dtype), describe(sizes)));
    }
    return std::move(tensor.memory);
  }

  void require_empty() const {
    if (!tensors_.empty()) refuse(fmt::format("the model has no place for its tensor '{}'", tensors_.begin()->first));
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw std::runtime_error(fmt::format("cannot load '{}': {}", path_, cause));
  }

 private:
  const std::string& path_;
  std::map<std::string, StoredTensor> tensors_;
};

}  // namespace

State::State(const Description& description, const std::byte* weights)
    : phase(description.phases[0]), description_(description), weights_(weights) {
  for (const StateBlock& block : description.blocks) {
    blocks_.push_back(block.is_written || block.device.type == DeviceType::Cuda ? first_contents(block) : Memory());
  }
}

Memory State::first_contents(const StateBlock& block) const {
  Memory memory = Memory::allocate(block.bytes, block.device);
  upload(memory.data(), block.device, weights_ + block.place, block.bytes);
  return memory;
}

std::byte* State::address_of(size_t block) const {
  return blocks_[block].is_allocated() ? blocks_[block].data()
                                       : const_cast<std::byte*>(weights_) + description_.blocks[block].place;
}

void State::save(const std::string& path) const {
  std::vector<TensorToStore> tensors;
  std::vector<Memory> copies;
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const StateBlock& block = description_.blocks[index];
    for (const StateTensor& tensor : block.tensors) {
      const View view = view_of(tensor, address_of(index), block.device);
      const bool is_ready = block.device.type == DeviceType::Cpu && is_contiguous(view);
      tensors.push_back({tensor.name, tensor.dtype, view.sizes, is_ready ? view.data : copies.emplace_back(gather(view)).data()});
    }
  }
  if (description_.phases.size() > 1) tensors.push_back({kPhaseName, DType::Int64, {}, &phase});
  write_safetensors(path, tensors, {{kVersionKey, kVersion}});
}

void State::load(const std::string& path) {
  Stock stock(path);
  std::vector<Memory> loaded;
  for (const StateBlock& block : description_.blocks) {
    // Nothing reads what lies between a block's tensors.
    std::byte* memory = loaded.emplace_back(Memory::allocate(block.bytes, block.device)).data();
    for (const StateTensor& tensor : block.tensors) {
      scatter(stock.take(tensor.name, tensor.dtype, tensor.sizes).data(), view_of(tensor, memory, block.device));
    }
  }
  int64_t loaded_phase = phase;
  if (description_.phases.size() > 1) std::memcpy(&loaded_phase, stock.take(kPhaseName, DType::Int64, {}).data(), sizeof phase);
  if (std::ranges::count(description_.phases, loaded_phase) == 0) stock.refuse("it has gradients that this model never has");
  stock.require_empty();
  blocks_ = std::move(loaded);
  phase = loaded_phase;
}

}  // namespace weft::runtime::library
