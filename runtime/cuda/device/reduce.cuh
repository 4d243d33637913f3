// Reduce. The program names T, kWidth, Reduction, and kSeeksPosition, which makes an argmax of amax.
#pragma once

#include "runtime/cuda/device/teams.cuh"

struct ValueSeeker : Reduction {
  using State = Wide<T>;
  using Out = T;

  static WEFT_DEVICE State nothing() { return Reduction::identity<State>(); }
  static WEFT_DEVICE State of(T value, int64) { return widen(value); }
  static WEFT_DEVICE Out result(State state) { return convert<T>(state); }
};

struct PositionSeeker {
  struct State {
    Wide<T> value;
    uint64 position;
  };
  using Out = int64;

  static WEFT_DEVICE State nothing() { return {Reduction::identity<Wide<T>>(), ~0ULL}; }
  static WEFT_DEVICE State of(T value, int64 position) { return {widen(value), static_cast<uint64>(position)}; }
  static WEFT_DEVICE Out result(State state) { return state.position == ~0ULL ? 0 : state.position; }

  static WEFT_DEVICE bool beats(Wide<T> challenger, Wide<T> best) {
    return !(is_same<Reduction, reduction::amax> ? challenger <= best : challenger >= best) && best == best;
  }
  static WEFT_DEVICE State combine(State a, State b) {
    return (a.position < b.position ? beats(b.value, a.value) : !beats(a.value, b.value)) ? b : a;
  }
};

// clang-format off
template <bool kPosition> struct SeekerOf { using Type = ValueSeeker; };
template <> struct SeekerOf<true> { using Type = PositionSeeker; };
// clang-format on
using Seeker = SeekerOf<kSeeksPosition>::Type;
using State = Seeker::State;

// Each run is folded by itself first, which keeps the chain of roundings short.
WEFT_DEVICE State fold_runs(const Input& x, int64 origin, const Walk& reduced, int64 first, int64 step) {
  State total = Seeker::nothing();
#pragma unroll 1
  for (int64 number = first; number < reduced.runs; number += step) {
    const Run run = locate<kWidth>(reduced, number);
    const auto values = read_run<kWidth, T>(x, origin + run.offsets[0], reduced.steps[0], run.length);
    State state = Seeker::of(values[0], run.offsets[1]);
#pragma unroll
    for (int lane = 1; lane < kWidth; ++lane) {
      if (lane < run.length) state = Seeker::combine(state, Seeker::of(values[lane], run.offsets[1] + lane * reduced.steps[1]));
    }
    total = Seeker::combine(total, state);
  }
  return total;
}

// The operands of `kept` are x and out; those of `reduced` are x and the row-major position. A launch with several parts along y
// leaves a state for each in `parts`, and one with `finished_parts` set joins those and reads no x.
extern "C" __global__ void reduce(Seeker::Out* out, const Input x, State* parts, int finished_parts, const Teams teams,
                                  const Walk kept, const Walk reduced) {
  const int64 result = team_number(teams);
  const int lane = lane_number(teams);
  const bool is_active = result < kept.runs;
  const Run at = locate(kept, is_active ? result : 0);
  State total = Seeker::nothing();
  if (is_active && finished_parts == 0) {
    total = fold_runs(x, at.offsets[0], reduced, blockIdx.y * teams.lanes + lane, gridDim.y * teams.lanes);
  } else if (is_active) {
#pragma unroll 1
    for (int part = lane; part < finished_parts; part += teams.lanes) {
      total = Seeker::combine(total, parts[result * finished_parts + part]);
    }
  }
  total = reduce_team<Seeker>(teams, total);
  if (!is_active || lane != 0) return;
  if (gridDim.y > 1) {
    parts[result * gridDim.y + blockIdx.y] = total;
  } else {
    out[at.offsets[1]] = Seeker::result(total);
  }
}
