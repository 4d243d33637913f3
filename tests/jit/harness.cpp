// The graph builder, and the eager reference.
#include "tests/jit/harness.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

#include "ir/graph/uses.h"
#include "ir/symbolic/scalar_compiler.h"
#include "jit/cache/cubin_cache.h"
#include "runtime/cuda/gpu.h"
#include "runtime/cuda/programs.h"

namespace weft::jit::testing {
namespace {

using Bytes = std::vector<std::byte>;

struct Run {
  std::vector<runtime::ScalarSlot> symbols;
  std::vector<Bytes> inputs_before;
  std::vector<Bytes> inputs;
  std::vector<Bytes> outputs;
  bool succeeded = true;
};

class Reference {
 public:
  Reference(const ir::Graph& graph, const std::vector<int64_t>& symbols) : graph_(graph) {
    for (const int64_t value : symbols) run_.symbols.push_back({value});
  }

  Run run(const std::vector<Filler>& fillers) {
    for (size_t i = 0; i < fillers.size(); ++i) {
      const ir::Buffer* input = graph_.inputs[i];
      Bytes& bytes = allocate(input);
      const size_t size = size_of(input->dtype);
      for (size_t k = 0; k * size < bytes.size(); ++k) runtime::store_float(&bytes[k * size], input->dtype, fillers[i](k));
      run_.inputs_before.push_back(bytes);
    }
    try {
      for (const ir::Node* node : graph_.nodes) perform(*node);
    } catch (const runtime::CheckFailure&) {
      run_.succeeded = false;
      run_.inputs = run_.inputs_before;
      return run_;
    }
    for (const ir::Buffer* input : graph_.inputs) run_.inputs.push_back(*memory_[input]);
    for (const ir::Buffer* output : graph_.outputs) run_.outputs.push_back(*memory_[output]);
    return run_;
  }

 private:
  runtime::ScalarSlot evaluate(const Scalar& scalar) const {
    if (scalar.is_constant()) return scalar.slot();
    ir::ScalarCompiler compiler;
    for (const Scalar& symbol : graph_.scalar_inputs) compiler.declare(symbol.expression());
    runtime::ScalarCode code;
    const uint32_t result = compiler.compile(scalar, code);
    std::vector<runtime::ScalarSlot> slots = compiler.initial_slots();
    std::ranges::copy(run_.symbols, slots.begin());
    EXPECT_TRUE(run_scalar_code(code, slots.data()));
    return slots[result];
  }

  Bytes& allocate(const ir::Buffer* buffer) {
    const int64_t count = evaluate(ir::element_count(buffer->layout.sizes)).integer;
    return *(memory_[buffer] = std::make_shared<Bytes>(count * size_of(buffer->dtype)));
  }

  runtime::View view(const ir::Operand& operand) {
    runtime::View view{.dtype = operand.dtype};
    for (const Size& size : operand.layout.sizes) view.sizes.push_back(evaluate(size).integer);
    for (const Size& stride : operand.layout.strides) view.strides.push_back(evaluate(stride).integer);
    if (!operand.is_scalar()) {
      Bytes& bytes = *memory_[operand.buffer];
      view.data = bytes.data() + (bytes.empty() ? 0 : evaluate(operand.layout.offset).integer * size_of(operand.dtype));
      return view;
    }
    view.data = &numbers_.emplace_back();
    const runtime::ScalarSlot number = evaluate(operand.scalar);
    operand.scalar.is_float() ? store_float(view.data, view.dtype, number.real)
                              : store_int(view.data, view.dtype, number.integer);
    return view;
  }

  void perform(const ir::Node& node) {
    std::vector<runtime::View> inputs, outputs;
    for (const ir::Operand& operand : node.operands) inputs.push_back(view(operand));
    for (ir::Buffer* result : node.results) {
      if (node.stores_in_place()) {
        memory_[result] = memory_[node.target.buffer];
      } else {
        allocate(result);
      }
      outputs.push_back(view(node.stores_in_place() ? node.target : ir::whole(result)));
    }
    // In a world of one, a sum over the ranks is a copy.
    run_primitive(node.is(Primitive::Collective) ? runtime::Operation{.primitive = Primitive::Write} : node.operation, inputs,
                  outputs);
  }

