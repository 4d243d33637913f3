// Puts compiled calls, their breaks and retraces, and eager ops into the ledger.
#pragma once

#include <memory>

#include "frontend/explain/measuring/ledger.h"
#include "frontend/explain/watcher.h"

namespace weft::explain {

std::unique_ptr<frontend::Watcher> watch_script(Ledger& ledger);

}  // namespace weft::explain
