// Shares a generated kernel's rows among the threads.
#pragma once

#include "runtime/plan/frame.h"

namespace weft::runtime::plan {

void launch_on_cpu(KernelFunction kernel, const Launch& launch, const Frame& frame, const int64_t* arguments);

}  // namespace weft::runtime::plan
