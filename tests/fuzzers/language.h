// For the fuzz targets that need the language.
#pragma once

#include <optional>

#include "lang/syntax/source.h"
#include "lang/values/protocols.h"
#include "lang/values/text.h"
#include "tests/fuzzers/target.h"

namespace weft::fuzzers {

void start_once();
// The function `check`, which `source` defines.
lang::Value define_check(const char* source);
// Nothing unless the bytes are UTF-8.
std::optional<lang::Value> as_str(std::string_view bytes);

// `read` must return, or raise a SyntaxError that points into the file and can be shown.
void read_as_source(std::string_view text, void (*read)(const lang::SourceFile&));
// For an exception that no input should cause.
void fail_on(const lang::Raised& raised);

}  // namespace weft::fuzzers
