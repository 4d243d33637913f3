// Tokens, and the lexer that makes them.
#pragma once

#include <vector>

#include "lang/syntax/source.h"

namespace weft::lang {

// Of brackets, and of indented blocks.
inline constexpr size_t kNestingLimit = 200;

// clang-format off
enum class TokenKind : uint8_t {
  End, Newline, Indent, Dedent, Name, Integer, Float, String,
  // An f-string is FormatStart, then texts and fields in braces, then FormatEnd.
  FormatStart, FormatText, FormatEnd,

  False, None, True, And, As, Assert, Async, Await, Break, Class, Continue, Def, Del, Elif, Else, Except, Finally, For, From,
  Global, If, Import, In, Is, Lambda, Nonlocal, Not, Or, Pass, Raise, Return, Try, While, With, Yield,

  // These two rows are in the order of BinaryOperator.
  Plus, Minus, Star, At, Slash, DoubleSlash, Percent, DoubleStar, ShiftLeft, ShiftRight, Ampersand, Bar, Caret,
  PlusAssign, MinusAssign, StarAssign, AtAssign, SlashAssign, DoubleSlashAssign, PercentAssign, DoubleStarAssign,
  ShiftLeftAssign, ShiftRightAssign, AmpersandAssign, BarAssign, CaretAssign,
  // In the order of Comparison.
  Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual,

  LeftParenthesis, RightParenthesis, LeftBracket, RightBracket, LeftBrace, RightBrace,
  Tilde, Comma, Colon, Semicolon, Dot, Ellipsis, Assign, Walrus, Arrow, Exclamation,

  // The scanner gives these to the lexer, and they go no further.
  Blank, WideName, StringStart, Imaginary, BadNumber, Invalid,
};
// clang-format on

struct Token {
  TokenKind kind;
  Span span;
};

// Reads one piece of text that ends in a NUL, and moves `cursor` past it. For a string, reads only the prefix and opening quote.
TokenKind scan(const char*& cursor);

// The last token is End.
std::vector<Token> tokenize(const SourceFile& file);

}  // namespace weft::lang
