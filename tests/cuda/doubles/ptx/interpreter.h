// Runs the PTX of a cubin on the host, and fails on what a GPU would get wrong only now and then.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace weft::ptx {

// A cubin that cannot be read, an unknown instruction, or a kernel that broke a rule. The text says where.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Addresses from here up are the interpreter's own: shared and local memory, parameters and a module's variables.
inline constexpr uint64_t kReservedAddresses = 0xF000'0000'0000'0000;

struct Allocation {
  uint64_t address = 0;  // on the device
  size_t bytes = 0;
  std::byte* data = nullptr;  // on the host
};

enum class Access : uint8_t { Read, Write };  // An atomic operation is a write.

// What these throw passes through `launch`.
class GlobalMemory {
 public:
  virtual ~GlobalMemory() = default;
  // The allocation that holds the address. It has to stay where it is until the launch ends.
  virtual std::optional<Allocation> find(uint64_t address) = 0;
  // Called as a launch ends. Each range lies in one allocation, and runs from the lowest byte that one instruction touched there
  // to the highest. Ranges of one kind that meet are merged.
  virtual void touched(uint64_t address, size_t bytes, Access access) = 0;
};

struct Parameter {
  size_t offset = 0;
  size_t bytes = 0;
};

struct Signature {
  std::string name;
  std::vector<Parameter> parameters;
  size_t parameter_bytes = 0;
  int registers = 0;               // for each thread, as ptxas allotted them
  size_t static_shared_bytes = 0;  // without the kilobyte that the system reserves
  int most_threads = 1024;         // by .maxntid or .reqntid
};

using Dimensions = std::array<uint32_t, 3>;

class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual const Signature& signature() const = 0;
  // Runs to the end, or throws Error. The device's limits on sizes are the caller's to check. `parameters` is laid out as the
  // signature says. Several threads may launch at once.
  virtual void launch(Dimensions grid, Dimensions block, size_t dynamic_shared_bytes, std::span<const std::byte> parameters,
                      GlobalMemory& memory) const = 0;
};

class Module {
 public:
  virtual ~Module() = default;
  virtual int architecture() const = 0;  // 90 for sm_90
  // Null if there is none. It lives as long as the module, and is decoded at its first launch.
  virtual const Kernel* kernel(std::string_view name) = 0;
};

// The cubin must have been compiled with --generate-line-info, which keeps the PTX in it. It is not needed afterwards.
std::unique_ptr<Module> load_module(const void* cubin);

}  // namespace weft::ptx
