// What the host tells the kernels that walk over strided views. Both sides include this, so it uses no standard header.
#pragma once

namespace weft::runtime::cuda {

inline constexpr int kWalkOperands = 4;
inline constexpr int kWalkAxes = 16;
inline constexpr int kBlockThreads = 256;

// Memory, or one number that stands for every element.
struct Input {
  const void* data;  // null for a number
  unsigned long long number;
};

struct WalkAxis {
  long long size;
  long long strides[kWalkOperands];
  // n / size is (n + the high half of n * multiplier) >> shift.
  unsigned long long multiplier;
  int shift;
};

// Lines of elements, cut into runs of a few neighbours each. A thread finds a run in every operand from the run's number. An
// operand need not be memory: with the right strides, its offset counts whatever a kernel wants to know.
struct Walk {
  long long runs;
  long long line_length;
  long long steps[kWalkOperands];  // from one element of a line to the next
  int rank;
  bool is_narrow;            // 32 bits hold every run's number and offsets
  WalkAxis axes[kWalkAxes];  // innermost first; that one counts the runs of a line
};

// How a block's threads form teams, each of which works on one result. Both counts are powers of two.
struct Teams {
  int teams;
  int lanes;  // threads in each team
  // Where the team's and the lane's numbers begin among the bits of threadIdx.x. One of them is zero.
  int team_shift;
  int lane_shift;
};

// One element that a scatter stores, or the first of several that differ only along dimensions without collisions.
struct alignas(16) ScatterSlot {
  long long target_offset;
  long long values_offset;
};

// A row's sorted stretches, one after another. Each is cut off after the `wanted` entries that can still matter.
struct Stretches {
  long long row_length;
  long long wanted;
  long long length;  // of the part of the row that one covers
};

}  // namespace weft::runtime::cuda
