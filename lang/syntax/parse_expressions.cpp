// The rules for operators, calls and subscripts, from the loosest binding to the tightest.
#include <array>

#include "lang/syntax/parser.h"
#include "lang/values/operators.h"

namespace weft::lang {
namespace {

using enum TokenKind;

int operator_number(TokenKind kind) { return static_cast<int>(kind) - static_cast<int>(Plus); }

// Zero for what is not a left-associative binary operator.
int precedence(TokenKind kind) {
  static constexpr std::array<int, 13> kByOperator = {5, 5, 6, 6, 6, 6, 6, 0, 4, 4, 3, 1, 2};
  return kind >= Plus && kind <= Caret ? kByOperator[operator_number(kind)] : 0;
}

}  // namespace

bool Parser::at_expression() const {
  switch (next_->kind) {
      // clang-format off
    case Name: case Integer: case Float: case String: case FormatStart: case False: case None: case True: case Await:
    case Lambda: case Not: case Plus: case Minus: case Star: case Tilde: case LeftParenthesis: case LeftBracket:
    case LeftBrace: case Ellipsis:
      // clang-format on
      return true;
    default:
      return false;
  }
}

// One item, or a tuple of them if there is a comma.
Node* Parser::tuple_of_rule(Rule item) {
  const uint32_t begin = here();
  Node* first = (this->*item)();
  if (!at(Comma)) return first;
  Nodes items{first};
  while (accept(Comma) && (at_expression() || (item == &Parser::subscript_item && at(Colon)))) items.push_back((this->*item)());
  return node(NodeKind::Tuple, begin, items);
}

Node* Parser::expressions_or_yield() {
  const uint32_t begin = here();
  if (!accept(Yield)) return expressions();
  if (accept(From)) return node(NodeKind::YieldFrom, begin, {expression()});
  return node(NodeKind::Yield, begin, {at_expression() ? expressions() : nullptr});
}

Node* Parser::starred_operand() {
  const uint32_t begin = here();
  return accept(Star) ? node(NodeKind::Starred, begin, {arithmetic()}) : arithmetic();
}

Node* Parser::starred_expression() { return at(Star) ? starred_operand() : expression(); }

Node* Parser::named_expression() {
  if (!at(Name) || next_[1].kind != Walrus) return expression();
  Node* target = name();
  ++next_;
  return node(NodeKind::Walrus, target->span.begin, {expression(), target});
}

Node* Parser::expression() {
  const Descent descent(*this);
  if (at(Lambda)) return lambda();
  const uint32_t begin = here();
  Node* value = logical(Or);
  if (!accept(If)) return value;
  Node* test = logical(Or);
  expect(Else, "'else' after 'if' expression");
  return node(NodeKind::Conditional, begin, {test, value, expression()});
}

Node* Parser::logical(TokenKind word) {
  const uint32_t begin = here();
  const auto operand = [&] { return word == Or ? logical(And) : inversion(); };
  Node* first = operand();
  if (!at(word)) return first;
  Nodes operands{first};
  while (accept(word)) operands.push_back(operand());
  return node(word == Or ? NodeKind::Or : NodeKind::And, begin, operands);
}

Node* Parser::inversion() {
  const uint32_t begin = here();
  if (!accept(Not)) return comparison();
  const Descent descent(*this);
  return with_variant(node(NodeKind::Unary, begin, {inversion()}), UnaryOperator::Not);
}

bool Parser::accept_relation(Relation& relation) {
  if (next_->kind >= Equal && next_->kind <= GreaterEqual) {
    relation = static_cast<Relation>(static_cast<int>((next_++)->kind) - static_cast<int>(Equal));
  } else if (accept(Is)) {
    relation = accept(Not) ? Relation::IsNot : Relation::Is;
  } else if (accept(In)) {
    relation = Relation::In;
  } else if (at(Not) && next_[1].kind == In) {
    next_ += 2;
    relation = Relation::NotIn;
  } else {
    return false;
  }
  return true;
}

Node* Parser::comparison() {
  const uint32_t begin = here();
  Node* first = arithmetic();
  Relation relation{};
  if (!accept_relation(relation)) return first;
  Nodes operands{first};
  do {
    operands.push_back(with_variant(node(NodeKind::Comparand, begin, {arithmetic()}), relation));
  } while (accept_relation(relation));
  return node(NodeKind::Compare, begin, operands);
}

Node* Parser::arithmetic(int lowest_precedence) {
  const uint32_t begin = here();
  Node* left = factor();
  while (precedence(next_->kind) >= lowest_precedence) {
    const TokenKind kind = (next_++)->kind;
    left = with_variant(node(NodeKind::Binary, begin, {left, arithmetic(precedence(kind) + 1)}), operator_number(kind));
  }
  return left;
}

Node* Parser::factor() {
  const uint32_t begin = here();
  const TokenKind kind = next_->kind;
  if (kind != Minus && kind != Plus && kind != Tilde) {
    Node* base = primary();
    if (!accept(DoubleStar)) return base;
    const Descent descent(*this);
    return with_variant(node(NodeKind::Binary, begin, {base, factor()}), BinaryOperator::Power);
  }
  ++next_;
  // A negative literal is one constant, since the smallest int has no positive twin.
  if (kind == Minus && at(Integer)) {
    const TokenKind after = next_[1].kind;
    if (after != DoubleStar && after != Dot && after != LeftParenthesis && after != LeftBracket) return integer(true);
  }
  const Descent descent(*this);
  const auto op = kind == Minus ? UnaryOperator::Negate : kind == Plus ? UnaryOperator::Plus : UnaryOperator::Invert;
  return with_variant(node(NodeKind::Unary, begin, {factor()}), op);
}

Node* Parser::primary() {
  const uint32_t begin = here();
  for (Node* value = atom();;) {
    if (accept(Dot)) {
      const uint32_t name_begin = here();
      Str* attribute = mangled(identifier());
      value = with_name(node(NodeKind::Attribute, begin, {value}), attribute);
      value->index = name_begin;
    } else if (at(LeftParenthesis)) {
      value = call(value, begin);
    } else if (accept(LeftBracket)) {
      Node* key = tuple_of_rule(&Parser::subscript_item);
      if (key->kind == NodeKind::Starred) key = node(NodeKind::Tuple, key->span.begin, {key});
      expect(RightBracket, "']'");
      value = node(NodeKind::Subscript, begin, {value, key});
    } else {
      return value;
    }
  }
}

Node* Parser::call(Node* callee, uint32_t begin) {
  Nodes parts{callee};
  arguments(parts);
  const bool is_bare_super = parts.size() == 1 && callee->kind == NodeKind::Name && callee->name->text() == "super";
  if (is_bare_super && context_.class_name != nullptr && context_.first_parameter != nullptr) {
    parts.push_back(variable(intern("__class__"), callee->span));
    parts.push_back(variable(context_.first_parameter, callee->span));
  }
  return node(NodeKind::Call, begin, parts);
}

// Reads both parentheses.
void Parser::arguments(Nodes& list) {
  ++next_;
  const size_t first = list.size();
  bool after_keyword = false;
  while (!at(RightParenthesis)) {
    const uint32_t begin = here();
    if (accept(Star)) {
      list.push_back(node(NodeKind::Starred, begin, {expression()}));
    } else if (accept(DoubleStar)) {
      list.push_back(node(NodeKind::DoubleStarred, begin, {expression()}));
      after_keyword = true;
    } else if (at(Name) && next_[1].kind == Assign) {
      Str* keyword = identifier();
      for (const Node* earlier : list) {
        if (earlier != nullptr && earlier->kind == NodeKind::Keyword && earlier->name == keyword) {
          file_.fail(span_from(begin), fmt::format("keyword argument repeated: {}", keyword->text()));
        }
      }
      ++next_;
      list.push_back(with_name(node(NodeKind::Keyword, begin, {expression()}), keyword));
      after_keyword = true;
    } else {
      Node* value = named_expression();
      if (after_keyword) file_.fail(value->span, "positional argument follows keyword argument");
      if (at(For)) {
        value = comprehension(NodeKind::Tuple, value, begin);
        if (list.size() != first || at(Comma)) file_.fail(value->span, "a generator expression must be parenthesized");
      }
      list.push_back(value);
    }
    if (!accept(Comma)) return expect_closing(RightParenthesis, "',' or ')'", *list.back());
  }
  expect(RightParenthesis, "',' or ')'");
}

Node* Parser::subscript_item() {
  if (at(Star)) return starred_operand();
  const uint32_t begin = here();
  Node* start = at(Colon) ? nullptr : named_expression();
  if (!accept(Colon)) return start;
  Node* stop = at_expression() ? expression() : nullptr;
  Node* step = accept(Colon) && at_expression() ? expression() : nullptr;
  return node(NodeKind::Slice, begin, {start, stop, step});
}

}  // namespace weft::lang
