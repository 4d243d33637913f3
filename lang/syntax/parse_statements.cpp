// The rules for assignments and control flow.
#include <algorithm>

#include "lang/syntax/parser.h"

namespace weft::lang {

using enum TokenKind;

void Parser::statement(Nodes& block) {
  switch (next_->kind) {
    case If:
      return block.push_back(if_statement());
    case While:
    case For:
      return block.push_back(loop());
    case Try:
      return block.push_back(try_statement());
    case With:
      return block.push_back(with_statement());
    case At:
    case Def:
    case TokenKind::Class:
      return block.push_back(definition());
    default:
      refuse_soft_keywords();
      simple_statements(block);
  }
}

// `match` and `type` are ordinary names, except where no ordinary statement could go on as this one does.
void Parser::refuse_soft_keywords() const {
  if (!at(Name)) return;
  const std::string_view word = file_.text(next_->span);
  if (word == "type" && next_[1].kind == Name) fail("the type statement is not supported; use an assignment");
  if (word != "match") return;
  const Token* token = next_;
  while (token->kind != Newline) ++token;
  if (token[-1].kind == Colon) fail("the match statement is not supported; use if and elif");
}

void Parser::simple_statements(Nodes& block) {
  do {
    block.push_back(simple_statement());
  } while (accept(Semicolon) && !at(Newline));
  if (!accept(Newline)) fail("invalid syntax");
}

Node* Parser::simple_statement() {
  const uint32_t begin = here();
  switch ((next_++)->kind) {
    case Pass:
      return node(NodeKind::Block, begin);
    case Break:
      return node(NodeKind::Break, begin);
    case Continue:
      return node(NodeKind::Continue, begin);
    case Return:
      return node(NodeKind::Return, begin, {at_expression() ? expressions() : nullptr});
    case Raise: {
      Node* exception = at_expression() ? expression() : nullptr;
      return node(NodeKind::Raise, begin, {exception, exception != nullptr && accept(From) ? expression() : nullptr});
    }
    case Assert:
      return node(NodeKind::Assert, begin, {expression(), accept(Comma) ? expression() : nullptr});
    case Del:
      return node(NodeKind::Delete, begin, {checked_target(expressions(), "delete")});
    case Global:
      return declaration(NodeKind::Global);
    case Nonlocal:
      return declaration(NodeKind::Nonlocal);
    case Import:
      return import_statement();
    case From:
      return from_statement();
    default:
      --next_;
      return assignment();
  }
}

Node* Parser::declaration(NodeKind kind) {
  const uint32_t begin = here();
  Nodes names;
  do {
    names.push_back(name());
    names.back()->kind = kind;
  } while (accept(Comma));
  return node(NodeKind::Block, begin, names);
}

// Also a statement that is just an expression.
Node* Parser::assignment() {
  const uint32_t begin = here();
  Node* first = expressions_or_yield();
  const bool is_augmented = next_->kind >= PlusAssign && next_->kind <= CaretAssign;
  if (is_augmented || at(Colon)) {
    if (first->kind == NodeKind::Tuple || first->kind == NodeKind::List) file_.fail(first->span, "expected a single target");
    checked_target(first);
    if (accept(Colon)) return annotated(first);
    const int op = static_cast<int>((next_++)->kind) - static_cast<int>(PlusAssign);
    return with_variant(node(NodeKind::AugmentedAssign, begin, {expressions_or_yield(), first}), op);
  }
  if (!at(Assign)) return node(NodeKind::Discard, begin, {first});
  Nodes parts{first};
  while (accept(Assign)) {
    parts.push_back(checked_target(parts[0]));
    parts[0] = expressions_or_yield();
  }
  return node(NodeKind::Assign, begin, parts);
}

// The annotation is never evaluated. A class body keeps its text, as `__annotations__[name] = text` would.
Node* Parser::annotated(Node* target) {
  const uint32_t begin = target->span.begin;
  const uint32_t annotation_begin = here();
  expression();
  const Span annotation = span_from(annotation_begin);
  const bool is_name = target->kind == NodeKind::Name;
  Nodes steps;
  if (accept(Assign)) {
    steps.push_back(node(NodeKind::Assign, begin, {expressions_or_yield(), target}));
  } else if (is_name) {
    steps.push_back(node(NodeKind::Declare, begin, {target}));
  }
  if (is_name && context_.in_class_body) {
    context_.has_annotations = true;
    Node* table = variable(intern("__annotations__"), annotation);
    Node* entry = node(NodeKind::Subscript, begin, {table, constant(target->name, annotation)});
    steps.push_back(node(NodeKind::Assign, begin, {constant(make_str(file_.text(annotation)), annotation), entry}));
  }
  return node(NodeKind::Block, begin, steps);
}

// From the colon on.
Node* Parser::block() {
  expect(Colon, "':'");
  const uint32_t begin = here();
  Nodes statements;
  if (accept(Newline)) {
    if (!accept(Indent))
      file_.fail(at(End) ? next_[-1].span : next_->span, "expected an indented block", Error::IndentationError);
    while (!accept(Dedent)) statement(statements);
  } else {
    simple_statements(statements);
  }
  return node(NodeKind::Block, begin, statements);
}

Node* Parser::if_statement() {
  const uint32_t begin = (next_++)->span.begin;
  Nodes parts;
  do {
    parts.push_back(named_expression());
    if (at(Assign)) fail("invalid syntax; did you mean '==' instead of '='?");
    parts.push_back(block());
  } while (accept(Elif));
  parts.push_back(optional_block(Else));
  return node(NodeKind::If, begin, parts);
}

Node* Parser::loop() {
  const uint32_t begin = here();
  if (accept(While)) return node(NodeKind::While, begin, {named_expression(), block(), optional_block(Else)});
  ++next_;
  Node* target = targets();
  expect(In, "'in'");
  return node(NodeKind::For, begin, {expressions(), target, block(), optional_block(Else)});
}

Node* Parser::try_statement() {
  const uint32_t begin = (next_++)->span.begin;
  Nodes parts{block(), nullptr};
  while (at(Except)) {
    if (parts.size() > 2 && parts.back()->children[0] == nullptr)
      file_.fail(parts.back()->span, "a bare 'except:' must be the last handler");
    parts.push_back(handler());
  }
  Node* result = parts[0];
  if (parts.size() > 2) {
    parts[1] = optional_block(Else);
    result = node(NodeKind::Try, begin, parts);
  } else if (!at(Finally)) {
    fail("expected 'except' or 'finally' block");
  }
  return accept(Finally) ? node(NodeKind::Finally, begin, {result, block()}) : result;
}

Node* Parser::handler() {
  const uint32_t begin = (next_++)->span.begin;
  if (at(Star)) fail("except* is not supported");
  Node* type = at(Colon) ? nullptr : expression();
  if (at(Comma)) fail("multiple exception types must be parenthesized");
  return node(NodeKind::Handler, begin, {type, accept(As) ? name() : nullptr, block()});
}

// Several managers become nested statements.
Node* Parser::with_statement() {
  const uint32_t begin = (next_++)->span.begin;
  const bool is_parenthesized = at(LeftParenthesis) && next_[1].kind != Yield && closing_bracket(next_)[1].kind == Colon;
  if (is_parenthesized) ++next_;
  Nodes items;
  do {
    items.push_back(named_expression());
    items.push_back(accept(As) ? checked_target(arithmetic()) : nullptr);
  } while (accept(Comma) && !(is_parenthesized && at(RightParenthesis)));
  if (is_parenthesized) expect(RightParenthesis, "')'");
  Node* result = block();
  for (size_t end = items.size(); end > 0; end -= 2)
    result = node(NodeKind::With, begin, {items[end - 2], items[end - 1], result});
  return result;
}

}  // namespace weft::lang
