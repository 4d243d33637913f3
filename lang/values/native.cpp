// Matching a call's arguments to a native function, and defining natives on modules and classes.
#include "lang/values/native.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cstring>

#include "lang/values/attributes.h"
#include "lang/values/errors.h"
#include "lang/values/signature.h"

namespace weft::lang {
namespace {

using Passing = NativeParameter::Passing;

// The matched arguments. They are borrowed from the caller and the defaults, which outlive the call, so no count changes.
class Slots {
 public:
  static constexpr size_t kCapacity = 32;

  const Value& operator[](size_t index) const { return reinterpret_cast<const Value*>(bytes_.data())[index]; }
  void borrow(size_t index, const Value& value) {
    std::memcpy(&bytes_[index * sizeof(Value)], static_cast<const void*>(&value), sizeof(Value));
  }

 private:
  alignas(Value) std::array<std::byte, kCapacity * sizeof(Value)> bytes_;
};

constexpr size_t kAbsent = static_cast<size_t>(-1);

// The caller did not write the instance or the class, so the counts leave it out.
[[noreturn]] void raise_too_many(const Native& callee, size_t most, size_t given) {
  const size_t implied = most > 0 && (callee.is_method() || callee.signature().find("(cls,") != std::string::npos) ? 1 : 0;
  raise(Error::TypeError, "{}() takes at most {} positional argument{} ({} given)", callee.name(), most - implied,
        most - implied == 1 ? "" : "s", given - implied);
}

void add_native_member(Class& type, const Ref<Native>& native) { type.set_member(intern(native->name()), native); }

}  // namespace

struct Native::Parameters {
  explicit Parameters(std::string_view signature) : list(parse_native_signature(signature)) {
    for (size_t i = 0; i < list.size(); ++i) {
      if (list[i].passing <= Passing::Either) ++positional_count;
      if (list[i].passing == Passing::Rest) rest = i;
      if (list[i].passing == Passing::Named) named = i;
    }
    if (list.size() > Slots::kCapacity) throw std::logic_error("a native function has too many parameters");
    if (positional_count == list.size()) exact_count = list.size();
  }

  size_t index_of(const Str& keyword) const {
    for (size_t i = 0; i < list.size(); ++i) {
      if (list[i].passing != Passing::Either && list[i].passing != Passing::KeywordOnly) continue;
      for (const Str* spelling : list[i].spellings) {
        if (spelling == &keyword || spelling->text() == keyword.text()) return i;
      }
    }
    return kAbsent;
  }

  void place_keywords(const Native& callee, const CallArguments& arguments, Slots& slots) const {
    const size_t first = arguments.positional_count();
    for (size_t k = 0; k < arguments.keywords->size(); ++k) {
      const Value& keyword = (*arguments.keywords)[k];
      const std::string& text = keyword.as<Str>().text();
      const size_t index = index_of(keyword.as<Str>());
      if (index != kAbsent) {
        if (!slots[index].is_unbound())
          raise(Error::TypeError, "{}() got multiple values for argument '{}'", callee.name(), text);
        slots.borrow(index, arguments.values[first + k]);
      } else if (named != kAbsent) {
        slots[named].as<Dict>().set(keyword, arguments.values[first + k]);
      } else {
        raise(Error::TypeError, "{}() got an unexpected keyword argument '{}'", callee.name(), text);
      }
    }
  }

