#include "runtime/collectives/communicator.h"

namespace weft::runtime {

Communicator& communicator(Device /*device*/) { throw DistError("this version cannot communicate between processes"); }

}  // namespace weft::runtime
