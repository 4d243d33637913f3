// `weft info`.
#include "frontend/command/info.h"

#include <cstdio>

namespace weft {

void print_info() { std::puts("weft " WEFT_VERSION); }

}  // namespace weft
