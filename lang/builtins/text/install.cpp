// Puts the text builtins together, and defines the small functions among them.
#include "lang/builtins/install.h"

#include "lang/builtins/text/codecs.h"
#include "lang/builtins/text/format_specification.h"
#include "lang/builtins/text/parts.h"
#include "lang/values/protocols.h"

namespace weft::lang {
namespace {

void define_formatter(Module& builtins, std::string signature, std::string (*text)(const Arguments&)) {
  define_function(
      builtins, std::move(signature), [text](const Arguments& a) { return make_str(text(a)); }, Tracing::KeepsSymbols);
}

std::string in_base(const Value& number, char type) {
  return lay_out_integer(to_int(number, Use::Format), {.alternate = true, .type = type});
}

}  // namespace

void install_text_builtins(Module& builtins) {
  for (Class* type : {classes.str, classes.bytes}) {
    install_search_methods(*type);
    install_split_methods(*type);
    install_padding_methods(*type);
    install_letter_methods(*type);
  }
  install_text_conversions();
  install_repr_methods();
  install_format_methods();
  install_template_methods();
  install_percent_operator();
  install_files(builtins);
  install_console(builtins);

  builtins.define("str", classes.str);
  builtins.define("bytes", classes.bytes);
  define_formatter(builtins, "repr(obj, /)", [](const Arguments& a) { return repr(a[0]); });
  define_formatter(builtins, "ascii(obj, /)", [](const Arguments& a) { return ascii_repr(a[0]); });
  define_formatter(builtins, "format(value, format_spec='', /)", [](const Arguments& a) { return format(a[0], a.text(1)); });
  define_formatter(builtins, "hex(number, /)", [](const Arguments& a) { return in_base(a[0], 'x'); });
  define_formatter(builtins, "oct(number, /)", [](const Arguments& a) { return in_base(a[0], 'o'); });
  define_formatter(builtins, "bin(number, /)", [](const Arguments& a) { return in_base(a[0], 'b'); });
  define_formatter(builtins, "chr(i, /)", [](const Arguments& a) { return character_for(to_int(a[0], Use::Format)); });
  define_function(builtins, "ord(c, /)", [](const Arguments& a) { return Value(code_point_of(a[0])); });
}

}  // namespace weft::lang
