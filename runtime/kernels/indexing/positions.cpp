// Kernels that make and check positions.
#include <algorithm>

#include "runtime/core/threads.h"
#include "runtime/kernels/kernels.h"
#include "runtime/kernels/loops/nest.h"

namespace weft::runtime::kernels {
namespace {

// In row-major order.
template <typename T, typename Visitor>
void for_each_element(const View& view, Visitor visit) {
  if (view.element_count() == 0) return;
  Nest outer(std::array{&view}, view.rank());
  const Axis inner = outer.take();
  for (int64_t line = 0, lines = outer.count(); line < lines; ++line) {
    T* first = static_cast<T*>(view.data) + outer.offsets_of(line)[0];
    for (int64_t i = 0; i < inner.size; ++i) visit(first[i * inner.strides[0]]);
  }
}

}  // namespace

void iota(const View& out) {
  auto* const data = static_cast<int64_t*>(out.data);
  parallel_for(out.sizes[0], kElementsPerTask, [&](int64_t begin, int64_t end) {
    const int64_t stride = out.strides[0];
    for (int64_t i = begin; i < end; ++i) data[i * stride] = i;
  });
}

void nonzero(const View& mask, const View& out) {
  const auto* flags = static_cast<const uint8_t*>(mask.data);
  auto* positions = static_cast<int64_t*>(out.data);
  const int64_t length = mask.sizes[0], mask_stride = mask.strides[0];
  const int64_t count = out.sizes[0], out_stride = out.strides[0];
  // It stores every position and moves on only after a true one, because a branch on the mask would be mispredicted.
  for (int64_t i = 0, found = 0; i < length && found < count; ++i) {
    positions[found * out_stride] = i;
    found += flags[i * mask_stride] != 0 ? 1 : 0;
  }
}

void check(const View& condition) {
  for_each_element<const uint8_t>(condition, [](uint8_t holds) {
    if (holds == 0) throw CheckFailure{};
  });
}

void check_index(bool wrap, const View& index, int64_t size, const View& out) {
  copy(index, out);
  for_each_element<int64_t>(out, [=](int64_t& position) {
    const int64_t wrapped = wrap && position < 0 ? position + size : position;
    if (wrapped < 0 || wrapped >= size) throw CheckFailure{position};
    position = wrapped;
  });
}

}  // namespace weft::runtime::kernels
