// The standard library checks what users give. The checks here only keep memory safe.
#include "frontend/ops/collectives/bindings.h"

#include "frontend/binding/library.h"
#include "frontend/binding/wrappers.h"
#include "frontend/ops/collectives/primitives.h"
#include "frontend/ops/collectives/transfer.h"
#include "lang/values/host_errors.h"
#include "lang/vm/modules.h"
#include "runtime/collectives/communicator.h"
#include "runtime/collectives/groups.h"

namespace weft::frontend {
namespace {

using Body = Value (*)(const OpArguments&);

lang::Class* dist_error_class() {
  static lang::Class* const type = lang::define_class("DistError", "torch.distributed", lang::error_class(Error::RuntimeError));
  return type;
}

// A trace is guarded on the numbers that these read, so a graph never serves another group.
int32_t constant_at(const OpArguments& a, size_t index) {
  return static_cast<int32_t>(ir::specialize(a.size_at(index), "a process group or a rank"));
}

// The group is the last argument.
int32_t group_of(const OpArguments& a) {
  const int32_t group = constant_at(a, a.size() - 1);
  if (runtime::find_group(group).place < 0) raise(Error::ValueError, "this rank is no member of the group");
  return group;
}

int32_t rank_at(const OpArguments& a, size_t index) {
  const int32_t rank = constant_at(a, index);
  if (rank < 0 || rank >= runtime::find_group(group_of(a)).size()) a.reject(index, "a rank of the group");
  return rank;
}

int32_t peer_at(const OpArguments& a, size_t index) {
  const int32_t rank = rank_at(a, index);
  if (rank == runtime::find_group(group_of(a)).place) raise(Error::ValueError, "a rank cannot send to or receive from itself");
  return rank;
}

int dim_at(const OpArguments& a, size_t index) {
  if (a.tensor(0).rank() == 0) a.reject(0, "a tensor with at least one dimension");
  return a.dim(index, a.tensor(0).rank());
}

runtime::Combination combination_at(const OpArguments& a, size_t index) {
  constexpr std::array<std::string_view, 5> kNames{"sum", "avg", "product", "max", "min"};
  const auto* found = std::ranges::find(kNames, a.text(index));
  if (found == kNames.end()) a.reject(index, "the name of a reduction");
  return static_cast<runtime::Combination>(found - kNames.begin());
}

Sizes splits_at(const OpArguments& a, size_t index) {
  if (a.tensor(0).rank() == 0) a.reject(0, "a tensor with at least one dimension");
  if (!a.given(index)) return {};
  Sizes splits = a.sizes(index);
  const int count = runtime::find_group(group_of(a)).size();
  if (std::ssize(splits) != count) {
    raise(Error::ValueError, "{} has {} entries for a group of {}", a.callee().parameter_name(index), splits.size(), count);
  }
  return splits;
}

Tensor payload_of(const OpArguments& a) {
  if (is_wrapper(a[0])) {
    raise(Error::TypeError, "{} takes a plain tensor, not a {}: pass its to_local(), or redistribute it", a.callee().name(),
          lang::type_name(a[0]));
  }
  return a.tensor(0);
}

void define(lang::Module& module, const char* signature, Body body, lang::Tracing tracing = lang::Tracing::KeepsSymbols) {
  lang::define_function(module, signature, [body](const lang::Arguments& a) { return body(OpArguments(a)); }, tracing);
}

void define_primitives(lang::Module& module) {
  define(module, "all_reduce(x, op, group)",
         [](const OpArguments& a) { return collectives::all_reduce(payload_of(a), combination_at(a, 1), group_of(a)).value(); });
  define(module, "all_gather(x, dim, group)",
         [](const OpArguments& a) { return collectives::all_gather(payload_of(a), dim_at(a, 1), group_of(a)).value(); });
  define(module, "reduce_scatter(x, op, dim, group)", [](const OpArguments& a) {
    return collectives::reduce_scatter(payload_of(a), combination_at(a, 1), dim_at(a, 2), group_of(a)).value();
  });
  define(module, "all_to_all(x, output_splits, input_splits, group)", [](const OpArguments& a) {
    return collectives::all_to_all(payload_of(a), splits_at(a, 1), splits_at(a, 2), group_of(a)).value();
  });
  define(module, "broadcast(x, src, group)",
         [](const OpArguments& a) { return collectives::broadcast(payload_of(a), rank_at(a, 1), group_of(a)).value(); });
  define(module, "permute(x, src, dst, group)", [](const OpArguments& a) {
    return collectives::permute(payload_of(a), rank_at(a, 1), rank_at(a, 2), group_of(a)).value();
  });
}

void define_signals(lang::Module& module) {
  define(module, "send(tensor, dst, group)", [](const OpArguments& a) {
    collectives::send(payload_of(a), peer_at(a, 1), group_of(a));
    return Value();
  });
  define(module, "receive(tensor, src, group)",
         [](const OpArguments& a) { return collectives::receive(payload_of(a), peer_at(a, 1), group_of(a)).value(); });
  define(module, "barrier(group)", [](const OpArguments& a) { return collectives::barrier(group_of(a)).value(); });
  define(module, "is_pending(t)", [](const OpArguments& a) { return Value(is_pending(local_tensor(a.tensor(0)))); });
  define(module, "wait(t)", [](const OpArguments& a) {
    wait_for(local_tensor(a.tensor(0)));
    return Value();
  });
}

Value add_group(const OpArguments& a) {
  std::vector<int> ranks;
  for (const Size& rank : a.sizes(0))
    ranks.push_back(static_cast<int>(std::clamp<int64_t>(rank.constant(), INT32_MIN, INT32_MAX)));
  return int64_t{runtime::add_group(std::move(ranks))};
}

// A group never changes, so a trace may take these answers as constants.
void define_groups(lang::Module& module) {
  define(module, "new_group(ranks)", add_group, lang::Tracing::Breaks);
  define(module, "group_rank(group)",
         [](const OpArguments& a) { return Value(int64_t{runtime::find_group(constant_at(a, 0)).place}); });
  define(module, "group_size(group)",
         [](const OpArguments& a) { return Value(int64_t{runtime::find_group(constant_at(a, 0)).size()}); });
  define(module, "group_members(group)", [](const OpArguments& a) {
    const std::vector<int>& ranks = runtime::find_group(constant_at(a, 0)).ranks;
    return to_tuple(Sizes(ranks.begin(), ranks.end()));
  });
}

}  // namespace

void register_collectives() {
  lang::host_error_class = [](const std::exception& error) {
    return dynamic_cast<const runtime::DistError*>(&error) != nullptr ? dist_error_class() : nullptr;
  };
  lang::register_native_module("weft._collectives", [](lang::Module& module) {
    module.define("DistError", dist_error_class());
    define_primitives(module);
    define_signals(module);
    define_groups(module);
  });
}

}  // namespace weft::frontend
