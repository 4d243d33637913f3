// Binds a plan's blocks to memory, and takes its steps.
#include "runtime/plan/executor.h"

#include <algorithm>
#include <chrono>

#include "runtime/core/threads.h"
#include "runtime/plan/compare.h"

namespace weft::runtime::plan {
namespace {

using Clock = std::chrono::steady_clock;

// Elements times their cost: a few microseconds, below which waking a thread does not pay.
constexpr int64_t kLeastTaskWork = 160'000;

void* thread_scratch(int64_t bytes) {
  if (bytes == 0) return nullptr;
  // Not from the cache of blocks, which may be gone before a thread ends.
  thread_local std::vector<std::byte> scratch;
  constexpr size_t kAlignment = 64;
  size_t room = static_cast<size_t>(bytes) + kAlignment;
  if (scratch.size() < room) scratch = std::vector<std::byte>(room);
  void* start = scratch.data();
  return std::align(kAlignment, static_cast<size_t>(bytes), start, room);
}

}  // namespace

Executor::Executor(Plan plan)
    : plan_(std::move(plan)),
      slots_(plan_.initial_slots),
      addresses_(plan_.blocks.size()),
      allocations_(plan_.blocks.size()),
      views_(plan_.steps.size()),
      transfers_(plan_.transfer_count) {
  for (size_t id = 0; id < plan_.blocks.size(); ++id) {
    // No step writes to a constant.
    if (const auto& contents = plan_.blocks[id].contents)
      addresses_[id] = reinterpret_cast<std::byte*>(const_cast<char*>(contents->data()));
  }
}

bool Executor::run(std::span<std::byte* const> inputs, std::span<const ScalarSlot> scalar_inputs, std::span<Memory> outputs,
                   std::span<ScalarSlot> scalar_outputs) {
  const Memory arena = plan_.arena_bytes == 0 ? Memory() : Memory::allocate(plan_.arena_bytes);
  for (size_t id = 0; id < plan_.blocks.size(); ++id) {
    const Block& block = plan_.blocks[id];
    if (block.kind == Block::Kind::Input) addresses_[id] = inputs[block.place];
    if (block.kind == Block::Kind::Arena) addresses_[id] = arena.data() + block.place;
  }
  for (size_t i = 0; i < scalar_inputs.size(); ++i) slots_[plan_.scalar_inputs[i]] = scalar_inputs[i];
  has_communicated_ = false;
  bool succeeded = false;
  std::optional<int64_t> bad_index;
  try {
    succeeded = run_steps(outputs);
  } catch (const CheckFailure& failure) {
    if (std::get<Call>(plan_.steps[step_].action).operation.primitive == Primitive::CheckIndex) bad_index = failure.index;
  } catch (...) {
    abandon();
    throw;
  }
  if (!succeeded) {
    abandon();
    for (Memory& output : outputs) output = Memory();
    if (has_communicated_) throw LateFailure{plan_.steps[step_].source, bad_index};
    return false;
  }
  for (size_t i = 0; i < scalar_outputs.size(); ++i) scalar_outputs[i] = slots_[plan_.scalar_outputs[i]];
  return true;
}

bool Executor::run_steps(std::span<Memory> outputs) {
  for (step_ = 0; step_ < plan_.steps.size(); ++step_) {
    const Step& step = plan_.steps[step_];
    const auto start = seconds_.empty() ? Clock::time_point() : Clock::now();
    for (const auto& [operand, result] : step.handovers) {
      allocations_[result] = std::move(allocations_[operand]);
      addresses_[result] = addresses_[operand];
    }
    for (const BlockId id : step.allocates) {
      const Block& block = plan_.blocks[id];
      if (integer(block.bytes) < 0) return false;
      Memory& memory = block.kind == Block::Kind::Output ? outputs[block.place] : allocations_[id];
      memory = Memory::allocate(static_cast<size_t>(integer(block.bytes)));
      addresses_[id] = memory.data();
    }
    if (!std::visit([this](const auto& action) { return perform(action); }, step.action)) return false;
    for (const BlockId id : step.releases) allocations_[id] = Memory();
    if (!seconds_.empty())
      seconds_[step_] = std::min(seconds_[step_], std::chrono::duration<double>(Clock::now() - start).count());
  }
  return true;
}

void Executor::abandon() {
  // First, since they use the memory.
  for (std::unique_ptr<Transfer>& transfer : transfers_) transfer.reset();
  for (const Undo& undo : plan_.undos) {
    Views views;
    if (undo.step < step_ && !has_communicated_) perform(undo.call, views);
  }
  for (Memory& memory : allocations_) memory = Memory();
}

bool Executor::perform(const Launch& launch) {
  arguments_.clear();
  for (const Launch::Argument& argument : launch.arguments) {
    arguments_.push_back(reinterpret_cast<intptr_t>(addresses_[argument.block]) + integer(argument.slot));
  }
  const KernelFunction kernel = plan_.kernels[launch.kernel];
  const int64_t rows = integer(launch.rows);
  const int64_t chunks = integer(launch.chunks);
  const int64_t scratch_bytes = integer(launch.scratch_bytes);
  const auto run_rows = [&](int64_t begin, int64_t end, int64_t chunk) {
    kernel(arguments_.data(), begin, end, chunk, thread_scratch(scratch_bytes));
  };
  const int64_t row_work = std::clamp<int64_t>(integer(launch.row_length), 1, kLeastTaskWork) * launch.element_cost;
  if (chunks > 1) {
    const auto boundary = [&](int64_t chunk) { return (rows / chunks * chunk) + (rows % chunks * chunk / chunks); };
    parallel_tasks(chunks, [&](int64_t chunk) { run_rows(boundary(chunk), boundary(chunk + 1), chunk); });
  } else if (chunks == 1 || rows == 1 || (rows < kLeastTaskWork && rows * row_work < 2 * kLeastTaskWork)) {
    if (rows > 0 || chunks == 1) run_rows(0, rows, 0);
  } else {
    parallel_for(rows, 1 + (kLeastTaskWork / row_work), [&](int64_t begin, int64_t end) { run_rows(begin, end, 0); });
  }
  return true;
}

std::span<const View> Executor::bind(const Call& call, Views& views) const {
  const size_t input_count = call.inputs.size();
  const size_t count = input_count + call.outputs.size();
  const bool is_shaped = call.is_static && !views.views.empty();
  views.views.resize(count);
  views.numbers.resize(count);
  for (size_t i = 0; i < count; ++i) {
    const Operand& operand = i < input_count ? call.inputs[i] : call.outputs[i - input_count];
    if (!is_shaped) shape(views.views[i], operand);
    views.views[i].data = address(operand, views.numbers[i]);
  }
  return views.views;
}

bool Executor::perform(const Call& call, Views& views) {
  const std::span<const View> all = bind(call, views);
  run_primitive(call.operation, all.first(call.inputs.size()), all.subspan(call.inputs.size()));
  return true;
}

bool Executor::perform(const Start& start) {
  const std::span<const View> all = bind(start.call, views_[step_]);
  has_communicated_ = true;
  transfers_[start.transfer] =
      communicator(start.device)
          .start(start.call.operation.exchange, all.first(all.size() - 1), all.back(), plan_.steps[step_].source);
  return true;
}

bool Executor::perform(const Wait& wait) {
  transfers_[wait.transfer]->wait();
  transfers_[wait.transfer].reset();
  return true;
}

bool Executor::perform(const Read& read) {
  ScalarSlot number{};
  const void* element = address(read.element, number);
  if (read.as_real) {
    slots_[read.slot].real = load_float(element, read.element.dtype);
  } else {
    slots_[read.slot].integer = load_int(element, read.element.dtype);
  }
  return true;
}

bool Executor::perform(const Compare& compare) {
  ScalarSlot unused{};
  View expected{.data = address(compare.expected, unused)};
  View actual{.data = address(compare.actual, unused)};
  shape(expected, compare.expected);
  shape(actual, compare.actual);
  if (std::optional<std::string> difference = find_difference(expected, actual)) throw Mismatch{compare.source, *difference};
  return true;
}

void Executor::shape(View& view, const Operand& operand) const {
  view.dtype = operand.dtype;
  view.sizes.resize(operand.sizes.size());
  view.strides.resize(operand.sizes.size());
  for (size_t d = 0; d < operand.sizes.size(); ++d) {
    view.sizes[d] = integer(operand.sizes[d]);
    view.strides[d] = integer(operand.strides[d]);
  }
}

void* Executor::address(const Operand& operand, ScalarSlot& number) const {
  switch (operand.kind) {
    case Operand::Kind::View:
      return addresses_[operand.block] + (integer(operand.start) * static_cast<int64_t>(size_of(operand.dtype)));
    case Operand::Kind::Integer:
      store_int(&number, operand.dtype, integer(operand.start));
      break;
    case Operand::Kind::Real:
      store_float(&number, operand.dtype, slots_[operand.start].real);
      break;
  }
  return &number;
}

}  // namespace weft::runtime::plan
