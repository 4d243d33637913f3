// SHA-512, as FIPS 180-4 defines it. A crypto library would cost more start-up time than this costs lines.
#include "lang/modules/sha512.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace weft::lang {
namespace {

constexpr size_t kBlockSize = 128;
constexpr size_t kRounds = 80;

using State = std::array<uint64_t, 8>;
using Words = std::array<uint64_t, kRounds>;

// The standard's constants: the first 64 bits after the point of the square or cube roots of the first primes.
Words root_fractions(int degree) {
  using Wide = unsigned _BitInt(256);
  Words fractions{};
  unsigned prime = 1;
  for (uint64_t& fraction : fractions) {
    for (unsigned divisor = 0; divisor != prime;) {
      ++prime;
      for (divisor = 2; prime % divisor != 0;) ++divisor;
    }
    const Wide scaled = Wide{prime} << (64 * degree);
    Wide root = 0;
    for (int bit = 68; bit >= 0; --bit) {
      const Wide trial = root | (Wide{1} << bit);
      if (trial * trial * (degree == 3 ? trial : 1) <= scaled) root = trial;
    }
    fraction = static_cast<uint64_t>(root);
  }
  return fractions;
}

uint64_t mix(uint64_t word, int first, int second) { return std::rotr(word, first) ^ std::rotr(word, second); }

void compress(State& state, const char* block) {
  static const Words kConstants = root_fractions(3);
  Words words{};
  for (size_t i = 0; i < kBlockSize; ++i) words[i / 8] = (words[i / 8] << 8) | static_cast<uint8_t>(block[i]);
  for (size_t i = 16; i < kRounds; ++i) {
    words[i] = words[i - 16] + words[i - 7] + (mix(words[i - 15], 1, 8) ^ (words[i - 15] >> 7)) +
               (mix(words[i - 2], 19, 61) ^ (words[i - 2] >> 6));
  }
  State work = state;
  for (size_t i = 0; i < kRounds; ++i) {
    const auto [a, b, c, d, e, f, g, h] = work;
    const uint64_t first = h + (mix(e, 14, 18) ^ std::rotr(e, 41)) + ((e & f) ^ (~e & g)) + kConstants[i] + words[i];
    const uint64_t second = (mix(a, 28, 34) ^ std::rotr(a, 39)) + ((a & b) ^ (a & c) ^ (b & c));
    work = {first + second, a, b, c, d + first, e, f, g};
  }
  for (size_t i = 0; i < state.size(); ++i) state[i] += work[i];
}

void append_big_endian(std::string& bytes, uint64_t word) {
  for (int shift = 56; shift >= 0; shift -= 8) bytes += static_cast<char>(word >> shift);
}

}  // namespace

std::string sha512(std::string message) {
  static const Words kStart = root_fractions(2);
  const uint64_t bit_count = message.size() * 8;
  message += '\x80';
  message.append(8, '\0');
  while ((message.size() + 8) % kBlockSize != 0) message += '\0';
  append_big_endian(message, bit_count);
  State state{};
  std::copy_n(kStart.begin(), state.size(), state.begin());
  for (size_t offset = 0; offset < message.size(); offset += kBlockSize) compress(state, &message[offset]);
  std::string digest;
  for (const uint64_t word : state) append_big_endian(digest, word);
  return digest;
}

}  // namespace weft::lang
