// Reads a number back from the scalar code that computes it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "runtime/plan/scalar_code.h"

namespace weft::frontend {

// The slots that `slot` follows from, itself included.
std::set<uint32_t> slots_behind(const runtime::ScalarCode& code, uint32_t slot);

// The formula for `slot` in Python's notation, unless it is long. A slot that is neither computed nor named is a constant.
std::optional<std::string> spell_formula(const runtime::ScalarCode& code, uint32_t slot,
                                         const std::map<uint32_t, std::string>& names,
                                         std::span<const runtime::ScalarSlot> values);

}  // namespace weft::frontend
