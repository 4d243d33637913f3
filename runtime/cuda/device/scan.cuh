// Scan and Nonzero. The program names T, kWidth, Reduction, and Total, the type of running totals.
#pragma once

#include "runtime/cuda/device/teams.cuh"

using Totals = Vector<Total, kWidth>;

// Of equal maxima the earlier one stays, as on the CPU.
WEFT_DEVICE Total extend(Total earlier, Total later) { return Reduction::combine(later, earlier); }

// Returns the total of the lanes before this one, and leaves that of the whole team in `total`.
WEFT_DEVICE Total scan_team(const Teams& teams, Total& total) {
  Total before = Reduction::identity<Total>();
#pragma unroll 1
  for (int bit = 1; bit < teams.lanes; bit *= 2) {
    const Total other = from_partner(teams, total, bit);
    const bool is_later = (lane_number(teams) & bit) != 0;
    if (is_later) before = extend(other, before);
    total = is_later ? extend(other, total) : extend(total, other);
  }
  return before;
}

// Where each part of a row is scanned by a team of its own, a first launch only leaves each part's total in `totals`.
struct ScanParts {
  Total* totals;
  int64 length;  // a whole number of runs for each lane
  bool is_counting;
};

WEFT_DEVICE Total earlier_parts(const Teams& teams, const Total* totals, bool is_active) {
  Total total = Reduction::identity<Total>();
#pragma unroll 1
  for (int part = lane_number(teams); is_active && part < blockIdx.y; part += teams.lanes) total = extend(total, totals[part]);
  scan_team(teams, total);
  return total;
}

// `rows` has a line for each row, and its operands are x and the result. Calls `emit(row's offset in the result, column, length,
// values, running totals)` for each run.
template <typename Emit>
WEFT_DEVICE void scan_rows(const Input& x, int64 step, int64 row_length, const ScanParts& parts, const Teams& teams,
                           const Walk& rows, Emit emit) {
  const bool is_active = team_number(teams) < rows.runs;
  const Run row = locate(rows, is_active ? team_number(teams) : 0);
  Total* const totals = parts.totals + team_number(teams) * gridDim.y;
  Total carried = Reduction::identity<Total>();
  if (blockIdx.y > 0 && !parts.is_counting) carried = earlier_parts(teams, totals, is_active);
  const int64 end = min(row_length, (blockIdx.y + 1) * parts.length);
#pragma unroll 1
  for (int64 start = blockIdx.y * parts.length; start < end; start += teams.lanes * kWidth) {
    const int64 column = start + lane_number(teams) * kWidth;
    const int length = is_active ? max(0LL, min(int64{kWidth}, end - column)) : 0;
    const auto values = read_run<kWidth, T>(x, row.offsets[0] + column * step, step, length);
    Totals running;
    Total total = Reduction::identity<Total>();
#pragma unroll
    for (int lane = 0; lane < kWidth; ++lane) {
      if (lane < length) total = extend(total, convert<Total>(values[lane]));
      running[lane] = total;
    }
    const Total before = extend(carried, scan_team(teams, total));
    carried = extend(carried, total);
#pragma unroll
    for (int lane = 0; lane < kWidth; ++lane) running[lane] = extend(before, running[lane]);
    if (!parts.is_counting) emit(row.offsets[1], column, length, values, running);
  }
  if (parts.is_counting && is_active && lane_number(teams) == 0) totals[blockIdx.y] = carried;
}

// With kListsPositions this is Nonzero: a true element's running count says where its position goes.
extern "C" __global__ void scan(void* out, int64 out_step, int64 out_length, const Input x, int64 step, int64 row_length,
                                Total* totals, int64 part_length, bool is_counting, const Teams teams, const Walk rows) {
  const auto emit = [&](int64 origin, int64 column, int length, const Vector<T, kWidth>& values, const Totals& running) {
    Vector<T, kWidth> results;
#pragma unroll
    for (int lane = 0; lane < kWidth; ++lane) {
      results[lane] = convert<T>(running[lane]);
      const auto count = convert<int64>(running[lane]);
      if (kListsPositions && lane < length && convert<bool>(values[lane]) && count <= out_length) {
        static_cast<int64*>(out)[(count - 1) * out_step] = column + lane;
      }
    }
    if (!kListsPositions) store_run(static_cast<T*>(out) + origin + column * out_step, out_step, length, results);
  };
  scan_rows(x, step, row_length, {totals, part_length, is_counting}, teams, rows, emit);
}
