// Starts calls of every kind of callable, as frames wherever Weft code will run.
#include "lang/vm/calls.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <optional>

#include "lang/values/attributes.h"
#include "lang/values/iterators.h"
#include "lang/values/protocols.h"
#include "lang/vm/arguments.h"
#include "lang/vm/generator.h"
#include "lang/vm/interpreter.h"
#include "lang/vm/operations.h"
#include "lang/vm/prelude.h"

namespace weft::lang {
namespace {

using Values = absl::InlinedVector<Value, 8>;

// Lives only from the return of `tail_call` to the return of the native that called it.
struct TailCall {
  Value callable;
  Values arguments;
  Ref<Tuple> keywords;
  // Then `callable` is a generator, and the arguments are those of `tail_resume`.
  bool resumes = false;
};

TailCall& requested_tail_call() {
  static auto* request = new TailCall();
  return *request;
}

Values with_first(const Value& first, std::span<const Value> rest) {
  Values values;
  values.reserve(rest.size() + 1);
  values.push_back(first);
  for (const Value& value : rest) values.push_back(value);
  return values;
}

Value* start_call(Value* target, const Value& callable, const CallArguments& arguments, OnReturn on_return);

Value* deliver(Value* target, Value result, OnReturn on_return) {
  if (is_tail_call(result)) return start_tail_call(target, on_return);
  if (on_return == OnReturn::Push) put(target++, std::move(result));
  return target;
}

Value* start_function(Value* target, Function& function, const CallArguments& arguments, OnReturn on_return) {
  Code& code = code_of(function);
  if (code.generator_slot != 0) return deliver(target, Generator::create(function, code, arguments), on_return);
  const Frame frame = prepare_frame(target, function, code, on_return);
  bind_arguments(function, code, arguments, target);
  push_frame(frame);
  return frame.operands();
}

// A member that takes the instance as its first argument.
bool is_method(const Value& member) { return member.is<Function>() || (member.is<Native>() && member.as<Native>().is_method()); }

Value* initialize(Value* target, Value instance, const Value& initializer, const CallArguments& arguments) {
  const Values values = with_first(instance, arguments.values);
  const CallArguments with_self{values, arguments.keywords};
  if (initializer.is<Function>() && code_of(initializer.as<Function>()).generator_slot == 0) {
    Value* top = start_function(target + 1, initializer.as<Function>(), with_self, OnReturn::Initialize);
    put(target, std::move(instance));
    return top;
  }
  const Value result =
      is_method(initializer) ? call(initializer, with_self) : call(get_attribute(instance, "__init__"), arguments);
  put(target, std::move(instance));
  if (!result.is_none()) reject_initializer_result(target, result);
  return target + 1;
}

// None for a class that has only the `__init__` of `object`.
Value initializer_of(Class& type) {
  const Value& member = *type.lookup(special.init);
  return member.is<Native>() && member.as<Native>().receiver() == classes.object ? Value() : member;
}

bool is_plain_allocator(const Value& allocator) {
  static const Object* const kPlain = classes.object->lookup(special.create)->object();
  return allocator.is_object() && allocator.object() == kPlain;
}

// Then a plain allocator has nothing to check, and its work is that of `new_instance`.
bool is_scripted(const Class& type) {
  const Class* ancestor = &type;
  while (!ancestor->native) ancestor = ancestor->base();
  return ancestor == classes.object && &type != ancestor;
}

Value new_instance(Class& type) { return make_record<Instance>(&type, make<Dict>()); }

Value* construct(Value* target, Class& type, const CallArguments& arguments) {
  Value allocator = *type.lookup(special.create);
  Value initializer = initializer_of(type);
  if (is_plain_allocator(allocator)) {
    if (initializer.is_none() && !arguments.values.empty() && type.attribute_field >= 0) {
      raise(Error::TypeError, "{}() takes no arguments", type.name);
    }
    if (!initializer.is_none() && is_scripted(type)) return initialize(target, new_instance(type), initializer, arguments);
  } else if (!allocator.is<Native>() && !allocator.is<Function>()) {
    allocator = get_attribute(&type, special.create);
  }
  const Values values = with_first(&type, arguments.values);
  const CallArguments with_class{values, arguments.keywords};
  if (initializer.is_none() && allocator.is<Native>()) return start_call(target, allocator, with_class, OnReturn::Push);
  // The second case is for `dict(generator)`.
  const bool may_run_weft_code =
      allocator.is<Function>() || (initializer.is<Native>() && std::ranges::any_of(arguments.values, next_needs_frames));
  if (call_stack.counts_steps && may_run_weft_code) {
    return start_call(target, prelude_member("construct"), with_class, OnReturn::Push);
  }
  Value instance = call(allocator, with_class);
  if (type_of(instance) != &type) initializer = is_instance(instance, &type) ? initializer_of(*type_of(instance)) : Value();
  if (initializer.is_none()) return deliver(target, std::move(instance), OnReturn::Push);
  return initialize(target, std::move(instance), initializer, arguments);
}

// Neither `callable` nor the arguments may lie at or above `target`. `on_return` is Push or Drop.
Value* start_call(Value* target, const Value& callable, const CallArguments& arguments, OnReturn on_return) {
  if (callable.is<Function>()) return start_function(target, callable.as<Function>(), arguments, on_return);
  const RecursionGuard guard;
  if (callable.is<Native>()) return deliver(target, callable.as<Native>().invoke(arguments), on_return);
  if (Class* type = callable.as_if<Class>()) {
    return on_return == OnReturn::Push ? construct(target, *type, arguments)
                                       : deliver(target, call(callable, arguments), on_return);
  }
  if (auto* bound = callable.as_if<BoundMethod>()) {
    const Values values = with_first(bound->get(BoundMethod::kSelf), arguments.values);
    return start_call(target, bound->get(BoundMethod::kFunction), {values, arguments.keywords}, on_return);
  }
  const Value* member = type_of(callable)->lookup(special.call);
  if (member == nullptr) raise(Error::TypeError, "'{}' object is not callable", type_name(callable));
  if (!is_method(*member)) return start_call(target, get_attribute(callable, special.call), arguments, on_return);
  const Values values = with_first(callable, arguments.values);
  return start_call(target, Value(*member), {values, arguments.keywords}, on_return);
}

// Turns a call of a bound method or of an instance into one of a function, using the frame's spare slot.
Value* expose_function(Value* base, Value* top) {
  Value function;
  if (auto* bound = base->as_if<BoundMethod>()) {
    function = bound->get(BoundMethod::kFunction);
    *base = bound->get(BoundMethod::kSelf);
  } else {
    const Value* member = base->is<Instance>() ? base->object()->type()->lookup(special.call) : nullptr;
    if (member == nullptr || !is_method(*member)) return top;
    function = *member;
  }
  for (Value* slot = top; slot != base; --slot) put(slot, take(slot - 1));
  put(base, std::move(function));
  return top + 1;
}

// The defaults that complete `given` positional arguments. Nothing where the general binder is needed.
std::optional<std::span<const Value>> missing_defaults(Function& function, const Code& code, size_t given) {
  if (!code.binds_in_place || given > code.positional_count) return std::nullopt;
  const size_t missing = code.positional_count - given;
  if (missing == 0) return std::span<const Value>();
  const Tuple* defaults = function.get(Function::kDefaults).as_if<Tuple>();
  if (defaults == nullptr || defaults->size() < missing) return std::nullopt;
  return defaults->items().last(missing);
}

// The `try_` functions leave the arguments where they lie. They give null where that will not do.
Value* try_function(Value* base, Value* top) {
  auto& function = base->as<Function>();
  Code& code = code_of(function);
  const auto defaults = missing_defaults(function, code, top - base - 1);
  if (!defaults) return nullptr;
  const Frame frame = prepare_frame(base, function, code, OnReturn::Push);
  for (const Value& value : *defaults) put(top++, value);
  return enter_in_place(frame, top);
}

Value* try_initializer(Value* base, Value* top, Function& function) {
  Code& code = code_of(function);
  const auto defaults = missing_defaults(function, code, top - base);
  if (!defaults) return nullptr;
  const Frame frame = prepare_frame(base + 1, function, code, OnReturn::Initialize);
  *base = new_instance(base->as<Class>());
  for (Value* slot = top - 1; slot != base; --slot) put(slot + 2, take(slot));
  put(base + 1, &function);
  put(base + 2, *base);
  top += 2;
  for (const Value& value : *defaults) put(top++, value);
  return enter_in_place(frame, top);
}

Value* finish_native(Value* base, Value* top, Value result) {
  release_range(base, top);
  return deliver(base, std::move(result), OnReturn::Push);
}

Value* try_class(Value* base, Value* top, const Tuple* keywords) {
  auto& type = base->as<Class>();
  const Value allocator = *type.lookup(special.create);
  const Value initializer = initializer_of(type);
  if (is_plain_allocator(allocator)) {
    const bool fits = keywords == nullptr && initializer.is<Function>() && is_scripted(type);
    return fits ? try_initializer(base, top, initializer.as<Function>()) : nullptr;
  }
  if (!initializer.is_none() || !allocator.is<Native>()) return nullptr;
  return finish_native(base, top, allocator.as<Native>().invoke({{base, top}, keywords}));
}

Value request_tail_call(const Value& callable, const CallArguments& arguments, bool resumes) {
  TailCall& request = requested_tail_call();
  request.callable = callable;
  request.arguments.assign(arguments.values.begin(), arguments.values.end());
  request.keywords = const_cast<Tuple*>(arguments.keywords);
  request.resumes = resumes;
  return Value::unbound();
}

}  // namespace

Value* call_on_stack(Value* base, Value* top, const Tuple* keywords) {
  if (base->is<Class>()) {
    if (Value* started = try_class(base, top, keywords)) return started;
  } else if (!base->is<Native>()) {
    top = expose_function(base, top);
  }
  if (auto* native = base->as_if<Native>()) return finish_native(base, top, native->invoke({{base + 1, top}, keywords}));
  if (keywords == nullptr && base->is<Function>()) {
    if (Value* entered = try_function(base, top)) return entered;
  }
  const Values values(std::make_move_iterator(base + 1), std::make_move_iterator(top));
  return start_call(base, take(base), {values, keywords}, OnReturn::Push);
}

Value* call_unpacked(Value* base, bool has_mapping) {
  Values values;
  if (base[1].is<Tuple>() || base[1].is<List>()) {
    const std::span<const Value> items = base[1].is<Tuple>() ? base[1].as<Tuple>().items() : base[1].as<List>().items();
    values.assign(items.begin(), items.end());
  } else {
    for (Value& item : collect(base[1])) values.push_back(std::move(item));
  }
  Ref<Tuple> keywords;
  if (has_mapping) {
    const Ref<Dict> mapping = as_dict(base[2]);
    const std::span<const Dict::Entry> entries = mapping->entries();
    if (!entries.empty()) keywords = Tuple::with_size(entries.size());
    for (size_t index = 0; index < entries.size(); ++index) {
      if (!entries[index].key.is<Str>()) raise(Error::TypeError, "keywords must be strings");
      keywords->raw_items()[index] = entries[index].key;
      values.push_back(entries[index].value);
    }
  }
  release_range(base + 1, base + 3);
  return start_call(base, take(base), {values, keywords.get()}, OnReturn::Push);
}

Value* start_tail_call(Value* target, OnReturn on_return) {
  if (requested_tail_call().resumes && on_return != OnReturn::Push) return deliver(target, complete(Value::unbound()), on_return);
  const TailCall request = std::move(requested_tail_call());
  requested_tail_call().arguments.clear();
  if (request.resumes) return request.callable.as<Generator>().start_next(target, request.arguments[0], request.arguments[1]);
  return start_call(target, request.callable, {request.arguments, request.keywords.get()}, on_return);
}

void reject_initializer_result(Value* instance, const Value& result) {
  release(instance);
  raise(Error::TypeError, "__init__() should return None, not '{}'", type_name(result));
}

Value call(const Value& callable, const CallArguments& arguments) {
  Frame* const entry = call_stack.top + 1;
  Value* const target = call_stack.top->end();
  return run_to_result(target, entry, start_call(target, callable, arguments, OnReturn::Push));
}

Value call(const Value& callable, std::initializer_list<Value> arguments) { return call(callable, CallArguments{arguments}); }

Value call_method(const Value& self, std::string_view name, std::initializer_list<Value> arguments) {
  Str* const interned = intern(name);
  const Value* method = find_method(self, interned);
  if (method == nullptr) return call(get_attribute(self, interned), arguments);
  const Values values = with_first(self, arguments);
  return call(Value(*method), CallArguments{values});
}

Value tail_call(const Value& callable, const CallArguments& arguments) { return request_tail_call(callable, arguments, false); }

Value tail_call(const Value& callable, std::initializer_list<Value> arguments) {
  return request_tail_call(callable, {arguments}, false);
}

Value tail_resume(const Value& generator, const Value& sent, const Value& fallback) {
  const std::initializer_list<Value> arguments = {sent, fallback};
  return request_tail_call(generator, {arguments}, true);
}

Value complete(Value result) {
  if (!is_tail_call(result)) return result;
  Frame* const entry = call_stack.top + 1;
  Value* const target = call_stack.top->end();
  return run_to_result(target, entry, start_tail_call(target, OnReturn::Push));
}

}  // namespace weft::lang
