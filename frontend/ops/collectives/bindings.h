// `weft._collectives`: the native half of `weft.collectives` and `weft.distributed`.
#pragma once

namespace weft::frontend {

void register_collectives();

}  // namespace weft::frontend
