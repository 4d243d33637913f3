#include "tests/cuda/doubles/ptx/decoding/lexer.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "tests/cuda/doubles/ptx/interpreter.h"

namespace weft::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_in_word(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || c == '%' || c == '.';
}

}  // namespace

std::optional<Type> type_named(std::string_view name) {
  static constexpr std::pair<std::string_view, Type> kTypes[] = {
      {"b32", {Type::Bits, 4}},      {"f32", {Type::Float, 4}},       {"s32", {Type::Signed, 4}},
      {"u32", {Type::Unsigned, 4}},  {"b64", {Type::Bits, 8}},        {"f64", {Type::Float, 8}},
      {"s64", {Type::Signed, 8}},    {"u64", {Type::Unsigned, 8}},    {"b16", {Type::Bits, 2}},
      {"f16", {Type::Half, 2}},      {"s16", {Type::Signed, 2}},      {"u16", {Type::Unsigned, 2}},
      {"b8", {Type::Bits, 1}},       {"bf16", {Type::BFloat, 2}},     {"s8", {Type::Signed, 1}},
      {"u8", {Type::Unsigned, 1}},   {"pred", {Type::Predicate, 4}},  {"f16x2", {Type::Half, 4}},
      {"bf16x2", {Type::BFloat, 4}}, {"tf32", {Type::TensorFloat, 4}}};
  for (const auto& [known, type] : kTypes) {
    if (known == name) return type;
  }
  return std::nullopt;
}

uint64_t Literal::bits_as(Type wanted) const {
  if (wanted.kind == Type::Predicate) return bits != 0 ? ~0ULL : 0;
  if (wanted.kind != Type::Float || wanted == type) return bits;
  auto value = static_cast<double>(static_cast<int64_t>(bits));
  if (type.kind == Type::Float) value = type.bytes == 8 ? std::bit_cast<double>(bits) : std::bit_cast<float>(uint32_t(bits));
  return wanted.bytes == 8 ? std::bit_cast<uint64_t>(value) : std::bit_cast<uint32_t>(static_cast<float>(value));
}

void Lexer::skip_space() {
  while (position_ < text_.size()) {
    const std::string_view rest = text_.substr(position_);
    size_t length = 1;
    if (rest.starts_with("//")) {
      length = std::min(rest.find('\n'), rest.size());
    } else if (rest.starts_with("/*")) {
      length = std::min(rest.find("*/"), rest.size() - 2) + 2;
    } else if (rest[0] > ' ') {
      return;
    }
    line_ += static_cast<int>(std::count(rest.begin(), rest.begin() + length, '\n'));
    position_ += length;
  }
}

std::string_view Lexer::next() {
  const std::string_view taken = token_;
  skip_space();
  const size_t start = position_;
  while (position_ < text_.size()) {
    if (is_in_word(text_[position_])) {
      ++position_;
    } else if (text_.substr(position_).starts_with("::")) {
      position_ += 2;
    } else {
      break;
    }
  }
  if (position_ == start && position_ < text_.size()) ++position_;
  token_ = text_.substr(start, position_ - start);
  return taken;
}

bool Lexer::accept(std::string_view token) {
  if (token_ != token) return false;
  next();
  return true;
}

void Lexer::expect(std::string_view token) {
  if (!accept(token)) fail(fmt::format("expected '{}' and found '{}'", token, token_));
}

void Lexer::skip_past(std::string_view token) {
  while (!token_.empty() && token_ != token) next();
  expect(token);
}

void Lexer::skip_line() {
  position_ = std::min(text_.find('\n', position_), text_.size());
  next();
}

void Lexer::skip_braces() {
  for (int depth = 1; depth > 0; ++position_) {
    if (position_ < text_.size() && text_[position_] == '/') skip_space();
    if (position_ >= text_.size()) fail("a brace is not closed");
    const char c = text_[position_];
    depth += int{c == '{'} - int{c == '}'};
    line_ += int{c == '\n'};
  }
  next();
}

bool Lexer::at_literal() const { return token_ == "-" || (!token_.empty() && is_digit(token_[0])); }

Literal Lexer::literal() {
  const bool is_negative = accept("-");
  std::string_view digits = token_;
  if (digits.ends_with('U')) digits.remove_suffix(1);
  Literal literal;
  const char prefix = digits.size() > 2 && digits[0] == '0' ? static_cast<char>(digits[1] | 0x20) : '\0';
  std::from_chars_result result{};
  if (prefix == 'x' || prefix == 'f' || prefix == 'd' || prefix == 'b') {
    result = std::from_chars(digits.begin() + 2, digits.end(), literal.bits, prefix == 'b' ? 2 : 16);
    if (prefix == 'f' || prefix == 'd') literal.type = {Type::Float, prefix == 'f' ? 4 : 8};
  } else if (digits.find('.') != std::string_view::npos) {
    double value = 0;
    result = std::from_chars(digits.begin(), digits.end(), value);
    literal = {std::bit_cast<uint64_t>(value), {Type::Float, 8}};
  } else {
    result = std::from_chars(digits.begin(), digits.end(), literal.bits, digits.starts_with('0') ? 8 : 10);
  }
  if (result.ec != std::errc{} || result.ptr != digits.end()) fail(fmt::format("'{}' is not a number", token_));
  if (is_negative)
    literal.bits = literal.type.kind == Type::Float ? literal.bits ^ 1ULL << (8 * literal.type.bytes - 1) : -literal.bits;
  next();
  return literal;
}

void Lexer::fail(std::string_view problem) const {
  throw Error(fmt::format("PTX line {} `{}`: {}", line_, text_of_line(text_, line_), problem));
}

std::string_view text_of_line(std::string_view text, int line) {
  for (; line > 1; --line) text.remove_prefix(text.find('\n') + 1);
  return text.substr(0, std::min<size_t>(text.find('\n'), 200));
}

}  // namespace weft::ptx
