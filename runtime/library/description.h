// All that a built library knows of its script, as plain data. The code that reads it is linked into the same file, so the
// encoding needs no version.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/core/cpu.h"
#include "runtime/plan/plan.h"

namespace weft::runtime::library {

// A tensor of the state, as it is saved.
struct StateTensor {
  std::string name;
  DType dtype = DType::Float32;
  std::vector<int64_t> sizes;
  std::vector<int64_t> strides;
  size_t offset = 0;  // in bytes, within its block
};

// Memory that tensors of the state share. A number is a tensor of one element.
struct StateBlock {
  Device device;
  size_t bytes = 0;
  size_t place = 0;  // of its first contents, among the library's weights
  bool is_written = false;
  std::vector<StateTensor> tensors;
};

inline constexpr int64_t kDynamicSize = -1;

struct Parameter {
  std::string name;  // may be empty
  DType dtype = DType::Float32;
  Device device;
  std::vector<int64_t> sizes;
};

// Where one of a plan's inputs lies.
struct Input {
  enum class Kind : uint8_t { Unused, Argument, State };

  Kind kind = Kind::Unused;
  size_t index = 0;   // of the argument or the block
  size_t offset = 0;  // in bytes
  bool is_written = false;
};

struct DynamicSize {
  size_t argument = 0;
  size_t dim = 0;
  uint32_t slot = 0;
};

// What the trace took for granted of the dynamic sizes.
struct SizeTest {
  uint32_t slot = 0;
  std::vector<DynamicSize> sizes;  // that it depends on
  std::string place;
};

// It is contiguous. Result i is the plan's output i, and the plan's scalar outputs are the results' sizes, in order.
struct Result {
  DType dtype = DType::Float32;
  Device device;
  size_t rank = 0;
};

// One trace of an entry.
struct Variant {
  // See Description::phases.
  int64_t phase = 0;
  int64_t next_phase = 0;
  std::vector<ScalarSlot> initial_slots;
  std::vector<DynamicSize> dynamic_sizes;
  ScalarCode scalar_code;
  std::vector<SizeTest> tests;
  std::vector<uint32_t> scalar_inputs;
  std::vector<Input> inputs;
  std::vector<Result> results;
  plan::Plan plan;                // with no `kernels`
  std::vector<uint32_t> kernels;  // their numbers in the library's table
};

struct Entry {
  std::string name;
  std::vector<Parameter> parameters;
  size_t result_count = 0;
  bool returns_tuple = false;
  std::vector<Variant> variants;  // a call takes the first that fits
};

// A place in the script that a plan names.
struct Source {
  int64_t packed = 0;
  std::string place;  // file:line:column
  std::string check;  // what is wrong when its check fails, where that is known
};

struct Cubin {
  std::string program;
  int architecture = 0;
  std::string code;
};

struct GpuNeed {
  int index = 0;
  int architecture = 0;
};

struct World {
  int rank = 0;
  int size = 1;
  bool communicates = false;
  double timeout_seconds = 0;
  std::vector<std::vector<int>> groups;  // from id 1 on
};

struct Description {
  std::string name;
  VectorLevel vector_level = VectorLevel::Avx2;
  int threads = 0;  // zero for the default
  World world;
  std::vector<GpuNeed> gpus;
  std::vector<Cubin> cubins;
  std::vector<StateBlock> blocks;
  // A `.grad` may be None between some calls and not between others. Each phase names one set of gradients that are there, and a
  // model starts in the first.
  std::vector<int64_t> phases;
  std::vector<Entry> entries;
  std::vector<Source> sources;
};

std::string encode(const Description& description);
Description decode(std::string_view bytes);

// What a library holds besides this runtime. The C file that jit/library/link.cpp writes defines one.
struct Image {
  const char* description;
  size_t description_bytes;
  const std::byte* weights;
  const plan::KernelFunction* kernels;
};

}  // namespace weft::runtime::library
