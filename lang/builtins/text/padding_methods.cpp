// The methods of `str` and `bytes` that fill a width: ljust, rjust, center, zfill and expandtabs.
#include "lang/builtins/text/characters.h"
#include "lang/builtins/text/format_specification.h"
#include "lang/builtins/text/parts.h"
#include "lang/values/errors.h"

namespace weft::lang {
namespace {

size_t missing_width(const Characters& self, int64_t width) {
  return std::cmp_greater(width, self.length()) ? width - self.length() : 0;
}

Value justify(const Arguments& arguments, char alignment) {
  const Characters self(arguments[0]);
  const int64_t width = arguments.integer(1);
  const std::string_view fill = arguments[2].is_unbound() ? " " : self.argument(arguments, 2);
  if (self.count(fill) != 1) raise(Error::TypeError, "The fill character must be exactly one character long");
  const size_t gap = missing_width(self, width);
  size_t before = alignment == '>' ? gap : 0;
  // An odd gap leaves its spare character on the left only when the width is odd too.
  if (alignment == '^') before = (gap / 2) + (gap & width & 1);
  return self.make(repeated(fill, before).append(self.data()) + repeated(fill, gap - before));
}

Value fill_with_zeros(const Arguments& arguments) {
  const Characters self(arguments[0]);
  std::string result(self.data());
  const size_t sign_size = result.starts_with('+') || result.starts_with('-') ? 1 : 0;
  return self.make(result.insert(sign_size, missing_width(self, arguments.integer(1)), '0'));
}

Value expand_tabs(const Arguments& arguments) {
  const Characters self(arguments[0]);
  const int64_t tab_size = arguments.integer(1);
  std::string result;
  int64_t column = 0;
  for (const char byte : self.data()) {
    if (byte == '\t') {
      if (tab_size > 0) result.append(tab_size - (column % tab_size), ' ');
    } else {
      result += byte;
      column += self.is_binary() || !unicode::is_continuation(byte) ? 1 : 0;
    }
    if (byte == '\t' || byte == '\n' || byte == '\r') column = 0;
  }
  return self.make(result);
}

}  // namespace

void install_padding_methods(Class& type) {
  define_method(type, "ljust(self, width, fillchar=?, /)", [](const Arguments& a) { return justify(a, '<'); });
  define_method(type, "rjust(self, width, fillchar=?, /)", [](const Arguments& a) { return justify(a, '>'); });
  define_method(type, "center(self, width, fillchar=?, /)", [](const Arguments& a) { return justify(a, '^'); });
  define_method(type, "zfill(self, width, /)", fill_with_zeros);
  define_method(type, "expandtabs(self, /, tabsize=8)", expand_tabs);
}

}  // namespace weft::lang
