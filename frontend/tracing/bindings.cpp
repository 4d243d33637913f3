#include "frontend/binding/library.h"

namespace weft::frontend {

void define_compiling(const Library& /*library*/) {}

}  // namespace weft::frontend
