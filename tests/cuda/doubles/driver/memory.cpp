#include "tests/cuda/doubles/driver/memory.h"

#include <cstring>
#include <map>

#include "tests/cuda/doubles/driver/streams.h"

namespace weft::doubles {
namespace {

// Linux maps nothing between here and three times as far, unless it is asked to.
constexpr uint64_t kFirstAddress = uint64_t{1} << 44;
// Allocations get the alignment that cuMemAlloc promises, and no more.
constexpr uint64_t kAlignment = 256;
constexpr uint64_t kGap = uint64_t{1} << 16;

struct Allocation {
  const Context* context;
  size_t bytes;
  std::unique_ptr<std::byte[]> data;
};

struct Heap {
  std::map<uint64_t, Allocation> allocations;
  uint64_t next = kFirstAddress;  // addresses are never used twice
};

const std::pair<const uint64_t, Allocation>* holder_of(uint64_t address) {
  const auto& allocations = lasting<Heap>().allocations;
  auto after = allocations.upper_bound(address);
  if (after == allocations.begin()) return nullptr;
  const auto& holder = *--after;
  return address - holder.first < holder.second.bytes ? &holder : nullptr;
}

// Empty where nothing is wrong.
std::string fault_in(int gpu, uint64_t address, size_t bytes) {
  const auto* holder = holder_of(address);
  if (holder == nullptr) return fmt::format("{:#x} is not in any live allocation of device memory", address);
  const auto& [start, allocation] = *holder;
  if (allocation.context->ordinal != gpu) {
    return fmt::format("{:#x} belongs to GPU {}, not to GPU {}", address, allocation.context->ordinal, gpu);
  }
  if (bytes <= allocation.bytes - (address - start)) return {};
  return fmt::format("{} bytes at offset {} run past the end of an allocation of {}", bytes, address - start, allocation.bytes);
}

}  // namespace

void poison(std::span<std::byte> bytes) {
  for (size_t i = 0; i < std::min<size_t>(bytes.size(), 2); ++i) bytes[i] = i == 0 ? std::byte{0xF5} : std::byte{0xFF};
  for (size_t done = 2; done < bytes.size(); done *= 2) {
    std::memcpy(&bytes[done], bytes.data(), std::min(done, bytes.size() - done));
  }
}

void require_device_range(const Context& context, uint64_t address, size_t bytes) {
  const std::string fault = fault_in(context.ordinal, address, bytes);
  WEFT_REQUIRE(fault.empty(), CUDA_ERROR_INVALID_VALUE, "{}", fault);
}

void services::check_range(std::string_view name, uint64_t address, size_t bytes, int ordinal) {
  const std::string fault = bytes > 0 ? fault_in(ordinal, address, bytes) : "";
  WEFT_INSIST(fault.empty(), "{}: {}", name, fault);
}

std::optional<ptx::Allocation> TrackedMemory::find(uint64_t address) {
  const auto* holder = holder_of(address);
  if (holder == nullptr) return std::nullopt;
  WEFT_INSIST(holder->second.context == &context_, "{}", fault_in(context_.ordinal, address, 1));
  return ptx::Allocation{holder->first, holder->second.bytes, holder->second.data.get()};
}

void TrackedMemory::touched(uint64_t address, size_t bytes, ptx::Access access) {
  std::vector<Range>& ranges = access == ptx::Access::Read ? footprint.reads : footprint.writes;
  if (!ranges.empty() && ranges.back().end == address) {
    ranges.back().end += bytes;
  } else {
    ranges.push_back({address, address + bytes});
  }
}

std::byte* TrackedMemory::access(uint64_t address, size_t bytes, ptx::Access access) {
  if (bytes == 0) return nullptr;
  services::check_range("an operand", address, bytes, context_.ordinal);
  touched(address, bytes, access);
  const auto& [start, allocation] = *holder_of(address);
  return allocation.data.get() + (address - start);
}

}  // namespace weft::doubles

using namespace weft::doubles;

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return call(__func__, [&] {
    Context& context = current_context();
    require_no_strict_capture();
    WEFT_REQUIRE(bytes > 0, CUDA_ERROR_INVALID_VALUE, "the size is 0");
    if (bytes > context.memory_bytes - context.used_bytes) return CUDA_ERROR_OUT_OF_MEMORY;
    Heap& heap = lasting<Heap>();
    out(address) = heap.next + kAlignment;
    heap.next += (bytes / kGap + 2) * kGap;
    const size_t backed = services::is_dry() ? 0 : bytes;
    auto data = std::make_unique_for_overwrite<std::byte[]>(backed);
    poison({data.get(), backed});
    heap.allocations.emplace(*address, Allocation{&context, bytes, std::move(data)});
    context.used_bytes += bytes;
    services::count("allocations");
    return CUDA_SUCCESS;
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return call(__func__, [&] {
    Context& context = current_context();
    require_no_strict_capture();
    if (address == 0) return;
    stall_if_asked(context);
    require_device_range(context, address, 1);
    const auto& [start, allocation] = *holder_of(address);
    WEFT_REQUIRE(start == address, CUDA_ERROR_INVALID_VALUE, "{:#x} is not the start of its allocation", address);
    insist_unused({address, address + allocation.bytes}, host_clock());
    context.used_bytes -= allocation.bytes;
    lasting<Heap>().allocations.erase(address);
    services::count("frees");
  });
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return call(__func__, [&] {
    const Context& context = current_context();
    out(free) = context.memory_bytes - context.used_bytes;
    out(total) = context.memory_bytes;
  });
}
