// An input for a kernel that reads only the GPU's memory.
#pragma once

#include <optional>

#include "runtime/cuda/kernels/copies.h"
#include "runtime/cuda/kernels/launch.h"

namespace weft::runtime::cuda {

// The view itself, or for a number on the host a broadcast copy in scratch memory.
class Resident {
 public:
  Resident(Gpu& gpu, const View& view) : view_(view) {
    if (!is_number(view) || view.element_count() == 0) return;
    copy_.emplace(gpu, View{view.data, view.dtype, {}, {}, view.device});
    view_.data = copy_->view().data;
    view_.device = gpu.device();
  }

  const View& view() const { return view_; }

  static std::vector<std::string> programs_for(std::span<const View> views) {
    std::vector<std::string> programs;
    for (const View& view : views) {
      if (is_number(view)) programs.push_back(copy_program(view.dtype, view.dtype));
    }
    return programs;
  }

 private:
  View view_;
  std::optional<Temporary> copy_;
};

}  // namespace weft::runtime::cuda
