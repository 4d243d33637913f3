// The loop form: what one generated kernel computes, whatever the target.
//
// A kernel ranges over its dimensions, listed as they lie in memory. The outer ones pick a row, and rows run in parallel. Within
// a row, passes over the inner ones reduce and store. A value is an expression of the position, and is computed in the outermost
// loop in which that is possible.
#pragma once

#include <string>
#include <vector>

#include "ir/graph/graph.h"

namespace weft::jit {

using ir::Size;
using runtime::DType;
using runtime::Function;
using runtime::Reduction;

using ValueId = int;

// The most terms that one float32 accumulator takes. Longer sums are kept in float64, so that they do not stall.
inline constexpr int64_t kLongestFloatSum = 2048;

// A term of an index that comes from data: `stride` times a value that lies in [0, range).
struct Lookup {
  ValueId value = 0;
  Size stride;
  Size range;
};

// The offset, plus each dimension's position times its stride, plus the lookups.
struct Index {
  Size offset;
  ir::Sizes strides;
  absl::InlinedVector<Lookup, 1> lookups;

  bool same(const Index& other) const;
  // Follows `Kernel::split`.
  void split(int dimension, const Size& inner_size);
};

enum class ValueKind : uint8_t {
  Scalar,    // `scalar`, converted to the dtype
  Position,  // `index` itself
  Load,      // the element of `memory` at `index`
  Apply,     // `function` of the operands
  Reduce,    // `reduction` of the operand over all inner dimensions
};

struct Value {
  ValueKind kind = ValueKind::Scalar;
  DType dtype = DType::Float32;
  Function function = Function::Copy;
  Reduction reduction = Reduction::Sum;
  // A product that nothing but one sum sees. Only such a one may stay unrounded: in max(a * b) - a * b it must not.
  bool contracts = false;
  absl::InlinedVector<ValueId, 3> operands;
  const ir::Buffer* memory = nullptr;
  Index index;
  ir::Scalar scalar;

  bool has_index() const { return kind == ValueKind::Position || kind == ValueKind::Load; }

  // Visits the operands and the lookups.
  template <typename Self, typename Visit>
  static void for_each_input(Self& value, const Visit& visit) {
    for (auto& operand : value.operands) visit(operand);
    for (auto& lookup : value.index.lookups) visit(lookup.value);
  }
};

enum class StoreKind : uint8_t {
  Assign,
  // These reduce across rows. Each chunk of rows has partial results of its own, which a later kernel combines.
  Total,    // to one number
  Columns,  // to one number for each inner position
};

struct Store {
  StoreKind kind = StoreKind::Assign;
  const ir::Buffer* memory = nullptr;
  Index index;
  ValueId value = 0;
  bool per_row = false;   // once a row, not once an element
  bool in_place = false;  // over contents that the kernel may also read
  Reduction reduction = Reduction::Sum;
  Size chunk_stride;                 // from one chunk's partial results to the next
  const ir::Node* origin = nullptr;  // whose result it stores
  const ir::Node* finish = nullptr;  // which reads the partial results
};

struct Dimension {
  Size size;
  bool inner = false;
  int64_t tile = 0;  // if set, an inner dimension is cut into pieces of this length, and each row has one of them
};

struct Kernel {
  runtime::Device device;
  absl::InlinedVector<Dimension, 4> dimensions;
  // False until something settles which dimensions are inner.
  bool has_rows = false;
  // Set where a store reduces across rows. It depends on sizes alone, so that sums do not vary with the thread count.
  std::optional<Size> chunks;
  std::vector<Value> values;  // each after its inputs
  std::vector<Store> stores;

  int rank() const { return static_cast<int>(dimensions.size()); }
  ir::Sizes sizes() const;
  // Whether neighbours in memory belong to different rows.
  bool rows_are_adjacent() const { return has_rows && !dimensions.empty() && !dimensions.back().inner; }

  // Returns an equal value if there is one.
  ValueId add(Value value);
  // Makes two of one dimension, the second of `inner_size`, which must divide its size.
  void split(int dimension, const Size& inner_size);
  // Makes it the last dimension.
  void move_last(int dimension);
  // Makes one of any neighbouring dimensions that every index walks as one.
  void coalesce();
  void remove_unused_values();
};

// The address of element `number` of `memory`, or just the number.
struct KernelArgument {
  const ir::Buffer* memory = nullptr;
  ir::Scalar number;
};

// A product that joins the addition or subtraction that uses it, unrounded.
struct Contraction {
  const Value* product = nullptr;
  ValueId addend = 0;
  bool negates_product = false;
  bool negates_addend = false;
};

// Decided here and not by a target's compiler, so that a value comes out the same in every pass and kernel that computes it.
std::optional<Contraction> find_contraction(const Kernel& kernel, const Value& value);
// Whether a sum of `dtype` takes `value` as an unrounded product.
bool contracts_into(const Value& value, DType dtype);

// For each value, a bit for each dimension along which it varies.
std::vector<uint64_t> find_variation(const Kernel& kernel);

// A rough count of the vector instructions that one evaluation takes.
int cost_of(Function function);
int cost_of(const Value& value);
int cost_of(const Kernel& kernel);

// A size's likely value, which may steer speed but never meaning.
int64_t estimate(const Size& size);

std::string to_string(const Kernel& kernel);

}  // namespace weft::jit
