// The methods of `str` and `bytes` that classify or map single characters: isalpha, upper, translate and their kin.
#include "lang/builtins/text/characters.h"
#include "lang/builtins/text/codecs.h"
#include "lang/builtins/text/parts.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"

namespace weft::lang {
namespace {

using unicode::Case;
using Test = bool (*)(char32_t);

size_t count_passing(const Characters& self, Test test) {
  size_t passing = 0;
  for (size_t offset = 0; offset < self.size();) passing += test(self.read(offset)) ? 1 : 0;
  return passing;
}

void define_test(Class& type, const std::string& name, Test test, bool when_empty = false) {
  define_method(type, name + "(self, /)", [=](const Arguments& arguments) {
    const Characters self(arguments[0]);
    return Value(self.size() == 0 ? when_empty : count_passing(self, test) == self.length());
  });
}

Value is_space(const Arguments& arguments) {
  const Characters self(arguments[0]);
  for (size_t offset = 0; offset < self.size();) {
    if (!self.is_space(self.read(offset))) return false;
  }
  return self.size() > 0;
}

Value has_one_case(const Arguments& arguments, Test test) {
  const Characters self(arguments[0]);
  const size_t cased = count_passing(self, unicode::is_cased);
  return cased > 0 && count_passing(self, test) == cased;
}

Value is_title(const Arguments& arguments) {
  const Characters self(arguments[0]);
  bool after_cased = false;
  for (size_t offset = 0; offset < self.size();) {
    const char32_t point = self.read(offset);
    const bool cased = unicode::is_cased(point);
    if (cased && unicode::is_lower(point) != after_cased) return false;
    after_cased = cased;
  }
  return count_passing(self, unicode::is_cased) > 0;
}

Value is_identifier(const Arguments& arguments) {
  const Characters self(arguments[0]);
  size_t offset = 0;
  return self.size() > 0 && unicode::starts_identifier(self.read(offset)) &&
         count_passing(self, unicode::continues_identifier) == self.length();
}

// What a rule knows of the character whose case it picks.
struct Letter {
  char32_t point;
  bool is_first;
  bool follows_cased;
};

using CaseRule = Case (*)(Letter);

Value change_case(const Characters& self, CaseRule rule) {
  std::string result;
  Letter letter{.point = 0, .is_first = true, .follows_cased = false};
  for (size_t offset = 0; offset < self.size(); letter.is_first = false) {
    letter.point = self.read(offset);
    const Case target = rule(letter);
    if (letter.point < 0x80) {
      const auto small = static_cast<char>(letter.point | 0x20);
      letter.follows_cased = small >= 'a' && small <= 'z';
      const bool is_capital = target == Case::Upper || target == Case::Title;
      result += !letter.follows_cased ? static_cast<char>(letter.point) : is_capital ? static_cast<char>(small ^ 0x20) : small;
      continue;
    }
    size_t ahead = offset;
    if (self.is_binary() && letter.point >= 0x80) {
      result += self.data()[offset - 1];
    } else if (letter.point == U'Σ' && target == Case::Lower && letter.follows_cased &&
               (ahead == self.size() || !unicode::is_cased(self.read(ahead)))) {
      unicode::append(result, U'ς');
    } else {
      unicode::append_in_case(result, letter.point, target);
    }
    letter.follows_cased = unicode::is_cased(letter.point);
  }
  return self.make(result);
}

void define_case_change(Class& type, const std::string& name, CaseRule rule) {
  define_method(type, name + "(self, /)", [=](const Arguments& a) { return change_case(Characters(a[0]), rule); });
}

Value translation(const Value& table, int64_t point) {
  if (table.is<Dict>() && type_of(table) == classes.dict) {
    const Value* found = table.as<Dict>().find(point);
    return found != nullptr ? *found : Value(point);
  }
  try {
    return get_item(table, point);
  } catch (const Raised& raised) {
    if (!raised.is(Error::LookupError)) throw;
    return point;
  }
}

Value translate(const Arguments& arguments) {
  const Characters self(arguments[0]);
  std::string result;
  for (size_t offset = 0; offset < self.size();) {
    const Value target = translation(arguments[1], self.read(offset));
    if (target.is_none()) continue;
    result += target.is<Str>() ? target.as<Str>().text() : character_for(to_int(target));
  }
  return make_str(result);
}

Value make_translation(const Arguments& arguments) {
  const auto table = make<Dict>();
  const auto key = [](const Value& item) { return item.is<Str>() ? Value(code_point_of(item)) : Value(to_int(item)); };
  if (arguments[1].is_unbound()) {
    if (!arguments[0].is<Dict>()) arguments.reject(0, "dict");
    for (const Value& item : collect(arguments[0])) table->set(key(item), get_item(arguments[0], item));
    return table;
  }
  if (unicode::count(arguments.text(0)) != unicode::count(arguments.text(1))) {
    raise(Error::ValueError, "the first two maketrans arguments must have equal length");
  }
  const std::vector<Value> sources = collect(arguments[0]);
  const std::vector<Value> targets = collect(arguments[1]);
  for (size_t i = 0; i < sources.size(); ++i) table->set(key(sources[i]), key(targets[i]));
  for (const Value& item : collect(make_str(arguments.text(2)))) table->set(key(item), Value());
  return table;
}

void install_unicode_methods(Class& type) {
  define_test(type, "isdecimal", unicode::is_decimal);
  define_test(type, "isnumeric", unicode::is_numeric);
  define_test(type, "isprintable", unicode::is_printable, true);
  define_method(type, "isidentifier(self, /)", is_identifier);
  define_case_change(type, "casefold", [](Letter) { return Case::Folded; });
  define_method(type, "translate(self, table, /)", translate);
  define_static_method(type, "maketrans(x, y=?, z='', /)", make_translation);
}

}  // namespace

void install_letter_methods(Class& type) {
  define_test(type, "isalpha", unicode::is_alphabetic);
  define_test(type, "isdigit", unicode::is_digit);
  define_test(type, "isalnum", [](char32_t point) { return unicode::is_alphabetic(point) || unicode::is_numeric(point); });
  define_test(type, "isascii", [](char32_t point) { return point < 0x80; }, true);
  define_method(type, "isspace(self, /)", is_space);
  define_method(type, "isupper(self, /)", [](const Arguments& a) { return has_one_case(a, unicode::is_upper); });
  define_method(type, "islower(self, /)", [](const Arguments& a) { return has_one_case(a, unicode::is_lower); });
  define_method(type, "istitle(self, /)", is_title);
  define_case_change(type, "upper", [](Letter) { return Case::Upper; });
  define_case_change(type, "lower", [](Letter) { return Case::Lower; });
  define_case_change(type, "capitalize", [](Letter letter) { return letter.is_first ? Case::Title : Case::Lower; });
  define_case_change(type, "title", [](Letter letter) { return letter.follows_cased ? Case::Lower : Case::Title; });
  define_case_change(type, "swapcase", [](Letter letter) { return unicode::is_lower(letter.point) ? Case::Upper : Case::Lower; });
  if (&type == classes.str) install_unicode_methods(type);
}

}  // namespace weft::lang
