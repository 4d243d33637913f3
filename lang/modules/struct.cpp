// `_struct`: packing numbers into bytes and back.
#include <algorithm>
#include <charconv>
#include <cmath>

#include "lang/modules/native_modules.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"

namespace weft::lang {
namespace {

Class* struct_error() {
  static Class* const kClass = define_class("error", "struct", error_class(Error::Exception));
  return kClass;
}

[[noreturn]] void fail(const std::string& message) { raise_message(struct_error(), message); }

// `count` values of one code, each `size` bytes long. A string is one value.
struct Run {
  char code;
  size_t offset;
  size_t size;
  size_t count;
};

struct Layout {
  std::vector<Run> runs;
  size_t size = 0;
  size_t value_count = 0;
  bool big_endian = false;
};

size_t size_of(char code, bool native) {
  const auto among = [code](std::string_view codes) { return codes.find(code) != std::string_view::npos; };
  if (among("xcbB?s")) return 1;
  if (among("hHe")) return 2;
  if (among("qQd") || (native && among("lLnN"))) return 8;
  if (among("iIlLf")) return 4;
  fail("bad char in struct format");
}

size_t take_repeat_count(std::string_view& format) {
  constexpr size_t kLargest = size_t{1} << 48;
  size_t count = 1;
  const auto [end, error] = std::from_chars(format.begin(), format.end(), count);
  if (error == std::errc::result_out_of_range || count > kLargest) fail("total struct size too long");
  format.remove_prefix(end - format.begin());
  if (format.empty()) fail("repeat count given without format specifier");
  return count;
}

Layout parse_layout(const Arguments& arguments) {
  std::string_view format = arguments[0].is<Bytes>() ? arguments[0].as<Bytes>().data() : arguments.text(0);
  const char order = format.find_first_of("@=<>!") == 0 ? std::exchange(format, format.substr(1))[0] : '@';
  Layout layout{.big_endian = order == '>' || order == '!'};
  for (; !format.empty(); format.remove_prefix(1)) {
    if (format.find_first_of(" \t\n\r") == 0) continue;
    const size_t count = take_repeat_count(format);
    const char code = format[0];
    const size_t size = size_of(code, order == '@');
    if (order == '@') layout.size = (layout.size + size - 1) / size * size;
    if (code != 'x') {
      layout.runs.push_back(code == 's' ? Run{code, layout.size, count, 1} : Run{code, layout.size, size, count});
      layout.value_count += layout.runs.back().count;
    }
    layout.size += size * count;
    if (layout.size > size_t{1} << 60) fail("total struct size too long");
  }
  return layout;
}

uint64_t half_bits(double number) {
  const uint64_t sign = std::signbit(number) ? 0x8000 : 0;
  if (!std::isfinite(number)) return sign | (std::isnan(number) ? 0x7E00 : 0x7C00);
  const int exponent = std::max(std::ilogb(number), -14);
  // A significand that rounds up to the next power of two carries into the exponent.
  const auto bits = ((exponent + 14) << 10) + static_cast<uint64_t>(std::nearbyint(std::ldexp(std::abs(number), 10 - exponent)));
  if (bits >= 0x7C00) raise(Error::OverflowError, "float too large to pack with e format");
  return sign | bits;
}

double half_value(uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10) & 0x1F;
  const auto fraction = static_cast<double>(bits & 0x3FF);
  double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 0x1F) size = fraction == 0 ? INFINITY : NAN;
  return (bits & 0x8000) != 0 ? -size : size;
}

bool is_real(char code) { return code == 'e' || code == 'f' || code == 'd'; }
bool is_signed(char code) { return code >= 'a'; }
bool is_text(char code) { return code == 's' || code == 'c'; }

uint64_t real_bits(char code, double number) {
  if (code != 'f') return code == 'd' ? std::bit_cast<uint64_t>(number) : half_bits(number);
  const auto narrow = static_cast<float>(number);
  if (std::isinf(narrow) && std::isfinite(number)) raise(Error::OverflowError, "float too large to pack with f format");
  return std::bit_cast<uint32_t>(narrow);
}

uint64_t bits_of(const Run& run, const Value& value) {
  if (run.code == '?') return truth(value) ? 1 : 0;
  const bool is_numeric = value.is_number() || (value.is_object() && value.object()->is_record());
  if (is_real(run.code)) {
    if (!is_numeric) fail("required argument is not a float");
    return real_bits(run.code, to_float(value));
  }
  if (!is_numeric || value.is_float()) fail("required argument is not an integer");
  const int64_t number = to_int(value);
  const uint64_t highest = ~uint64_t{0} >> (64 - (8 * run.size) + (is_signed(run.code) ? 1 : 0));
  const auto lowest = static_cast<int64_t>(is_signed(run.code) ? ~highest : 0);
  if (number < lowest || std::cmp_greater(number, highest)) {
    fail(fmt::format("'{}' format requires {} <= number <= {}", run.code, lowest, highest));
  }
  return number;
}

