// Writes a library and its header.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "runtime/core/view.h"
#include "runtime/library/description.h"

namespace weft::jit {

struct LibraryParts {
  runtime::library::Description description;
  std::vector<runtime::View> contents;    // the bytes of each block of the state
  std::vector<std::string> kernel_texts;  // the table that the variants' `kernels` point into
};

// Why nothing can be linked here, or "".
std::string find_fault_in_linker();

// Fills in the blocks' places. Both files appear whole or not at all. Throws std::runtime_error.
void write_library(LibraryParts parts, const std::string& header, const std::string& library_path,
                   const std::string& header_path);

}  // namespace weft::jit
