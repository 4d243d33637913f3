// The numbers and addresses of one run of a plan, and the views that its operands stand for.
#pragma once

#include <span>

#include "runtime/plan/plan.h"

namespace weft::runtime::plan {

// The views of one call, kept between runs, and room for the numbers that they repeat.
struct Views {
  std::vector<View> views;
  std::vector<ScalarSlot> numbers;
  size_t input_count = 0;

  std::span<const View> inputs() const { return std::span(views).first(input_count); }
  std::span<const View> outputs() const { return std::span(views).subspan(input_count); }
};

struct Frame {
  explicit Frame(const Plan& plan) : slots(plan.initial_slots), addresses(plan.blocks.size()) {}

  int64_t integer(Slot slot) const { return slots[slot].integer; }
  void bind(const Call& call, Views& views) const;
  // A repeated number is kept in `number`.
  View view(const Operand& operand, ScalarSlot& number) const;
  void append(std::span<const Argument> arguments, std::vector<int64_t>& words) const;
  // Equal words mean equal views.
  void append(const Call& call, std::vector<int64_t>& words) const;

  std::vector<ScalarSlot> slots;
  std::vector<std::byte*> addresses;  // for each block
};

}  // namespace weft::runtime::plan
