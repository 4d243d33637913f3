#include "runtime/library/surroundings.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <stdexcept>

#include "runtime/collectives/groups.h"
#include "runtime/collectives/guest.h"
#include "runtime/core/threads.h"
#include "runtime/cuda/gpu.h"
#include "runtime/cuda/programs.h"

namespace weft::runtime::library {
namespace {

// Each library has its own copy of the runtime, and so of this. Never destroyed, since other threads may outlive `main`.
const Description* own_description = nullptr;

std::string embedded_cubin(const std::string& program, int architecture) {
  for (const Cubin& cubin : own_description->cubins) {
    if (cubin.architecture == architecture && cubin.program == program) return cubin.code;
  }
  throw std::logic_error("the library lacks a GPU kernel that it needs");
}

std::string describe_source(int64_t packed) {
  const Source* source = find_source(*own_description, packed);
  return source != nullptr ? source->place : "";
}

void check_cpu(VectorLevel needed) {
  if (vector_level() >= needed) return;
  throw std::runtime_error(
      fmt::format("the library was built for a CPU with {0}, and this one offers {1}: build it with "
                  "WEFT_VECTORS={1}",
                  name_of(needed), name_of(vector_level())));
}

void check_gpu(const GpuNeed& need) {
  const std::string built = fmt::format("the library was built for the GPU cuda:{} of kind sm_{}", need.index, need.architecture);
  const int count = cuda::gpu_count();
  if (count == 0) throw std::runtime_error(fmt::format("{}, but {}", built, cuda::describe_absence()));
  if (need.index >= count) throw std::runtime_error(fmt::format("{}, but the last GPU here is cuda:{}", built, count - 1));
  const cuda::Properties& found = cuda::gpu(need.index).properties();
  if (found.architecture == need.architecture) return;
  throw std::runtime_error(fmt::format("{}, but that GPU is an {} of kind sm_{}", built, found.name, found.architecture));
}

Placement check_world(const World& world) {
  // What involves no other rank is right in any job.
  if (world.size == 1 && !world.communicates) return {};
  if (const int size = host_world_size(); size != world.size) {
    throw std::runtime_error(
        fmt::format("the library was built for a world of {0} ranks, and this process is in a world of {1}: "
                    "start as many ranks as it was built for, or build it again",
                    world.size, size));
  }
  if (world.size == 1) return {};
  static const Placement placement = join_as_guest({world.timeout_seconds, describe_source, [] {}});
  if (placement.rank == world.rank) return placement;
  throw std::runtime_error(
      fmt::format("the library was built for rank {} of its world, and this process is rank {}", world.rank, placement.rank));
}

void prepare(const Description& description) {
  check_cpu(description.vector_level);
  for (const GpuNeed& need : description.gpus) check_gpu(need);
  const Placement placement = check_world(description.world);
  for (const std::vector<int>& ranks : description.world.groups) add_group(ranks);
  cuda::cubin_source = embedded_cubin;
  if (description.threads > 0) {
    set_thread_count(description.threads);
  } else if (!placement.has_own_cores) {
    set_thread_count(thread_count() / placement.local_size);
  }
}

}  // namespace

const Description& settle_in(const Image& image) {
  static std::mutex mutex;
  static bool is_prepared = false;
  const std::lock_guard lock(mutex);
  if (own_description == nullptr) own_description = new Description(decode({image.description, image.description_bytes}));
  if (!is_prepared) prepare(*own_description);
  is_prepared = true;
  return *own_description;
}

const Source* find_source(const Description& description, int64_t packed) {
  const auto found = std::ranges::find(description.sources, packed, &Source::packed);
  return found != description.sources.end() ? &*found : nullptr;
}

}  // namespace weft::runtime::library
