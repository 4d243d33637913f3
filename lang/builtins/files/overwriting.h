// Lets the host act before a script changes what a file holds.
#pragma once

#include <string>

namespace weft::lang {

inline void (*before_overwriting)(const std::string& path) = nullptr;

}  // namespace weft::lang
