// Each gradient is the adjoint collective, so it is that of the sum of all ranks' losses.
#include "frontend/ops/collectives/primitives.h"

#include "frontend/autograd/gradient.h"
#include "frontend/ops/collectives/transfer.h"
#include "frontend/ops/creation.h"
#include "frontend/ops/pointwise.h"
#include "frontend/tensors/modes.h"
#include "lang/values/errors.h"
#include "runtime/collectives/groups.h"

namespace weft::frontend::collectives {
namespace {

using lang::Error;
using lang::raise;
using runtime::Collective;
using runtime::Exchange;

int size_of_group(int32_t group) { return runtime::find_group(group).size(); }

// An exchange fills a rule's first slots.
constexpr int kFirstOwnSlot = 4;

Recording& keep_exchange(Recording& recording, const Exchange& exchange) {
  return recording.keep(static_cast<int>(exchange.combination)).keep(exchange.group).keep(exchange.from).keep(exchange.to);
}

Exchange kept_exchange(const Backward& b) {
  const auto number = [&](int slot) { return static_cast<int32_t>(b.integer(slot)); };
  return {.combination = static_cast<Combination>(number(0)), .group = number(1), .from = number(2), .to = number(3)};
}

int kept_dim(const Backward& b) { return static_cast<int>(b.integer(kFirstOwnSlot)); }

Tensor exchange_with_rule(const GradientRule& rule, const Exchange& exchange, const Tensor& x, const Sizes& sizes, int dim = 0) {
  Tensor result = run_collective(exchange, x, sizes, dim);
  if (Recording recording{rule, {x}}) keep_exchange(recording, exchange).keep(dim).finish(result);
  return result;
}

void all_reduce_backward(Backward& b) {
  const Exchange exchange = kept_exchange(b);
  if (exchange.combination != Combination::Sum && exchange.combination != Combination::Average) {
    raise(Error::RuntimeError, "all_reduce with op='{}' has no gradient: detach its input",
          exchange.combination == Combination::Max ? "max" : "min");
  }
  b.set(0, all_reduce(b.grad(), exchange.combination, exchange.group));
}

void all_gather_backward(Backward& b) {
  b.set(0, reduce_scatter(b.grad(), Combination::Sum, kept_dim(b), kept_exchange(b).group));
}

void reduce_scatter_backward(Backward& b) {
  const Exchange exchange = kept_exchange(b);
  const Tensor share = exchange.combination == Combination::Average ? b.grad() / size_of_group(exchange.group) : b.grad();
  b.set(0, all_gather(share, kept_dim(b), exchange.group));
}

void all_to_all_backward(Backward& b) {
  b.set(0, all_to_all(b.grad(), b.sizes(kFirstOwnSlot), b.sizes(kFirstOwnSlot + 1), kept_exchange(b).group));
}

void broadcast_backward(Backward& b) {
  const Exchange exchange = kept_exchange(b);
  const Tensor total = all_reduce(b.grad(), Combination::Sum, exchange.group);
  // Not a fresh tensor of zeros: at the second order, every rank must come back through the sum.
  b.set(0, runtime::find_group(exchange.group).place == exchange.from ? total : where(Tensor(false), total, 0));
}

void permute_backward(Backward& b) {
  const Exchange exchange = kept_exchange(b);
  b.set(0, permute(b.grad(), exchange.to, exchange.from, exchange.group));
}

const GradientRule kAllReduce{"AllReduceBackward0", all_reduce_backward};
const GradientRule kAllGather{"AllGatherBackward0", all_gather_backward};
const GradientRule kReduceScatter{"ReduceScatterBackward0", reduce_scatter_backward};
const GradientRule kAllToAll{"AllToAllBackward0", all_to_all_backward};
const GradientRule kBroadcast{"BroadcastBackward0", broadcast_backward};
const GradientRule kPermute{"PermuteRanksBackward0", permute_backward};

Size equal_part(const char* op, const Tensor& x, int dim, int count) {
  if (!ir::expect(equal(modulo(x.size(dim), count), 0))) {
    raise(Error::RuntimeError, "{} cannot split dimension {} of a tensor of size {} evenly among {} ranks", op, dim,
          describe(x.sizes()), count);
  }
  return floor_divide(x.size(dim), count);
}

Size total_rows(const char* name, const Sizes& splits) {
  Size total;
  for (const Size& rows : splits) {
    if (!ir::expect(rows >= 0)) raise(Error::RuntimeError, "the {} of all_to_all are negative: {}", name, describe(splits));
    total += rows;
  }
  return total;
}

Tensor nothing(DType dtype, Device device) { return zeros({0}, dtype, device); }

}  // namespace

Tensor all_reduce(const Tensor& x, Combination combination, int32_t group) {
  return exchange_with_rule(kAllReduce, {Collective::AllReduce, combination, group}, x, x.sizes());
}

Tensor all_gather(const Tensor& x, int dim, int32_t group) {
  Sizes sizes = x.sizes();
  sizes[dim] *= size_of_group(group);
  return exchange_with_rule(kAllGather, {.collective = Collective::AllGather, .group = group}, x, sizes, dim);
}

Tensor reduce_scatter(const Tensor& x, Combination combination, int dim, int32_t group) {
  Sizes sizes = x.sizes();
  sizes[dim] = equal_part("reduce_scatter", x, dim, size_of_group(group));
  return exchange_with_rule(kReduceScatter, {Collective::ReduceScatter, combination, group}, x, sizes, dim);
}

Tensor all_to_all(const Tensor& x, Sizes received, Sizes sent, int32_t group) {
  const int count = size_of_group(group);
  if (sent.empty()) sent.assign(count, equal_part("all_to_all", x, 0, count));
  if (received.empty()) received.assign(count, equal_part("all_to_all", x, 0, count));
  if (!ir::expect(equal(total_rows("input splits", sent), x.size(0)))) {
    raise(Error::RuntimeError, "the input splits {} of all_to_all do not add up to the {} rows of its input", describe(sent),
          describe(x.size(0)));
  }
  Sizes sizes = x.sizes();
  sizes[0] = total_rows("output splits", received);
  const int place = runtime::find_group(group).place;
  if (count == 1 && !ir::expect(equal(sent[place], received[place]))) {
    raise(Error::RuntimeError, "the output splits {} of all_to_all differ from its input splits {} in a group of one",
          describe(received), describe(sent));
  }
  Sizes rows = sent;
  rows.insert(rows.end(), received.begin(), received.end());
  const Exchange exchange{.collective = Collective::AllToAll, .group = group};
  Tensor result = run_collective(exchange, x, sizes, 0, rows);
  if (Recording recording{kAllToAll, {x}}) keep_exchange(recording, exchange).keep(sent).keep(received).finish(result);
  return result;
}

Tensor broadcast(const Tensor& x, int32_t from, int32_t group) {
  return exchange_with_rule(kBroadcast, {.collective = Collective::Broadcast, .group = group, .from = from}, x, x.sizes());
}

Tensor permute(const Tensor& x, int32_t from, int32_t to, int32_t group) {
  return exchange_with_rule(kPermute, {.collective = Collective::Permute, .group = group, .from = from, .to = to}, x, x.sizes());
}

void send(const Tensor& x, int32_t to, int32_t group) {
  run_collective({.collective = Collective::Send, .group = group, .to = to}, x, {0});
}

Tensor receive(const Tensor& like, int32_t from, int32_t group) {
  return run_collective({.collective = Collective::Receive, .group = group, .from = from}, nothing(like.dtype(), like.device()),
                        like.sizes());
}

Tensor barrier(int32_t group) {
  return run_collective({.collective = Collective::Barrier, .group = group}, nothing(DType::Float32, Device()), {0});
}

}  // namespace weft::frontend::collectives
