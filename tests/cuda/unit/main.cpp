// Runs the GPU's kernels and library calls, on the doubles unless LD_LIBRARY_PATH leads to real libraries first.
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "jit/cache/cubin_cache.h"
#include "runtime/cuda/programs.h"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const auto counts = std::filesystem::temp_directory_path() / ("weft-cuda-tests-" + std::to_string(getpid()));
  setenv("WEFT_DOUBLE_LOG", counts.c_str(), 0);
  setenv("WEFT_CACHE_DIR", WEFT_KERNEL_CACHE, 0);
  weft::runtime::cuda::cubin_source = weft::jit::obtain_cubin;
  const int status = RUN_ALL_TESTS();
  std::filesystem::remove_all(counts);
  return status;
}
