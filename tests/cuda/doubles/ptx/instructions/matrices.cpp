// The tensor cores' instructions, after "Matrix multiply-accumulate operation using mma instruction" in the PTX ISA.
//
// Every fragment is made of tiles with 8 rows, one tile to a register. Lane l holds a part of row l / 4: with 16-bit elements
// columns 2 * (l % 4) and the next, and with tf32 column l % 4. A register's 32 lanes, read as an array, are thus the tile in
// row-major order. A's tiles go down and then across. B's tiles have a row for each of B's columns, and follow each other in k.
// The accumulator's registers 0 and 1 hold columns 2 * (l % 4) and the next of row l / 4, and 2 and 3 those of 8 rows further
// down.
#include <cmath>

#include "tests/cuda/doubles/ptx/execution/addressing.h"
#include "tests/cuda/doubles/ptx/instructions/families.h"
#include "tests/cuda/doubles/ptx/instructions/formats.h"
#include "tests/cuda/doubles/ptx/instructions/lanewise.h"

namespace weft::ptx {
namespace {

constexpr int kTileRows = 8;
using Tile = uint16_t[kTileRows][8];

void require_whole_warp(const Warp& warp) {
  if (warp.active != kAllLanes) warp.fail("the instruction needs all 32 lanes, and some have exited");
}

template <Type::Kind kKind>
constexpr int kTileColumns = kKind == Type::TensorFloat ? 4 : 8;

template <Type::Kind kKind>
void widen_tile(const uint32_t* lanes, float* values) {
  if constexpr (kKind == Type::TensorFloat) {
    // The hardware drops the low bits, and does not round.
    for (int lane = 0; lane < kLanes; ++lane) values[lane] = from_bits<float>(lanes[lane] & 0xffffe000);
  } else {
    uint16_t elements[2 * kLanes];
    std::memcpy(elements, lanes, sizeof(elements));
    for (int i = 0; i < 2 * kLanes; ++i) values[i] = from_narrow(elements[i], kKind);
  }
}

// The operands are D's 4 registers, A's 2 * kDepth, B's kDepth and C's 4.
template <Type::Kind kKind, int kDepth>
void multiply(Warp& warp, const Instruction& instruction) {
  using Line = float __attribute__((vector_size(32)));
  constexpr int kColumns = kTileColumns<kKind>;
  require_whole_warp(warp);
  const auto operand = [&](int index) { return warp.lanes<uint32_t>(instruction.operands[index]); };
  float a[kDepth][2 * kTileRows * kColumns];
  Line b[kDepth][kColumns];
  for (int step = 0; step < kDepth; ++step) {
    for (int half = 0; half < 2; ++half) widen_tile<kKind>(operand(4 + 2 * step + half), a[step] + half * kTileRows * kColumns);
    float columns[kTileRows * kColumns];
    widen_tile<kKind>(operand(4 + 2 * kDepth + step), columns);
    for (int k = 0; k < kColumns; ++k) {
      for (int n = 0; n < 8; ++n) b[step][k][n] = columns[n * kColumns + k];
    }
  }
  uint32_t results[4][kLanes];
  for (int half = 0; half < 2; ++half) {
    Line sums[kTileRows] = {};
    for (int step = 0; step < kDepth; ++step) {
      for (int k = 0; k < kColumns; ++k) {
#pragma GCC unroll 8
        for (int row = 0; row < kTileRows; ++row) sums[row] += a[step][(half * kTileRows + row) * kColumns + k] * b[step][k];
      }
    }
    float products[2 * kLanes];
    std::memcpy(products, sums, sizeof(products));
    const uint32_t* even = operand(4 + 3 * kDepth + 2 * half);
    const uint32_t* odd = operand(5 + 3 * kDepth + 2 * half);
    for (int lane = 0; lane < kLanes; ++lane) {
      results[2 * half][lane] = to_bits(products[2 * lane] + from_bits<float>(even[lane]));
      results[2 * half + 1][lane] = to_bits(products[2 * lane + 1] + from_bits<float>(odd[lane]));
    }
  }
  for (int i = 0; i < 4; ++i) warp.write(instruction.operands[i], results[i]);
}

void copy_tile(void* to, const Tile& from, bool transposes) {
  Tile transposed;
  for (int row = 0; row < kTileRows && transposes; ++row) {
    for (int column = 0; column < 8; ++column) transposed[row][column] = from[column][row];
  }
  std::memcpy(to, transposes ? transposed : from, sizeof(Tile));
}

// Lanes 8 * i to 8 * i + 7 give the addresses of tile i's rows.
void locate_rows(Warp& warp, int tiles, Use use, Places& places) {
  require_whole_warp(warp);
  warp.active = kAllLanes >> (kLanes - kTileRows * tiles);
  locate(warp, sizeof(Tile) / kTileRows, use, places);
  warp.active = kAllLanes;
}

template <bool kTransposes>
void load_tiles(Warp& warp, const Instruction& instruction) {
  Places places;
  locate_rows(warp, instruction.destinations, Use::ReadPadding, places);
  for (int i = 0; i < instruction.destinations; ++i) {
    Tile tile;
    for (int row = 0; row < kTileRows; ++row) std::memcpy(tile[row], places.lanes[i * kTileRows + row], sizeof(tile[row]));
    copy_tile(warp.lanes<uint32_t>(instruction.operands[i]), tile, kTransposes);
  }
}

template <bool kTransposes>
void store_tiles(Warp& warp, const Instruction& instruction) {
  const int tiles = instruction.operand_count - 2;
  Places places;
  locate_rows(warp, tiles, Use::Write, places);
  for (int i = 0; i < tiles; ++i) {
    Tile tile;
    copy_tile(tile, *warp.lanes<Tile>(instruction.operands[i + 1]), kTransposes);
    for (int row = 0; row < kTileRows; ++row) std::memcpy(places.lanes[i * kTileRows + row], tile[row], sizeof(tile[row]));
  }
}

void transpose_tile(Warp& warp, const Instruction& instruction) {
  require_whole_warp(warp);
  copy_tile(warp.lanes<uint32_t>(instruction.operands[0]), *warp.lanes<Tile>(instruction.operands[1]), true);
}

template <Type::Kind kKind>
Handler take_shape(Statement& s) {
  if (s.take(kKind == Type::TensorFloat ? "m16n8k4" : "m16n8k8")) return multiply<kKind, 1>;
  if (s.take(kKind == Type::TensorFloat ? "m16n8k8" : "m16n8k16")) return multiply<kKind, 2>;
  s.reject();
}

struct Operands {
  std::vector<Operand> destinations;
  std::vector<Operand> sources;
};

Operands operands_of(Statement& s, size_t first_source, size_t end) {
  Operands operands;
  for (size_t i = first_source; i < end; ++i) operands.sources.push_back(s.source(s.term(i), {}));
  for (size_t i = 0; i < first_source && s.name() != "stmatrix"; ++i)
    operands.destinations.push_back(s.destination(s.term(i), {}));
  return operands;
}

}  // namespace

void decode_matrix_product(Statement& s) {
  s.ignore({"sync", "aligned"});
  const std::array types{s.take_type(), s.take_type(), s.take_type(), s.take_type()};
  if (!s.take("row") || !s.take("col") || types[0] != type_of<float>() || types[3] != types[0] || types[1] != types[2])
    s.reject();
  Handler run = nullptr;
  if (types[1].kind == Type::Half) run = take_shape<Type::Half>(s);
  if (types[1].kind == Type::BFloat) run = take_shape<Type::BFloat>(s);
  if (types[1].kind == Type::TensorFloat) run = take_shape<Type::TensorFloat>(s);
  if (run == nullptr) s.reject();
  const auto [destinations, sources] = operands_of(s, s.leading_terms, s.terms.size());
  emit_collective(s, run, destinations, sources, Term::number(kAllLanes));
}

void decode_matrix_move(Statement& s) {
  s.ignore({"sync", "aligned", "m8n8", "b16", "x1", "x2", "x4"});
  const bool transposes = s.take("trans");
  const bool loads = s.name() == "ldmatrix";
  auto [destinations, sources] = operands_of(s, s.leading_terms, s.terms.size() - int{loads});
  if (s.name() == "movmatrix") return emit_collective(s, transpose_tile, destinations, sources, Term::number(kAllLanes));

  Term address = loads ? s.terms.back() : s.term(0);
  if (s.take_space() == Space::Generic && address.space != Space::Shared) address.offset -= static_cast<uint32_t>(kSharedWindow);
  sources.push_back(s.source(Term::number(kAllLanes), {}));
  const Handler run =
      loads ? (transposes ? load_tiles<true> : load_tiles<false>) : (transposes ? store_tiles<true> : store_tiles<false>);
  s.emit_access(run, destinations, address, Space::Shared, sizeof(Tile) / kTileRows, sources).flow = Flow::Collective;
}

}  // namespace weft::ptx
