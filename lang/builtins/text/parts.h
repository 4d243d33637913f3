// The parts of `install_text_builtins`.
#pragma once

#include "lang/values/class.h"

namespace weft::lang {

// These four serve `str` and `bytes` alike.
void install_search_methods(Class& type);
void install_split_methods(Class& type);
void install_padding_methods(Class& type);
void install_letter_methods(Class& type);

void install_text_conversions();
void install_repr_methods();
void install_format_methods();
void install_template_methods();
void install_percent_operator();
void install_files(Module& builtins);
void install_console(Module& builtins);

}  // namespace weft::lang
