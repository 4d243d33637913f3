// One model's tensors and numbers, and their file.
#pragma once

#include "runtime/library/description.h"
#include "runtime/library/tensors.h"

namespace weft::runtime::library {

class State {
 public:
  State(const Description& description, const std::byte* weights);

  std::byte* address_of(size_t block) const;
  void save(const std::string& path) const;
  // Changes nothing where it throws.
  void load(const std::string& path);

  int64_t phase;

 private:
  Memory first_contents(const StateBlock& block) const;

  const Description& description_;
  const std::byte* weights_;
  // Empty for a block that no entry writes, until a load: all models then read the library's own pages.
  std::vector<Memory> blocks_;
};

}  // namespace weft::runtime::library
