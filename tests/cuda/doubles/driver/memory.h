// Device memory. Nothing is mapped at its addresses, so the host faults if it reads through one.
#pragma once

#include <optional>
#include <span>

#include "tests/cuda/doubles/driver/contexts.h"
#include "tests/cuda/doubles/driver/hazards.h"
#include "tests/cuda/doubles/ptx/interpreter.h"

namespace weft::doubles {

// A NaN in every floating-point type, and far from any valid index in the signed integer ones.
void poison(std::span<std::byte> bytes);

// A wrong call unless the range lies in one allocation of the context.
void require_device_range(const Context& context, uint64_t address, size_t bytes);

// A context's memory as one step sees it.
class TrackedMemory final : public services::DeviceMemory, public ptx::GlobalMemory {
 public:
  explicit TrackedMemory(const Context& context) : context_(context) {}

  const std::byte* read(uint64_t address, size_t bytes) override { return access(address, bytes, ptx::Access::Read); }
  std::byte* write(uint64_t address, size_t bytes) override { return access(address, bytes, ptx::Access::Write); }
  std::optional<ptx::Allocation> find(uint64_t address) override;
  void touched(uint64_t address, size_t bytes, ptx::Access access) override;

  Footprint footprint;

 private:
  std::byte* access(uint64_t address, size_t bytes, ptx::Access access);

  const Context& context_;
};

}  // namespace weft::doubles
