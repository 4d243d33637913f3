// Making tensors and running primitives on them: at once, into the graph, or not at all.
#include "frontend/tensors/execute.h"

#include <algorithm>
#include <cstring>

#include "frontend/explain/watcher.h"
#include "frontend/tensors/modes.h"
#include "frontend/tensors/tensor_recorder.h"
#include "lang/values/collector.h"
#include "lang/values/errors.h"
#include "runtime/core/interrupts.h"
#include "runtime/cuda/gpu.h"

namespace weft::frontend {
namespace {

using lang::Error;
using lang::raise;

bool is_meta(Device device) { return device.type == DeviceType::Meta; }

void check_sizes(const Sizes& sizes) {
  for (const Size& size : sizes) {
    if (!ir::expect(size >= 0)) {
      raise(Error::RuntimeError, "Trying to create tensor with negative dimension {}: {}", describe(size), describe(sizes));
    }
  }
}

[[noreturn]] void refuse_size(const Sizes& sizes, DType dtype) {
  raise(Error::MemoryError, "a {} tensor of size {} has more bytes than can be counted", name_of(dtype), describe(sizes));
}

// Counts symbolic sizes as one: the graph checks those when it runs.
int64_t byte_count(const Sizes& sizes, DType dtype) {
  auto bytes = static_cast<int64_t>(size_of(dtype));
  bool empty = false;
  for (const Size& size : sizes) {
    empty |= size.same(0);
    if (size.constant() > 0 && __builtin_mul_overflow(bytes, size.constant(), &bytes)) refuse_size(sizes, dtype);
  }
  return empty ? 0 : bytes;
}

// A cycle of a few objects can hold gigabytes, which the collector cannot see by counting objects.
runtime::Memory take_memory(size_t bytes, Device device) {
  constexpr size_t kSlack = size_t{256} << 20;
  constexpr size_t kUndecided = 0;
  static size_t next_collection = kSlack;
  runtime::Memory memory = runtime::Memory::allocate(bytes, device);
  const size_t in_use = runtime::allocated_bytes();
  if (next_collection == kUndecided) {
    // Only once the garbage is gone, or each collection would leave room for more of it.
    if (!lang::Collector::is_due()) next_collection = in_use + in_use / 2 + kSlack;
  } else if (in_use > next_collection) {
    lang::Collector::request();
    next_collection = kUndecided;
  }
  return memory;
}

// In a trace its storage stands for a new buffer, which the caller must give a producer.
Tensor make_result(ResultType type, Device device) {
  device = resolve(device);
  require_available(device);
  check_sizes(type.layout.sizes);
  const int64_t bytes = byte_count(type.layout.sizes, type.dtype);
  const bool has_memory = !is_meta(device) && tensor_recorder == nullptr;
  Ref<Storage> storage = Storage::create(device, has_memory ? take_memory(bytes, device) : runtime::Memory());
  if (!is_meta(device) && tensor_recorder != nullptr) {
    storage->traced = tensor_recorder->graph().add_buffer(type.dtype, device, type.layout);
  }
  Tensor result = Tensor::with_geometry({std::move(storage), std::move(type.layout), type.dtype});
  if (modes().get(Modes::kInference).as_bool()) result.add_trait(TensorObject::kInference);
  return result;
}

runtime::View view_of(const Geometry& geometry) {
  runtime::View view{.dtype = geometry.dtype};
  for (const Size& size : geometry.layout.sizes) view.sizes.push_back(size.constant());
  for (const Size& stride : geometry.layout.strides) view.strides.push_back(stride.constant());
  if (!geometry.storage) return view;
  view.data = geometry.storage->data() + geometry.layout.offset.constant() * size_of(geometry.dtype);
  view.device = geometry.storage->device;
  return view;
}

// Their work is not bounded by the memory that they use. They fill new memory only, so Ctrl-C may drop them.
bool can_take_long(runtime::Primitive primitive) {
  using enum runtime::Primitive;
  return primitive == Matmul || primitive == GroupedMatmul || primitive == GroupedOuter || primitive == Attention ||
         primitive == AttentionBackward || primitive == Reduce;
}

void compute(const Operation& operation, std::span<const Operand> operands, std::span<const runtime::View> outputs) {
  absl::InlinedVector<runtime::View, 3> inputs;
  absl::InlinedVector<int64_t, 4> numbers(operands.size());
  for (const Operand& operand : operands) {
    runtime::View& view = inputs.emplace_back(view_of(operand.geometry));
    if (operand.geometry.storage) continue;
    view.data = &numbers[inputs.size() - 1];
    if (operand.number.is_float()) {
      runtime::store_float(view.data, view.dtype, operand.number.as_double());
    } else {
      runtime::store_int(view.data, view.dtype, operand.number.slot().integer);
    }
  }
  const auto run = [&] {
    watcher == nullptr ? runtime::run_primitive(operation, inputs, outputs) : watcher->run_primitive(operation, inputs, outputs);
  };
  can_take_long(operation.primitive) ? runtime::run_interruptibly(run) : run();
}

ir::Operand traced_operand(const Operand& operand) {
  const auto& [storage, layout, dtype] = operand.geometry;
  if (!storage) return {.layout = layout, .dtype = dtype, .scalar = operand.number};
  if (storage->traced == nullptr || storage->traced->dtype != dtype) {
    throw std::logic_error("a traced op met memory that the graph does not know under this dtype");
  }
  return {.buffer = storage->traced,
          .layout = {layout.sizes, layout.strides, layout.offset - storage->traced_origin},
          .dtype = dtype};
}

ir::Node traced_node(const Operation& operation, std::span<const Operand> operands) {
  ir::Node node{.operation = operation};
  for (const Operand& operand : operands) node.operands.push_back(traced_operand(operand));
  return node;
}

void check_devices(std::span<const Operand> operands, Device device) {
  for (const Operand& operand : operands) {
    if (operand.geometry.storage && is_meta(operand.geometry.storage->device) && !is_meta(device)) {
      raise(Error::NotImplementedError, "Cannot copy out of meta tensor; no data!");
    }
  }
}

// A GPU's eager kernels take one element of the host's by value.
bool is_stranger(const Operand& operand, Device device) {
  const auto& [storage, layout, dtype] = operand.geometry;
  if (!storage || storage->device == device) return false;
  const bool is_one_element = std::ranges::all_of(layout.strides, [](const Size& stride) { return stride.same(0); });
  return tensor_recorder != nullptr || storage->device.type != DeviceType::Cpu || !is_one_element;
}

// What is broadcast crosses once.
Operand transferred(Operand operand, Device device) {
  const Layout wanted = operand.geometry.layout;
  Layout& layout = operand.geometry.layout;
  for (int d = 0; d < layout.rank(); ++d) {
    if (layout.strides[d].same(0)) layout.sizes[d] = min(layout.sizes[d], 1);
  }
  Operand copy = run({.primitive = Primitive::Transfer}, {&operand, 1}, {dense_like(layout), operand.geometry.dtype}, device);
  for (int d = 0; d < layout.rank(); ++d) {
    if (wanted.strides[d].same(0)) copy.geometry.layout.strides[d] = 0;
  }
  copy.geometry.layout.sizes = wanted.sizes;
  return copy;
}

// The operands with those from other devices brought over, if there are any.
std::optional<std::vector<Operand>> gather_on(Device device, std::span<const Operand> operands) {
  if (std::ranges::none_of(operands, [&](const Operand& operand) { return is_stranger(operand, device); })) return std::nullopt;
  std::vector<Operand> gathered;
  for (const Operand& operand : operands)
    gathered.push_back(is_stranger(operand, device) ? transferred(operand, device) : operand);
  return gathered;
}

bool only_moves(const Operation& operation, std::span<const Operand> operands, std::span<const Tensor> results) {
  return operation.primitive == Primitive::Pointwise && operation.function == Function::Copy &&
         is_stranger(operands[0], results[0].device()) && operands[0].geometry.dtype == results[0].dtype();
}

void run_on(const Operation& operation, std::span<const Operand> operands, std::span<const Tensor> results, Device device) {
  check_devices(operands, device);
  if (is_meta(device)) return;
  if (only_moves(operation, operands, results)) return run_on({.primitive = Primitive::Transfer}, operands, results, device);
  const auto gathered = operation.primitive == Primitive::Transfer ? std::nullopt : gather_on(resolve(device), operands);
  if (gathered) operands = *gathered;
  if (tensor_recorder != nullptr) {
    ir::Node node = traced_node(operation, operands);
    for (const Tensor& result : results) node.results.push_back(result.geometry().storage->traced);
    tensor_recorder->record(std::move(node));
  } else if (operation.primitive != Primitive::Empty) {
    absl::InlinedVector<runtime::View, 1> outputs;
    for (const Tensor& result : results) outputs.push_back(view_of(result.geometry()));
    compute(operation, operands, outputs);
  }
}

bool overlaps(const Operation& operation, const Geometry& operand, const Geometry& target) {
  return operand.storage == target.storage && !(operation.primitive == Primitive::Write && operand.layout.same(target.layout));
}

Tensor contiguous_copy(const Operand& operand) {
  const auto& [storage, layout, dtype] = operand.geometry;
  return run({.primitive = Primitive::Pointwise}, {&operand, 1}, {ir::contiguous_layout(layout.sizes), dtype}, storage->device);
}

void require_data(const Tensor& tensor) {
  if (is_meta(tensor.device())) raise(Error::RuntimeError, "a tensor on the meta device has no data to read");
}

Scalar read_element(const Tensor& tensor, ir::Interval range) {
  if (tensor.is_number()) return tensor.number();
  if (!ir::expect(equal(tensor.element_count(), 1))) {
    raise(Error::RuntimeError, "a Tensor with {} elements cannot be converted to Scalar", describe(tensor.element_count()));
  }
  require_data(tensor);
  const DType dtype = tensor.dtype();
  if (tensor_recorder == nullptr) {
    const runtime::cuda::HostCopy copy(view_of(tensor.geometry()));
    const void* element = copy.view.data;
    if (tensor.is_floating()) return runtime::load_float(element, dtype);
    return dtype == DType::Bool ? Scalar(runtime::load_int(element, dtype) != 0) : Scalar(runtime::load_int(element, dtype));
  }
  using ir::ScalarType;
  const ScalarType type = tensor.is_floating() ? ScalarType::Float : (dtype == DType::Bool ? ScalarType::Bool : ScalarType::Int);
  ir::Graph& graph = tensor_recorder->graph();
  const Scalar symbol = graph.pool->data_symbol(fmt::format("u{}", graph.nodes.size()), type, range);
  const Operand element(tensor, {.offset = tensor.layout().offset});
  tensor_recorder->record({.kind = ir::NodeKind::Item, .operands = {traced_operand(element)}, .scalar = symbol});
  return symbol;
}

}  // namespace

Operand::Operand(const Tensor& tensor) : geometry(tensor.geometry()), number(tensor.number()) {}

Operand::Operand(const Tensor& tensor, Layout layout)
    : geometry{tensor.geometry().storage, std::move(layout), tensor.dtype()}, number(tensor.number()) {}

Operand::Operand(const Scalar& number, DType dtype, const Sizes& sizes)
    : geometry{nullptr, {sizes, Sizes(sizes.size()), 0}, dtype}, number(number) {}

Tensor run(const Operation& operation, std::span<const Operand> operands, ResultType result, Device device) {
  Tensor made = make_result(std::move(result), device);
  run_on(operation, operands, {&made, 1}, device);
  return made;
}

Tensors run(const Operation& operation, std::span<const Operand> operands, std::span<const ResultType> results, Device device) {
  Tensors made;
  for (const ResultType& result : results) made.push_back(make_result(result, device));
  run_on(operation, operands, made, device);
  return made;
}

void run_into(const Operation& operation, std::span<const Operand> operands, const Operand& target) {
  Storage& storage = *target.geometry.storage;
  check_devices(operands, storage.device);
  if (is_meta(storage.device)) return;
  const auto gathered = gather_on(storage.device, operands);
  if (gathered) operands = *gathered;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!overlaps(operation, operands[i].geometry, target.geometry)) continue;
    std::vector<Operand> apart(operands.begin(), operands.end());
    apart[i] = contiguous_copy(operands[i]);
    run_into(operation, apart, target);
    return;
  }
  if (tensor_recorder == nullptr) {
    compute(operation, operands, std::array{view_of(target.geometry)});
    return;
  }
  ir::Node node = traced_node(operation, operands);
  node.target = traced_operand(target);
  ir::Buffer* next = tensor_recorder->graph().add_buffer(storage.traced->dtype, storage.device, storage.traced->layout);
  node.results.push_back(next);
  tensor_recorder->record(std::move(node));
  storage.traced = next;
}

