// Makes classes from what a `class` statement has evaluated.
#pragma once

#include "lang/values/class.h"

namespace weft::lang {

// `bases` is an iterable, `keywords` a mapping or None, and `members` what the body defined. Also serves `type(name, bases,
// members)`.
Value finish_class_statement(Str& name, const Value& bases, const Value& keywords, Dict& members);

}  // namespace weft::lang
