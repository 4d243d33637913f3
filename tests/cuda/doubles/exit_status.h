#pragma once

namespace weft::doubles {

// The status with which a violation ends the process.
inline constexpr int kViolationStatus = 86;

}  // namespace weft::doubles
