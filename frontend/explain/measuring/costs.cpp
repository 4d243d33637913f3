#include "frontend/explain/measuring/costs.h"

#include <fmt/core.h>

#include <algorithm>

#include "jit/planning/plan_builder.h"

namespace weft::explain {
namespace {

using ir::Size;
using runtime::Primitive;
using Operands = std::span<const ir::Operand>;

// A broadcast dimension reads the same elements again.
Size bytes_of(const ir::Operand& operand) {
  Size bytes = static_cast<int64_t>(size_of(operand.dtype));
  const ir::Layout& layout = operand.layout;
  for (int d = 0; d < layout.rank(); ++d) {
    if (layout.sizes[d].same(0) || (d < std::ssize(layout.strides) && !layout.strides[d].same(0))) bytes *= layout.sizes[d];
  }
  return bytes;
}

Size bytes_of(Operands operands) {
  Size bytes;
  for (const ir::Operand& operand : operands) bytes += bytes_of(operand);
  return bytes;
}

Size moved_bytes(Primitive primitive, Operands inputs, Operands outputs) {
  if (primitive == Primitive::Collective) return ir::max(bytes_of(inputs[0]), bytes_of(outputs));
  // These reach only a part of their source, or of their target.
  if (primitive == Primitive::Gather) return bytes_of(inputs.subspan(1)) + bytes_of(outputs) * 2;
  if (primitive == Primitive::Scatter) return bytes_of(inputs) + bytes_of(inputs[0]);
  return bytes_of(inputs) + bytes_of(outputs);
}

// Each score takes part in some products over the keys' width, and some over the values'. A causal mask leaves half of them.
Size attention_flops(bool causal, Operands qkv, int key_products, int value_products) {
  const ir::Sizes& q = qkv[0].layout.sizes;
  const ir::Sizes& v = qkv[2].layout.sizes;
  const Size twice_the_keys = causal ? ir::min(q[2], v[2]) + 1 : v[2] * 2;
  return q[0] * q[1] * q[2] * twice_the_keys * (q[3] * key_products + v[3] * value_products);
}

Size flops_of(const runtime::Operation& operation, Operands inputs, Operands outputs) {
  switch (operation.primitive) {
    case Primitive::Matmul:
    case Primitive::GroupedMatmul:
      return ir::element_count(outputs[0].layout.sizes) * inputs[0].layout.sizes.back() * 2;
    case Primitive::GroupedOuter:
      return ir::element_count(inputs[0].layout.sizes) * inputs[1].layout.sizes.back() * 2;
    case Primitive::Attention:
      return attention_flops(operation.causal, inputs, 1, 1);
    case Primitive::AttentionBackward:
      return attention_flops(operation.causal, inputs.subspan(1), 3, 2);
    default:
      return 0;
  }
}

Size bytes_of(const jit::Kernel& kernel) {
  const auto bytes_along = [&](runtime::DType dtype, const auto& varies) {
    Size bytes = static_cast<int64_t>(size_of(dtype));
    for (int d = 0; d < kernel.rank(); ++d) {
      if (varies(d)) bytes *= kernel.dimensions[d].size;
    }
    return bytes;
  };
  const std::vector<uint64_t> variation = jit::find_variation(kernel);
  Size bytes;
  for (size_t id = 0; id < kernel.values.size(); ++id) {
    if (kernel.values[id].kind != jit::ValueKind::Load) continue;
    bytes += bytes_along(kernel.values[id].memory->dtype, [&](int d) { return (variation[id] >> d & 1) != 0; });
  }
  for (const jit::Store& store : kernel.stores) {
    bytes += bytes_along(store.memory->dtype, [&](int d) { return !store.index.strides[d].same(0); });
  }
  return bytes;
}

std::string describe_sizes(const ir::Operand& operand) {
  std::string text;
  for (const Size& size : operand.layout.sizes) {
    text += (text.empty() ? "" : ", ") + (size.is_constant() ? std::to_string(size.constant()) : "?");
  }
  return "[" + text + "]";
}

const ir::Operand& main_operand(Primitive primitive, Operands inputs, Operands outputs) {
  const bool is_result = primitive == Primitive::Pointwise || primitive == Primitive::Gather || inputs.empty();
  const bool only_receives = primitive == Primitive::Collective && ir::element_count(inputs[0].layout.sizes).same(0);
  return is_result || only_receives ? outputs[0] : inputs[0];
}

int64_t likely_size(const ir::Node* node) {
  const std::vector<ir::Operand> outputs = jit::outputs_of(*node);
  return jit::estimate(ir::element_count(main_operand(node->operation.primitive, node->operands, outputs).layout.sizes));
}

// Its distinct ops, in order. Copies go without saying.
std::string name_kernel(const jit::Step& step) {
  std::vector<std::string_view> names{"copy", "write"};
  std::string text;
  for (const ir::Node* node : step.members) {
    const std::string_view name = name_of(node->operation);
    if (node->kind != ir::NodeKind::Primitive || std::ranges::find(names, name) != names.end()) continue;
    names.push_back(name);
    text.append(text.empty() ? "" : " ").append(name);
  }
  return text.empty() ? "copy" : text;
}

}  // namespace

Cost cost_of(const runtime::Operation& operation, Operands inputs, Operands outputs) {
  return {moved_bytes(operation.primitive, inputs, outputs), flops_of(operation, inputs, outputs)};
}

Cost cost_of(const jit::Step& step) {
  if (step.node == nullptr) return {bytes_of(step.kernel), 0};
  return cost_of(step.node->operation, step.node->operands, jit::outputs_of(*step.node));
}

std::string describe_shape(const runtime::Operation& operation, Operands inputs, Operands outputs) {
  const ir::Operand& operand = main_operand(operation.primitive, inputs, outputs);
  const std::string text = fmt::format("{}{}", name_of(operand.dtype), describe_sizes(operand));
  const bool is_product = operation.primitive == Primitive::Matmul || operation.primitive == Primitive::GroupedMatmul;
  return is_product ? text + " @ " + describe_sizes(inputs[1]) : text;
}

bool is_reported(const jit::Step& step) {
  return step.node == nullptr || step.node->kind == ir::NodeKind::Item ||
         (step.node->kind == ir::NodeKind::Primitive && !step.node->is(Primitive::Empty));
}

std::span<const ir::Node* const> nodes_of(const jit::Step& step) {
  return step.node != nullptr ? std::span(&step.node, 1) : std::span(step.members);
}

Activity describe_step(const jit::Step& step) {
  const auto shape_of = [](const ir::Node& node) { return describe_shape(node.operation, node.operands, jit::outputs_of(node)); };
  if (step.node == nullptr) {
    return {.kind = Kind::Kernel, .name = name_kernel(step), .shape = shape_of(*std::ranges::max(step.members, {}, likely_size))};
  }
  return {.kind = step.is_wait ? Kind::Wait : (step.is_start() ? Kind::Collective : Kind::Library),
          .name = step.node->kind == ir::NodeKind::Item ? "item" : std::string(name_of(step.node->operation)),
          .shape = shape_of(*step.node)};
}

}  // namespace weft::explain
