// `weft info`.
#pragma once

namespace weft {

void print_info();

}  // namespace weft