Tensor allocate(const Sizes& sizes, DType dtype, Device device) {
  check_sizes(sizes);
  byte_count(sizes, dtype);
  return allocate({ir::contiguous_layout(sizes), dtype}, device);
}

Tensor allocate(ResultType type, Device device) { return run({.primitive = Primitive::Empty}, {}, std::move(type), device); }

Tensor from_bytes(std::string bytes, const Sizes& sizes, DType dtype, Device device) {
  Tensor tensor = make_result({ir::contiguous_layout(sizes), dtype}, device);
  const Storage& storage = *tensor.geometry().storage;
  if (storage.traced != nullptr) {
    tensor_recorder->record(
        {.kind = ir::NodeKind::Literal, .results = {storage.traced}, .bytes = std::make_shared<std::string>(std::move(bytes))});
  } else if (device.type == DeviceType::Cuda) {
    runtime::cuda::gpu(storage.device.index).upload(storage.memory.data(), bytes.data(), bytes.size());
  } else if (!is_meta(device) && !bytes.empty()) {
    std::memcpy(storage.memory.data(), bytes.data(), bytes.size());
  }
  return tensor;
}

Tensor from_memory(runtime::Memory memory, const Sizes& sizes, DType dtype) {
  return Tensor::with_geometry({Storage::create({}, std::move(memory)), ir::contiguous_layout(sizes), dtype});
}

