// The pieces that `start_language` puts together.
#pragma once

#include <string>
#include <vector>

#include "lang/values/class.h"
#include "lang/values/sequences.h"

namespace weft::lang {

// The classes and methods of objects, numbers, containers, iterators and exceptions, and the functions over them.
void install_core_builtins(Module& builtins);
// The methods of `str` and `bytes`, formatting, files, and `print`, `input`, `open`, `help`, `chr`, `ord` and their kin.
void install_text_builtins(Module& builtins);
// Registers `math`, `sys`, `time` and the native halves of other standard modules.
void register_standard_modules();

// Sets `sys.argv`.
void set_program_arguments(std::vector<std::string> arguments);
// Writes out what `sys.stdout` and every other open file still hold.
void flush_open_files();

// As `callable(*rest, **named)`.
Value tail_call_unpacked(const Value& callable, const Tuple& rest, Dict& named);

}  // namespace weft::lang
