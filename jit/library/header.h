// The names that a library exports, and the header that declares them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/library/description.h"

namespace weft::jit {

// Why a library cannot be called `name`, or cannot have such an entry. Empty where it can.
std::string find_fault_in_name(const std::string& name);
std::string find_fault_in_entry(const std::string& name, const std::string& entry);

// "int NAME_ENTRY(...)", without a semicolon.
std::string signature_of(const std::string& name, const std::string& entry);
// The same with a comment that says what the entry takes and gives.
std::string declare_entry(const std::string& name, const runtime::library::Entry& entry);
// The text of NAME.h.
std::string write_header(const std::string& name, std::span<const std::string> declarations);

}  // namespace weft::jit
