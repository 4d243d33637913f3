#include "jit/planning/confirmation.h"

#include <algorithm>

namespace weft::jit {
namespace {

using runtime::Primitive;

bool indexes_by_data(const Step& step) {
  if (step.node == nullptr) {
    return std::ranges::any_of(step.kernel.values, [](const Value& value) { return !value.index.lookups.empty(); });
  }
  // A GPU's grouped products clamp their `ends`, and the CPU's do not.
  const bool is_grouped = step.node->is(Primitive::GroupedMatmul) || step.node->is(Primitive::GroupedOuter);
  return step.node->is(Primitive::Gather) || step.node->is(Primitive::Scatter) ||
         (is_grouped && step.node->results[0]->device.type == runtime::DeviceType::Cpu);
}

bool is_check_on_gpu(const ir::Node& node) {
  if (node.kind != ir::NodeKind::Primitive || !is_check(node.operation)) return false;
  const ir::Buffer* placed = node.results.empty() ? node.operands[0].buffer : node.results[0];
  return placed != nullptr && placed->device.type == runtime::DeviceType::Cuda;
}

// A bad index becomes zero, which is in bounds unless there are no elements.
bool yields_safe_indices(const ir::Node& node) {
  return node.is(Primitive::CheckIndex) && node.operands[1].is_scalar() && ir::known(node.operands[1].scalar.as_size() > 0);
}

}  // namespace

bool Confirmation::is_due_before(const Step& step, bool is_final) const {
  const bool reads_data = step.node != nullptr && step.node->kind == ir::NodeKind::Item;
  return is_outstanding_ && (is_final || reads_data || step.is_start() || (guards_indices_ && indexes_by_data(step)));
}

void Confirmation::note(const Step& step) {
  if (step.node == nullptr || !is_check_on_gpu(*step.node)) return;
  is_outstanding_ = true;
  guards_indices_ = guards_indices_ || !yields_safe_indices(*step.node);
}

}  // namespace weft::jit
