// SHA-512, which Python's `random` applies to a text seed. Nothing here is for secrecy.
#pragma once

#include <string>

namespace weft::lang {

// The 64 bytes of the digest.
std::string sha512(std::string message);

}  // namespace weft::lang
