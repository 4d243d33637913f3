// How a piece ends: it makes the objects that the trace left behind, applies its writes to older ones, and hands back either a
// result or the frames that a break suspended.
#pragma once

#include "frontend/tracing/pieces/guards.h"

namespace weft::frontend {

// Where the exit takes a value from.
struct Source {
  enum class From : uint8_t { Constant, Object, BoolSlot, IntSlot, FloatSlot, Owner };

  From from = From::Constant;
  uint32_t index = 0;
};

// The exit's objects are all made first, empty, so that they may refer to each other in any way.
struct Creation {
  enum class What : uint8_t {
    Older,  // the object in register `number`
    Tuple,  // of class `type`, with `number` items
    List,
    Dict,        // of class `type`
    Set,         // the same
    Instance,    // the same
    Exception,   // the same
    Class,       // named like `model`, with the base `type`
    Members,     // of the class that is object `number`
    Attributes,  // of the dict that is object `number`
    Record,      // a blank of `model`
    Output,      // a storage like `model`, with the graph's output `number`
    MetaStorage,
    Text,  // by the recipe `number`
  };

  What what = What::Older;
  uint32_t number = 0;
  Value model{};
  // A constant, or an earlier creation.
  Source type{};
};

struct Assignment {
  enum class Action : uint8_t { SetField, SetTupleItem, Append, ClearList, SetKey, EraseKey, ClearDict };

  Action action = Action::SetField;
  uint32_t object = 0;
  uint32_t index = 0;  // of the field or the item
  Source key;
  Source value;
};

// Sizes, strides and the offset are scalar slots.
struct GeometryAssignment {
  uint32_t tensor = 0;
  uint32_t storage = 0;
  DType dtype = DType::Float32;
  absl::InlinedVector<uint32_t, 4> sizes;
  absl::InlinedVector<uint32_t, 4> strides;
  uint32_t offset = 0;
  uint16_t dynamic_dims = 0;
};

struct TextRecipe {
  lang::TextMaker maker = nullptr;
  std::vector<Source> operands;
};

struct FrameRecipe {
  uint32_t position = 0;
  uint32_t state = 0;
  std::vector<Source> slots;
};

// It has no members yet.
Value class_named_like(const lang::Class& model, lang::Class* base);

struct Exit {
  // `owner` is for the tape nodes that it makes.
  lang::RunOutcome take(const Gathered& gathered, std::span<runtime::Memory> outputs, const Value& owner) const;

  std::vector<Value> constants;
  std::vector<Creation> creations;
  std::vector<TextRecipe> texts;
  std::vector<GeometryAssignment> geometries;
  std::vector<Assignment> assignments;
  Source result;
  std::vector<FrameRecipe> frames;
  bool leaves_tape = false;
};

}  // namespace weft::frontend
