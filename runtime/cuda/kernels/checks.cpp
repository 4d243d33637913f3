// Check and CheckIndex.
#include <fmt/core.h>

#include <cstddef>

#include "runtime/cuda/kernels/families.h"
#include "runtime/cuda/kernels/launch.h"

namespace weft::runtime::cuda {
namespace {

static_assert(offsetof(FailedCheck, tag) == 0 && offsetof(FailedCheck, index) == sizeof(uint64_t), "as checks.cuh writes it");

// Conditions share the program of the usual indices.
std::string program_for(const Request& request) {
  const DType dtype = request.operation.primitive == Primitive::Check ? DType::Int64 : request.inputs[0].dtype;
  return program_of("checks.cuh", fmt::format("using T = {};", name_of(dtype)));
}

void enqueue_check(Gpu& gpu, const Request& request) {
  const View& x = request.inputs[0];
  if (x.element_count() == 0) return;
  const View& first = request.outputs.empty() ? x : request.outputs[0];
  Nest nest(std::array{&first, &x}, x.rank());
  nest.order_by(0);
  const Walk walk = walk_of(nest);
  if (request.operation.primitive == Primitive::Check) {
    return gpu.run(gpu.kernel(program_for(request), "check"), grid_of(walk.runs), input_of(x), gpu.check_record(),
                   request.check_tag, walk);
  }
  gpu.run(gpu.kernel(program_for(request), "check_index"), grid_of(walk.runs), first.data, input_of(x),
          input_of(request.inputs[1]), request.operation.wrap, gpu.check_record(), request.check_tag, walk);
}

}  // namespace

const Family kCheckFamily{enqueue_check, [](const Request& request) { return std::vector{program_for(request)}; }};

}  // namespace weft::runtime::cuda
