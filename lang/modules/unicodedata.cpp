// The `unicodedata` module: what tokenizers need of it.
#include <utf8proc.h>

#include <cstdlib>

#include "lang/builtins/text/codecs.h"
#include "lang/modules/native_modules.h"
#include "lang/values/errors.h"
#include "lang/values/native.h"

namespace weft::lang {
namespace {

utf8proc_int32_t character_argument(const Arguments& arguments) {
  if (!arguments[0].is<Str>() || arguments[0].as<Str>().length() != 1) arguments.reject(0, "a unicode character");
  return static_cast<utf8proc_int32_t>(code_point_of(arguments[0]));
}

Value normalize(const Arguments& arguments) {
  const std::string& form = arguments.text(0);
  if (form != "NFC" && form != "NFD" && form != "NFKC" && form != "NFKD") raise(Error::ValueError, "invalid normalization form");
  const int options =
      UTF8PROC_STABLE | (form.back() == 'C' ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE) | (form[2] == 'K' ? UTF8PROC_COMPAT : 0);
  const std::string& text = arguments.text(1);
  utf8proc_uint8_t* result = nullptr;
  const auto size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), static_cast<ssize_t>(text.size()),
                                 &result, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owned(result, std::free);
  if (size < 0) raise(Error::ValueError, "cannot normalize this text: {}", utf8proc_errmsg(size));
  return make_str(std::string_view(reinterpret_cast<const char*>(result), size));
}

}  // namespace

void fill_unicodedata_module(Module& module) {
  module.define("unidata_version", make_str(utf8proc_unicode_version()));
  define_function(module, "category(chr, /)",
                  [](const Arguments& a) { return Value(intern(utf8proc_category_string(character_argument(a)))); });
  define_function(module, "combining(chr, /)",
                  [](const Arguments& a) { return Value(utf8proc_get_property(character_argument(a))->combining_class); });
  define_function(module, "normalize(form, unistr, /)", normalize);
}

}  // namespace weft::lang
