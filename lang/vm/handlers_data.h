// The instructions that reach into objects, and those that build them.
#pragma once

#include "lang/values/protocols.h"
#include "lang/vm/calls.h"
#include "lang/vm/class_building.h"
#include "lang/vm/imports.h"
#include "lang/vm/name_caches.h"
#include "lang/vm/operations.h"
#include "lang/vm/prelude.h"
#include "lang/vm/registers.h"

namespace weft::lang {

// Replaces `count` operands by the result of a `begin_` function.
WEFT_INLINE void finish_load(Registers& vm, size_t count, Value result) {
  vm.drop(count);
  is_tail_call(result) ? vm.resume(start_tail_call(vm.top, OnReturn::Push)) : vm.push(std::move(result));
}

WEFT_INLINE void finish_store(Registers& vm, size_t count, const Value& result) {
  vm.drop(count);
  if (is_tail_call(result)) vm.resume(start_tail_call(vm.top, OnReturn::Drop));
}

WEFT_HANDLER(LoadAttribute) {
  if (const Value* value = cached_attribute(vm.cache(it), vm.top[-1], vm.name(it))) return vm.replace(1, *value);
  finish_load(vm, 1, begin_get_attribute(vm.top[-1], vm.name(it)));
}

WEFT_HANDLER(StoreAttribute) {
  NameCache& cache = vm.cache(it);
  Dict* attributes = unhindered_attributes(cache, vm.top[-1], vm.name(it));
  if (attributes == nullptr || !cache.has_plain_setter) {
    return finish_store(vm, 2, begin_set_attribute(vm.top[-1], vm.name(it), vm.top[-2]));
  }
  Value* slot = attributes->raw_find_near(vm.name(it), cache.position);
  slot != nullptr ? std::swap(*slot, vm.top[-2]) : attributes->raw_set(vm.constant(it), take(vm.top - 2));
  vm.drop(2);
}

WEFT_HANDLER(DeleteAttribute) {
  delete_attribute(vm.top[-1], vm.name(it));
  vm.drop();
}

WEFT_HANDLER(LoadMethod) {
  const Value* method = cached_method(vm.cache(it), vm.top[-1], vm.name(it));
  if (method == nullptr) method = find_method(vm.top[-1], vm.name(it));
  if (method != nullptr) {
    vm.push(take(vm.top - 1));
    return put(vm.top - 2, *method);
  }
  vm.push(take(vm.top - 1));
  execute_LoadAttribute(vm, it);
}

// The item of a plain list or tuple at a plain index that is in range, or else null.
WEFT_INLINE Value* plain_item(const Value& container, const Value& key, bool allow_tuple) {
  if (!key.is_int() || !container.is_object()) return nullptr;
  std::span<Value> items;
  if (container.is<List>() && !container.object()->watched()) {
    items = container.as<List>().raw_items();
  } else if (allow_tuple && container.object()->type() == classes.tuple) {
    items = container.as<Tuple>().raw_items();
  }
  const uint64_t position = key.bits() + (key.as_int() < 0 ? items.size() : 0);
  return position < items.size() ? &items[position] : nullptr;
}

WEFT_INLINE bool is_untraced_dict(const Value& container) {
  return has_exact_type(container, classes.dict) && active_recorder == nullptr;
}

WEFT_HANDLER(LoadItem) {
  if (const Value* item = plain_item(vm.top[-2], vm.top[-1], true)) return vm.replace(2, *item);
  if (is_untraced_dict(vm.top[-2])) {
    if (const Value* item = vm.top[-2].as<Dict>().raw_find(vm.top[-1])) return vm.replace(2, *item);
    // Scripts catch this one in loops, where a C++ throw would cost more than all the rest.
    *vm.pending = {make_exception(error_class(Error::KeyError), {vm.top - 1, 1})};
    return vm.halt();
  }
  finish_load(vm, 2, begin_get_item(vm.top[-2], vm.top[-1]));
}

WEFT_HANDLER(StoreItem) {
  if (Value* item = plain_item(vm.top[-2], vm.top[-1], false)) {
    std::swap(*item, vm.top[-3]);
    return vm.drop(3);
  }
  if (is_untraced_dict(vm.top[-2])) {
    vm.top[-2].as<Dict>().raw_set(vm.top[-1], take(vm.top - 3));
    return vm.drop(3);
  }
  finish_store(vm, 3, begin_set_item(vm.top[-2], vm.top[-1], vm.top[-3]));
}

WEFT_HANDLER(DeleteItem) {
  delete_item(vm.top[-2], vm.top[-1]);
  vm.drop(2);
}

WEFT_HANDLER(BuildTuple) { vm.top = build_tuple(vm.top, it.operand); }
WEFT_HANDLER(BuildList) { vm.top = build_list(vm.top, it.operand); }
WEFT_HANDLER(BuildSet) { vm.push(make<Set>()); }
WEFT_HANDLER(BuildDict) { vm.push(make<Dict>()); }
WEFT_HANDLER(BuildSlice) { vm.replace(3, make_slice(vm.top[-3], vm.top[-2], vm.top[-1])); }
WEFT_HANDLER(BuildString) { vm.top = build_string(vm.top, it.operand); }
WEFT_HANDLER(FormatField) { vm.top = format_field(vm.top, it); }

WEFT_HANDLER(AddToList) {
  Value item = vm.pop();
  (vm.top - it.operand)->as<List>().append(std::move(item));
}

WEFT_HANDLER(AddToSet) {
  (vm.top - 1 - it.operand)->as<Set>().add(vm.top[-1]);
  vm.drop();
}

WEFT_HANDLER(AddToDict) {
  (vm.top - 2 - it.operand)->as<Dict>().set(vm.top[-2], take(vm.top - 1));
  vm.drop(2);
}

WEFT_HANDLER(Extend) {
  if (draining_needs_frames(vm.top[-1])) return vm.resume(start_draining(vm.top, it));
  extend(vm.top[-2], vm.top[-1]);
  vm.drop();
}

WEFT_HANDLER(Merge) {
  merge(vm.top[-2].as<Dict>(), vm.top[-1], it.variant != 0);
  vm.drop();
}

WEFT_HANDLER(ListToTuple) { vm.replace(1, Tuple::of(vm.top[-1].as<List>().items())); }
WEFT_HANDLER(Unpack) {
  if (draining_needs_frames(vm.top[-1])) return vm.resume(start_draining(vm.top, it));
  vm.top = unpack(vm.top, it.operand);
}

WEFT_HANDLER(UnpackStarred) {
  if (draining_needs_frames(vm.top[-1])) return vm.resume(start_draining(vm.top, it));
  vm.top = unpack_starred(vm.top, it.operand, it.count);
}
WEFT_HANDLER(MakeFunction) { vm.top = build_function(vm.top, vm.constant(it)); }
WEFT_HANDLER(MakeClass) { vm.replace(3, finish_class_statement(*vm.name(it), vm.top[-3], vm.top[-2], vm.top[-1].as<Dict>())); }

WEFT_HANDLER(Import) { vm.push(import_from_frame(*vm.frame, vm.name(it)->text(), it.count)); }
WEFT_HANDLER(ImportName) { vm.push(import_name(vm.top[-1], vm.name(it))); }

WEFT_HANDLER(ImportAll) {
  import_all(vm.top[-1], *vm.frame->globals);
  vm.drop();
}

}  // namespace weft::lang
