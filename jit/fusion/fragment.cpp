// Walks from a node through its elementwise producers, composing indices on the way.
#include "jit/fusion/fragment.h"

#include <algorithm>

#include "jit/fusion/compose.h"

namespace weft::jit {
namespace {

using runtime::Primitive;

// Beyond these, operands are loaded.
constexpr size_t kMostValues = 128;
constexpr int kMostCost = 400;
constexpr int kMostDepth = 64;
constexpr int kMostDimensions = 16;

class FragmentBuilder {
 public:
  FragmentBuilder(Kernel loops, Inlining& inlining, absl::FunctionRef<void(const ir::Buffer*)> give_home)
      : fragment{.kernel = std::move(loops)}, inlining_(inlining), give_home_(give_home) {}

  ValueId read(const ir::Operand& operand, const Index& index) {
    if (split) return 0;
    if (operand.is_scalar()) return add({.kind = ValueKind::Scalar, .dtype = operand.dtype, .scalar = operand.scalar});
    const ir::Buffer* buffer = operand.buffer;
    for (const Computed& earlier : computed_) {
      if (earlier.buffer == buffer && earlier.index.same(index)) return earlier.value;
    }
    if (has_room() && inlining_.should_compute(*buffer, index, fragment.kernel)) {
      if (const std::optional<ValueId> value = compute(*buffer->producer, index)) {
        if (!split) remember(*buffer, index, *value);
        return *value;
      }
    }
    if (inlining_.states[buffer].pending) give_home_(buffer);
    fragment.loaded.push_back(buffer);
    return add({.kind = ValueKind::Load, .dtype = buffer->dtype, .memory = inlining_.uses[buffer].memory, .index = index});
  }

  std::optional<ValueId> compute(const ir::Node& node, const Index& index) {
    const auto composed = compose(node, index, fragment.kernel.dimensions);
    if (std::holds_alternative<NeedsSplit>(composed) && fragment.kernel.rank() < kMostDimensions) {
      split = std::get<NeedsSplit>(composed);
      return 0;
    }
    if (!std::holds_alternative<Coordinates>(composed)) return std::nullopt;
    ++depth_;
    const ValueId value = evaluate(node, index, std::get<Coordinates>(composed));
    --depth_;
    return value;
  }

  ValueId add(Value value) { return split ? 0 : fragment.kernel.add(std::move(value)); }

  Fragment fragment;
  // Once this is set, nothing more is built, and the caller starts again with finer loops.
  std::optional<NeedsSplit> split;

 private:
  struct Computed {
    const ir::Buffer* buffer;
    Index index;
    ValueId value;
  };

  bool has_room() const {
    return depth_ < kMostDepth && computed_.size() < kMostValues && fragment.kernel.values.size() < kMostValues &&
           cost_of(fragment.kernel) < kMostCost;
  }

  void remember(const ir::Buffer& buffer, const Index& index, ValueId value) {
    computed_.push_back({&buffer, index, value});
    fragment.members.push_back(buffer.producer);
    if (inlining_.states[&buffer].pending && reads_all_once(buffer, index, fragment.kernel)) {
      fragment.kernel.stores.push_back({.memory = &buffer, .index = index, .value = value, .origin = buffer.producer});
    }
  }

  ValueId evaluate(const ir::Node& node, const Index& index, const Coordinates& coordinates) {
    if (node.is(Primitive::Iota)) return position(index);
    if (node.is(Primitive::Gather)) return gather(node, coordinates);
    const ir::Buffer* result = node.results[0];
    Value value{.kind = ValueKind::Apply, .dtype = result->dtype, .function = node.operation.function};
    value.contracts = value.function == Function::Multiply && inlining_.uses[result].count() == 1;
    for (const ir::Operand& operand : node.operands) value.operands.push_back(read(operand, locate(operand, coordinates)));
    if (value.function == Function::Copy && node.operands[0].dtype == result->dtype) return value.operands[0];
    return add(std::move(value));
  }

  ValueId position(const Index& index) { return add({.kind = ValueKind::Position, .dtype = DType::Int64, .index = index}); }

  ValueId gather(const ir::Node& node, const Coordinates& coordinates) {
    const ir::Operand& source = node.operands[0];
    const int count = static_cast<int>(node.operands.size()) - 1;
    if (source.is_scalar()) return read(source, {});
    Index index = coordinates.locate(source.layout, count);
    for (int k = 0; k < count; ++k) {
      if (source.layout.strides[k].same(0)) continue;
      const ir::Operand& positions = node.operands[k + 1];
      index.lookups.push_back(
          {read(positions, locate(positions, coordinates)), source.layout.strides[k], source.layout.sizes[k]});
    }
    return read(source, index);
  }

  static Index locate(const ir::Operand& operand, const Coordinates& coordinates) {
    return operand.is_scalar() ? Index{} : coordinates.locate(operand.layout);
  }

  Inlining& inlining_;
  absl::FunctionRef<void(const ir::Buffer*)> give_home_;
  std::vector<Computed> computed_;
  int depth_ = 0;
};

std::optional<ValueId> build_root(const ir::Node& node, const Root& root, FragmentBuilder& builder) {
  if (is_elementwise(node)) return builder.compute(node, root.store.index);
  const ValueId operand = builder.read(node.operands[0], root.read);
  if (!root.store.per_row) return operand;
  return builder.add(
      {.kind = ValueKind::Reduce, .dtype = node.results[0]->dtype, .reduction = node.operation.reduction, .operands = {operand}});
}

}  // namespace

ir::DimensionList loop_order(const ir::Layout& layout) {
  ir::DimensionList order;
  for (const int d : ir::stride_order(layout)) {
    if (!layout.sizes[d].same(1)) order.push_back(d);
  }
  return order;
}

Index index_in(const ir::Layout& layout, const ir::DimensionList& order) {
  Index index{.offset = layout.offset};
  for (const int d : order) index.strides.push_back(layout.strides.empty() ? Size(0) : layout.strides[d]);
  return index;
}

Root assignment_root(const ir::Node& node, const ir::Buffer* memory) {
  const bool in_place = node.stores_in_place();
  const ir::Layout& layout = in_place ? node.target.layout : node.results[0]->layout;
  const ir::DimensionList order = loop_order(layout);
  Root root{.read = index_in(in_place ? node.operands[0].layout : layout, order),
            .store = {.memory = memory, .index = index_in(layout, order), .in_place = in_place, .origin = &node}};
  for (const int d : order) root.loops.dimensions.push_back({.size = layout.sizes[d]});
  return root;
}

std::optional<Fragment> build_fragment(const ir::Node& node, Root root, Inlining& inlining,
                                       absl::FunctionRef<void(const ir::Buffer*)> give_home) {
  while (true) {
    FragmentBuilder builder(root.loops, inlining, give_home);
    const std::optional<ValueId> value = build_root(node, root, builder);
    if (builder.split) {
      const auto [dimension, inner_size] = *builder.split;
      root.loops.split(dimension, inner_size);
      root.read.split(dimension, inner_size);
      root.store.index.split(dimension, inner_size);
      continue;
    }
    if (!value) return std::nullopt;
    Fragment& fragment = builder.fragment;
    // Giving a home to one operand may have given one to a result that was computed here too.
    std::erase_if(fragment.kernel.stores, [&](const Store& store) { return !inlining.states[store.memory].pending; });
    root.store.value = *value;
    fragment.kernel.stores.push_back(std::move(root.store));
    fragment.kernel.coalesce();
    fragment.members.push_back(&node);
    return std::move(fragment);
  }
}

}  // namespace weft::jit
