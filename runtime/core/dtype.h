// Element types and devices.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace weft::runtime {

enum class DType : uint8_t { Bool, UInt8, Int8, UInt16, Int32, Int64, Float16, BFloat16, Float32, Float64 };

struct DTypeTraits {
  DType dtype;
  std::string_view name;
  size_t size;
};

inline constexpr std::array<DTypeTraits, 10> kDTypes{{
    {DType::Bool, "bool", 1},
    {DType::UInt8, "uint8", 1},
    {DType::Int8, "int8", 1},
    {DType::UInt16, "uint16", 2},
    {DType::Int32, "int32", 4},
    {DType::Int64, "int64", 8},
    {DType::Float16, "float16", 2},
    {DType::BFloat16, "bfloat16", 2},
    {DType::Float32, "float32", 4},
    {DType::Float64, "float64", 8},
}};

constexpr std::string_view name_of(DType dtype) { return kDTypes[static_cast<size_t>(dtype)].name; }
constexpr size_t size_of(DType dtype) { return kDTypes[static_cast<size_t>(dtype)].size; }
constexpr bool is_floating(DType dtype) { return dtype >= DType::Float16; }
constexpr bool is_integer(DType dtype) { return dtype != DType::Bool && !is_floating(dtype); }
constexpr bool is_narrow_float(DType dtype) { return dtype == DType::Float16 || dtype == DType::BFloat16; }

// The type in which arithmetic on `dtype` is done before the result is rounded.
constexpr DType arithmetic_type(DType dtype) { return is_narrow_float(dtype) ? DType::Float32 : dtype; }

enum class DeviceType : uint8_t { Cpu, Cuda, Meta };

struct Device {
  DeviceType type = DeviceType::Cpu;
  int8_t index = -1;  // -1 where none was named

  bool operator==(const Device&) const = default;
};

}  // namespace weft::runtime
