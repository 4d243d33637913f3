// The rules for literals, displays, comprehensions and f-strings.
#include <limits>

#include "lang/syntax/literals.h"
#include "lang/syntax/parser.h"

namespace weft::lang {
namespace {

using enum TokenKind;

// Short literals are often keys and attribute names, which compare faster when they are one object.
Value string_constant(const std::string& text) { return text.size() <= 32 ? Value(intern(text)) : make_str(text); }

}  // namespace

Node* Parser::atom() {
  const Span span = next_->span;
  const auto literal = [&](Value value) { return ++next_, constant(std::move(value), span); };
  switch (next_->kind) {
    case Name:
      return name();
    case Integer:
      return integer(false);
    case Float:
      return literal(float_literal(file_.text(span)));
    case True:
    case False:
      return literal(at(True));
    case None:
      return literal(Value());
    case Ellipsis:
      return literal(Value::ellipsis());
    case String:
    case FormatStart:
      return strings();
    case LeftParenthesis:
      return display(NodeKind::Tuple, RightParenthesis, "',' or ')'");
    case LeftBracket:
      return display(NodeKind::List, RightBracket, "',' or ']'");
    case LeftBrace:
      return display(NodeKind::Dict, RightBrace, "',' or '}'");
    default:
      fail("invalid syntax");
  }
}

Node* Parser::integer(bool negated) {
  const Span span{negated ? next_[-1].span.begin : here(), next_->span.end};
  const std::optional<uint64_t> magnitude = integer_literal(file_.text((next_++)->span));
  const uint64_t largest = uint64_t{std::numeric_limits<int64_t>::max()} + (negated ? 1 : 0);
  if (!magnitude || *magnitude > largest) return node_at(NodeKind::OversizedInteger, span, {});
  return constant(static_cast<int64_t>(negated ? 0 - *magnitude : *magnitude), span);
}

// Anything in brackets. Braces start as a Dict, and the first item may make them a Set.
Node* Parser::display(NodeKind kind, TokenKind closing, std::string_view spelling) {
  const uint32_t begin = (next_++)->span.begin;
  if (accept(closing)) return node(kind, begin);
  Node* first = kind == NodeKind::Tuple && at(Yield) ? expressions_or_yield() : display_item(kind, true);
  if (at(For)) {
    Node* result = comprehension(kind, first, begin);
    expect(closing, spelling);
    result->span = span_from(begin);
    return result;
  }
  if (kind == NodeKind::Tuple && first->kind != NodeKind::Starred && accept(closing)) return first;
  Nodes items{first};
  while (accept(Comma) && !at(closing)) items.push_back(display_item(kind, false));
  const Node& last = *items.back();
  expect_closing(closing, spelling, last.kind == NodeKind::Pair ? last[1] : last);
  return node(kind, begin, items);
}

Node* Parser::display_item(NodeKind& kind, bool is_first) {
  const uint32_t begin = here();
  if (kind == NodeKind::Dict && accept(DoubleStar)) return node(NodeKind::DoubleStarred, begin, {arithmetic()});
  Node* item = at(Star) ? starred_operand() : named_expression();
  if (kind == NodeKind::Dict && is_first && !at(Colon)) kind = NodeKind::Set;
  if (kind != NodeKind::Dict) return item;
  expect(Colon, "':' after a dictionary key");
  return node(NodeKind::Pair, begin, {item, expression()});
}

// In parentheses, where `builds` is Tuple, it is a generator expression.
Node* Parser::comprehension(NodeKind builds, Node* element, uint32_t begin) {
  if (element->kind == NodeKind::Starred || element->kind == NodeKind::DoubleStarred) {
    file_.fail(element->span, "unpacking cannot be used in a comprehension");
  }
  Nodes parts{element};
  for (size_t loops = 0; at(For) || at(If);) {
    const uint32_t clause = here();
    if (accept(If)) {
      parts.push_back(logical(Or));
      continue;
    }
    if (++loops > kNestingLimit) fail("loops are nested more than 200 levels deep");
    ++next_;
    Node* target = targets();
    expect(In, "'in'");
    parts.push_back(node(NodeKind::ForClause, clause, {target, logical(Or)}));
  }
  return with_variant(node(builds == NodeKind::Tuple ? NodeKind::Generator : NodeKind::Comprehension, begin, parts), builds);
}

// Adjacent literals are one.
Node* Parser::strings() {
  const uint32_t begin = here();
  const bool is_bytes = string_style(file_.text(next_->span)).is_bytes;
  bool is_formatted = false;
  Nodes parts;
  std::string text;
  while (at(String) || at(FormatStart)) {
    const StringStyle style = string_style(file_.text(next_->span));
    if (style.is_bytes != is_bytes) fail("cannot mix bytes and nonbytes literals");
    const Token& token = *next_++;
    if (token.kind == String) {
      decode_string(file_, {token.span.begin + style.prefix_size + style.quote_size, token.span.end - style.quote_size}, style,
                    text);
    } else {
      is_formatted = true;
      format_parts(style.is_raw, parts, text);
      expect(FormatEnd, "the end of the f-string");
    }
  }
  if (!is_formatted) return constant(is_bytes ? make_bytes(text) : string_constant(text), span_from(begin));
  flush_text(parts, text);
  return node(NodeKind::FormatString, begin, parts);
}

void Parser::flush_text(Nodes& parts, std::string& text) {
  if (!text.empty()) parts.push_back(constant(make_str(text), next_[-1].span));
  text.clear();
}

// `text` is the literal text since the last field.
void Parser::format_parts(bool is_raw, Nodes& parts, std::string& text) {
  while (at(FormatText) || at(LeftBrace)) {
    if (at(LeftBrace)) {
      format_field(is_raw, parts, text);
    } else {
      decode_string(file_, (next_++)->span, {.is_raw = is_raw}, text);
    }
  }
}

void Parser::format_field(bool is_raw, Nodes& parts, std::string& text) {
  const uint32_t begin = (next_++)->span.begin;
  if (!at_expression() && !at(Yield)) fail("f-string: expected an expression");
  Node* value = expressions_or_yield();
  char conversion = 0;
  if (accept(Assign)) {
    text += file_.text({begin + 1, here()});
    if (at(RightBrace)) conversion = 'r';
  }
  flush_text(parts, text);
  if (accept(Exclamation)) {
    const std::string_view letter = file_.text(next_->span);
    if (letter != "r" && letter != "s" && letter != "a") fail("f-string: the conversion must be 's', 'r' or 'a'");
    conversion = letter[0];
    ++next_;
  }
  Node* specification = nullptr;
  if (accept(Colon)) {
    Nodes inner;
    format_parts(is_raw, inner, text);
    flush_text(inner, text);
    specification = node(NodeKind::FormatString, begin, inner);
  }
  expect(RightBrace, "'}' in the f-string");
  parts.push_back(with_variant(node(NodeKind::FormatField, begin, {value, specification}), conversion));
}

}  // namespace weft::lang
