// The six collectives with their gradients, and the exchanges between two ranks. `group` is an id, and ranks count within it.
#pragma once

#include "frontend/tensors/tensor.h"
#include "runtime/collectives/exchange.h"

namespace weft::frontend::collectives {

using runtime::Combination;

Tensor all_reduce(const Tensor& x, Combination combination, int32_t group);
Tensor all_gather(const Tensor& x, int dim, int32_t group);
Tensor reduce_scatter(const Tensor& x, Combination combination, int dim, int32_t group);
// Row counts, one for each rank. An empty list means equal parts.
Tensor all_to_all(const Tensor& x, Sizes received, Sizes sent, int32_t group);
Tensor broadcast(const Tensor& x, int32_t from, int32_t group);
Tensor permute(const Tensor& x, int32_t from, int32_t to, int32_t group);

void send(const Tensor& x, int32_t to, int32_t group);
// A new tensor with the sizes and dtype of `like`.
Tensor receive(const Tensor& like, int32_t from, int32_t group);
// An empty tensor, which is pending until every rank has come.
Tensor barrier(int32_t group);

}  // namespace weft::frontend::collectives
