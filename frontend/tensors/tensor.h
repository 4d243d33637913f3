// Tensors as values of the language. There is one tensor type: in a trace the same objects carry symbolic sizes, and their
// storages stand for buffers of the graph.
#pragma once

#include <memory>
#include <vector>

#include "ir/graph/layout.h"
#include "lang/values/record.h"
#include "runtime/core/memory.h"
#include "runtime/core/view.h"

namespace weft::ir {
struct Buffer;
}

namespace weft::frontend {

using ir::Condition;
using ir::DimensionList;
using ir::Layout;
using ir::Scalar;
using ir::Size;
using ir::Sizes;
using lang::Ref;
using lang::Value;
using runtime::Device;
using runtime::DeviceType;
using runtime::DType;

inline constexpr int kMaxRank = 12;

// Contents that are still on their way from other ranks.
class Arrival {
 public:
  virtual ~Arrival() = default;
  virtual void wait() = 0;
};

// The memory that a tensor and its views share.
class Storage final : public lang::FixedRecord<Storage, lang::host_kind(0), 2> {
 public:
  enum Field : uint32_t {
    kVersion,    // counts writes, so that the backward pass can tell that what it saved has changed
    kLastWrite,  // the SourcePlace of the latest one
  };
  using FixedRecord::FixedRecord;

  static Ref<Storage> create(Device device, runtime::Memory memory);
  bool is_counter(uint32_t index) const override { return index == kVersion; }

  // The one way to the contents. It waits for them where they are pending.
  std::byte* data() {
    if (pending) [[unlikely]] {
      pending->wait();
      pending.reset();
    }
    return memory.data();
  }

  Device device;
  runtime::Memory memory;        // empty on `meta`, and for a storage that a trace made
  ir::Buffer* traced = nullptr;  // during a trace, the buffer that holds its present contents
  Size traced_origin;            // the element of this storage at which `traced` has its offset zero
  std::unique_ptr<Arrival> pending;
};

struct Geometry {
  Ref<Storage> storage;  // null for a wrapped number
  Layout layout;
  DType dtype = DType::Float32;
};

class TensorObject final : public lang::FixedRecord<TensorObject, lang::host_kind(1), 10> {
 public:
  enum Field : uint32_t {
    kAttributes,
    kTraits,       // None, or an int of Trait bits
    kWantsGrad,    // true for a leaf that requires a gradient, else None
    kGradFn,       // the tape node that made it, or None
    kOutputIndex,  // which of that node's outputs it is
    kGrad,
    kBase,         // for a view, the tensor at the root of the views; else None
    kBaseHistory,  // what the base's history was when kGradFn was last derived from it
    kHooks,        // of a leaf: a Dict or None
    kAccumulateHooks,
  };
  enum Trait : int64_t {
    kInference = 1,    // made under inference_mode
    kUnversioned = 2,  // reached through `.data`, so its writes are not counted
    kNoGradView = 4,   // a view taken while gradients were off
    kRetainsGrad = 8,
  };
  using FixedRecord::FixedRecord;

  const Geometry& geometry() {
    if (watched()) [[unlikely]] {
      report_read();
    }
    return raw_geometry;
  }
  void set_geometry(Geometry geometry);

  void visit_references(lang::ReferenceVisitor& visitor) override;

  Geometry raw_geometry;      // not reported to the tracer
  Scalar number;              // the value of a wrapped number
  uint16_t dynamic_dims = 0;  // bit i is set by `mark_dynamic(tensor, i)`

 private:
  void report_read();
};

// A handle on a tensor, on nothing (by default), or on a wrapped number: a plain number that takes part in a pointwise op as a
// 0-d tensor of low rank in promotion. A wrapped number has no storage, and never reaches a script as a tensor.
class Tensor {
 public:
  Tensor() = default;
  explicit Tensor(Ref<TensorObject> object) : object_(std::move(object)) {}
  template <std::convertible_to<Scalar> Number>
  Tensor(const Number& number) : Tensor(wrap(Scalar(number))) {}

  // A new tensor object with no history. `type` is `weft.Tensor` by default.
  static Tensor with_geometry(Geometry geometry, lang::Class* type = nullptr);
  // Undefined for None, and a wrapped number for a number. Anything else must be a tensor.
  static Tensor from(const Value& value);
  // The inverse of `from`.
  Value value() const;

  bool defined() const { return static_cast<bool>(object_); }
  TensorObject& object() const { return *object_; }
  bool same_object(const Tensor& other) const { return object_ == other.object_; }

  const Geometry& geometry() const { return object_->geometry(); }
  const Layout& layout() const { return geometry().layout; }
  const Sizes& sizes() const { return layout().sizes; }
  const Sizes& strides() const { return layout().strides; }
  int rank() const { return layout().rank(); }
  // `dim` may be negative, and must be in range.
  const Size& size(int dim) const { return sizes()[dim < 0 ? dim + rank() : dim]; }
  Size element_count() const { return ir::element_count(sizes()); }
  DType dtype() const { return geometry().dtype; }
  bool is_floating() const { return runtime::is_floating(dtype()); }
  Device device() const { return is_number() ? Device() : geometry().storage->device; }

  bool is_number() const { return !geometry().storage; }
  const Scalar& number() const { return object_->number; }
  bool has_trait(TensorObject::Trait trait) const;
  void add_trait(TensorObject::Trait trait) const;

  // False for an undefined tensor.
  bool requires_grad() const;

 private:
  static Tensor wrap(const Scalar& number);

  Ref<TensorObject> object_;
};

using Tensors = std::vector<Tensor>;

// `weft.Tensor`, and its subclass `nn.Parameter`, whose sizes `dynamic=True` leaves alone.
lang::Class* tensor_class();
lang::Class* parameter_class();

inline bool is_tensor(const Value& value) { return value.is<TensorObject>(); }

// Between the language's numbers and scalars, symbolic ones included.
Scalar to_scalar(const Value& number);
Value to_value(const Scalar& scalar);
// A plain tuple of ints, and back.
Value to_tuple(const Sizes& sizes);
Sizes to_sizes(const Value& tuple);

// A possibly negative dimension number as a position, or PyTorch's IndexError. A 0-d tensor accepts 0 and -1.
int wrap_dim(int64_t dim, int rank);

}  // namespace weft::frontend
