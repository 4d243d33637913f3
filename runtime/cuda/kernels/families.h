// The hand-written kernels, by family. Each has a function that enqueues them, and one that lists the programs that it may load.
#pragma once

#include "runtime/cuda/primitives.h"

namespace weft::runtime::cuda {

// As `enqueue` and `programs_for` take them.
struct Request {
  const Operation& operation;
  std::span<const View> inputs;
  std::span<const View> outputs;
  uint64_t check_tag = 1;
};

struct Family {
  // The GPU is locked.
  void (*enqueue)(Gpu& gpu, const Request& request);
  std::vector<std::string> (*programs)(const Request& request);
};

extern const Family kIotaFamily;
extern const Family kPointwiseFamily;  // and Write
extern const Family kReduceFamily;
extern const Family kGatherFamily;
extern const Family kScatterFamily;
extern const Family kCheckFamily;  // and CheckIndex
extern const Family kScanFamily;   // and Nonzero
extern const Family kSortFamily;
extern const Family kMatmulFamily;
extern const Family kGroupedFamily;    // GroupedMatmul and GroupedOuter
extern const Family kAttentionFamily;  // and AttentionBackward

// Transfer is no family: it locks one GPU at a time, so that two transfers in opposite directions cannot wait for each other.
void transfer(const View& from, const View& to);
std::vector<std::string> transfer_programs(const View& from);

}  // namespace weft::runtime::cuda
