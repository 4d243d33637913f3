// Binds a plan's blocks to memory, and takes its steps.
#include "runtime/plan/executor.h"

#include <algorithm>

#include "runtime/core/interrupts.h"
#include "runtime/cuda/host_copy.h"
#include "runtime/cuda/primitives.h"
#include "runtime/plan/compare.h"
#include "runtime/plan/cpu_launch.h"

namespace weft::runtime::plan {
namespace {

cuda::Gpu* gpu_at(Device device) { return device.type == DeviceType::Cuda ? &cuda::gpu(device.index) : nullptr; }

// The host has a part in a transfer and in a check, so these cannot be held back.
cuda::Gpu* queue_for(const Action& action) {
  if (const auto* launch = std::get_if<GpuLaunch>(&action)) return gpu_at(launch->device);
  const auto* call = std::get_if<Call>(&action);
  if (call == nullptr || is_check(call->operation) || call->operation.primitive == Primitive::Transfer) return nullptr;
  return gpu_at(call->device());
}

bool is_scalar_work(const Action& action) {
  return std::holds_alternative<Compute>(action) || std::holds_alternative<Require>(action);
}

}  // namespace

Executor::Executor(Plan plan)
    : plan_(std::move(plan)),
      frame_(plan_),
      allocations_(plan_.blocks.size()),
      views_(plan_.steps.size()),
      kernels_(plan_.programs.size()),
      queue_(plan_.gpus.empty() ? 0 : plan_.steps.size()),
      transfers_(plan_.transfer_count) {
  for (BlockId id = 0; id < plan_.blocks.size(); ++id) {
    if (plan_.blocks[id].contents) place_constant(id);
  }
  for (const Step& step : plan_.steps) queued_on_.push_back(queue_for(step.action));
}

void Executor::place_constant(BlockId id) {
  const Block& block = plan_.blocks[id];
  const std::string& contents = *block.contents;
  if (cuda::Gpu* gpu = gpu_at(block.device)) {
    frame_.addresses[id] = constants_.emplace_back(Memory::allocate(contents.size(), block.device)).data();
    gpu->upload(frame_.addresses[id], contents.data(), contents.size());
  } else {
    // No step writes to a constant.
    frame_.addresses[id] = reinterpret_cast<std::byte*>(const_cast<char*>(contents.data()));
  }
}

// The GPUs' locks nest.
Executor::Arenas::~Arenas() {
  while (!on_gpus.empty()) on_gpus.pop_back();
}

void Executor::place_blocks(std::span<std::byte* const> inputs, Arenas& arenas) {
  if (plan_.arena_bytes > 0) arenas.host = Memory::allocate(plan_.arena_bytes);
  for (const GpuUse& use : plan_.gpus) {
    arenas.on_gpus.push_back(std::make_unique<cuda::Scratch>(*gpu_at(use.device), use.arena_bytes));
  }
  const auto arena_on = [&](Device device) {
    if (device.type == DeviceType::Cpu) return arenas.host.data();
    return arenas.on_gpus[std::ranges::find(plan_.gpus, device, &GpuUse::device) - plan_.gpus.begin()]->data();
  };
  for (size_t id = 0; id < plan_.blocks.size(); ++id) {
    const Block& block = plan_.blocks[id];
    if (block.kind == Block::Kind::Input) frame_.addresses[id] = inputs[block.place];
    if (block.kind == Block::Kind::Arena) frame_.addresses[id] = arena_on(block.device) + block.place;
  }
}

bool Executor::run(std::span<std::byte* const> inputs, std::span<const ScalarSlot> scalar_inputs, std::span<Memory> outputs,
                   std::span<ScalarSlot> scalar_outputs) {
  Arenas arenas;
  place_blocks(inputs, arenas);
  for (size_t i = 0; i < scalar_inputs.size(); ++i) frame_.slots[plan_.scalar_inputs[i]] = scalar_inputs[i];
  has_communicated_ = false;
  failed_step_.reset();
  failure_.index.reset();
  bool succeeded = false;
  try {
    run_interruptibly([&] { succeeded = run_steps(outputs); });
  } catch (const CheckFailure& failure) {
    failure_.index = failure.index;
  } catch (...) {
    abandon();
    throw;
  }
  if (succeeded) {
    for (size_t i = 0; i < scalar_outputs.size(); ++i) scalar_outputs[i] = frame_.slots[plan_.scalar_outputs[i]];
    return true;
  }
  abandon();
  for (Memory& output : outputs) output = Memory();
  const Step& failed = plan_.steps[failed_step_.value_or(step_)];
  const auto* call = std::get_if<Call>(&failed.action);
  if (call == nullptr || call->operation.primitive != Primitive::CheckIndex) failure_.index.reset();
  failure_.source = failed.source;
  if (has_communicated_) throw LateFailure(failure_);
  return false;
}

bool Executor::run_steps(std::span<Memory> outputs) {
  using Clock = Observer::Clock;
  for (step_ = 0; step_ < plan_.steps.size(); ++step_) {
    if (step_ == plan_.first_lasting_step) point_of_no_return();
    interruption_point();
    const Step& step = plan_.steps[step_];
    const auto start = observer_ == nullptr ? Clock::time_point() : Clock::now();
    if (!prepare_memory(step, outputs) || !take_step(step)) {
      flush();
      return false;
    }
    // No step that is held back may lose its memory.
    if (!step.releases.empty()) flush();
    for (const BlockId id : step.releases) allocations_[id] = Memory();
    if (observer_ == nullptr) continue;
    flush();
    if (queued_on_[step_] != nullptr) queued_on_[step_]->synchronize();
    observer_->step_done(step_, frame_, start, Clock::now());
  }
  flush();
  return true;
}

bool Executor::prepare_memory(const Step& step, std::span<Memory> outputs) {
  for (const auto& [operand, result] : step.handovers) {
    allocations_[result] = std::move(allocations_[operand]);
    frame_.addresses[result] = frame_.addresses[operand];
  }
  for (const BlockId id : step.allocates) {
    const Block& block = plan_.blocks[id];
    if (frame_.integer(block.bytes) < 0) return false;
    Memory& memory = block.kind == Block::Kind::Output ? outputs[block.place] : allocations_[id];
    memory = Memory::allocate(static_cast<size_t>(frame_.integer(block.bytes)), block.device);
    frame_.addresses[id] = memory.data();
  }
  return true;
}

bool Executor::take_step(const Step& step) {
  cuda::Gpu* gpu = queued_on_[step_];
  if (queue_.gpu() != gpu && !is_scalar_work(step.action)) flush();
  if (gpu == nullptr) return std::visit([this](const auto& action) { return perform(action); }, step.action);
  queue_.add(*gpu, step_);
  return true;
}

void Executor::flush() {
  cuda::Gpu* gpu = queue_.gpu();
  if (gpu == nullptr) return;
  const auto describe = [&](size_t step, std::vector<int64_t>& words) {
    if (const auto* launch = std::get_if<GpuLaunch>(&plan_.steps[step].action)) {
      frame_.append(launch->arguments, words);
      words.push_back(frame_.integer(launch->blocks));
    } else {
      frame_.append(std::get<Call>(plan_.steps[step].action), words);
      words.push_back(static_cast<int64_t>(gpu->scratch_generation()));
    }
  };
  const size_t present = step_;
  try {
    queue_.flush(describe, [this](size_t step) {
      step_ = step;
      std::visit([this](const auto& action) { perform(action); }, plan_.steps[step].action);
    });
  } catch (...) {
    step_ = queue_.unfinished;
    throw;
  }
  step_ = present;
}

void Executor::abandon() {
  // Steps that were held back may run out of memory too, and then the run has ended at the first that did.
  try {
    flush();
  } catch (const OutOfMemory&) {
    step_ = queue_.unfinished;
  }
  // First, since they use the memory.
  for (std::unique_ptr<Transfer>& transfer : transfers_) transfer.reset();
  // A check that is still under way came first, and must not be taken for a later run's.
  perform(Confirm{});
  for (const Undo& undo : plan_.undos) {
    if (undo.step >= step_ || has_communicated_) continue;
    Views views;
    frame_.bind(undo.call, views);
    run_primitive(undo.call.operation, views.inputs(), views.outputs());
  }
  for (Memory& memory : allocations_) memory = Memory();
}

bool Executor::perform(const Launch& launch) {
  arguments_.clear();
  frame_.append(launch.arguments, arguments_);
  launch_on_cpu(plan_.kernels[launch.kernel], launch, frame_, arguments_.data());
  return true;
}

bool Executor::perform(const GpuLaunch& launch) {
  cuda::Gpu& gpu = *queued_on_[step_];
  cuda::Kernel& kernel = kernels_[launch.program];
  if (kernel == nullptr) kernel = gpu.kernel(plan_.programs[launch.program], kGpuKernelName);
  arguments_.clear();
  frame_.append(launch.arguments, arguments_);
  pointers_.clear();
  for (int64_t& argument : arguments_) pointers_.push_back(&argument);
  gpu.launch(kernel, {.blocks = {frame_.integer(launch.blocks), 1, 1}, .threads = launch.threads}, pointers_.data());
  return true;
}

bool Executor::perform(const Call& call) {
  Views& views = views_[step_];
  frame_.bind(call, views);
  cuda::Gpu* checker = is_check(call.operation) ? gpu_at(call.device()) : nullptr;
  if (checker == nullptr) {
    run_primitive(call.operation, views.inputs(), views.outputs());
  } else {
    cuda::enqueue(call.operation, views.inputs(), views.outputs(), step_ + 1);
    checker->post_checks();
  }
  return true;
}

bool Executor::perform(const Confirm& /*confirm*/) {
  for (const GpuUse& use : plan_.gpus) {
    const std::optional<cuda::FailedCheck> failed = gpu_at(use.device)->confirm_checks();
    if (!failed || failed_step_.value_or(SIZE_MAX) < failed->tag) continue;
    failed_step_ = failed->tag - 1;
    failure_.index = failed->index;
  }
  return !failed_step_;
}

bool Executor::perform(const Start& start) {
  Views& views = views_[step_];
  frame_.bind(start.call, views);
  has_communicated_ = true;
  transfers_[start.transfer] =
      communicator(start.device)
          .start(start.call.operation.exchange, views.inputs(), views.outputs()[0], plan_.steps[step_].source);
  return true;
}

bool Executor::perform(const Wait& wait) {
  transfers_[wait.transfer]->wait();
  transfers_[wait.transfer].reset();
  return true;
}

bool Executor::perform(const Read& read) {
  ScalarSlot number{};
  const View view = frame_.view(read.element, number);
  const void* element = view.data;
  if (cuda::Gpu* gpu = gpu_at(view.device)) {
    gpu->download(&number, view.data, size_of(view.dtype));
    element = &number;
  }
  if (read.as_real) {
    frame_.slots[read.slot].real = load_float(element, view.dtype);
  } else {
    frame_.slots[read.slot].integer = load_int(element, view.dtype);
  }
  return true;
}

bool Executor::perform(const Compare& compare) {
  ScalarSlot unused{};
  const cuda::HostCopy expected(frame_.view(compare.expected, unused));
  const cuda::HostCopy actual(frame_.view(compare.actual, unused));
  if (const auto difference = find_difference(expected.view, actual.view)) throw Mismatch{compare.source, *difference};
  return true;
}

}  // namespace weft::runtime::plan
