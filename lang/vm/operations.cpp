// The parts of instructions that are too long or too rare to inline into the loop.
#include "lang/vm/operations.h"

#include <array>
#include <charconv>

#include "lang/values/plain.h"
#include "lang/values/protocols.h"

namespace weft::lang {
namespace {

// As the `!a` conversion does.
std::string escape_non_ascii(const std::string& text) {
  std::string escaped;
  for (size_t offset = 0; offset < text.size();) {
    const auto lead = static_cast<uint8_t>(text[offset++]);
    const int length = std::countl_one(lead);
    uint32_t code = lead & (0x7F >> length);
    for (int more = 1; more < length; ++more) code = (code << 6) | (text[offset++] & 0x3F);
    if (code < 0x80) {
      escaped += static_cast<char>(code);
    } else {
      escaped += fmt::format("\\{}{:0{}x}",
                             code < 0x100     ? 'x'
                             : code < 0x10000 ? 'u'
                                              : 'U',
                             code,
                             code < 0x100     ? 2
                             : code < 0x10000 ? 4
                                              : 8);
    }
  }
  return escaped;
}

Value* push_reversed(Value* top, std::span<const Value> items) {
  for (size_t index = items.size(); index > 0; --index) put(top++, items[index - 1]);
  return top;
}

// Whether nothing else holds this operand, or only a variable that the next instruction overwrites.
bool is_seen_for_the_last_time(const Value& operand) {
  const uint32_t holders = operand.object()->reference_count();
  if (holders > 2 || active_recorder != nullptr) return false;
  const Frame& frame = *call_stack.top;
  const Instruction& next = *frame.next;
  const Value* variable = next.opcode == Opcode::StoreLocal    ? frame.slots + next.operand
                          : next.opcode == Opcode::StoreGlobal ? frame.globals->raw_find(frame.code->constants[next.operand])
                                                               : nullptr;
  return holders == 1 || (variable != nullptr && variable->same_bits(operand));
}

void check_unpackable(const Value& value) {
  if (!value.is_object()) raise(Error::TypeError, "cannot unpack non-iterable {} object", type_name(value));
}

std::string escaped_repr(const Value& value) { return escape_non_ascii(repr(value)); }

template <std::string (*kConvert)(const Value&)>
Value converted(std::span<const Value> operands) {
  return make_str(kConvert(operands[0]));
}

// A value, and its specification if it has one.
Value formatted(std::span<const Value> operands) {
  return make<Str>(format(operands[0], operands.size() == 1 ? std::string_view() : operands[1].as<Str>().text()));
}

// Each part is a text or an int.
Value joined_parts(std::span<const Value> parts) {
  std::string text;
  for (const Value& part : parts) {
    if (part.is<Str>()) {
      text += part.as<Str>().text();
    } else {
      std::array<char, 20> digits{};
      text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), part.as_int()).ptr - digits.data());
    }
  }
  return make_str(text);
}

}  // namespace

void raise_unbound_variable(uint32_t slot) {
  const Code& code = *call_stack.top->code;
  const std::string& name = code.slot_names[slot]->text();
  for (const Instruction& instruction : code.instructions) {
    if (instruction.opcode != Opcode::TakeFreeCell || instruction.operand != slot) continue;
    raise(Error::NameError, "cannot access free variable '{}' where it is not associated with a value in enclosing scope", name);
  }
  raise(Error::UnboundLocalError, "cannot access local variable '{}' where it is not associated with a value", name);
}

void raise_undefined_name(Str* name) { raise(Error::NameError, "name '{}' is not defined", name->text()); }

void wrap_in_cell(Value& slot) {
  const Ref<Cell> cell = make<Cell>(classes.cell);
  cell->raw_fields()[Cell::kContents] = std::move(slot);
  slot = cell;
}

Value* apply_binary(Value* top, const Instruction& instruction) {
  const auto op = static_cast<BinaryOperator>(instruction.variant);
  if (top[-2].is_number() && top[-1].is_number()) {
    if (Value result = number_binary(op, top[-2], top[-1]); !result.is_not_implemented())
      return replace_operands(top - 2, top, result);
  } else if (op == BinaryOperator::Add && top[-2].is<Str>() && top[-1].is<Str>() && is_seen_for_the_last_time(top[-2])) {
    top[-2].as<Str>().append(top[-1].as<Str>());
    release(--top);
    return top;
  }
  return replace_operands(top - 2, top,
                          instruction.count != 0 ? binary_in_place(op, top[-2], top[-1]) : binary(op, top[-2], top[-1]));
}

Value* build_tuple(Value* top, size_t count) {
  const Ref<Tuple> tuple = Tuple::with_size(count);
  top -= count;
  for (size_t index = 0; index < count; ++index) put(&tuple->raw_items()[index], take(top + index));
  put(top, tuple);
  return top + 1;
}

