// `format`: reading a format spec, and checking it against the value's type.
#include "lang/builtins/text/codecs.h"
#include "lang/builtins/text/format_specification.h"
#include "lang/builtins/text/parts.h"
#include "lang/builtins/text/unicode.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"

namespace weft::lang {
namespace {

bool is_one_of(char letter, std::string_view choices) { return choices.find(letter) != std::string_view::npos; }

// Removes and returns the first character if it is one of `choices`.
char take(std::string_view& text, std::string_view choices) {
  if (text.empty() || !is_one_of(text[0], choices)) return 0;
  return std::exchange(text, text.substr(1))[0];
}

// Returns whether the spec named a fill character.
bool take_alignment(std::string_view& text, FormatSpecification& specification) {
  size_t after_first = 0;
  const char32_t first = text.empty() ? 0 : unicode::read(text, after_first);
  const bool has_fill = after_first < text.size() && is_one_of(text[after_first], "<>=^");
  if (has_fill) {
    specification.fill = first;
    text.remove_prefix(after_first);
  }
  specification.alignment = take(text, "<>=^");
  return has_fill;
}

FormatSpecification parse_specification(std::string_view whole, const Value& value) {
  FormatSpecification specification;
  std::string_view text = whole;
  const bool has_fill = take_alignment(text, specification);
  specification.sign = take(text, "+- ");
  specification.positive_zero = take(text, "z") != 0;
  specification.alternate = take(text, "#") != 0;
  if (!has_fill && take(text, "0") != 0) {
    specification.fill = '0';
    if (specification.alignment == 0 && value.is_number()) specification.alignment = '=';
  }
  specification.width = std::max(take_count(text), 0);
  specification.grouping = take(text, ",_");
  if (take(text, ".") != 0) {
    specification.precision = take_count(text);
    if (specification.precision < 0) raise(Error::ValueError, "Format specifier missing precision");
  }
  if (text.size() > 1) raise(Error::ValueError, "Invalid format specifier '{}' for object of type '{}'", whole, type_name(value));
  specification.type = text.empty() ? (value.is<Str>() ? 's' : '\0') : text[0];
  const bool groups = specification.type == 0 || is_one_of(specification.type, "deEfFgG%") ||
                      (specification.grouping == '_' && is_one_of(specification.type, "boxX"));
  if (specification.grouping != 0 && !groups) {
    raise(Error::ValueError, "Cannot specify '{}' with '{}'.", specification.grouping, specification.type);
  }
  return specification;
}

void refuse_if(bool present, const char* what, const char* kind) {
  if (present) raise(Error::ValueError, "{} not allowed in {} format specifier", what, kind);
}

std::string format_text(const std::string& text, const FormatSpecification& specification) {
  refuse_if(specification.sign != 0, "Sign", "string");
  refuse_if(specification.positive_zero, "Negative zero coercion (z)", "string");
  refuse_if(specification.alternate, "Alternate form (#)", "string");
  refuse_if(specification.alignment == '=', "'=' alignment", "string");
  return lay_out_text(text, specification);
}

std::string format_integer(int64_t number, FormatSpecification specification) {
  refuse_if(specification.precision >= 0, "Precision", "integer");
  refuse_if(specification.positive_zero, "Negative zero coercion (z)", "integer");
  if (specification.type != 'c') return lay_out_integer(number, specification);
  refuse_if(specification.sign != 0 || specification.alternate, "Sign or alternate form", "character");
  if (specification.alignment == 0) specification.alignment = '>';
  return lay_out_text(character_for(number, Error::OverflowError), specification);
}

// For a str or a concrete number.
std::string format_plain(const Value& value, std::string_view text) {
  if (text.empty()) return str(value);
  const FormatSpecification specification = parse_specification(text, value);
  const char type = specification.type;
  if (value.is<Str>()) {
    if (type == 's') return format_text(value.as<Str>().text(), specification);
  } else if (!value.is_float() && (type == 0 || is_one_of(type, "bcdnoxX"))) {
    return format_integer(value.as_int(), specification);
  } else if (type == 0 || is_one_of(type, "eEfFgGn%")) {
    return lay_out_float(to_float(value), specification);
  }
  raise(Error::ValueError, "Unknown format code '{}' for object of type '{}'", type, type_name(value));
}

std::string format_builtin(const Value& value, std::string_view specification) {
  if (value.is_number() || value.is<Str>()) return format_plain(concrete(value, Use::Format), specification);
  if (!specification.empty()) raise(Error::TypeError, "unsupported format string passed to {}.__format__", type_name(value));
  return str(value);
}

}  // namespace

std::string format(const Value& value, std::string_view specification) {
  static Str* const kFormat = intern("__format__");
  const Value* method = value.is_object() && !value.is<Str>() ? type_of(value)->lookup(kFormat) : nullptr;
  if (method == nullptr) return format_builtin(value, specification);
  return call_text_method(*method, "__format__", {value, make_str(specification)});
}

void install_format_methods() {
  define_method(
      *classes.object, "__format__(self, format_spec, /)",
      [](const Arguments& a) { return make_str(format_builtin(a[0], a.text(1))); }, Tracing::KeepsSymbols);
}

}  // namespace weft::lang
