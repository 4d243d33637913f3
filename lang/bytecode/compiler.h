// Turns the tree of one function, class body or module into its Code. The rules are spread over the compile_*.cpp files.
#pragma once

#include "lang/bytecode/assembler.h"
#include "lang/bytecode/scopes.h"

namespace weft::lang {

class Compiler : private Assembler {
 public:
  Compiler(Tree& tree, Scopes& scopes, Scope& scope)
      : Assembler(tree.file, scope.slot_names), tree_(tree), scopes_(scopes), scope_(scope) {}

  // `node` is the one that opened the scope.
  Ref<Code> compile(Node& node);

 private:
  using Nodes = std::span<Node* const>;

  // The variant of the Call of an `__exit__`, which Ctrl-C must not prevent.
  static constexpr uint8_t kWithoutSafePoint = 1;

  // A statement around the current one, which `break`, `continue` and `return` must leave properly.
  struct Enclosing {
    enum class Kind : uint8_t { While, For, Try, Handler, Finally, With };

    Kind kind;
    const Node* node;
    uint32_t outer_region;
    Label start = 0;    // of a loop
    Label end = 0;      // of a loop
    uint32_t slot = 0;  // of a Handler's exception
  };

  // compile_definitions.cpp
  void describe_parameters(Nodes parameters);
  void make_cells(const Scope& scope);
  Value documentation(const Node& block) const;
  void class_body(Node& node);
  void store_class_name(Span span, Str* name);
  void closure(Node& node);
  void function(Node& node);
  void class_definition(Node& node);
  void import_from(const Node& node);
  void comprehension(Node& node);
  void comprehension_clauses(const Node& node, size_t index, uint32_t loops);

  // compile_expressions.cpp
  void load_constant(Span span, Value value) { emit(span, Opcode::LoadConstant, constant(std::move(value))); }
  void expression(Node& node);
  void optional_expression(Span span, Node* node);
  void load_name(const Node& node);
  Span attribute_span(const Node& attribute, Span whole) const;
  void binary(const Node& node, bool in_place);
  void logical(const Node& node);
  void relation(const Node& comparand);
  void comparison(const Node& node);
  void conditional(const Node& node);
  void jump_if(Node& test, bool outcome, Label target);
  void sequence(Span span, NodeKind kind, Nodes items);
  void dictionary(const Node& node);
  void call(const Node& node);
  void unpacked_arguments(Span span, Nodes arguments);
  void yield_from(const Node& node);
  void format_string(const Node& node);

  // compile_statements.cpp
  void statement(Node* node);
  void assign(const Node& node);
  void store(const Node& target);
  void unpack(const Node& target);
  void erase(const Node& target);
  void augmented_assign(const Node& node);
  void if_statement(const Node& node);
  void loop(const Node& node);
  void assertion(const Node& node);

  // compile_exits.cpp
  void emit_return(Span span);
  void return_statement(const Node& node);
  void loop_exit(const Node& node);
  template <class Action>
  void leave_to(size_t level, Action action);
  void leave(const Enclosing& enclosing);
  void inside(const Enclosing& enclosing, Node* body);
  uint32_t catch_into_slot(Span span, Label handler);
  void reraise(Span span, uint32_t slot);
  void try_statement(const Node& node);
  void handler(const Node& node, uint32_t slot, uint32_t outer_region);
  void unbind(const Node& name);
  void finally_statement(const Node& node);
  void with_statement(const Node& node);

  Tree& tree_;
  Scopes& scopes_;
  Scope& scope_;
  std::vector<Enclosing> enclosing_;
  uint32_t namespace_slot_ = 0;
};

// `root` is the Block that `parse` gave.
Ref<Code> compile_tree(Tree& tree, Node& root);

}  // namespace weft::lang