Value value_of(const Run& run, uint64_t bits) {
  if (run.code == '?') return bits != 0;
  if (run.code == 'e') return half_value(bits);
  if (run.code == 'f') return static_cast<double>(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  if (run.code == 'd') return std::bit_cast<double>(bits);
  const size_t spare_bits = 64 - (8 * run.size);
  if (is_signed(run.code)) return static_cast<int64_t>(bits << spare_bits) >> spare_bits;
  if (static_cast<int64_t>(bits) < 0) raise(Error::OverflowError, "{} does not fit in a 64-bit int", bits);
  return bits;
}

void store(const Run& run, const Value& value, bool big_endian, char* target) {
  if (is_text(run.code)) {
    if (!value.is<Bytes>()) fail(fmt::format("argument for '{}' must be a bytes object", run.code));
    if (run.code == 'c' && value.as<Bytes>().data().size() != 1) fail("char format requires a bytes object of length 1");
    value.as<Bytes>().data().copy(target, run.size);
    return;
  }
  const uint64_t bits = bits_of(run, concrete(value));
  for (size_t i = 0; i < run.size; ++i) target[big_endian ? run.size - 1 - i : i] = static_cast<char>(bits >> (8 * i));
}

Value load(const Run& run, bool big_endian, const char* source) {
  if (is_text(run.code)) return make_bytes(std::string(source, run.size));
  uint64_t bits = 0;
  for (size_t i = 0; i < run.size; ++i) bits = (bits << 8) | static_cast<uint8_t>(source[big_endian ? i : run.size - 1 - i]);
  return value_of(run, bits);
}

Value pack(const Arguments& arguments) {
  const Layout layout = parse_layout(arguments);
  const Tuple& values = arguments[1].as<Tuple>();
  if (values.size() != layout.value_count) {
    fail(fmt::format("pack expected {} items for packing (got {})", layout.value_count, values.size()));
  }
  std::string bytes(layout.size, '\0');
  size_t next = 0;
  for (const Run& run : layout.runs) {
    for (size_t i = 0; i < run.count; ++i) store(run, values[next++], layout.big_endian, &bytes[run.offset + (i * run.size)]);
  }
  return make_bytes(std::move(bytes));
}

Value load_all(const Layout& layout, const char* bytes) {
  const Ref<Tuple> values = Tuple::with_size(layout.value_count);
  size_t next = 0;
  for (const Run& run : layout.runs) {
    for (size_t i = 0; i < run.count; ++i) {
      values->raw_items()[next++] = load(run, layout.big_endian, bytes + run.offset + (i * run.size));
    }
  }
  return values;
}

const std::string& buffer_argument(const Arguments& arguments) {
  if (!arguments[1].is<Bytes>()) arguments.reject(1, "bytes");
  return arguments[1].as<Bytes>().data();
}

Value unpack(const Arguments& arguments) {
  const Layout layout = parse_layout(arguments);
  const std::string& bytes = buffer_argument(arguments);
  if (bytes.size() != layout.size) fail(fmt::format("unpack requires a buffer of {} bytes", layout.size));
  return load_all(layout, bytes.data());
}

Value unpack_from(const Arguments& arguments) {
  const Layout layout = parse_layout(arguments);
  const std::string& bytes = buffer_argument(arguments);
  const int64_t given = arguments.integer(2);
  const size_t offset = given < 0 ? bytes.size() + given : given;
  if (offset > bytes.size() || bytes.size() - offset < layout.size) {
    fail(fmt::format("unpack_from requires {} bytes at offset {} (actual buffer size is {})", layout.size, given, bytes.size()));
  }
  return load_all(layout, bytes.data() + offset);
}

}  // namespace

void fill_struct_module(Module& module) {
  module.define("error", struct_error());
  define_function(module, "calcsize(format, /)", [](const Arguments& a) { return Value(parse_layout(a).size); });
  define_function(module, "pack(format, /, *values)", pack);
  define_function(module, "unpack(format, buffer, /)", unpack);
  define_function(module, "unpack_from(format, /, buffer, offset=0)", unpack_from);
}

}  // namespace weft::lang
