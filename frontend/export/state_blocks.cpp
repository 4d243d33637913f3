#include "frontend/export/state_blocks.h"

#include <algorithm>

#include "frontend/tensors/execute.h"
#include "runtime/library/tensors.h"

namespace weft::frontend {
namespace {

using runtime::library::Reach;

// Keeps the alignment that the elements have in their storage.
constexpr int64_t kStartMultiple = 64;

// Its `data` is null.
runtime::View form_of(const Tensor& tensor) {
  runtime::View view{.dtype = tensor.dtype()};
  for (const Size& size : tensor.sizes()) view.sizes.push_back(size.constant());
  for (const Size& stride : tensor.strides()) view.strides.push_back(stride.constant());
  return view;
}

Reach bytes_of(const Tensor& tensor) {
  const int64_t offset = tensor.layout().offset.constant() * static_cast<int64_t>(size_of(tensor.dtype()));
  return {offset, offset + runtime::library::reach_of(form_of(tensor)).high};
}

bool covers(const Tensor& whole, const Tensor& part) {
  if (whole.dtype() == part.dtype() && whole.layout().same(part.layout())) return true;
  return ir::dense_order(whole.layout()) && bytes_of(whole).low <= bytes_of(part).low &&
         bytes_of(part).high <= bytes_of(whole).high;
}

// Tied weights and views of a tensor that is saved need no saving of their own.
Tensors outermost(const Tensors& tensors) {
  Tensors kept;
  for (const Tensor& tensor : tensors) {
    if (std::ranges::any_of(kept, [&](const Tensor& other) { return covers(other, tensor); })) continue;
    std::erase_if(kept, [&](const Tensor& other) { return covers(tensor, other); });
    kept.push_back(tensor);
  }
  return kept;
}

}  // namespace

StateBlocks::StateBlocks(Survey& survey) : survey_(survey) {
  for (const auto& traced : survey.traces) {
    for (const TracedEntry::Input& input : traced->inputs) {
      const auto is_it = [&](const Tensor& argument) { return argument.geometry().storage == input.storage; };
      if (!(input.is_read || input.is_written) || std::ranges::any_of(traced->arguments, is_it)) continue;
      const auto [number, is_new] = numbers_.try_emplace(input.storage.get(), parts_.size());
      if (is_new) parts_.push_back({.storage = input.storage});
      parts_[number->second].is_written |= input.is_written;
    }
  }
  for (const auto& traced : survey.traces) {
    for (const Tensor& tensor : traced->tensors) {
      const auto number = numbers_.find(tensor.geometry().storage.get());
      if (number != numbers_.end()) parts_[number->second].tensors.push_back(tensor);
    }
  }
  for (Part& part : parts_) add_block(part);
}

void StateBlocks::add_block(Part& part) {
  const Tensors saved = outermost(part.tensors);
  Reach whole = bytes_of(saved[0]);
  for (const Tensor& tensor : saved)
    whole = {std::min(whole.low, bytes_of(tensor).low), std::max(whole.high, bytes_of(tensor).high)};
  // An empty view may start beyond the end of its storage.
  whole.high = std::min<int64_t>(whole.high, static_cast<int64_t>(part.storage->memory.size()));
  part.start = std::min(whole.low, whole.high) / kStartMultiple * kStartMultiple;
  const size_t bytes = whole.high - part.start;
  blocks.push_back({.device = part.storage->device, .bytes = bytes, .is_written = part.is_written});
  contents.push_back({part.storage->data() + part.start, DType::UInt8, {static_cast<int64_t>(bytes)}, {1}, part.storage->device});
  for (const Tensor& tensor : saved) {
    const runtime::View form = form_of(tensor);
    blocks.back().tensors.push_back({unique_name(tensor),
                                     form.dtype,
                                     {form.sizes.begin(), form.sizes.end()},
                                     {form.strides.begin(), form.strides.end()},
                                     bytes_of(tensor).low - part.start});
  }
}

std::string StateBlocks::unique_name(const Tensor& tensor) {
  const StateShape& shape = survey_.shape;
  const auto number = std::ranges::find_if(shape.numbers, [&](const auto& other) { return other.tensor.same_object(tensor); });
  const auto gradient =
      std::ranges::find_if(shape.gradients, [&](const auto& other) { return other.tensor.same_bits(tensor.value()); });
  const std::string path = number != shape.numbers.end()       ? survey_.paths.name_of(number->location)
                           : gradient != shape.gradients.end() ? survey_.paths.name_of(gradient->location)
                                                               : survey_.paths.name_of(tensor.object());
  std::string name = path;
  for (int count = 2; !names_.insert(name).second; ++count) name = fmt::format("{}#{}", path, count);
  return name;
}

runtime::library::Input StateBlocks::place_of(const TracedEntry::Input& input) const {
  const auto number = numbers_.find(input.storage.get());
  if (number == numbers_.end()) return {};
  return {runtime::library::Input::Kind::State, number->second, input.offset - parts_[number->second].start, input.is_written};
}

}  // namespace weft::frontend
