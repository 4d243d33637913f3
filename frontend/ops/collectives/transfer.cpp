#include "frontend/ops/collectives/transfer.h"

#include "frontend/explain/watcher.h"
#include "frontend/tensors/tensor_recorder.h"
#include "lang/vm/frames.h"
#include "runtime/collectives/communicator.h"
#include "runtime/collectives/groups.h"

namespace weft::frontend {
namespace {

using runtime::Collective;
using runtime::View;

constexpr Operation kCopy{.primitive = Primitive::Pointwise};

Tensor packed_copy(const Tensor& x, const Layout& layout) {
  return run(kCopy, std::array{Operand(x, layout)}, {ir::contiguous_layout(layout.sizes), x.dtype()}, x.device());
}

// A contiguous copy in which the parts along `dim` follow each other along the first dimension.
Tensor stack_parts(const Tensor& x, int dim, int count, const Sizes& part) {
  Layout split{part, x.strides(), x.layout().offset};
  split.sizes.insert(split.sizes.begin(), count);
  split.strides.insert(split.strides.begin(), part[dim] * x.strides()[dim]);
  Sizes stacked = part;
  stacked[0] *= count;
  return alias(packed_copy(x, split), ir::contiguous_layout(stacked));
}

// How to read stacked parts so that a contiguous copy has them joined along `dim`.
Layout joining_layout(const Sizes& part, int dim, int count) {
  const Size outer = ir::element_count(Sizes(part.begin(), part.begin() + dim));
  const Size inner = ir::element_count(Sizes(part.begin() + dim, part.end()));
  return {{outer, count, inner}, {inner, outer * inner, 1}, 0};
}

View view_of(const Tensor& tensor) { return data_view(tensor, "a collective"); }

// It holds storages and no tensors, so that it can be no part of a cycle.
class CollectiveArrival final : public Arrival {
 public:
  // The copy that puts a gather's parts in their places.
  struct Joining {
    Ref<Storage> parts;
    View from;
    View to;
  };

  CollectiveArrival(Ref<Storage> input, std::optional<Joining> joining, std::unique_ptr<runtime::Transfer> transfer)
      : input_(std::move(input)), joining_(std::move(joining)), transfer_(std::move(transfer)) {}

  void wait() override {
    transfer_->wait();
    if (joining_) runtime::run_primitive(kCopy, {&joining_->from, 1}, {&joining_->to, 1});
  }

 private:
  Ref<Storage> input_;
  std::optional<Joining> joining_;
  std::unique_ptr<runtime::Transfer> transfer_;  // last, so that it ends before the memory that it uses
};

struct Plan {
  runtime::Exchange exchange;
  Tensor input;
  Sizes rows;
  Sizes output_sizes;
  Sizes result_sizes;
  std::optional<Layout> joining;
};

Tensor record(const Plan& plan) {
  std::vector<Operand> operands{plan.input};
  for (const Size& count : plan.rows) operands.emplace_back(count, DType::Int64);
  const Tensor output = run({.primitive = Primitive::Collective, .exchange = plan.exchange}, operands,
                            {ir::contiguous_layout(plan.output_sizes), plan.input.dtype()}, plan.input.device());
  return plan.joining ? alias(packed_copy(output, *plan.joining), ir::contiguous_layout(plan.result_sizes)) : output;
}

Tensor start(const Plan& plan) {
  const Tensor& input = plan.input;
  const Tensor output = allocate(plan.output_sizes, input.dtype(), input.device());
  Tensor result = output;
  std::optional<CollectiveArrival::Joining> joining;
  if (plan.joining) {
    result = allocate(plan.result_sizes, input.dtype(), input.device());
    joining = {output.geometry().storage, view_of(alias(output, *plan.joining)),
               view_of(alias(result, ir::contiguous_layout(plan.joining->sizes)))};
  }
  std::vector<int64_t> rows(plan.rows.size());
  std::ranges::transform(plan.rows, rows.begin(), &Size::constant);
  std::vector<View> inputs{view_of(input)};
  for (int64_t& count : rows) inputs.push_back({.data = &count, .dtype = DType::Int64});
  const lang::SourcePlace place = lang::current_user_place();
  auto transfer = watcher == nullptr ? runtime::communicator(input.device()).start(plan.exchange, inputs, view_of(output), place)
                                     : watcher->start_collective(plan.exchange, inputs, view_of(output), place);
  result.geometry().storage->pending =
      std::make_unique<CollectiveArrival>(input.geometry().storage, std::move(joining), std::move(transfer));
  return result;
}

}  // namespace

Tensor run_collective(const runtime::Exchange& exchange, const Tensor& x, const Sizes& result_sizes, int dim, const Sizes& rows) {
  const bool runs_now = tensor_recorder == nullptr && x.device().type != DeviceType::Meta;
  const int count = runtime::find_group(exchange.group).size();
  Plan plan{.exchange = exchange, .rows = rows, .output_sizes = result_sizes, .result_sizes = result_sizes};
  // The script may change `x` while the result is pending. A graph knows when that happens, and a send takes its own copy.
  const bool must_copy = runs_now && exchange.collective != Collective::Send;
  if (dim != 0 && exchange.collective == Collective::ReduceScatter) {
    plan.input = stack_parts(x, dim, count, result_sizes);
  } else if (must_copy || !ir::known(ir::is_contiguous(x.layout()))) {
    plan.input = packed_copy(x, x.layout());
  } else {
    plan.input = alias(x, {x.sizes(), ir::contiguous_layout(x.sizes()).strides, x.layout().offset});
  }
  if (dim != 0 && exchange.collective == Collective::AllGather) {
    plan.output_sizes = x.sizes();
    plan.output_sizes[0] *= count;
    plan.joining = joining_layout(x.sizes(), dim, count);
  }
  return runs_now ? start(plan) : record(plan);
}

bool is_pending(const Tensor& tensor) { return tensor_recorder == nullptr && tensor.geometry().storage->pending != nullptr; }

void wait_for(const Tensor& tensor) {
  if (is_pending(tensor)) tensor.geometry().storage->data();
}

}  // namespace weft::frontend
