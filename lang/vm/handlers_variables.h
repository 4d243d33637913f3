// The instructions that move values between the stack and variables.
#pragma once

#include "lang/vm/name_caches.h"
#include "lang/vm/operations.h"
#include "lang/vm/registers.h"
#include "lang/vm/safe_points.h"

namespace weft::lang {

WEFT_HANDLER(Halt) {}

WEFT_HANDLER(Pop) {
  if (!(--vm.top)->is_object()) return;
  release(vm.top);
  after_release();
}

WEFT_HANDLER(Copy) { vm.push(*(vm.top - it.operand)); }
WEFT_HANDLER(Swap) { std::swap(vm.top[-1], *(vm.top - it.operand)); }
WEFT_HANDLER(LoadConstant) { vm.push(vm.constant(it)); }

WEFT_HANDLER(LoadLocal) {
  const Value& value = vm.slots[it.operand];
  if (value.is_unbound()) [[unlikely]] {
    raise_unbound_variable(it.operand);
  }
  vm.push(value);
}

WEFT_INLINE void set_local(Value* slot, Value value) {
  Object* old = slot->is_object() ? slot->object() : nullptr;
  put(slot, std::move(value));
  if (old == nullptr) return;
  old->release();
  after_release();
}

WEFT_HANDLER(StoreLocal) { set_local(vm.slots + it.operand, vm.pop()); }
WEFT_HANDLER(ClearLocal) { set_local(vm.slots + it.operand, Value::unbound()); }

WEFT_HANDLER(DeleteLocal) {
  if (vm.slots[it.operand].is_unbound()) raise_unbound_variable(it.operand);
  execute_ClearLocal(vm, it);
}

WEFT_HANDLER(MakeCell) { wrap_in_cell(vm.slots[it.operand]); }

WEFT_HANDLER(TakeFreeCell) {
  put(vm.slots + it.operand, vm.slots[0].as<Function>().get(Function::kClosure).as<Tuple>()[it.count]);
}

WEFT_HANDLER(LoadCell) {
  const Value& value = vm.slots[it.operand].as<Cell>().get(Cell::kContents);
  if (value.is_unbound()) [[unlikely]] {
    raise_unbound_variable(it.operand);
  }
  vm.push(value);
}

WEFT_HANDLER(StoreCell) { vm.slots[it.operand].as<Cell>().set(Cell::kContents, vm.pop()); }

WEFT_HANDLER(DeleteCell) {
  auto& cell = vm.slots[it.operand].as<Cell>();
  if (cell.get(Cell::kContents).is_unbound()) raise_unbound_variable(it.operand);
  cell.set(Cell::kContents, Value::unbound());
}

WEFT_INLINE const Value& global(Registers& vm, Str* name) {
  const Value* value = vm.frame->globals->find_name(name);
  if (value == nullptr) value = call_stack.builtins->find_name(name);
  if (value == nullptr) raise_undefined_name(name);
  return *value;
}

WEFT_HANDLER(LoadGlobal) {
  const Value* value = cached_global(vm.cache(it), *vm.frame->globals, vm.name(it));
  vm.push(value != nullptr ? *value : global(vm, vm.name(it)));
}

WEFT_HANDLER(StoreGlobal) {
  vm.frame->globals->set(vm.constant(it), vm.pop());
  after_release();
}

WEFT_HANDLER(DeleteGlobal) {
  if (!vm.frame->globals->erase(vm.constant(it))) raise_undefined_name(vm.name(it));
  after_release();
}

WEFT_HANDLER(LoadClassName) {
  const Value* member = vm.top[-1].as<Dict>().find_name(vm.name(it));
  vm.replace(1, member != nullptr ? *member : global(vm, vm.name(it)));
}

}  // namespace weft::lang
