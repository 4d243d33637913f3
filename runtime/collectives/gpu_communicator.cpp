#include "runtime/collectives/gpu_communicator.h"

#include <fmt/core.h>

#include <bit>
#include <cstdlib>

#include "runtime/collectives/groups.h"
#include "runtime/collectives/mpi_communicator.h"
#include "runtime/collectives/parts.h"
#include "runtime/cuda/primitives.h"

namespace weft::runtime {
namespace {

using Lock = std::lock_guard<cuda::Gpu>;

enum class NcclUse : uint8_t {
  BetweenGpus,
  Never,
  Always,  // even in a group of one, which is how one GPU can try it
};

NcclUse read_nccl_use() {
  const char* variable = std::getenv("WEFT_NCCL");
  const std::string_view setting = variable != nullptr ? variable : "";
  if (setting.empty()) return NcclUse::BetweenGpus;
  if (setting == "never") return NcclUse::Never;
  if (setting == "always") return NcclUse::Always;
  throw DistError(fmt::format("WEFT_NCCL may be 'never' or 'always', not '{}'", setting));
}

// The kernel that `is_combined_later` speaks of. A count of -1 varies.
struct Combining {
  Combining(const Exchange& exchange, DType dtype, Device device, int64_t ranks, int64_t elements)
      : operation{.primitive = Primitive::Reduce,
                  .reduction = exchange.combination == Combination::Max ? Reduction::Max : Reduction::Min,
                  .dimensions = 1},
        parts{nullptr, dtype, {ranks, elements}, {elements, 1}, device},
        result{nullptr, dtype, {1, elements}, {elements, 1}, device} {}

  Operation operation;
  View parts;
  View result;
};

// What a shipment borrows, which may have to outlive its Transfer. Only a thread that holds the GPU's lock lets go of it.
struct Loan {
  std::shared_ptr<Shipment> shipment = std::make_shared<Shipment>();
  std::unique_ptr<Event> ready;
  std::unique_ptr<Event> done;
  Memory input;
  Memory output;
};

Memory copy_of(cuda::Gpu& gpu, std::span<const std::byte> bytes) {
  Memory copy = Memory::allocate(bytes.size(), gpu.device());
  gpu.copy(copy.data(), bytes.data(), bytes.size());
  return copy;
}

std::unique_ptr<Event> record_event(cuda::Gpu& gpu) {
  std::unique_ptr<Event> event = courier().make_event(gpu);
  event->record();
  return event;
}

class GpuTransfer final : public Transfer {
 public:
  GpuTransfer(cuda::Gpu& gpu, MpiCommunicator& job, std::shared_ptr<Loan> loan, std::shared_ptr<Ticket> ticket,
              const View& output)
      : gpu_(gpu), job_(job), loan_(std::move(loan)), ticket_(std::move(ticket)), output_(output) {}
  GpuTransfer(const GpuTransfer&) = delete;
  GpuTransfer& operator=(const GpuTransfer&) = delete;

  ~GpuTransfer() override {
    try {
      const Lock lock(gpu_);
      if (!is_settled_) let_go();
      loan_.reset();
    } catch (const cuda::CudaError&) {
      // The GPU is lost, and its next use says so.
      job_.drop(*ticket_);
    }
  }

  void wait() override {
    if (is_settled_ || ticket_->call.exchange.collective == Collective::Send) return;
    job_.wait(*ticket_);
    const Lock lock(gpu_);
    if (ticket_->goes_through_host()) {
      gpu_.upload(output_.data, ticket_->output.data(), ticket_->output.size());
    } else {
      loan_->done->await();
      if (is_combined_later(ticket_->call.exchange, output_.dtype)) combine();
    }
    is_settled_ = true;
  }

 private:
  void combine() {
    Combining kernel(ticket_->call.exchange, output_.dtype, gpu_.device(), std::ssize(ticket_->ranks), output_.element_count());
    kernel.parts.data = loan_->output.data();
    kernel.result.data = output_.data;
    cuda::enqueue(kernel.operation, {&kernel.parts, 1}, {&kernel.result, 1});
    loan_->output = Memory();
  }

  // The caller's memory may be handed out again at once, for later work of the compute stream.
  void let_go() {
    if (!ticket_->has_own_memory && job_.while_unmatched(*ticket_, [] {})) take_own_memory();
    job_.drop(*ticket_);
    const Shipment& shipment = *loan_->shipment;
    if (ticket_->has_own_memory || shipment.stage == Shipment::Stage::Waiting) return;
    if (!ticket_->error && !ticket_->goes_through_host()) loan_->done->await();
  }

