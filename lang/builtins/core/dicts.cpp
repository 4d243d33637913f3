// The constructor and methods of `dict`, and its views.
#include "lang/builtins/core/parts.h"
#include "lang/vm/prelude.h"

namespace weft::lang::core {
namespace {

class DictView final : public FixedRecord<DictView, Kind::OtherRecord, 1> {
 public:
  enum Field : uint32_t { kDict };
  using FixedRecord::FixedRecord;
};

Dict& viewed(const Value& view) { return view.as<DictView>().get(DictView::kDict).as<Dict>(); }

// By DictPart.
constinit std::array<Class*, 3> view_classes{};

bool is_set_like(const Value& value) {
  const auto is_view_of = [&](DictPart part) { return has_exact_type(value, view_classes[static_cast<size_t>(part)]); };
  return value.is<Set>() || is_view_of(DictPart::Keys) || is_view_of(DictPart::Items);
}

bool has_item(Dict& dict, const Value& item) {
  if (!item.is<Tuple>() || item.as<Tuple>().size() != 2) return false;
  const Value* value = dict.find(item.as<Tuple>()[0]);
  return value != nullptr && equal(Value(*value), item.as<Tuple>()[1]);
}

// Whether the membership in `container` of each item of `iterable` is `wanted`. Items need not be hashable.
bool memberships_are(bool wanted, const Value& iterable, const Value& container) {
  const RecursionGuard guard;
  for (const Value& item : collect(iterable)) {
    if (contains(container, item) != wanted) return false;
  }
  return true;
}

Value compare_view(Comparison op, const Value& view, const Value& other) {
  if (!is_set_like(other)) return Value::not_implemented();
  const bool negated = op == Comparison::NotEqual;
  const bool holds = compare_ordered(negated ? Comparison::Equal : op, length(view), length(other)) &&
                     (op >= Comparison::Greater ? memberships_are(true, other, view) : memberships_are(true, view, other));
  return holds != negated;
}

Value combine(BinaryOperator op, const Value& left, const Value& right) {
  const Ref<Set> result = make_set(left);
  update_set(op, *result, right);
  return result;
}

void add_set_behaviour(Class* type) {
  for (const BinaryOperator op : {BinaryOperator::Or, BinaryOperator::And, BinaryOperator::Subtract, BinaryOperator::Xor}) {
    add_method(type, special.of(op).forward->text() + "(self, other, /)",
               [op](const Arguments& a) { return combine(op, a[0], a[1]); });
    add_method(type, special.of(op).reflected->text() + "(self, other, /)",
               [op](const Arguments& a) { return combine(op, a[1], a[0]); });
  }
  for (size_t i = 0; i < special.comparisons.size(); ++i) {
    const auto op = static_cast<Comparison>(i);
    add_method(type, special.of(op).name->text() + "(self, other, /)",
               [op](const Arguments& a) { return compare_view(op, a[0], a[1]); });
  }
  add_method(type, "isdisjoint(self, other, /)", [](const Arguments& a) { return Value(memberships_are(false, a[1], a[0])); });
  type->set_member(special.hash, Value());
}

void install_view(const std::string& name, DictPart part) {
  Class* type = define_sealed_class("dict_" + name);
  view_classes[static_cast<size_t>(part)] = type;
  add_method(classes.dict, name + "(self, /)", [type](const Arguments& a) { return make_record<DictView>(type, a[0]); });
  add_method(type, "__len__(self, /)", [](const Arguments& a) { return Value(viewed(a[0]).size()); });
  add_method(type, "__iter__(self, /)", [part](const Arguments& a) { return iterate_dict(viewed(a[0]), part, false); });
  add_method(type, "__reversed__(self, /)", [part](const Arguments& a) { return iterate_dict(viewed(a[0]), part, true); });
  if (part == DictPart::Values) return;
  add_method(type, "__contains__(self, item, /)", [part](const Arguments& a) {
    return Value(part == DictPart::Keys ? viewed(a[0]).find(a[1]) != nullptr : has_item(viewed(a[0]), a[1]));
  });
  add_set_behaviour(type);
}

Value update(const Arguments& a) {
  if (!a[1].is<Instance>() && next_needs_frames(a[1])) return tail_call_prelude("update_dict", {a[0], a[1], a[2]});
  if (!a[1].is_unbound()) update_dict(a[0].as<Dict>(), a[1]);
  update_dict(a[0].as<Dict>(), a[2]);
  return {};
}

Value set_default(const Arguments& a) {
  auto& dict = a[0].as<Dict>();
  if (const Value* value = dict.find(a[1])) return *value;
  dict.set(a[1], a[2]);
  return a[2];
}

Value pop_key(const Arguments& a) {
  auto& dict = a[0].as<Dict>();
  const Value* found = dict.find(a[1]);
  if (found == nullptr && a[2].is_unbound()) raise_key_error(a[1]);
  if (found == nullptr) return a[2];
  Value value = *found;
  dict.erase(a[1]);
  return value;
}

Value pop_last_item(const Arguments& a) {
  auto& dict = a[0].as<Dict>();
  if (dict.size() == 0) raise(Error::KeyError, "popitem(): dictionary is empty");
  const Dict::Entry last = dict.entries().back();
  dict.erase(last.key);
  return tuple_of({last.key, last.value});
}

Value from_keys(const Arguments& a) {
  Value dict = call(a[0], {});
  for (const Value& key : collect(a[1])) set_item(dict, key, a[2]);
  return dict;
}

}  // namespace

void install_dicts() {
  Class* type = classes.dict;
  add_constructor(type, "dict(cls, /, *rest, **named)",
                  [](const Arguments& a) { return Value(make<Dict>(class_to_make(a[0], classes.dict))); });
  add_method(type, "__init__(self, source=?, /, **named)", update);
  add_method(type, "update(self, source=?, /, **named)", update);
  add_method(type, "get(self, key, default=None, /)", [](const Arguments& a) {
    const Value* value = a[0].as<Dict>().find(a[1]);
    return value != nullptr ? *value : a[2];
  });
  add_method(type, "setdefault(self, key, default=None, /)", set_default);
  add_method(type, "pop(self, key, default=?, /)", pop_key);
  add_method(type, "popitem(self, /)", pop_last_item);
  add_method(type, "clear(self, /)", [](const Arguments& a) {
    a[0].as<Dict>().clear();
    return Value();
  });
  add_method(type, "copy(self, /)", [](const Arguments& a) {
    const Ref<Dict> copy = make<Dict>();
    copy_entries(*copy, a[0].as<Dict>());
    return Value(copy);
  });
  add_method(type, "__reversed__(self, /)",
             [](const Arguments& a) { return iterate_dict(a[0].as<Dict>(), DictPart::Keys, true); });
  add_class_method(type, "fromkeys(cls, iterable, value=None, /)", from_keys);
  install_view("keys", DictPart::Keys);
  install_view("values", DictPart::Values);
  install_view("items", DictPart::Items);
}

}  // namespace weft::lang::core
