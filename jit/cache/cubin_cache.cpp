// Cubins are keyed by their whole source, their architecture and NVRTC's version.
#include "jit/cache/cubin_cache.h"

#include <fmt/core.h>

#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "jit/cache/disk_cache.h"
#include "jit/cuda/device_code.h"
#include "jit/cuda/nvrtc.h"
#include "jit/debug.h"
#include "runtime/core/interrupts.h"
#include "runtime/core/threads.h"

namespace weft::jit {
namespace {

std::string find_or_compile(const std::string& program, int architecture) {
  static const DiskCache disk(DiskCache::default_root());
  debug("cuda", "program", [&] { return program; });
  const std::string source = self_contained(program);
  const std::string key = digest_of(fmt::format("NVRTC {} sm_{}\n{}", nvrtc_version(), architecture, source));
  if (std::optional<std::string> stored = disk.read(key)) return std::move(*stored);
  runtime::interruption_point();
  std::string cubin = compile_with_nvrtc(source, architecture);
  disk.write(key, cubin);
  return cubin;
}

const std::string& remembered_cubin(const std::string& program, int architecture) {
  static std::mutex mutex;
  static std::map<std::pair<int, std::string>, std::string> cubins;
  std::unique_lock lock(mutex);
  if (const auto known = cubins.find({architecture, program}); known != cubins.end()) return known->second;
  lock.unlock();
  std::string cubin = find_or_compile(program, architecture);
  lock.lock();
  return cubins.try_emplace({architecture, program}, std::move(cubin)).first->second;
}

}  // namespace

std::string obtain_cubin(const std::string& program, int architecture) { return remembered_cubin(program, architecture); }

void prepare_cubins(std::span<const std::string> programs, int architecture) {
  const std::set<std::string_view> distinct(programs.begin(), programs.end());
  const std::vector<std::string> list(distinct.begin(), distinct.end());
  runtime::parallel_tasks(std::ssize(list), [&](int64_t i) { remembered_cubin(list[i], architecture); });
}

}  // namespace weft::jit