  std::vector<NativeParameter> list;
  size_t positional_count = 0;
  size_t rest = kAbsent;
  size_t named = kAbsent;
  // With this many arguments and no keyword, they are already in their places.
  size_t exact_count = kAbsent;
};

Native::Native(std::string signature, NativeBody body, Tracing tracing, bool is_method, const Class* receiver)
    : Object(kKind, classes.native),
      signature_(std::move(signature)),
      body_(std::move(body)),
      tracing_(tracing),
      is_method_(is_method),
      receiver_(receiver) {}

Native::~Native() = default;

std::string_view Native::name() const { return std::string_view(signature_).substr(0, signature_.find('(')); }

std::string_view Native::parameter_name(size_t index) const { return parameters().list.at(index).spellings[0]->text(); }

const Native::Parameters& Native::parameters() const {
  if (!parameters_) parameters_ = std::make_unique<Parameters>(signature_);
  return *parameters_;
}

[[gnu::always_inline]] inline Value Native::run(std::span<const Value> values) {
  if (receiver_ != nullptr && !values.empty()) {
    const Value& self = values[0];
    const bool exact = self.is_object() && self.object()->type() == receiver_;
    if (!exact && !is_instance(self, receiver_)) [[unlikely]] {
      raise(Error::TypeError, "descriptor '{}' for '{}' objects doesn't apply to a '{}' object", name(), receiver_->name,
            type_name(self));
    }
  }
  return body_(Arguments(*this, values));
}

Value Native::invoke(const CallArguments& arguments) {
  if (active_recorder != nullptr) [[unlikely]] {
    return invoke_in_trace(arguments);
  }
  if (parameters_ && arguments.keywords == nullptr && arguments.values.size() == parameters_->exact_count)
    return run(arguments.values);
  return match_and_run(arguments);
}

[[gnu::noinline]] Value Native::invoke_in_trace(const CallArguments& arguments) {
  if (tracing_ == Tracing::Breaks) active_recorder->break_for_effect(name());
  if (tracing_ == Tracing::KeepsSymbols) return match_and_run(arguments);
  absl::InlinedVector<Value, 16> values;
  for (const Value& value : arguments.values) values.push_back(concrete(value));
  return match_and_run({values, arguments.keywords});
}

[[gnu::noinline]] Value Native::match_and_run(const CallArguments& arguments) {
  const Parameters& expected = parameters();
  const size_t given = arguments.positional_count();
  const size_t placed = std::min(given, expected.positional_count);
  if (expected.rest == kAbsent && given > placed) raise_too_many(*this, placed, given);
  const size_t count = expected.list.size();
  Slots slots;
  for (size_t i = 0; i < placed; ++i) slots.borrow(i, arguments.values[i]);
  for (size_t i = placed; i < count; ++i) slots.borrow(i, Value::unbound());
  Value rest;
  Value named;
  if (expected.rest != kAbsent) slots.borrow(expected.rest, rest = Tuple::of(arguments.values.subspan(placed, given - placed)));
  if (expected.named != kAbsent) slots.borrow(expected.named, named = make<Dict>());
  if (arguments.keywords != nullptr) expected.place_keywords(*this, arguments, slots);

  for (size_t i = placed; i < count; ++i) {
    if (!slots[i].is_unbound()) continue;
    const std::optional<Value>& fallback = expected.list[i].fallback;
    if (!fallback) raise(Error::TypeError, "{}() missing required argument '{}'", name(), parameter_name(i));
    slots.borrow(i, *fallback);
  }
  return run({&slots[0], count});
}

int64_t Arguments::integer(size_t index) const {
  const Value& value = values_[index];
  if (value.is_int()) return value.as_int();
  if (!is_index(value)) reject(index, "int");
  return to_int(value);
}

double Arguments::number(size_t index) const {
  const Value& value = values_[index];
  if (!value.is_number() && !is_index(value) && type_of(value)->lookup(special.floating) == nullptr) reject(index, "a number");
  return to_float(value);
}

bool Arguments::flag(size_t index) const {
  if (!is_instance(values_[index], classes.integer)) reject(index, "bool");
  return truth(values_[index]);
}

const std::string& Arguments::text(size_t index) const {
  if (!values_[index].is<Str>()) reject(index, "str");
  return values_[index].as<Str>().text();
}

void Arguments::reject(size_t index, std::string_view expected) const {
  raise(Error::TypeError, "{}(): argument '{}' must be {}, not {}", callee_.name(), callee_.parameter_name(index), expected,
        type_name(values_[index]));
}

Value make_native(std::string signature, NativeBody body, Tracing tracing) {
  return make<Native>(std::move(signature), std::move(body), tracing, false);
}

void define_function(Module& module, std::string signature, NativeBody body, Tracing tracing) {
  const Value native = make_native(std::move(signature), std::move(body), tracing);
  module.define(native.as<Native>().name(), native);
}

void define_method(Class& type, std::string signature, NativeBody body, Tracing tracing) {
  add_native_member(type, make<Native>(std::move(signature), std::move(body), tracing, true, &type));
}

void define_static_method(Class& type, std::string signature, NativeBody body, Tracing tracing) {
  add_native_member(type, make<Native>(std::move(signature), std::move(body), tracing, false));
}

void define_property(Class& type, std::string_view name, Getter getter, Setter setter) {
  const auto accessor = [&](const char* parameters, NativeBody body) {
    return make<Native>(std::string(name) + parameters, std::move(body), Tracing::KeepsSymbols, true, &type);
  };
  const Ref<Property> property = make<Property>(classes.property);
  property->set(Property::kGetter, accessor("(self)", [getter = std::move(getter)](const Arguments& a) { return getter(a[0]); }));
  if (setter) {
    property->set(Property::kSetter, accessor("(self, value)", [setter = std::move(setter)](const Arguments& a) {
                    setter(a[0], a[1]);
                    return Value();
                  }));
  }
  type.set_member(intern(name), property);
}

}  // namespace weft::lang
