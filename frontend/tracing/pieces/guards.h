// What a trace relied on, as a program that checks it again and gathers the graph's inputs on the way.
//
// Guards follow access paths from the live frames and test structure, not identity, so equal layers share a graph. Aliasing is
// part of the structure: two paths lead to one object exactly where they did in the trace.
#pragma once

#include <string>
#include <vector>

#include "frontend/tensors/tensor.h"
#include "lang/vm/frames.h"

namespace weft::frontend {

// How to reach a value. `source` is the register of the object that holds it.
struct Access {
  enum class Way : uint8_t {
    FrameSlot,  // `source` is the frame's number
    Pinned,     // `index` is that of a constant
    Itself,
    Address,
    Field,
    TupleItem,
    ListItem,
    ListSize,
    DictSize,
    DictItem,            // its key is the constant `index`; Unbound where it is absent
    DictItemOfRegister,  // the same with the key in a register
    DictKeyAt,
    DictValueAt,
    DictHashAt,
    // The position of these three is `offset` plus `direction` times the number in the scalar slot `index`.
    ListItemAnywhere,
    DictKeyAnywhere,
    DictValueAnywhere,
    DictAttributes,
    Storage,
  };

  Way way = Way::Itself;
  uint32_t source = 0;
  uint32_t index = 0;
  int32_t offset = 0;
  int32_t direction = 1;
  mutable uint32_t entry = 0;  // where a DictItem was last found
};

struct Guard {
  enum class Test : uint8_t {
    Same,          // the bits of `expected`
    SameText,      // a str or bytes equal to `expected`
    SameRegister,  // the object in register `target`
    Number,        // of the same tag as `expected`; it goes to the scalar slot `target`
    Alike,         // an object of the class `expected` with `count` fields or items; it goes to register `target`
    Unseen,        // the same, and no earlier guard has met it
    BornInCall,
    Geometry,  // `target` is the number of a GeometryGuard
  };

  Access access;
  Test test = Test::Same;
  lang::Kind kind = lang::Kind::Opaque;
  uint32_t target = 0;
  uint32_t count = 0;
  Value expected;
};

// A number that must equal `constant`, or else goes to a scalar slot.
struct Extent {
  static constexpr uint32_t kFixed = UINT32_MAX;

  int64_t constant = 0;
  uint32_t slot = kFixed;
};

struct GeometryGuard {
  static constexpr uint32_t kNoInput = UINT32_MAX;

  DType dtype = DType::Float32;
  Device device;
  absl::InlinedVector<Extent, 4> sizes;
  // One of these is empty. A stride plays no part where its size is 1, or where the tensor is empty.
  absl::InlinedVector<Extent, 4> strides;
  DimensionList dense_order;
  // The first tensor in a storage puts its offset into this slot, and its address into `input`. Others lie at `distance` from it.
  uint32_t origin_slot = 0;
  bool is_first = true;
  uint32_t input = kNoInput;
  Extent distance;
};

// What the guards gather. The objects are borrowed, and stay valid until something is written.
struct Gathered {
  std::vector<lang::Object*> registers;
  std::vector<runtime::ScalarSlot> scalars;
  std::vector<std::byte*> inputs;
};

struct Guards {
  // Objects born before `call_epoch` are older than the compiled call.
  bool hold(const lang::FrameImages& frames, uint64_t call_epoch, Gathered& gathered) const;
  // The position of the first step that fails, or the number of steps.
  size_t first_failure(const lang::FrameImages& frames, uint64_t call_epoch, Gathered& gathered) const;
  // The value that `access` reaches, once the steps before it have held.
  Value reach(const Access& access, const lang::FrameImages& frames, const Gathered& gathered) const;

  std::vector<Guard> steps;
  std::vector<Value> constants;
  std::vector<GeometryGuard> geometries;
  // Also computes every number that the graph and the exit need and that no tensor's data decides.
  runtime::ScalarCode scalar_code;
  // The slots that must then be true.
  std::vector<uint32_t> conditions;
  std::vector<lang::SourcePlace> condition_places;
};

// `layout` has the guard's rank.
bool has_guarded_strides(const GeometryGuard& guard, const Layout& layout);

// Which guard fails, with the value that it wanted and the one that it found. In guard_report.cpp.
std::string describe_failure(const Guards& guards, const lang::FrameImages& frames, uint64_t call_epoch, Gathered& gathered);

}  // namespace weft::frontend