Value* build_list(Value* top, size_t count) {
  Value* first = top - count;
  put(first, make_list({std::make_move_iterator(first), std::make_move_iterator(top)}));
  return first + 1;
}

// A plain int stays as it is, for `build_string` to write without a Str of its own.
Value* format_field(Value* top, const Instruction& instruction) {
  Value* field = top - 1 - instruction.operand;
  if (instruction.variant != 0) {
    const TextMaker conversion = instruction.variant == 's' ? converted<str> : converted<repr>;
    *field = make_text(instruction.variant == 'a' ? converted<escaped_repr> : conversion, {field, 1});
  }
  if (instruction.operand == 0 && (field->is_int() || field->is<Str>())) return top;
  return replace_operands(field, top, make_text(formatted, {field, top}));
}

Value* build_string(Value* top, size_t count) {
  return replace_operands(top - count, top, make_text(joined_parts, {top - count, top}));
}

Value* build_function(Value* top, const Value& code) {
  const Ref<Function> function = make<Function>(classes.function);
  const std::span<Value> fields = function->raw_fields();
  fields[Function::kCode] = code;
  fields[Function::kModule] = call_stack.top->slots[0].as<Function>().get(Function::kModule);
  fields[Function::kDefaults] = take(top - 3);
  fields[Function::kKeywordDefaults] = take(top - 2);
  fields[Function::kClosure] = take(top - 1);
  return replace_operands(top - 3, top, function);
}

Value* bind_context(Value* top) {
  static Str* const enter_name = intern("__enter__");
  static Str* const exit_name = intern("__exit__");
  const Value manager = take(top - 1);
  const auto bound = [&](Str* name) {
    const Value* method = type_of(manager)->lookup(name);
    if (method == nullptr) {
      raise(Error::TypeError, "'{}' object does not support the context manager protocol{}", type_name(manager),
            name == exit_name ? " (missed __exit__ method)" : "");
    }
    return method->is<Function>() ? make_bound_method(*method, manager) : get_attribute(manager, name);
  };
  put(top, bound(enter_name));
  put(top - 1, bound(exit_name));
  return top + 1;
}

Value* unpack(Value* top, size_t count) {
  const Value source = take(--top);
  std::vector<Value> gathered;
  std::span<const Value> items;
  if (source.is<Tuple>()) {
    items = source.as<Tuple>().items();
  } else if (source.is<List>()) {
    items = source.as<List>().items();
  } else {
    check_unpackable(source);
    // One more than is needed shows a surplus, even of an endless iterator.
    for (const Value iterator = iterate(source); gathered.size() <= count;) {
      Value item = next(iterator);
      if (item.is_unbound()) break;
      gathered.push_back(std::move(item));
    }
    items = gathered;
  }
  if (items.size() > count) raise(Error::ValueError, "too many values to unpack (expected {})", count);
  if (items.size() < count) raise(Error::ValueError, "not enough values to unpack (expected {}, got {})", count, items.size());
  return push_reversed(top, items);
}

Value* unpack_starred(Value* top, size_t count, size_t star) {
  const Value source = take(--top);
  check_unpackable(source);
  const std::vector<Value> gathered = collect(source);
  const std::span<const Value> items = gathered;
  if (items.size() < count - 1) {
    raise(Error::ValueError, "not enough values to unpack (expected at least {}, got {})", count - 1, items.size());
  }
  const std::span<const Value> surplus = items.subspan(star, items.size() - (count - 1));
  top = push_reversed(top, items.subspan(star + surplus.size()));
  put(top++, make_list({surplus.begin(), surplus.end()}));
  return push_reversed(top, items.first(star));
}

void extend(const Value& list_or_set, const Value& iterable) {
  for (Value& item : collect(iterable)) {
    list_or_set.is<List>() ? list_or_set.as<List>().append(std::move(item)) : list_or_set.as<Set>().add(item);
  }
}

Ref<Dict> as_dict(const Value& mapping) {
  if (mapping.is<Dict>()) return &mapping.as<Dict>();
  const Value keys = find_attribute(mapping, intern("keys"));
  if (keys.is_unbound()) raise(Error::TypeError, "'{}' object is not a mapping", type_name(mapping));
  Ref<Dict> result = make<Dict>();
  for (const Value& key : collect(call(keys, {}))) result->set(key, get_item(mapping, key));
  return result;
}

void merge(Dict& target, const Value& mapping, bool as_keywords) {
  const Ref<Dict> source = as_dict(mapping);
  const std::span<const Dict::Entry> entries = source->entries();
  // A copy, since hashing a key may run code that changes the source.
  for (const Dict::Entry& entry : std::vector(entries.begin(), entries.end())) {
    if (as_keywords && target.find(entry.key) != nullptr) {
      raise(Error::TypeError, "got multiple values for keyword argument {}", repr(entry.key));
    }
    target.set(entry.key, entry.value);
  }
}

}  // namespace weft::lang
