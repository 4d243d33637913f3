// atom and red.
#include <cmath>
#include <limits>

#include "tests/cuda/doubles/ptx/execution/addressing.h"
#include "tests/cuda/doubles/ptx/instructions/families.h"
#include "tests/cuda/doubles/ptx/instructions/formats.h"
#include "tests/cuda/doubles/ptx/instructions/lanewise.h"

namespace weft::ptx {
namespace {

// The last lane goes first. Other threads of the host may be running kernels on the same memory.
template <typename T, typename Combine>
void update(Warp& warp, const Instruction& instruction) {
  Places places;
  locate(warp, sizeof(T), Use::Atomic, places);
  Bits<T>* olds = warp.lanes<Bits<T>>(instruction.operands[0]);
  const Bits<T>* firsts = warp.lanes<Bits<T>>(instruction.operands[2]);
  const Bits<T>* seconds = warp.lanes<Bits<T>>(instruction.last_operand());
  for (LaneMask rest = warp.active; rest != 0; rest ^= std::bit_floor(rest)) {
    const int lane = std::bit_width(rest) - 1;
    T* place = reinterpret_cast<T*>(places.of(lane, sizeof(T)));
    T old = *place;
    T fresh;
    do {
      fresh = static_cast<T>(Combine{}(old, from_bits<T>(firsts[lane]), from_bits<T>(seconds[lane])));
    } while (!__atomic_compare_exchange(place, &old, &fresh, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    olds[lane] = to_bits(old);
  }
}

template <typename T, typename Combine>
Handler updating(Combine) {
  return update<T, Combine>;
}

template <typename T>
Handler integer_update(Statement& s, bool is_signed) {
  using Signed = std::make_signed_t<T>;
  if (s.take("add")) return updating<T>([](T old, T b, T) { return old + b; });
  if (s.take("and")) return updating<T>([](T old, T b, T) { return old & b; });
  if (s.take("or")) return updating<T>([](T old, T b, T) { return old | b; });
  if (s.take("xor")) return updating<T>([](T old, T b, T) { return old ^ b; });
  if (s.take("exch")) return updating<T>([](T, T b, T) { return b; });
  if (s.take("cas")) return updating<T>([](T old, T expected, T wanted) { return old == expected ? wanted : old; });
  if (s.take("inc")) return updating<T>([](T old, T b, T) { return old >= b ? 0 : old + 1; });
  if (s.take("dec")) return updating<T>([](T old, T b, T) { return old == 0 || old > b ? b : old - 1; });
  if (is_signed && s.take("min")) return updating<T>([](T old, T b, T) { return std::min(Signed(old), Signed(b)); });
  if (is_signed && s.take("max")) return updating<T>([](T old, T b, T) { return std::max(Signed(old), Signed(b)); });
  if (s.take("min")) return updating<T>([](T old, T b, T) { return std::min(old, b); });
  if (s.take("max")) return updating<T>([](T old, T b, T) { return std::max(old, b); });
  s.reject();
}

float flush(float a) { return std::fabs(a) < std::numeric_limits<float>::min() ? std::copysign(0.0F, a) : a; }

template <Type::Kind kKind>
Handler narrow_addition(int bytes) {
  static constexpr auto add = [](uint16_t a, uint16_t b) -> uint32_t {
    return to_narrow(double{from_narrow(a, kKind)} + from_narrow(b, kKind), kKind);
  };
  if (bytes == 2) return updating<uint16_t>([](uint16_t old, uint16_t b, uint16_t) { return add(old, b); });
  return updating<uint32_t>([](uint32_t old, uint32_t b, uint32_t) { return add(old, b) | add(old >> 16, b >> 16) << 16; });
}

Handler float_addition(Statement& s, Type type, Space space) {
  if (!s.take("add")) s.reject();
  s.take("noftz");
  if (type.kind == Type::Half) return narrow_addition<Type::Half>(type.bytes);
  if (type.kind == Type::BFloat) return narrow_addition<Type::BFloat>(type.bytes);
  if (type.bytes == 8) return updating<double>([](double old, double b, double) { return old + b; });
  if (space == Space::Shared) return updating<float>([](float old, float b, float) { return old + b; });
  return updating<float>([](float old, float b, float) { return flush(flush(old) + flush(b)); });
}

}  // namespace

void decode_atomic(Statement& s) {
  const Space space = s.take_space();
  const Type type = s.take_type();
  ignore_memory_hints(s);
  if (s.name() == "red") s.terms.insert(s.terms.begin(), {.kind = Term::Sink});
  Handler run = nullptr;
  if (type.is_integer()) {
    with_unsigned(s, type, [&]<typename T>(T) { run = integer_update<T>(s, type.kind == Type::Signed); });
  } else {
    run = float_addition(s, type, space);
  }
  std::vector<Operand> values;
  for (size_t i = 2; i < s.terms.size(); ++i) values.push_back(s.source(s.term(i), type));
  s.emit_access(run, {s.destination(s.term(0), type)}, s.term(1), space, type.bytes, values);
}

}  // namespace weft::ptx
