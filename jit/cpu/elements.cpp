// Conversions, loads and stores.
#include "jit/cpu/elements.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>

namespace weft::jit {
namespace {

constexpr size_t kLineBytes = 64;

Element memory_element(DType dtype) {
  if (dtype == DType::Bool) return Element::I8;
  return is_narrow_float(dtype) ? Element::I16 : register_element(dtype);
}

Term resize_integer(const Term& value, bool is_signed, Element element) {
  if (Type{element}.bits() < value.type.bits()) return cast("trunc", value, element);
  return cast(is_signed ? "sext" : "zext", value, element);
}

Term truncate_to_int64(const Term& value) {
  const Term fits = compare("fcmp oge", value, value.like(-0x1p63)) & compare("fcmp olt", value, value.like(0x1p63));
  return select(fits, cast("fptosi", value, Element::I64), value.code->integer(std::numeric_limits<int64_t>::min()));
}

// With integer instructions, which every host has.
Term round_to_bfloat16(const Term& value) {
  const Term bits = cast("bitcast", value, Element::I32);
  const Term is_odd = binary("lshr", bits, bits.like(16)) & bits.like(1);
  const Term rounded = (bits + bits.like(0x7fff) + is_odd) & bits.like(-0x10000);
  return cast("bitcast", select(compare("fcmp uno", value, value), bits.like(0x7fc00000), rounded), Element::Float);
}

Term from_memory(const Term& raw, DType dtype) {
  if (dtype == DType::Bool) return compare("icmp ne", raw, raw.like(0));
  if (dtype == DType::Float16) return cast("fpext", cast("bitcast", raw, Element::Half), Element::Float);
  if (dtype != DType::BFloat16) return raw;
  const Term bits = cast("zext", raw, Element::I32);
  return cast("bitcast", binary("shl", bits, bits.like(16)), Element::Float);
}

Term to_memory(const Term& value, DType dtype) {
  if (dtype == DType::Bool) return cast("zext", value, Element::I8);
  if (dtype == DType::Float16) return cast("bitcast", cast("fptrunc", value, Element::Half), Element::I16);
  if (dtype != DType::BFloat16) return value;
  const Term bits = cast("bitcast", value, Element::I32);
  return cast("trunc", binary("lshr", bits, bits.like(16)), Element::I16);
}

// The operands that the masked intrinsics share.
struct MaskedAccess {
  Term address;
  Term mask;

  explicit MaskedAccess(const Place& place)
      : address(place.offsets ? advance(place.pointer, *place.offsets, place.dtype) : place.pointer),
        mask(place.mask.value_or(widen(place.pointer.code->integer(1, Element::I1), place.lanes))) {}

