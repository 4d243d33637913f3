// Runs a grid's blocks one after another, and a block's warps from barrier to barrier. The order is the same every time, but it
// is not the ascending one, on which a wrong kernel is the most likely to rely.
#include "tests/cuda/doubles/ptx/execution/launch.h"

#include <fmt/core.h>
#include <xmmintrin.h>

#include <mutex>
#include <numeric>

#include "tests/cuda/doubles/ptx/execution/global_accesses.h"
#include "tests/cuda/doubles/ptx/execution/shared_memory.h"

namespace weft::ptx {
namespace {

class DefaultFloatMode {
 public:
  DefaultFloatMode() { _mm_setcsr(kDefaultFloatMode); }
  ~DefaultFloatMode() { _mm_setcsr(before_); }

 private:
  unsigned before_ = _mm_getcsr();
};

void set_special(const Warp& warp, const SpecialRegister& special) {
  const Launch& launch = warp.block->launch;
  const auto fill = [lanes = warp.lanes<uint32_t>(special.operand)](auto value_of) {
    for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = value_of(lane);
  };
  const auto broadcast = [&](uint32_t value) { fill([=](int) { return value; }); };
  switch (special.kind) {
    case Special::Thread:
      if (launch.block[1] * launch.block[2] > 1)
        return fill([&](int lane) { return coordinates_of(warp.thread(lane), launch.block)[special.axis]; });
      return special.axis == 0 ? fill([first = warp.thread(0)](int lane) { return first + lane; }) : broadcast(0);
    case Special::BlockSize:
      return broadcast(launch.block[special.axis]);
    case Special::Block:
      return broadcast(warp.block->index[special.axis]);
    case Special::GridSize:
      return broadcast(launch.grid[special.axis]);
    case Special::Warp:
      return broadcast(warp.index);
    case Special::DynamicShared:
      return broadcast(launch.dynamic_shared_bytes);
    case Special::Lane:
      return fill([](int lane) { return lane; });
    case Special::LanesEqual:
      return fill([](int lane) { return 1U << lane; });
    case Special::LanesBelow:
      return fill([](int lane) { return (1U << lane) - 1; });
    case Special::LanesUpTo:
      return fill([](int lane) { return (2U << lane) - 1; });
    case Special::LanesAbove:
      return fill([](int lane) { return ~((2U << lane) - 1); });
    case Special::LanesFrom:
      return fill([](int lane) { return ~((1U << lane) - 1); });
  }
}

// Keeps its buffers from launch to launch.
class Multiprocessor {
 public:
  void run(const Launch& launch) {
    const Program& program = *launch.program;
    block_ = {.launch = launch, .global = &global_, .shared = &shared_};
    const uint64_t threads = uint64_t{launch.block[0]} * launch.block[1] * launch.block[2];
    if (threads > warps_.size() * kLanes) throw Error(fmt::format("kernel {}: a block has {} threads", program.name, threads));
    threads_ = static_cast<uint32_t>(threads);
    warp_count_ = (threads_ + kLanes - 1) / kLanes;
    warp_rows_ = program.register_rows + program.local_bytes * kLanes / sizeof(Row);
    if (storage_.size() < warp_rows_ * warp_count_) storage_.resize(warp_rows_ * warp_count_);

    const uint64_t blocks = uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2];
    global_.start_launch(block_.launch, blocks);
    shared_.start_launch(launch);
    uint64_t step = blocks * 5 / 8;
    while (blocks > 1 && std::gcd(step, blocks) != 1) ++step;
    for (uint64_t done = 0, position = blocks / 2; done < blocks; ++done, position = (position + step) % blocks)
      run_block(position);
    global_.report();
  }

 private:
  void run_block(uint64_t position) {
    block_.index = coordinates_of(position, block_.launch.grid);
    global_.start_block(position);
    shared_.start_block();
    // A warp that ends before any barrier leaves its storage, still in the cache, to the next.
    Row* storage = storage_.data();
    for_each_warp(position, [&](Warp& warp) {
      start(warp, storage);
      run_warp(warp);
      if (warp.alive != 0) storage += warp_rows_;
    });
    for (uint64_t round = position + 1; pass_barrier(); ++round) for_each_warp(round, run_warp);
  }

  template <typename Visit>
  void for_each_warp(uint64_t round, Visit visit) {
    for (uint32_t i = 0; i < warp_count_; ++i) visit(warps_[round % 2 == 0 ? warp_count_ - 1 - i : i]);
  }

  void start(Warp& warp, Row* storage) {
    const Program& program = *block_.launch.program;
    warp.block = &block_;
    warp.index = static_cast<uint32_t>(&warp - warps_.data());
    const uint32_t remaining = threads_ - warp.thread(0);
    warp.alive = remaining >= kLanes ? kAllLanes : (1U << remaining) - 1;
    warp.banks = {reinterpret_cast<std::byte*>(storage),
                  reinterpret_cast<std::byte*>(reinterpret_cast<uintptr_t>(program.constants.data()) - 1)};
    warp.local = reinterpret_cast<std::byte*>(storage + program.register_rows);
    if (program.local_bytes != 0) std::memset(warp.local, kPoison, program.local_bytes * kLanes);
    warp.paths.clear();
    warp.paths.push_back({0, warp.alive});
    warp.copies.clear();
    for (const SpecialRegister& special : program.specials) set_special(warp, special);
  }

  // False when all threads have exited.
  bool pass_barrier() {
    const Instruction* barrier = nullptr;
    block_.arrivals = block_.votes = 0;
    for_each_warp(1, [&](Warp& warp) {
      for (const Path& path : warp.paths) {
        warp.instruction = &block_.launch.program->code[path.position];
        warp.active = path.lanes;
        if (barrier != nullptr && barrier != warp.instruction) {
          warp.fail(fmt::format("not all threads reach this barrier: others wait at line {}", barrier->line));
        }
        barrier = warp.instruction;
        block_.arrivals += std::popcount(path.lanes);
        if (barrier->operand_count != 0) block_.votes += std::popcount(path.lanes & warp.true_lanes(barrier->last_operand()));
      }
    });
    if (barrier == nullptr) return false;
    shared_.synchronize_block();
    for_each_warp(1, [&](Warp& warp) {
      if (warp.alive == 0) return;
      if (barrier->run != nullptr) barrier->run(warp, *barrier);
      warp.paths[0] = {warp.paths[0].position + 1, warp.alive};
    });
    return true;
  }

  Block block_;
  GlobalAccesses global_;
  SharedMemory shared_;
  std::array<Warp, kMostWarps> warps_;
  std::vector<Row> storage_;  // each warp's registers and local memory
  size_t warp_rows_ = 0;
  uint32_t threads_ = 0;
  uint32_t warp_count_ = 0;
};

// Never destroyed, because kernels may be launched while the process exits.
struct Pool {
  std::mutex mutex;
  std::vector<std::unique_ptr<Multiprocessor>> idle;
};

}  // namespace

void run_grid(const Launch& launch) {
  static Pool* const pool = new Pool();
  std::unique_lock lock(pool->mutex);
  if (pool->idle.empty()) pool->idle.push_back(std::make_unique<Multiprocessor>());
  std::unique_ptr<Multiprocessor> multiprocessor = std::move(pool->idle.back());
  pool->idle.pop_back();
  lock.unlock();

  const DefaultFloatMode float_mode;
  multiprocessor->run(launch);

  lock.lock();
  pool->idle.push_back(std::move(multiprocessor));
}

}  // namespace weft::ptx
