// Transfer. The source is packed into the result's layout on its own device, and then moves as one block.
#include "runtime/cuda/kernels/copies.h"
#include "runtime/cuda/kernels/families.h"

namespace weft::runtime::cuda {
namespace {

bool is_on_gpu(const View& view) { return view.device.type == DeviceType::Cuda; }
size_t bytes_of(const View& view) { return view.element_count() * size_of(view.dtype); }

bool have_one_layout(const View& a, const View& b) {
  for (size_t d = 0; d < a.rank(); ++d) {
    if (a.sizes[d] != 1 && a.strides[d] != b.strides[d]) return false;
  }
  return true;
}

View laid_out_as(const View& model, void* data, Device device) { return {data, model.dtype, model.sizes, model.strides, device}; }

void download(const View& from, const View& to) {
  Gpu& source = gpu(from.device.index);
  if (have_one_layout(from, to)) return source.download(to.data, from.data, bytes_of(to));
  const Scratch packed(source, bytes_of(to));
  enqueue_copy(source, from, laid_out_as(to, packed.data(), from.device));
  source.download(to.data, packed.data(), bytes_of(to));
}

void upload(const View& from, const View& to) {
  Gpu& target = gpu(to.device.index);
  if (!is_on_gpu(from) && have_one_layout(from, to)) return target.upload(to.data, from.data, bytes_of(to));
  const Memory memory = Memory::allocate(bytes_of(to));
  const View packed = laid_out_as(to, memory.data(), {});
  runtime::run_primitive({.primitive = Primitive::Transfer}, {&from, 1}, {&packed, 1});
  target.upload(to.data, packed.data, bytes_of(to));
}

}  // namespace

void transfer(const View& from, const View& to) {
  if (to.element_count() == 0) return;
  if (from.device == to.device) return enqueue_copy(gpu(to.device.index), from, to);
  return is_on_gpu(to) ? upload(from, to) : download(from, to);
}

std::vector<std::string> transfer_programs(const View& from) {
  if (!is_on_gpu(from)) return {};
  return {copy_program(from.dtype, from.dtype)};
}

}  // namespace weft::runtime::cuda
