// Loads, stores and the conversion of addresses.
#include "tests/cuda/doubles/ptx/execution/addressing.h"
#include "tests/cuda/doubles/ptx/instructions/families.h"
#include "tests/cuda/doubles/ptx/instructions/lanewise.h"

namespace weft::ptx {
namespace {

template <typename T>
Bits<T> read(const std::byte* place, int index) {
  T value;
  std::memcpy(&value, place + index * sizeof(T), sizeof(T));
  return to_bits(value);
}

template <typename T, int kCount>
void load(Warp& warp, const Instruction& instruction) {
  Places places;
  locate(warp, sizeof(T) * kCount, Use::Read, places);
  if (places.shape == Places::Scattered) {
    Bits<T>* rows[kCount];
    for (int i = 0; i < kCount; ++i) rows[i] = warp.lanes<Bits<T>>(instruction.operands[i]);
    return for_each_lane(warp.active, [&](int lane) {
      for (int i = 0; i < kCount; ++i) rows[i][lane] = read<T>(places.lanes[lane], i);
    });
  }
  const std::byte* first = places.lanes[0];
  if (places.shape == Places::Same) {
    for (int i = 0; i < kCount; ++i) warp.broadcast(instruction.operands[i], read<T>(first, i));
    return;
  }
  Bits<T> values[kCount][kLanes];
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int i = 0; i < kCount; ++i) values[i][lane] = read<T>(first, lane * kCount + i);
  }
  for (int i = 0; i < kCount; ++i) warp.write(instruction.operands[i], values[i]);
}

// From a kernel's parameter by its name, where ptxas has checked the bounds.
template <typename T>
void load_parameter(Warp& warp, const Instruction& instruction) {
  const std::byte* first = warp.block->launch.parameters.data() + instruction.offset;
  for (int i = 0; i < instruction.destinations; ++i) warp.broadcast(instruction.operands[i], read<T>(first, i));
}

template <typename T, int kCount>
void store(Warp& warp, const Instruction& instruction) {
  constexpr size_t kBytes = sizeof(T) * kCount;
  Places places;
  locate(warp, kBytes, Use::Write, places);
  const Bits<T>* rows[kCount];
  for (int i = 0; i < kCount; ++i) rows[i] = warp.lanes<Bits<T>>(instruction.operands[i + 1]);
  T values[kLanes][kCount];
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int i = 0; i < kCount; ++i) values[lane][i] = static_cast<T>(rows[i][lane]);
  }
  for_each_lane(places.contested, [&](int lane) {
    if (std::memcmp(places.of(lane, kBytes), values[lane], kBytes) == 0) return;
    warp.fail(lane, "the store is in a race: another block of this launch wrote another value there");
  });
  if (places.shape == Places::Consecutive) {
    std::memcpy(places.lanes[0], values, sizeof(values));
  } else {
    for_each_lane(warp.active, [&](int lane) { std::memcpy(places.lanes[lane], values[lane], kBytes); });
  }
}

struct Transfer {
  Space space;
  Type type;
  int form;  // 0 for a scalar, 1 for .v2 and 2 for .v4

  int count() const { return 1 << form; }
};

Transfer take_transfer(Statement& s) {
  const Transfer transfer{s.take_space(), s.take_type(), s.take_one_of({"v2", "v4"}).value_or(-1) + 1};
  ignore_memory_hints(s);
  if (s.terms.size() != size_t(transfer.count()) + 1) s.reject();
  return transfer;
}

template <typename Visit>
void with_element(const Statement& s, Type type, Visit visit) {
  type.bytes == 1 ? visit(uint8_t{}) : with_unsigned(s, type, visit);
}

}  // namespace

void decode_load(Statement& s) {
  const Transfer transfer = take_transfer(s);
  const Term& address = s.terms.back();
  std::vector<Operand> destinations;
  for (int i = 0; i < transfer.count(); ++i) destinations.push_back(s.destination(s.term(i), transfer.type));
  const auto emit = [&]<typename T>(T) {
    if (address.space == Space::Parameter) {
      s.emit(load_parameter<T>, destinations, {}).offset =
          static_cast<int64_t>(address.literal.bits - kParameterWindow) + address.offset;
    } else {
      constexpr Handler kForms[] = {load<T, 1>, load<T, 2>, load<T, 4>};
      s.emit_access(kForms[transfer.form], destinations, address, transfer.space, sizeof(T) * transfer.count());
    }
  };
  if (transfer.type == type_of<int8_t>()) return emit(int8_t{});
  transfer.type == type_of<int16_t>() ? emit(int16_t{}) : with_element(s, transfer.type, emit);
}

void decode_store(Statement& s) {
  const Transfer transfer = take_transfer(s);
  std::vector<Operand> values;
  for (int i = 0; i < transfer.count(); ++i) values.push_back(s.source(s.term(i + 1), transfer.type));
  with_element(s, transfer.type, [&]<typename T>(T) {
    constexpr Handler kForms[] = {store<T, 1>, store<T, 2>, store<T, 4>};
    s.emit_access(kForms[transfer.form], {}, s.term(0), transfer.space, sizeof(T) * transfer.count(), values);
  });
}

void decode_address(Statement& s) {
  const Space space = s.take_space();
  if (s.name() == "cvta") {
    if (s.take_type().bytes != 8) s.reject();
    const uint64_t window = space == Space::Shared ? kSharedWindow : 0;
    return map(s, [](uint64_t a, uint64_t b) { return a + b; },
               {s.term(0), s.term(1), Term::number(s.take("to") ? -window : window)});
  }
  if (space == Space::Global)
    return map(s, [](uint64_t a) { return a < kReservedAddresses || is_in_window(a, kVariableWindow); });
  uint64_t window = space == Space::Shared ? kSharedWindow : kLocalWindow;
  if (space == Space::Constant) window = kConstantWindow;
  if (space == Space::Parameter) window = kParameterWindow;
  map(s, [](uint64_t a, uint64_t b) { return is_in_window(a, b); }, {s.term(0), s.term(1), Term::number(window)});
}

}  // namespace weft::ptx
