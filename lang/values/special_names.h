// The interned names of Python's special methods.
#pragma once

#include <array>
#include <string_view>

#include "lang/values/operators.h"
#include "lang/values/text.h"

namespace weft::lang {

struct BinaryMethodNames {
  std::string_view symbol;
  Str* forward;
  Str* reflected;
  Str* in_place;
};

struct MethodName {
  std::string_view symbol;
  Str* name;
};

struct SpecialNames {
  Str *getattr, *getattribute, *setattr, *delattr, *get, *set, *remove, *create, *init, *call, *name, *module, *doc;
  Str *boolean, *hash, *index, *integer, *floating;
  Str *len, *contains, *getitem, *setitem, *delitem, *missing, *class_getitem, *iter, *next, *reversed;
  std::array<MethodName, 4> unaries;
  std::array<BinaryMethodNames, 13> binaries;
  std::array<MethodName, 6> comparisons;

  // `not` has no method.
  const MethodName& of(UnaryOperator op) const { return unaries[static_cast<size_t>(op)]; }
  const BinaryMethodNames& of(BinaryOperator op) const { return binaries[static_cast<size_t>(op)]; }
  const MethodName& of(Comparison op) const { return comparisons[static_cast<size_t>(op)]; }
};

// Filled by `create_builtin_classes`.
extern SpecialNames special;

void intern_special_names();

}  // namespace weft::lang
