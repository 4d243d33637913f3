// `_random`: the Mersenne Twister, seeded and drawn from as Python does it. std::mt19937 has no way to show its state as numbers.
#include <algorithm>
#include <array>

#include "lang/modules/native_modules.h"
#include "lang/modules/sha512.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"

namespace weft::lang {
namespace {

class Twister final : public Object {
 public:
  explicit Twister(Class* type) : Object(Kind::Opaque, type) { seed({0}); }

  void seed(const std::vector<uint32_t>& key) {
    const auto scrambled = [&](size_t i, uint32_t factor) { return (words_[i - 1] ^ (words_[i - 1] >> 30)) * factor; };
    words_[0] = 19650218;
    for (uint32_t i = 1; i < kSize; ++i) words_[i] = scrambled(i, 1812433253) + i;
    uint32_t at = 1;
    const auto stir = [&](uint32_t factor, uint32_t addend) {
      words_[at] = (words_[at] ^ scrambled(at, factor)) + addend;
      if (++at < kSize) return;
      words_[0] = words_.back();
      at = 1;
    };
    for (size_t i = 0; i < std::max(kSize, key.size()); ++i) stir(1664525, key[i % key.size()] + (i % key.size()));
    for (size_t i = 1; i < kSize; ++i) stir(1566083941, -at);
    words_[0] = 0x80000000;
    position_ = kSize;
  }

  // From 1 to 64 bits.
  uint64_t bits(int64_t count) {
    if (count <= 32) return next() >> (32 - count);
    const uint64_t low = next();
    return low | (bits(count - 32) << 32);
  }

  double uniform() {
    const uint64_t high = bits(27);
    return static_cast<double>((high << 26) | bits(26)) * 0x1p-53;
  }

  Value state() const {
    std::vector<Value> items(words_.begin(), words_.end());
    items.emplace_back(position_);
    return Tuple::of(items);
  }

  void restore(const std::vector<Value>& items) {
    if (items.size() != kSize + 1 || static_cast<size_t>(to_int(items.back())) > kSize) raise(Error::ValueError, "invalid state");
    for (size_t i = 0; i < kSize; ++i) words_[i] = static_cast<uint32_t>(to_int(items[i]));
    position_ = to_int(items.back());
  }

 private:
  static constexpr size_t kSize = 624;
  static constexpr size_t kShift = 397;

  void twist() {
    for (size_t i = 0; i < kSize; ++i) {
      const uint32_t joined = (words_[i] & 0x80000000) | (words_[(i + 1) % kSize] & 0x7FFFFFFF);
      words_[i] = words_[(i + kShift) % kSize] ^ (joined >> 1) ^ ((joined & 1) * 0x9908B0DF);
    }
    position_ = 0;
  }

  uint32_t next() {
    if (position_ == kSize) twist();
    uint32_t word = words_[position_++];
    word ^= word >> 11;
    word ^= (word << 7) & 0x9D2C5680;
    word ^= (word << 15) & 0xEFC60000;
    return word ^ (word >> 18);
  }

  std::array<uint32_t, kSize> words_{};
  size_t position_ = kSize;
};

// The seed as one large number, in 32-bit words from the least significant.
std::vector<uint32_t> seed_key(const Value& seed) {
  std::vector<uint32_t> key;
  if (seed.is<Bytes>()) {
    const std::string bytes = seed.as<Bytes>().data() + sha512(seed.as<Bytes>().data());
    key.resize((bytes.size() + 3) / 4);
    for (size_t i = 0; i < bytes.size(); ++i) key[i / 4] |= uint32_t{static_cast<uint8_t>(bytes.rbegin()[i])} << (8 * (i % 4));
  } else {
    const int64_t number = seed.is_float() ? 0 : to_int(seed);
    const uint64_t magnitude = seed.is_float() ? hash(seed) : number < 0 ? 0 - static_cast<uint64_t>(number) : number;
    key = {static_cast<uint32_t>(magnitude), static_cast<uint32_t>(magnitude >> 32)};
  }
  while (key.size() > 1 && key.back() == 0) key.pop_back();
  return key;
}

Value seed(Twister& twister, const Arguments& arguments) {
  twister.seed(seed_key(arguments[1]));
  return {};
}

Value random_bits(Twister& twister, const Arguments& arguments) {
  const int64_t count = arguments.integer(1);
  if (count < 0) raise(Error::ValueError, "number of bits must be non-negative");
  if (count > 63) raise(Error::OverflowError, "{} random bits do not fit in a 64-bit int", count);
  return count == 0 ? 0 : twister.bits(count);
}

Value random_below(Twister& twister, const Arguments& arguments) {
  if (arguments.integer(1) <= 0) raise(Error::ValueError, "empty range");
  const auto limit = static_cast<uint64_t>(arguments.integer(1));
  while (true) {
    const uint64_t draw = twister.bits(static_cast<int64_t>(std::bit_width(limit)));
    if (draw < limit) return draw;
  }
}

Value restore(Twister& twister, const Arguments& arguments) {
  twister.restore(collect(arguments[1]));
  return {};
}

}  // namespace

void fill_random_module(Module& module) {
  Class* type = define_class("Twister", "_random");
  const auto define = [&](const char* signature, Value (*body)(Twister&, const Arguments&)) {
    define_method(*type, signature, [body](const Arguments& a) { return body(a[0].as<Twister>(), a); }, Tracing::Breaks);
  };
  define("seed(self, a, /)", seed);
  define("random(self, /)", [](Twister& twister, const Arguments&) { return Value(twister.uniform()); });
  define("getrandbits(self, k, /)", random_bits);
  define("randrange(self, stop, /)", random_below);
  define("getstate(self, /)", [](Twister& twister, const Arguments&) { return twister.state(); });
  define("setstate(self, state, /)", restore);
  define_function(module, "Random()", [type](const Arguments&) { return Value(make<Twister>(type)); }, Tracing::Breaks);
}

}  // namespace weft::lang