  std::string text(DType dtype) const { return fmt::format("{}, i32 {}, {}", address.typed(), size_of(dtype), mask.typed()); }
};

bool is_plain(const Place& place) { return place.lanes == 1 || (!place.offsets && !place.mask); }

}  // namespace

Element register_element(DType dtype) {
  // clang-format off
  switch (dtype) {
    case DType::Bool: return Element::I1;
    case DType::UInt8: case DType::Int8: return Element::I8;
    case DType::UInt16: return Element::I16;
    case DType::Int32: return Element::I32;
    case DType::Int64: return Element::I64;
    case DType::Float64: return Element::Double;
    default: return Element::Float;
  }
  // clang-format on
}

bool is_signed(DType dtype) { return dtype != DType::Bool && dtype != DType::UInt8 && dtype != DType::UInt16; }

Term round_to(const Term& value, DType dtype) {
  if (dtype == DType::BFloat16) return round_to_bfloat16(value);
  return dtype == DType::Float16 ? cast("fpext", cast("fptrunc", value, Element::Half), Element::Float) : value;
}

Term convert(const Term& value, DType from, DType to) {
  if (from == to) return value;
  const Element element = register_element(to);
  if (to == DType::Bool) return compare(is_floating(from) ? "fcmp une" : "icmp ne", value, value.like(0));
  if (!is_floating(to)) return resize_integer(is_floating(from) ? truncate_to_int64(value) : value, is_signed(from), element);
  if (from == DType::Bool) return select(value, value.code->real(1, element), value.code->real(0, element));
  if (!is_floating(from)) return round_to(cast(is_signed(from) ? "sitofp" : "uitofp", value, element), to);
  return round_to(cast(to == DType::Float64 ? "fpext" : "fptrunc", value, element), to);
}

Term advance(const Term& pointer, const Term& count, DType dtype) {
  if (count.integer == 0) return pointer;
  const std::string text =
      fmt::format("getelementptr {}, {}, {}", Type{memory_element(dtype)}.text(), pointer.typed(), count.typed());
  return pointer.code->pure({Element::Pointer, count.type.lanes}, text, std::max(pointer.level, count.level));
}

namespace {

// One of the vectors of neighbours that hold a place's lanes.
struct Piece {
  Place place;
  std::vector<int64_t> lanes;  // for each element, the lane that it holds, or the count of lanes if none
};

std::vector<Piece> pieces_of(const Place& place) {
  Code& code = *place.pointer.code;
  const Term none = widen(code.integer(0, Element::I1), place.lanes);
  std::vector<Piece> pieces;
  const int64_t reach = (place.lanes - 1) * place.step;
  for (int64_t first = std::min<int64_t>(0, reach); first <= std::max<int64_t>(0, reach); first += place.lanes) {
    Piece piece{.place = {.dtype = place.dtype,
                          .pointer = advance(place.pointer, code.integer(first), place.dtype),
                          .lanes = place.lanes}};
    std::vector<int64_t> is_held;
    for (int64_t element = first; element < first + place.lanes; ++element) {
      is_held.push_back(int64_t{element % place.step == 0 && element / place.step < place.lanes});
      piece.lanes.push_back(is_held.back() != 0 ? element / place.step : place.lanes);
    }
    piece.place.mask = place.mask ? pick_lanes(*place.mask, none, piece.lanes) : code.vector(is_held, Element::I1);
    pieces.push_back(std::move(piece));
  }
  return pieces;
}

Term load_in_pieces(const Place& place, bool changes) {
  std::optional<Term> whole;
  for (const Piece& piece : pieces_of(place)) {
    std::vector<int64_t> positions(place.lanes);
    std::iota(positions.begin(), positions.end(), 0);
    for (int element = 0; element < place.lanes; ++element) {
      if (piece.lanes[element] < place.lanes) positions[piece.lanes[element]] = place.lanes + element;
    }
    const Term loaded = load(piece.place, changes);
    whole = pick_lanes(whole.value_or(loaded), loaded, positions);
  }
  return *whole;
}

void store_in_pieces(const Place& place, const Term& value) {
  for (const Piece& piece : pieces_of(place)) store(piece.place, pick_lanes(value, value, piece.lanes));
}

}  // namespace

Term load(const Place& place, bool changes) {
  if (place.step != 1) return load_in_pieces(place, changes);
  const Type type{memory_element(place.dtype), place.lanes};
  std::string text;
  int level = place.pointer.level;
  if (is_plain(place)) {
    text = fmt::format("load {}, {}, align {}", type.text(), place.pointer.typed(), size_of(place.dtype));
  } else {
    const MaskedAccess access(place);
    text = fmt::format("call {0} @llvm.masked.{1}.{2}.{3}({4}, {0} zeroinitializer)", type.text(),
                       place.offsets ? "gather" : "load", type.suffix(), access.address.type.suffix(), access.text(place.dtype));
    level = std::max(access.address.level, access.mask.level);
  }
  Code& code = *place.pointer.code;
  return from_memory(changes ? code.pinned(type, text) : code.pure(type, text, level), place.dtype);
}

void store(const Place& place, const Term& value) {
  if (place.step != 1) return store_in_pieces(place, widen(value, place.lanes));
  const Term raw = widen(to_memory(value, place.dtype), place.lanes);
  Code& code = *value.code;
  if (is_plain(place)) {
    const size_t alignment =
        size_of(place.dtype) * (place.bypasses_caches ? std::min<size_t>(place.lanes, kLineBytes / size_of(place.dtype)) : 1);
    return code.effect(fmt::format("store {}, {}, align {}{}", raw.typed(), place.pointer.typed(), alignment,
                                   place.bypasses_caches ? ", !nontemporal !{i32 1}" : ""));
  }
  const MaskedAccess access(place);
  code.effect(fmt::format("call void @llvm.masked.{}.{}.{}({}, {})", place.offsets ? "scatter" : "store", raw.type.suffix(),
                          access.address.type.suffix(), raw.typed(), access.text(place.dtype)));
}

void fetch(const Place& place, const Term& distance, bool is_far) {
  Code& code = *distance.code;
  for (size_t lane = 0; lane < static_cast<size_t>(place.lanes); lane += kLineBytes / size_of(place.dtype)) {
    const Term line = advance(place.pointer, distance + code.integer(static_cast<int64_t>(lane)), place.dtype);
    code.effect(fmt::format("call void @llvm.prefetch.p0({}, i32 0, i32 {}, i32 1)", line.typed(), is_far ? 2 : 3));
  }
}

}  // namespace weft::jit
