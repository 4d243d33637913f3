// What `autocast` does to an op's arguments. PyTorch has one list of ops for the CPU and a longer one for CUDA.
#pragma once

#include <span>
#include <string_view>

#include "frontend/binding/library.h"

namespace weft::frontend {

class AutocastRule {
 public:
  // An op states its policy on the CPU. On a GPU that holds too, unless the op's name is listed in autocast.cpp.
  AutocastRule(std::string_view op, Autocast on_cpu);

  // Whether `apply` could change anything under the present modes.
  bool is_active() const;
  void apply(std::span<Value> arguments) const;

 private:
  Autocast on_cpu_;
  Autocast on_gpu_;
  bool follows_widest_;  // on a GPU, all become float32 where one is
};

}  // namespace weft::frontend
