// Hashes. Numbers, and tuples of them, hash as in CPython, so equal numbers of different classes agree.
#include <cmath>

#include "lang/values/attributes.h"
#include "lang/values/errors.h"
#include "lang/values/plain.h"

namespace weft::lang {
namespace {

// A number hashes to its value modulo this prime.
constexpr int kModulusBits = 61;
constexpr uint64_t kModulus = (uint64_t{1} << kModulusBits) - 1;

uint64_t signed_hash(uint64_t residue, bool negative) {
  if (!negative) return residue;
  return 0 - (residue == 1 ? 2 : residue);  // Python never gives -1.
}

uint64_t hash_integer(int64_t number) {
  const auto bits = static_cast<uint64_t>(number);
  if (bits < kModulus) return bits;
  return signed_hash((number < 0 ? 0 - bits : bits) % kModulus, number < 0);
}

uint64_t hash_float(double number) {
  if (std::isnan(number)) return 0;
  if (std::isinf(number)) return signed_hash(314159, number < 0);
  int exponent = 0;
  const auto mantissa = static_cast<uint64_t>(std::ldexp(std::frexp(std::fabs(number), &exponent), 53));
  // Two to the power of kModulusBits is 1 under the modulus, so only the remainder of the exponent matters.
  const int places = ((exponent - 53) % kModulusBits + kModulusBits) % kModulusBits;
  return signed_hash(static_cast<uint64_t>((static_cast<__uint128_t>(mantissa) << places) % kModulus), number < 0);
}

// One lane of xxHash.
uint64_t hash_items(std::span<const Value> items) {
  constexpr uint64_t kPrime1 = 11400714785074694791U;
  constexpr uint64_t kPrime2 = 14029467366897019727U;
  constexpr uint64_t kPrime5 = 2870177450012600261U;
  uint64_t state = kPrime5;
  for (const Value& item : items) {
    uint64_t lane = 0;
    if (item.is<Str>()) {
      lane = item.as<Str>().hash();
    } else if (item.is_int()) {
      lane = hash_integer(item.as_int());
    } else {
      const RecursionGuard guard;
      lane = hash(item);
    }
    state = std::rotl(state + lane * kPrime2, 31) * kPrime1;
  }
  return state + (items.size() ^ kPrime5 ^ 3527539);
}

uint64_t hash_range(const Progression& range) {
  const std::array<Value, 3> parts{range.count, range.count > 0 ? range.start : 0, range.count > 1 ? range.step : 0};
  return hash_items(parts);
}

uint64_t hash_frozenset(Set& set) {
  uint64_t sum = 0;
  for (const Dict::Entry& entry : set.entries()) sum += (entry.hash ^ (entry.hash >> 29)) * 0xBF58476D1CE4E5B9 + 1;
  return sum;
}

[[noreturn]] void raise_unhashable(const Value& value) { raise(Error::TypeError, "unhashable type: '{}'", type_name(value)); }

}  // namespace

uint64_t identity_hash(const Value& value) { return std::rotr(value.bits(), 4) + static_cast<uint64_t>(value.tag()); }

uint64_t plain_hash(const Value& value) {
  if (value.is_int() || value.is_bool()) return hash_integer(value.as_int());
  if (value.is_float()) return hash_float(value.as_float());
  if (value.is_symbolic()) return plain_hash(concrete(value, Use::Index));
  if (!value.is_object()) return identity_hash(value);
  switch (value.object()->kind()) {
    case Kind::Str:
      return value.as<Str>().hash();
    case Kind::Bytes:
      return std::hash<std::string_view>()(value.as<Bytes>().data()) << 1;
    case Kind::Tuple:
      return hash_items(value.as<Tuple>().items());
    case Kind::Range:
      return hash_range(Progression(value.as<Range>()));
    case Kind::Slice: {
      auto& slice = value.as<Slice>();
      return hash_items(std::array{slice.get(Slice::kStart), slice.get(Slice::kStop), slice.get(Slice::kStep)});
    }
    default:
      if (value.object()->type() != classes.frozenset) raise_unhashable(value);
      return hash_frozenset(value.as<Set>());
  }
}

uint64_t hash(const Value& value) {
  if (is_plain(value)) return plain_hash(value);
  const Value method = find_special(value, special.hash);
  if (method.is_unbound()) return identity_hash(value);
  if (method.is_none()) raise_unhashable(value);
  const Value result = call_special(method, {value});
  if (!is_integral(result)) raise(Error::TypeError, "__hash__ method should return an integer");
  const int64_t number = to_int(result, Use::Index);
  return static_cast<uint64_t>(number == -1 ? -2 : number);
}

}  // namespace weft::lang
