#include "runtime/plan/frame.h"

namespace weft::runtime::plan {
namespace {

void shape(const Frame& frame, const Operand& operand, View& view) {
  view.dtype = operand.dtype;
  view.device = operand.device;
  view.sizes.resize(operand.sizes.size());
  view.strides.resize(operand.sizes.size());
  for (size_t d = 0; d < operand.sizes.size(); ++d) {
    view.sizes[d] = frame.integer(operand.sizes[d]);
    view.strides[d] = frame.integer(operand.strides[d]);
  }
}

void* address(const Frame& frame, const Operand& operand, ScalarSlot& number) {
  switch (operand.kind) {
    case Operand::Kind::View:
      return frame.addresses[operand.block] + (frame.integer(operand.start) * static_cast<int64_t>(size_of(operand.dtype)));
    case Operand::Kind::Integer:
      store_int(&number, operand.dtype, frame.integer(operand.start));
      break;
    case Operand::Kind::Real:
      store_float(&number, operand.dtype, frame.slots[operand.start].real);
      break;
  }
  return &number;
}

}  // namespace

void Frame::bind(const Call& call, Views& views) const {
  views.input_count = call.inputs.size();
  const size_t count = views.input_count + call.outputs.size();
  const bool is_shaped = call.is_static && !views.views.empty();
  views.views.resize(count);
  views.numbers.resize(count);
  for (size_t i = 0; i < count; ++i) {
    const Operand& operand = i < views.input_count ? call.inputs[i] : call.outputs[i - views.input_count];
    if (!is_shaped) shape(*this, operand, views.views[i]);
    views.views[i].data = address(*this, operand, views.numbers[i]);
  }
}

View Frame::view(const Operand& operand, ScalarSlot& number) const {
  View result{.data = address(*this, operand, number)};
  shape(*this, operand, result);
  return result;
}

void Frame::append(std::span<const Argument> arguments, std::vector<int64_t>& words) const {
  for (const Argument& argument : arguments) {
    words.push_back(reinterpret_cast<intptr_t>(addresses[argument.block]) + integer(argument.slot));
  }
}

void Frame::append(const Call& call, std::vector<int64_t>& words) const {
  for (const std::vector<Operand>* operands : {&call.inputs, &call.outputs}) {
    for (const Operand& operand : *operands) {
      words.insert(words.end(), {reinterpret_cast<intptr_t>(addresses[operand.block]), integer(operand.start)});
      for (size_t d = 0; !call.is_static && d < operand.sizes.size(); ++d) {
        words.insert(words.end(), {integer(operand.sizes[d]), integer(operand.strides[d])});
      }
    }
  }
}

}  // namespace weft::runtime::plan
