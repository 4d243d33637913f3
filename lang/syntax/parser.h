// The recursive-descent parser, whose rules are spread over the parse_*.cpp files.
#pragma once

#include <absl/container/inlined_vector.h>

#include <initializer_list>

#include "lang/syntax/token.h"
#include "lang/syntax/tree.h"

namespace weft::lang {

class Parser {
 public:
  explicit Parser(Tree& tree) : tree_(tree), file_(tree.file), tokens_(tokenize(tree.file)), next_(tokens_.data()) {}

  Node* file_block();

 private:
  using Nodes = absl::InlinedVector<Node*, 8>;
  using Rule = Node* (Parser::*)();

  // Held by each rule that can reach itself without passing a bracket, which the lexer would have counted.
  class Descent {
   public:
    explicit Descent(Parser& parser);
    ~Descent() { --parser_.descent_; }
    Descent(const Descent&) = delete;
    Descent& operator=(const Descent&) = delete;

   private:
    Parser& parser_;
  };

  // What surrounds the code being parsed.
  struct Context {
    Str* class_name = nullptr;
    Str* first_parameter = nullptr;
    bool in_class_body = false;
    bool has_annotations = false;
  };

  // Tokens and nodes: parser.cpp.
  bool at(TokenKind kind) const { return next_->kind == kind; }
  bool accept(TokenKind kind) { return at(kind) && (++next_, true); }
  void expect_closing(TokenKind kind, std::string_view spelling, const Node& last_item);
  void expect(TokenKind kind, std::string_view spelling);
  uint32_t here() const { return next_->span.begin; }
  Span span_from(uint32_t begin) const { return {begin, std::max(begin, next_[-1].span.end)}; }
  [[noreturn]] void fail(const std::string& message) const;
  const Token* closing_bracket(const Token* opening) const;
  Str* identifier();
  Str* mangled(Str* name) const;
  Node* node_at(NodeKind kind, Span span, std::span<Node* const> children);
  Node* node(NodeKind kind, uint32_t begin, const Nodes& children) { return node_at(kind, span_from(begin), children); }
  Node* node(NodeKind kind, uint32_t begin, std::initializer_list<Node*> children = {}) {
    return node_at(kind, span_from(begin), children);
  }
  Node* constant(Value value, Span span);
  Node* variable(Str* name, Span span);
  Node* name();
  Node* checked_target(Node* target, std::string_view action = "assign to");
  template <class Variant>
  static Node* with_variant(Node* node, Variant variant) {
    node->variant = static_cast<uint8_t>(variant);
    return node;
  }
  static Node* with_name(Node* node, Str* name) {
    node->name = name;
    return node;
  }

  // parse_expressions.cpp
  bool at_expression() const;
  Node* tuple_of_rule(Rule item);
  Node* expressions() { return tuple_of_rule(&Parser::starred_expression); }
  Node* expressions_or_yield();
  Node* targets() { return checked_target(tuple_of_rule(&Parser::starred_operand)); }
  Node* starred_operand();
  Node* starred_expression();
  Node* named_expression();
  Node* expression();
  Node* logical(TokenKind word);
  Node* inversion();
  Node* comparison();
  bool accept_relation(Relation& relation);
  Node* arithmetic(int lowest_precedence = 1);
  Node* factor();
  Node* primary();
  Node* call(Node* callee, uint32_t begin);
  void arguments(Nodes& list);
  Node* subscript_item();

  // parse_atoms.cpp
  Node* atom();
  Node* integer(bool negated);
  Node* display(NodeKind kind, TokenKind closing, std::string_view spelling);
  Node* display_item(NodeKind& kind, bool is_first);
  Node* comprehension(NodeKind builds, Node* element, uint32_t begin);
  Node* strings();
  void format_parts(bool is_raw, Nodes& parts, std::string& text);
  void format_field(bool is_raw, Nodes& parts, std::string& text);
  void flush_text(Nodes& parts, std::string& text);

  // parse_statements.cpp
  void statement(Nodes& block);
  void simple_statements(Nodes& block);
  Node* simple_statement();
  Node* assignment();
  Node* annotated(Node* target);
  Node* declaration(NodeKind kind);
  Node* block();
  Node* optional_block(TokenKind word) { return accept(word) ? block() : nullptr; }
  Node* if_statement();
  Node* loop();
  Node* try_statement();
  Node* handler();
  Node* with_statement();
  void refuse_soft_keywords() const;

  // parse_definitions.cpp
  Node* definition();
  Node* function_definition();
  Node* class_definition();
  Node* lambda();
  void parameters(Nodes& list, TokenKind closing);
  void skip_type_parameters();
  Node* module_name(uint32_t dots);
  Node* import_statement();
  Node* from_statement();

  Tree& tree_;
  const SourceFile& file_;
  std::vector<Token> tokens_;
  const Token* next_;
  int descent_ = 0;
  Context context_;
};

}  // namespace weft::lang
