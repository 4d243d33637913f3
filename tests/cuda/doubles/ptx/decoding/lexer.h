// PTX's words, numbers and types.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace weft::ptx {

struct Type {
  enum Kind : uint8_t { Predicate, Bits, Unsigned, Signed, Float, Half, BFloat, TensorFloat };
  Kind kind = Bits;
  int bytes = 4;  // .f16x2 is a Half of four

  bool operator==(const Type&) const = default;
  bool is_integer() const { return kind == Bits || kind == Unsigned || kind == Signed; }
  bool is_narrow_float() const { return kind == Half || kind == BFloat; }
};

// The name comes without its dot.
std::optional<Type> type_named(std::string_view name);

struct Literal {
  uint64_t bits = 0;
  Type type{Type::Signed, 8};

  uint64_t bits_as(Type wanted) const;
};

// A word runs on over dots, so `ld.global.f32` and `%tid.x` are one each. Any other character is a token by itself.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) { next(); }

  std::string_view peek() const { return token_; }  // empty at the end
  std::string_view next();
  bool accept(std::string_view token);
  void expect(std::string_view token);
  void skip_past(std::string_view token);
  void skip_line();
  // From an opening brace to the one that closes it.
  void skip_braces();
  bool at_literal() const;
  Literal literal();

  int line() const { return line_; }
  [[noreturn]] void fail(std::string_view problem) const;

 private:
  void skip_space();

  std::string_view text_;
  std::string_view token_;
  size_t position_ = 0;
  int line_ = 1;
};

std::string_view text_of_line(std::string_view text, int line);

}  // namespace weft::ptx
