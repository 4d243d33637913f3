// The rules for functions, classes and imports.
#include "lang/syntax/parser.h"

namespace weft::lang {

using enum TokenKind;

Node* Parser::definition() {
  Nodes decorators;
  while (accept(At)) {
    decorators.push_back(named_expression());
    expect(Newline, "a new line after the decorator");
  }
  if (!at(Def) && !at(TokenKind::Class)) fail("expected 'def' or 'class' after a decorator");
  const Span name_span = next_[1].span;
  Node* value = at(Def) ? function_definition() : class_definition();
  Node* target = variable(value->name, name_span);
  for (; !decorators.empty(); decorators.pop_back()) {
    value = node_at(NodeKind::Call, decorators.back()->span, Nodes{decorators.back(), value});
  }
  return node_at(NodeKind::Assign, name_span, Nodes{value, target});
}

// They matter only to annotations.
void Parser::skip_type_parameters() {
  if (at(LeftBracket)) next_ = closing_bracket(next_) + 1;
}

Node* Parser::function_definition() {
  const uint32_t begin = (next_++)->span.begin;
  Str* function_name = identifier();
  const Span header = span_from(begin);
  skip_type_parameters();
  expect(LeftParenthesis, "'('");
  Nodes parts{nullptr};
  parameters(parts, RightParenthesis);
  expect(RightParenthesis, "',' or ')'");
  if (accept(Arrow)) expression();

  const bool has_positional = parts.size() > 1 && static_cast<ParameterKind>(parts[1]->variant) < ParameterKind::Rest;
  const Context outer = context_;
  context_ = {.class_name = outer.class_name, .first_parameter = has_positional ? parts[1]->name : nullptr};
  parts[0] = block();
  context_ = outer;
  return with_name(node_at(NodeKind::Function, header, parts), function_name);
}

Node* Parser::lambda() {
  const uint32_t begin = (next_++)->span.begin;
  Nodes parts{nullptr};
  parameters(parts, Colon);
  expect(Colon, "':'");
  const uint32_t body = here();
  parts[0] = node(NodeKind::Block, body, {node(NodeKind::Return, body, {expression()})});
  return with_name(node(NodeKind::Function, begin, parts), intern("<lambda>"));
}

// The first of `list` is kept for the body.
void Parser::parameters(Nodes& list, TokenKind closing) {
  auto section = ParameterKind::Ordinary;
  bool after_default = false;
  while (!at(closing)) {
    const uint32_t begin = here();
    if (section == ParameterKind::Keywords) fail("a parameter cannot follow **");
    if ((at(Slash) || at(Star)) && section != ParameterKind::Ordinary) fail("this marker cannot follow *");
    ParameterKind kind = section;
    if (accept(Slash)) {
      if (list.size() == 1) file_.fail(span_from(begin), "at least one parameter must precede /");
      for (size_t index = 1; index < list.size(); ++index) with_variant(list[index], ParameterKind::PositionalOnly);
      if (accept(Comma)) continue;
      break;
    }
    if (accept(Star)) {
      section = ParameterKind::KeywordOnly;
      kind = ParameterKind::Rest;
      if (accept(Comma)) {
        if (!at(Name)) fail("named parameters must follow a bare *");
        continue;
      }
    } else if (accept(DoubleStar)) {
      section = kind = ParameterKind::Keywords;
    }
    Str* parameter = mangled(identifier());
    const Span span = span_from(begin);
    if (closing != Colon && accept(Colon)) starred_expression();
    const bool may_have_default = kind == ParameterKind::Ordinary || kind == ParameterKind::KeywordOnly;
    Node* fallback = may_have_default && accept(Assign) ? expression() : nullptr;
    if (kind == ParameterKind::Ordinary && after_default && fallback == nullptr) {
      file_.fail(span, "parameter without a default follows parameter with a default");
    }
    after_default |= fallback != nullptr;
    list.push_back(with_variant(with_name(node_at(NodeKind::Parameter, span, Nodes{fallback}), parameter), kind));
    if (!accept(Comma)) break;
  }
}

Node* Parser::class_definition() {
  const uint32_t begin = (next_++)->span.begin;
  Str* class_name = identifier();
  skip_type_parameters();
  Nodes parts{nullptr};
  if (at(LeftParenthesis)) arguments(parts);
  const Span header = span_from(begin);

  const Context outer = std::exchange(context_, {.class_name = class_name, .in_class_body = true});
  parts[0] = block();
  const bool has_annotations = std::exchange(context_, outer).has_annotations;
  return with_variant(with_name(node_at(NodeKind::Class, header, parts), class_name), has_annotations);
}

// After `dots` leading dots, the name may be empty.
Node* Parser::module_name(uint32_t dots) {
  const uint32_t begin = here();
  std::string path;
  if (dots == 0 || at(Name)) {
    path = identifier()->text();
    while (accept(Dot)) path += "." + identifier()->text();
  }
  Node* module = with_name(node(NodeKind::Module, begin), intern(path));
  module->index = dots;
  return module;
}

Node* Parser::import_statement() {
  const uint32_t begin = here();
  Nodes steps;
  do {
    Node* module = module_name(0);
    if (accept(As)) {
      steps.push_back(node(NodeKind::Assign, begin, {module, name()}));
      continue;
    }
    // `import a.b` loads all of it, and binds `a`.
    const std::string& path = module->name->text();
    Str* top = intern(path.substr(0, path.find('.')));
    if (top != module->name) {
      steps.push_back(node(NodeKind::Discard, begin, {module}));
      module = with_name(node_at(NodeKind::Module, module->span, {}), top);
    }
    steps.push_back(node(NodeKind::Assign, begin, {module, variable(top, module->span)}));
  } while (accept(Comma));
  return node(NodeKind::Block, begin, steps);
}

Node* Parser::from_statement() {
  const uint32_t begin = next_[-1].span.begin;
  uint32_t dots = 0;
  for (; at(Dot) || at(Ellipsis); ++next_) dots += at(Dot) ? 1 : 3;
  Nodes parts{module_name(dots)};
  expect(Import, "'import'");
  if (accept(Star)) return node(NodeKind::ImportFrom, begin, parts);
  const bool is_parenthesized = accept(LeftParenthesis);
  do {
    const Span span = next_->span;
    Str* imported = identifier();
    Node* target = accept(As) ? name() : variable(imported, span);
    parts.push_back(with_name(node(NodeKind::ImportedName, span.begin, {target}), imported));
  } while (accept(Comma) && !(is_parenthesized && at(RightParenthesis)));
  if (is_parenthesized) expect(RightParenthesis, "',' or ')'");
  return node(NodeKind::ImportFrom, begin, parts);
}

}  // namespace weft::lang
