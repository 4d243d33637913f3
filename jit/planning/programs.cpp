#include "jit/planning/programs.h"

#include <algorithm>
#include <set>

#include "runtime/cuda/primitives.h"

namespace weft::jit {
namespace {

using namespace runtime::plan;
using runtime::View;

class Lister {
 public:
  explicit Lister(const Plan& plan)
      : programs(plan.programs.begin(), plan.programs.end()), plan_(plan), varies_(plan.initial_slots.size()) {
    for (const Slot slot : plan.scalar_inputs) varies_[slot] = true;
    for (const Step& step : plan.steps) {
      if (const auto* read = std::get_if<Read>(&step.action)) varies_[read->slot] = true;
      if (const auto* compute = std::get_if<Compute>(&step.action)) {
        for (const runtime::ScalarInstruction& instruction : compute->code) varies_[instruction.result] = true;
      }
    }
  }

  void add(const Call& call) {
    const auto is_on_gpu = [](const Operand& operand) { return operand.device.type == runtime::DeviceType::Cuda; };
    if (std::ranges::none_of(call.inputs, is_on_gpu) && std::ranges::none_of(call.outputs, is_on_gpu)) return;
    for (std::string& program : runtime::cuda::programs_for(call.operation, views_of(call.inputs), views_of(call.outputs))) {
      programs.insert(std::move(program));
    }
  }

  std::set<std::string> programs;

 private:
  std::vector<View> views_of(const std::vector<Operand>& operands) const {
    const auto number = [&](Slot slot) { return varies_[slot] ? -1 : plan_.initial_slots[slot].integer; };
    std::vector<View> views;
    for (const Operand& operand : operands) {
      View& view = views.emplace_back(View{.dtype = operand.dtype, .device = operand.device});
      std::ranges::transform(operand.sizes, std::back_inserter(view.sizes), number);
      std::ranges::transform(operand.strides, std::back_inserter(view.strides), number);
    }
    return views;
  }

  const Plan& plan_;
  std::vector<bool> varies_;  // for each slot
};

}  // namespace

std::vector<std::string> list_programs(const Plan& plan) {
  if (plan.gpus.empty()) return {};
  Lister lister(plan);
  for (const Step& step : plan.steps) {
    if (const auto* call = std::get_if<Call>(&step.action)) lister.add(*call);
  }
  for (const Undo& undo : plan.undos) lister.add(undo.call);
  return {lister.programs.begin(), lister.programs.end()};
}

}  // namespace weft::jit