  // The other ranks may come at any moment, and the driver must not be called while they are shut out.
  void take_own_memory() try {
    Shipment& shipment = *loan_->shipment;
    Memory input = copy_of(gpu_, shipment.input);
    Memory output = Memory::allocate(shipment.output.size(), gpu_.device());
    std::unique_ptr<Event> ready = record_event(gpu_);
    job_.while_unmatched(*ticket_, [&] {
      shipment.input = {input.data(), input.size()};
      shipment.output = {output.data(), output.size()};
      shipment.ready = ready->handle();
      std::swap(loan_->input, input);
      std::swap(loan_->output, output);
      std::swap(loan_->ready, ready);
      ticket_->has_own_memory = true;
    });
  } catch (const OutOfMemory&) {
    // Then `drop` waits for the others.
  }

  cuda::Gpu& gpu_;
  MpiCommunicator& job_;
  std::shared_ptr<Loan> loan_;
  std::shared_ptr<Ticket> ticket_;
  View output_;
  bool is_settled_ = false;
};

class GpuCommunicator final : public Communicator {
 public:
  GpuCommunicator(cuda::Gpu& gpu, MpiCommunicator* job) : gpu_(gpu), job_(job) {}

  std::unique_ptr<Transfer> start(const Exchange& exchange, std::span<const View> inputs, const View& output,
                                  int64_t source) override {
    const Lock lock(gpu_);
    if (job_ == nullptr || (find_group(exchange.group).size() == 1 && nccl_use_ != NcclUse::Always)) {
      gpu_.copy(output.data, inputs[0].data, bytes_of(output).size());
      return std::make_unique<FinishedTransfer>();
    }
    std::erase_if(loans_, [](const auto& loan) { return loan->shipment->stage == Shipment::Stage::Finished; });
    Call call = job_->describe(exchange, inputs, output, source);
    const auto [low, high] = std::bit_cast<std::array<uint64_t, 2>>(gpu_.properties().uuid);
    call.gpu = extend_name(extend_name(0, low), high) | 1;
    call.avoids_nccl = nccl_use_ == NcclUse::Never;
    const std::shared_ptr<Loan> loan = lend(exchange, inputs[0], output);
    std::shared_ptr<Ticket> ticket = job_->open(std::move(call), bytes_of(inputs[0]), bytes_of(output), loan->shipment);
    loans_.push_back(loan);
    return std::make_unique<GpuTransfer>(gpu_, *job_, loan, std::move(ticket), output);
  }

 private:
  std::shared_ptr<Loan> lend(const Exchange& exchange, const View& input, const View& output) {
    auto loan = std::make_shared<Loan>();
    Shipment& shipment = *loan->shipment;
    shipment.gpu_index = gpu_.device().index;
    shipment.input = bytes_of(input);
    shipment.output = bytes_of(output);
    if (exchange.collective == Collective::Send) {
      loan->input = copy_of(gpu_, shipment.input);
      shipment.input = {loan->input.data(), loan->input.size()};
    } else if (is_combined_later(exchange, output.dtype)) {
      loan->output = Memory::allocate(shipment.output.size() * find_group(exchange.group).size(), gpu_.device());
      shipment.output = {loan->output.data(), loan->output.size()};
    }
    loan->ready = record_event(gpu_);
    loan->done = courier().make_event(gpu_);
    shipment.ready = loan->ready->handle();
    shipment.done = loan->done->handle();
    return loan;
  }

  cuda::Gpu& gpu_;
  MpiCommunicator* job_;
  NcclUse nccl_use_ = read_nccl_use();
  std::vector<std::shared_ptr<Loan>> loans_;  // until the courier has finished with them
};

}  // namespace

Communicator& gpu_communicator(int gpu_index, MpiCommunicator* job) {
  // Never destroyed, like the GPUs. Each is guarded by its GPU's lock.
  static std::array<GpuCommunicator*, INT8_MAX + 1> made{};
  cuda::Gpu& gpu = cuda::gpu(gpu_index);
  const Lock lock(gpu);
  if (made[gpu_index] == nullptr) made[gpu_index] = new GpuCommunicator(gpu, job);
  return *made[gpu_index];
}

std::vector<std::string> programs_for_exchange(const Exchange& exchange, DType dtype, Device device) {
  if (!is_combined_later(exchange, dtype)) return {};
  const Combining kernel(exchange, dtype, device, -1, -1);
  return cuda::programs_for(kernel.operation, {&kernel.parts, 1}, {&kernel.result, 1});
}

}  // namespace weft::runtime
