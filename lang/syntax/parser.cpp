// What all of the parser's rules share: reading tokens, making nodes, and failing.
#include "lang/syntax/parser.h"

#include "lang/syntax/literals.h"

namespace weft::lang {
namespace {

// Bounds chains such as `a + b + c`, which nest in the tree though not in the text.
constexpr int kHeightLimit = 2000;
constexpr const char* kTooDeep = "this expression is too long a chain, or nested too deeply";

}  // namespace

Node& parse(Tree& tree) { return *Parser(tree).file_block(); }

Parser::Descent::Descent(Parser& parser) : parser_(parser) {
  if (++parser.descent_ > kHeightLimit) parser.fail(kTooDeep);
}

Node* Parser::file_block() {
  Nodes statements;
  while (!at(TokenKind::End)) statement(statements);
  return node_at(NodeKind::Block, {}, statements);
}

void Parser::expect(TokenKind kind, std::string_view spelling) {
  if (!accept(kind)) fail(fmt::format("expected {}", spelling));
}

// A comma that is missing at the end of a line is reported on that line, not at the next item.
void Parser::expect_closing(TokenKind kind, std::string_view spelling, const Node& last_item) {
  const bool at_item = (next_->kind >= TokenKind::Name && next_->kind <= TokenKind::FormatStart) ||
                       (next_->kind >= TokenKind::False && next_->kind <= TokenKind::True);
  if (at_item) file_.fail(last_item.span, "invalid syntax; is a comma missing after this?");
  expect(kind, spelling);
}

void Parser::fail(const std::string& message) const {
  if (at(TokenKind::Async) || at(TokenKind::Await)) file_.fail(next_->span, "async and await are not supported");
  if (at(TokenKind::Indent)) file_.fail(next_->span, "unexpected indent", Error::IndentationError);
  file_.fail(next_->span, message);
}

const Token* Parser::closing_bracket(const Token* opening) const {
  const auto closing = static_cast<TokenKind>(static_cast<int>(opening->kind) + 1);
  const Token* token = opening;
  for (int level = 1; level > 0;) {
    ++token;
    level += static_cast<int>(token->kind == opening->kind) - static_cast<int>(token->kind == closing);
  }
  return token;
}

Str* Parser::identifier() {
  expect(TokenKind::Name, "a name");
  return intern_name(file_.text(next_[-1].span));
}

Str* Parser::mangled(Str* name) const {
  const std::string& text = name->text();
  if (context_.class_name == nullptr || !text.starts_with("__") || text.ends_with("__")) return name;
  const std::string& owner = context_.class_name->text();
  const size_t first = owner.find_first_not_of('_');
  return first == std::string::npos ? name : intern("_" + owner.substr(first) + text);
}

Node* Parser::node_at(NodeKind kind, Span span, std::span<Node* const> children) {
  void* memory = tree_.memory.allocate(sizeof(Node) + children.size_bytes(), alignof(Node));
  Node* result = new (memory) Node{.kind = kind, .span = span};
  result->children = {reinterpret_cast<Node**>(result + 1), children.size()};
  for (size_t position = 0; Node * child : children) {
    result->children[position++] = child;
    if (child != nullptr && child->height >= result->height) result->height = child->height + 1;
  }
  if (result->height > kHeightLimit) file_.fail(span, kTooDeep);
  return result;
}

Node* Parser::constant(Value value, Span span) {
  Node* result = node_at(NodeKind::Constant, span, {});
  result->index = tree_.constants.size();
  tree_.constants.push_back(std::move(value));
  return result;
}

Node* Parser::variable(Str* name, Span span) { return with_name(node_at(NodeKind::Name, span, {}), mangled(name)); }

Node* Parser::name() {
  const Span span = next_->span;
  return variable(identifier(), span);
}

Node* Parser::checked_target(Node* target, std::string_view action) {
  switch (target->kind) {
    case NodeKind::Name:
    case NodeKind::Attribute:
    case NodeKind::Subscript:
      return target;
    case NodeKind::Tuple:
    case NodeKind::List: {
      int stars = 0;
      for (Node* item : target->children) {
        const bool is_starred = item->kind == NodeKind::Starred && action != "delete";
        if (is_starred && ++stars > 1) file_.fail(item->span, "multiple starred expressions in assignment");
        checked_target(is_starred ? item->children[0] : item, action);
      }
      return target;
    }
    case NodeKind::Constant:
      file_.fail(target->span, fmt::format("cannot {} a literal", action));
    case NodeKind::Call:
      file_.fail(target->span, fmt::format("cannot {} a function call", action));
    default:
      file_.fail(target->span, fmt::format("cannot {} this expression", action));
  }
}

}  // namespace weft::lang
