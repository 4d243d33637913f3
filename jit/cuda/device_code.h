// The files of runtime/cuda/device, which are built into the program.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace weft::jit {

struct DeviceFile {
  std::string_view path;  // within that folder
  std::string_view text;
};

std::span<const DeviceFile> device_files();

// A program with the files that it includes in their places, so that any CUDA compiler takes it alone.
std::string self_contained(std::string_view program);

}  // namespace weft::jit