  const ir::Graph& graph_;
  Run run_;
  std::map<const ir::Buffer*, std::shared_ptr<Bytes>> memory_;
  std::deque<int64_t> numbers_;
};

bool agree(const std::byte* expected, const std::byte* actual, DType dtype, double ulps) {
  if (!is_floating(dtype)) return std::memcmp(expected, actual, size_of(dtype)) == 0;
  const double want = load_float(expected, dtype), got = load_float(actual, dtype);
  if (want == got || (std::isnan(want) && std::isnan(got))) return true;
  const std::map<DType, std::pair<double, double>> unit_and_least{{DType::Float16, {0x1p-10, 0x1p-24}},
                                                                  {DType::BFloat16, {0x1p-7, 0x1p-133}},
                                                                  {DType::Float32, {0x1p-23, 0x1p-149}},
                                                                  {DType::Float64, {0x1p-52, 0x1p-1074}}};
  const auto [unit, least] = unit_and_least.at(dtype);
  return std::isfinite(want) && std::abs(want - got) <= ulps * std::max(unit * std::abs(want), least);
}

void expect_same(const Bytes& expected, const std::byte* actual, DType dtype, double ulps, const std::string& what) {
  for (size_t at = 0; at < expected.size(); at += size_of(dtype)) {
    if (std::memcmp(&expected[at], actual + at, size_of(dtype)) == 0 || agree(&expected[at], actual + at, dtype, ulps)) continue;
    FAIL() << what << ", element " << at / size_of(dtype) << ": expected "
           << ::testing::PrintToString(load_float(&expected[at], dtype)) << ", got "
           << ::testing::PrintToString(load_float(actual + at, dtype));
  }
}

runtime::Memory place(const Bytes& bytes) {
  runtime::Memory memory = runtime::Memory::allocate(bytes.size(), tested_device());
  if (is_testing_gpu()) {
    runtime::cuda::gpu(0).upload(memory.data(), bytes.data(), bytes.size());
  } else {
    std::ranges::copy(bytes, memory.data());
  }
  return memory;
}

Bytes fetch(const runtime::Memory& memory) {
  if (!is_testing_gpu()) return {memory.data(), memory.data() + memory.size()};
  Bytes bytes(memory.size());
  runtime::cuda::gpu(0).download(bytes.data(), memory.data(), bytes.size());
  return bytes;
}

}  // namespace

bool is_testing_gpu() {
  const char* device = std::getenv("WEFT_TEST_DEVICE");
  return device != nullptr && std::string_view(device) == "cuda";
}

runtime::Device tested_device() { return is_testing_gpu() ? runtime::Device{runtime::DeviceType::Cuda, 0} : runtime::Device(); }

Tensor Tensor::transpose(int a, int b) const {
  Tensor result = *this;
  std::swap(result.layout.sizes[a], result.layout.sizes[b]);
  std::swap(result.layout.strides[a], result.layout.strides[b]);
  return result;
}

Tensor Tensor::slice(int dimension, const Size& start, const Size& count, int64_t step) const {
  Tensor result = *this;
  result.layout.offset += start * layout.strides[dimension];
  result.layout.sizes[dimension] = count;
  result.layout.strides[dimension] *= step;
  return result;
}

Tensor Tensor::expand(const Sizes& wanted) const {
  Tensor result = *this;
  result.layout.sizes = wanted;
  result.layout.strides.assign(wanted.size(), 0);
  for (int d = 0, shift = result.rank() - rank(); d < rank(); ++d) {
    if (sizes()[d].same(wanted[d + shift])) result.layout.strides[d + shift] = layout.strides[d];
  }
  return result;
}

Size Program::symbol(int64_t hint) {
  const std::string name = "s" + std::to_string(graph_.scalar_inputs.size());
  return graph_.scalar_inputs.emplace_back(graph_.pool->input_symbol(name, hint, {.low = 0})).as_size();
}

Tensor Program::adopt(ir::Buffer* buffer) {
  storages_.push_back(buffer);
  return {static_cast<int>(storages_.size()) - 1, buffer->layout, buffer->dtype};
}

Tensor Program::input(DType dtype, const Sizes& sizes, Filler filler) {
  fillers_.push_back(std::move(filler));
  return adopt(graph_.inputs.emplace_back(graph_.add_buffer(dtype, tested_device(), ir::contiguous_layout(sizes))));
}

Tensor Program::number(const Scalar& value, DType dtype, const Sizes& sizes) {
  return Tensor{.dtype = dtype, .scalar = value}.expand(sizes);
}

ir::Operand Program::operand(const Tensor& tensor) const {
  return {tensor.storage < 0 ? nullptr : storages_[tensor.storage], tensor.layout, tensor.dtype, tensor.scalar};
}

std::vector<ir::Operand> Program::operands(const std::vector<Tensor>& tensors) const {
  std::vector<ir::Operand> result;
  for (const Tensor& tensor : tensors) result.push_back(operand(tensor));
  return result;
}

Tensor Program::add(const runtime::Operation& operation, const std::vector<Tensor>& inputs, DType dtype, const Layout& layout) {
  ir::Buffer* result = graph_.add_buffer(dtype, tested_device(), layout);
  graph_.add_node({.operation = operation, .operands = operands(inputs), .results = {result}, .source = result->id});
  return adopt(result);
}

Tensor Program::apply(Function function, std::vector<Tensor> inputs, std::optional<DType> dtype) {
  const Layout layout = ir::dense_layout(inputs[0].sizes(), ir::stride_order(inputs[0].layout));
  for (Tensor& tensor : inputs) tensor = tensor.expand(layout.sizes);
  const DType natural = is_comparison(function) ? DType::Bool : inputs.back().dtype;
  return add({.primitive = Primitive::Pointwise, .function = function}, inputs, dtype.value_or(natural), layout);
}

Tensor Program::reduce(Reduction reduction, const Tensor& x, uint32_t dimensions) {
  Sizes sizes = x.sizes();
  for (int d = 0; d < x.rank(); ++d) {
    if ((dimensions >> d) & 1) sizes[d] = 1;
  }
  const runtime::Operation operation{.primitive = Primitive::Reduce, .reduction = reduction, .dimensions = dimensions};
  return add(operation, {x}, reduction >= Reduction::ArgMax ? DType::Int64 : x.dtype, ir::contiguous_layout(sizes));
}

void Program::store(const runtime::Operation& operation, const Tensor& target, const std::vector<Tensor>& inputs) {
  ir::Buffer* result = graph_.add_buffer(target.dtype, tested_device(), storages_[target.storage]->layout);
  graph_.add_node({.operation = operation, .operands = operands(inputs), .target = operand(target), .results = {result}});
  storages_[target.storage] = result;
}

void Program::check(const Tensor& condition) {
  graph_.add_node({.operation = {.primitive = Primitive::Check}, .operands = {operand(condition)}});
}

void Program::output(const Tensor& tensor) {
  if (std::ranges::find(outputs_, tensor.storage) == outputs_.end()) outputs_.push_back(tensor.storage);
}

int Program::expect_agreement(const std::vector<std::vector<int64_t>>& calls, double ulps, bool verify) {
  ir::BufferMap<ir::Uses> uses = ir::find_uses(graph_);
  for (const int storage : outputs_) {
    if (!uses[storages_[storage]].in_input()) graph_.outputs.push_back(storages_[storage]);
  }
  std::vector<Run> runs;
  for (const std::vector<int64_t>& symbols : calls) runs.push_back(Reference(graph_, symbols).run(fillers_));
  runtime::cuda::cubin_source = obtain_cubin;
  const std::unique_ptr<CompiledGraph> compiled = compile(graph_, {.verify = verify});
  for (Run& run : runs) {
    SCOPED_TRACE("call " + std::to_string(&run - runs.data()));
    std::vector<std::byte*> inputs;
    std::vector<runtime::Memory> placed;
    for (const Bytes& input : run.inputs_before) inputs.push_back(placed.emplace_back(place(input)).data());
    std::vector<runtime::Memory> outputs(graph_.outputs.size());
    try {
      EXPECT_EQ(compiled->run({inputs, run.symbols, outputs, {}}), run.succeeded);
    } catch (const VerificationFailure& failure) {
      ADD_FAILURE() << "verify failed at buffer " << failure.source << ": " << failure.message;
      break;
    }
    if (::testing::Test::HasFailure()) break;
    for (size_t i = 0; i < inputs.size(); ++i) {
      expect_same(run.inputs[i], fetch(placed[i]).data(), graph_.inputs[i]->dtype, ulps,
                  "input %" + std::to_string(graph_.inputs[i]->id));
    }
    for (size_t i = 0; i < run.outputs.size(); ++i) {
      EXPECT_EQ(outputs[i].size(), run.outputs[i].size());
      expect_same(run.outputs[i], fetch(outputs[i]).data(), graph_.outputs[i]->dtype, ulps,
                  "output %" + std::to_string(graph_.outputs[i]->id));
    }
  }
  return compiled->kernel_count();
}

}  // namespace weft::jit::testing
