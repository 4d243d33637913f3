// What scripts can see of functions, code and cells.
#pragma once

namespace weft::lang {

void install_function_members();

}  // namespace weft::lang
