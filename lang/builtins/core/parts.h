// The parts of `install_core_builtins`, and what they share.
#pragma once

#include <string>
#include <vector>

#include "lang/values/attributes.h"
#include "lang/values/errors.h"
#include "lang/values/iterators.h"
#include "lang/values/plain.h"

namespace weft::lang::core {

void install_special_methods();
void install_objects();
void install_descriptors();
void install_sequences();
void install_dicts();
void install_sets();
void install_exceptions(Module& builtins);
void install_numbers(Module& builtins);
void install_iteration(Module& builtins);
void install_reductions(Module& builtins);
void install_reflection(Module& builtins);

// Most natives here only store or pass on their arguments, and the rest ask for a number where they need one. So these all
// define natives that keep symbols.
void add_function(Module& builtins, std::string signature, NativeBody body);
void add_method(Class* type, std::string signature, NativeBody body);
void add_class_method(Class* type, std::string signature, NativeBody body);
// Sets `__new__`. The signature bears the class's name, for error messages. Its first parameter is the class to make.
void add_constructor(Class* type, std::string signature, NativeBody body);
// A read-only attribute that is a field of a Record.
void add_field(Class* type, std::string_view name, uint32_t field);
// Makes instances callable by name too, as in `function.__call__(x)`.
void add_call_method(Class* type, Value (*callable_of)(const Value& self));

inline Str* name_argument(const Arguments& a, size_t index) {
  if (!a[index].is<Str>()) a.reject(index, "str");
  return &a[index].as<Str>();
}

// The class that a constructor was given, which must derive from `base`.
Class* class_to_make(const Value& given, Class* base);

// In Python's syntax for `int(text, base)` and `float(text)`. `text` is a str or a bytes.
int64_t parse_integer_text(const Value& text, int64_t base);
double parse_float_text(const Value& text);

// A stable sort by `<`. It is safe whatever the comparisons answer. `key` may be None.
std::vector<Value> sort_values(std::vector<Value> items, const Value& key, bool reverse);

}  // namespace weft::lang::core