Tensor alias(const Tensor& tensor) { return alias(tensor, tensor.layout()); }

Tensor alias(const Tensor& tensor, Layout layout) {
  if (tensor.is_number()) return tensor;
  Tensor other = Tensor::with_geometry({tensor.geometry().storage, std::move(layout), tensor.dtype()});
  for (const auto trait : {TensorObject::kInference, TensorObject::kUnversioned}) {
    if (tensor.has_trait(trait)) other.add_trait(trait);
  }
  return other;
}

Scalar read_item(const Tensor& tensor) { return read_element(tensor, {}); }

Size read_count(const Tensor& tensor) { return read_element(tensor, {.low = 0}).as_size(); }

runtime::View data_view(const Tensor& tensor, const char* use) {
  require_data(tensor);
  if (tensor_recorder != nullptr) tensor_recorder->break_for_data(use);
  return view_of(tensor.geometry());
}

runtime::cuda::HostCopy host_copy(const Tensor& tensor, const char* use) {
  return runtime::cuda::HostCopy(data_view(tensor, use));
}

bool check_all(const Tensor& condition) {
  if (condition.is_number()) return ir::expect(condition.number().as_condition());
  try {
    run_on({.primitive = Primitive::Check}, std::array{Operand(condition)}, {}, condition.device());
  } catch (const runtime::CheckFailure&) {
    return false;
  }
  return true;
}

Device common_device(std::span<const Tensor> tensors) {
  std::optional<Device> common;
  for (const Tensor& tensor : tensors) {
    if (!tensor.defined() || (tensor.rank() == 0 && tensor.device().type == DeviceType::Cpu)) continue;
    if (common && *common != tensor.device()) {
      raise(Error::RuntimeError, "Expected all tensors to be on the same device, but found at least two devices, {} and {}",
            to_string(*common), to_string(tensor.device()));
    }
    common = tensor.device();
  }
  return common.value_or(Device());
}

void require_available(Device device) {
  if (device.type != DeviceType::Cuda) return;
  try {
    runtime::cuda::gpu(resolve(device).index);
  } catch (const runtime::cuda::CudaError& error) {
    lang::raise_message(lang::error_class(Error::RuntimeError), error.what());
  }
}

std::string to_string(Device device) {
  static constexpr std::array kNames{"cpu", "cuda", "meta"};
  const char* name = kNames[static_cast<size_t>(device.type)];
  return device.index < 0 ? name : fmt::format("{}:{}", name, static_cast<int>(device.index));
}

}  // namespace weft::frontend
