// Gather.
#include <fmt/core.h>

#include "runtime/cuda/kernels/families.h"
#include "runtime/cuda/kernels/offsets.h"

namespace weft::runtime::cuda {
namespace {

std::string program_for(DType dtype) {
  return program_of("gather.cuh",
                    fmt::format("using T = {};\nconstexpr int kWidth = {};", bits_type(dtype), run_width(size_of(dtype))));
}

void enqueue_gather(Gpu& gpu, const Request& request) {
  const View& source = request.inputs[0];
  const View& out = request.outputs[0];
  if (out.element_count() == 0) return;
  // No index into an empty source is valid, but a failed check is only seen later. Until then, the result is zeros.
  const bool is_empty = source.element_count() == 0;
  const Lookup lookup(gpu, out, request.inputs.subspan(1), source);
  const Walk walk = walk_of(lookup.nest, run_width(size_of(out.dtype)));
  gpu.run(gpu.kernel(program_for(out.dtype), "gather"), grid_of(walk.runs), out.data, is_empty ? Input{} : input_of(source),
          lookup.index, lookup.scale, walk);
}

std::vector<std::string> gather_programs(const Request& request) {
  std::vector programs{program_for(request.outputs[0].dtype)};
  if (request.inputs.size() > 2) programs.push_back(positions_program());
  return programs;
}

}  // namespace

const Family kGatherFamily{enqueue_gather, gather_programs};

}  // namespace weft::runtime::cuda
