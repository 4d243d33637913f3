#include "runtime/library/model.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/collectives/guest.h"
#include "runtime/library/surroundings.h"

namespace weft::runtime::library {
namespace {

// A result that the caller owns. It needs nothing of its model.
struct Output {
  explicit Output(const Result& result) : sizes(result.rank), strides(result.rank) {
    managed.dl_tensor = {
        .device = to_dlpack(result.device), .ndim = static_cast<int>(result.rank), .dtype = to_dlpack(result.dtype)};
    managed.manager_ctx = this;
    managed.deleter = [](DLManagedTensor* self) { delete (self != nullptr ? static_cast<Output*>(self->manager_ctx) : nullptr); };
  }

  // Takes no memory, and so cannot fail once the state has changed.
  void fill(Memory contents, const ScalarSlot* found_sizes) noexcept {
    memory = std::move(contents);
    int64_t stride = 1;
    for (size_t dim = sizes.size(); dim-- > 0;) {
      sizes[dim] = found_sizes[dim].integer;
      strides[dim] = std::exchange(stride, stride * std::max<int64_t>(sizes[dim], 1));
    }
    managed.dl_tensor.data = memory.data();
    managed.dl_tensor.shape = sizes.data();
    managed.dl_tensor.strides = strides.data();
  }

  DLManagedTensor managed{};
  Memory memory;
  Dims sizes;
  Dims strides;
};

// Empty where the variant serves these sizes. Leaves its numbers in `slots`.
std::string find_misfit(const Variant& variant, const Arguments& arguments, std::vector<ScalarSlot>& slots) {
  const auto describe_sizes = [&](const std::vector<DynamicSize>& sizes) {
    std::string text;
    for (const DynamicSize& size : sizes) {
      text += fmt::format("{}{} has size {} in dimension {}", text.empty() ? "" : " and ", arguments.name_of(size.argument),
                          arguments.size(size), size.dim);
    }
    return text;
  };
  for (const DynamicSize& size : variant.dynamic_sizes) slots[size.slot].integer = arguments.size(size);
  if (!run_scalar_code(variant.scalar_code, slots.data())) {
    return describe_sizes(variant.dynamic_sizes) + ", on which the entry's arithmetic fails";
  }
  for (const SizeTest& test : variant.tests) {
    if (slots[test.slot].integer != 0) continue;
    return fmt::format("{}, so a test of sizes at {} does not go as it did for the example", describe_sizes(test.sizes),
                       test.place);
  }
  return {};
}

}  // namespace

Model::Model(const Image& image) : description_(settle_in(image)), state_(description_, image.weights) {
  for (const Entry& entry : description_.entries) {
    std::vector<Runner>& runners = runners_.emplace_back();
    for (const Variant& variant : entry.variants) {
      plan::Plan plan = variant.plan;
      for (const uint32_t kernel : variant.kernels) plan.kernels.push_back(image.kernels[kernel]);
      runners.push_back({variant, std::make_unique<plan::Executor>(std::move(plan)), variant.initial_slots});
    }
  }
}

void Model::call(size_t entry, const DLTensor* inputs, size_t input_count, DLManagedTensor** outputs, size_t output_count) {
  if (const size_t wanted = description_.entries[entry].result_count; output_count != wanted) {
    throw std::invalid_argument(fmt::format("n_outputs is {}, but the entry gives {}", output_count, wanted));
  }
  if (outputs == nullptr && output_count > 0) throw std::invalid_argument("outputs is NULL");
  std::fill_n(outputs, output_count, nullptr);
  Arguments arguments(description_.entries[entry], inputs, input_count);
  const std::lock_guard lock(mutex_);
  Runner& runner = choose(entry, arguments);
  absl::InlinedVector<std::unique_ptr<Output>, 4> made;
  for (const Result& result : runner.variant.results) made.push_back(std::make_unique<Output>(result));
  absl::InlinedVector<Memory, 4> results(output_count);
  absl::InlinedVector<ScalarSlot, 8> sizes(runner.variant.plan.scalar_outputs.size());
  run(runner, arguments, results, sizes);
  const ScalarSlot* next_sizes = sizes.data();
  for (size_t i = 0; i < output_count; ++i) {
    made[i]->fill(std::move(results[i]), std::exchange(next_sizes, next_sizes + made[i]->sizes.size()));
    outputs[i] = &made[i].release()->managed;
  }
}

Model::Runner& Model::choose(size_t entry, const Arguments& arguments) {
  std::string first_misfit;
  for (Runner& runner : runners_[entry]) {
    if (runner.variant.phase != state_.phase) continue;
    std::string misfit = find_misfit(runner.variant, arguments, runner.slots);
    if (misfit.empty()) return runner;
    if (first_misfit.empty()) first_misfit = std::move(misfit);
  }
  if (first_misfit.empty()) throw std::runtime_error("the entry fails with the gradients that the model has at present");
  throw std::invalid_argument(first_misfit);
}

void Model::run(Runner& runner, Arguments& arguments, std::span<Memory> results, std::span<ScalarSlot> sizes) {
  const Variant& variant = runner.variant;
  // The host may still be writing the arguments, on a stream of its own.
  wait_for_gpus();
  absl::InlinedVector<std::byte*, 64> addresses;
  for (const Input& input : variant.inputs) {
    std::byte*& address = addresses.emplace_back();
    if (input.kind == Input::Kind::Argument) address = arguments.place(input.index, input.is_written);
    if (input.kind == Input::Kind::State) address = state_.address_of(input.index) + input.offset;
  }
  absl::InlinedVector<ScalarSlot, 16> numbers;
  for (const uint32_t slot : variant.scalar_inputs) numbers.push_back(runner.slots[slot]);
  const GuestTurn turn(variant.plan.transfer_count > 0);
  try {
    if (!runner.executor->run(addresses, numbers, results, sizes)) {
      throw std::runtime_error(describe_failure(runner.executor->failure()));
    }
  } catch (const plan::LateFailure& failure) {
    throw std::runtime_error(describe_failure(failure) + ". The entry had already communicated, so the state is unspecified");
  }
  state_.phase = variant.next_phase;
  arguments.write_back();
  turn.finish();
  wait_for_gpus();
}

void Model::wait_for_gpus() const {
  for (const GpuNeed& gpu : description_.gpus) cuda::gpu(gpu.index).synchronize();
}

std::string Model::describe_failure(const plan::LateFailure& failure) const {
  const Source* source = find_source(description_, failure.source);
  std::string cause = source != nullptr && !source->check.empty() ? source->check : "a check on the data failed";
  if (failure.index) cause = fmt::format("index {} is out of bounds", *failure.index);
  return source != nullptr ? fmt::format("{} at {}", cause, source->place) : cause;
}

void Model::save(const std::string& path) {
  const std::lock_guard lock(mutex_);
  state_.save(path);
}

void Model::load(const std::string& path) {
  const std::lock_guard lock(mutex_);
  state_.load(path);
}

}  // namespace weft::runtime::library
