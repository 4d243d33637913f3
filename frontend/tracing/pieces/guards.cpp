#include "frontend/tracing/pieces/guards.h"

#include <algorithm>

#include "lang/values/class.h"
#include "lang/values/sequences.h"

namespace weft::frontend {
namespace {

using lang::Dict;
using lang::Kind;
using lang::Object;
using lang::Tag;
using Way = Access::Way;

// A value that is not counted as a reference.
struct Borrowed {
  Borrowed() = default;
  Borrowed(const Value& value) : tag(value.tag()), bits(value.bits()) {}
  Borrowed(const Value* value) : Borrowed(value != nullptr ? Borrowed(*value) : Borrowed()) {}
  Borrowed(Object* object) : tag(object != nullptr ? Tag::Object : Tag::None), bits(std::bit_cast<uint64_t>(object)) {}
  Borrowed(uint64_t number) : tag(Tag::Int), bits(number) {}

  Object* object() const { return std::bit_cast<Object*>(bits); }

  Tag tag = Tag::Unbound;
  uint64_t bits = 0;
};

uint64_t latest_stamp = 0;

[[gnu::always_inline]] inline const Value* find_item(Dict& dict, const Value& key, uint32_t& entry) {
  return key.is<lang::Str>() ? dict.raw_find_near(&key.as<lang::Str>(), entry) : dict.raw_find(key);
}

[[gnu::always_inline]] inline Borrowed load(const Access& access, const Guards& guards, const lang::FrameImages& frames,
                                            const Gathered& gathered) {
  Object* const* const registers = gathered.registers.data();
  const auto position = [&] {
    return static_cast<size_t>(gathered.scalars[access.index].integer) * access.direction + access.offset;
  };
  const auto dict = [&] { return static_cast<Dict*>(registers[access.source]); };
  const auto list = [&]() -> std::vector<Value>& { return static_cast<lang::List*>(registers[access.source])->raw_items(); };
  // clang-format off
  switch (access.way) {
    case Way::FrameSlot: return frames[access.source].slots[access.index];
    case Way::Pinned: return guards.constants[access.index];
    case Way::Itself: return registers[access.source];
    case Way::Address: return std::bit_cast<uint64_t>(registers[access.source]);
    case Way::Field: return static_cast<lang::Record*>(registers[access.source])->raw_fields()[access.index];
    case Way::TupleItem: return (*static_cast<lang::Tuple*>(registers[access.source]))[access.index];
    case Way::ListItem: return access.index < list().size() ? Borrowed(list()[access.index]) : Borrowed();
    case Way::ListSize: return list().size();
    case Way::DictSize: return dict()->raw_size();
    case Way::DictItem: return find_item(*dict(), guards.constants[access.index], access.entry);
    case Way::DictItemOfRegister: return dict()->raw_find(registers[access.index]);
    case Way::DictKeyAt: return dict()->raw_entries()[access.index].key;
    case Way::DictValueAt: return dict()->raw_entries()[access.index].value;
    case Way::DictHashAt: return dict()->raw_entries()[access.index].hash;
    case Way::ListItemAnywhere: return position() < list().size() ? Borrowed(list()[position()]) : Borrowed();
    case Way::DictKeyAnywhere: return position() < dict()->raw_size() ? Borrowed(dict()->raw_entries()[position()].key) : Borrowed();
    case Way::DictValueAnywhere:
      return position() < dict()->raw_size() ? Borrowed(dict()->raw_entries()[position()].value) : Borrowed();
    case Way::DictAttributes: return dict()->attributes();
    case Way::Storage: return static_cast<TensorObject*>(registers[access.source])->raw_geometry.storage.get();
  }
  // clang-format on
  __builtin_unreachable();
}

bool same_text(const Borrowed& value, const Value& expected) {
  if (value.tag != Tag::Object || value.object()->kind() != expected.object()->kind()) return false;
  if (value.object() == expected.object()) return true;
  return expected.is<lang::Str>() ? static_cast<lang::Str*>(value.object())->text() == expected.as<lang::Str>().text()
                                  : static_cast<lang::Bytes*>(value.object())->data() == expected.as<lang::Bytes>().data();
}

bool is_alike(const Borrowed& value, const Guard& guard) {
  if (value.tag != Tag::Object) return false;
  const Object* object = value.object();
  if (object->type() != guard.expected.object() || object->kind() != guard.kind) return false;
  if (object->is_record()) return static_cast<const lang::Record*>(object)->field_count() == guard.count;
  return guard.kind != Kind::Tuple || static_cast<const lang::Tuple*>(object)->size() == guard.count;
}

bool take(const Extent& extent, int64_t actual, runtime::ScalarSlot* scalars) {
  if (extent.slot == Extent::kFixed) return actual == extent.constant;
  scalars[extent.slot].integer = actual;
  return true;
}

bool is_dense(const Layout& layout, const DimensionList& order) {
  int64_t expected = 1;
  for (auto dim = order.rbegin(); dim != order.rend(); ++dim) {
    const int64_t size = layout.sizes[*dim].constant();
    if (size != 1 && layout.strides[*dim].constant() != expected) return false;
    expected *= size;
  }
  return true;
}

bool take_strides(const GeometryGuard& guard, const Layout& layout, bool is_empty, runtime::ScalarSlot* scalars) {
  if (guard.strides.empty()) return is_empty || is_dense(layout, guard.dense_order);
  for (size_t dim = 0; dim < guard.strides.size(); ++dim) {
    const int64_t stride = layout.strides[dim].constant();
    // A symbolic stride is at least 1: a broadcast needs a trace of its own.
    const bool fits = guard.strides[dim].slot == Extent::kFixed ? stride == guard.strides[dim].constant : stride > 0;
    if (!fits && !is_empty && layout.sizes[dim].constant() != 1) return false;
    take(guard.strides[dim], std::max<int64_t>(stride, 1), scalars);
  }
  return true;
}

bool take_geometry(const GeometryGuard& guard, const Geometry& geometry, Gathered& gathered) {
  const auto& [storage, layout, dtype] = geometry;
  if (dtype != guard.dtype || storage->device != guard.device || layout.sizes.size() != guard.sizes.size()) return false;
  runtime::ScalarSlot* scalars = gathered.scalars.data();
  bool is_empty = false;
  for (size_t dim = 0; dim < guard.sizes.size(); ++dim) {
    if (!take(guard.sizes[dim], layout.sizes[dim].constant(), scalars)) return false;
    is_empty |= layout.sizes[dim].constant() == 0;
  }
  if (!take_strides(guard, layout, is_empty, scalars)) return false;
  const int64_t offset = layout.offset.constant();
  if (!guard.is_first) return take(guard.distance, offset - scalars[guard.origin_slot].integer, scalars);
  scalars[guard.origin_slot].integer = offset;
  if (guard.input != GeometryGuard::kNoInput) gathered.inputs[guard.input] = storage->data() + offset * size_of(dtype);
  return true;
}

}  // namespace

bool has_guarded_strides(const GeometryGuard& guard, const Layout& layout) {
  // With no slot to fill.
  GeometryGuard fixed = guard;
  for (size_t dim = 0; dim < fixed.strides.size(); ++dim) {
    if (fixed.strides[dim].slot != Extent::kFixed) fixed.strides[dim] = {std::max<int64_t>(layout.strides[dim].constant(), 1)};
  }
  return take_strides(fixed, layout, ir::element_count(layout.sizes).same(0), nullptr);
}

size_t Guards::first_failure(const lang::FrameImages& frames, uint64_t call_epoch, Gathered& gathered) const {
  const uint64_t stamp = ++latest_stamp;
  Object** const registers = gathered.registers.data();
  const auto passes = [&](const Guard& guard) {
    const Borrowed value = load(guard.access, *this, frames, gathered);
    switch (guard.test) {
      case Guard::Test::Same:
        return value.bits == guard.expected.bits() && value.tag == guard.expected.tag();
      case Guard::Test::SameText:
        return same_text(value, guard.expected);
      case Guard::Test::SameRegister:
        return value.tag == Tag::Object && value.object() == registers[guard.target];
      case Guard::Test::Number:
        gathered.scalars[guard.target].integer = static_cast<int64_t>(value.bits);
        return value.tag == guard.expected.tag();
      case Guard::Test::Alike:
        registers[guard.target] = value.object();
        return is_alike(value, guard);
      case Guard::Test::Unseen:
        registers[guard.target] = value.object();
        return is_alike(value, guard) && std::exchange(value.object()->guard_stamp, stamp) != stamp;
      case Guard::Test::BornInCall:
        return value.object()->birth() >= call_epoch;
      case Guard::Test::Geometry:
        return take_geometry(geometries[guard.target], static_cast<TensorObject*>(value.object())->raw_geometry, gathered);
    }
    __builtin_unreachable();
  };
  const Guard* step = steps.data();
  for (const Guard* const end = step + steps.size(); step != end && passes(*step);) ++step;
  return step - steps.data();
}

bool Guards::hold(const lang::FrameImages& frames, uint64_t call_epoch, Gathered& gathered) const {
  return first_failure(frames, call_epoch, gathered) == steps.size() &&
         runtime::run_scalar_code(scalar_code, gathered.scalars.data()) &&
         std::ranges::all_of(conditions, [&](uint32_t slot) { return gathered.scalars[slot].integer != 0; });
}

Value Guards::reach(const Access& access, const lang::FrameImages& frames, const Gathered& gathered) const {
  const Borrowed value = load(access, *this, frames, gathered);
  return value.tag == Tag::Object ? Value(value.object()) : Value::symbolic(value.tag, value.object());
}

}  // namespace weft::frontend
