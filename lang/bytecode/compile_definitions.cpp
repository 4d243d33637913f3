// Compiles what opens a scope (modules, functions, classes and comprehensions), and imports.
#include "lang/bytecode/compiler.h"

namespace weft::lang {

Ref<Code> compile_module(const SourceFile& file) {
  Tree tree(file);
  return compile_tree(tree, parse(tree));
}

Ref<Code> compile_tree(Tree& tree, Node& root) {
  Scopes scopes;
  analyze_scopes(tree, root, scopes);
  // Like its file, it lives as long as the process, so a profiler's thread may follow any frame to its code.
  [[clang::no_destroy]] static std::vector<Ref<Code>> modules;
  return modules.emplace_back(Compiler(tree, scopes, scopes.all.front()).compile(root));
}

Ref<Code> Compiler::compile(Node& node) {
  const Span span = node.span;
  const bool is_module = scope_.kind == Scope::Kind::Module;
  code().name = node.name != nullptr ? node.name : intern(is_module ? "<module>" : "<genexpr>");
  code().qualified_name = is_module ? code().name : make_str(scope_.qualified_name);
  code().definition = tree_.file.place(span);
  if (scope_.yields) {
    code().generator_slot = hidden_slot();
    hidden_slot();
  }
  for (size_t index = 0; index < scope_.free_variables.size(); ++index) {
    emit(span, Opcode::TakeFreeCell, scope_.free_variables[index].slot, 0, index);
  }
  make_cells(scope_);

  if (is_module) {
    code().documentation = documentation(node);
    statement(&node);
  } else if (scope_.kind == Scope::Kind::Function) {
    describe_parameters(node.children.subspan(1));
    code().documentation = documentation(node[0]);
    statement(&node[0]);
  } else if (scope_.kind == Scope::Kind::Generator) {
    code().positional_count = 1;
    emit(span, Opcode::LoadLocal, Code::kFirstParameter);
    comprehension_clauses(node, 1, 0);
  } else {
    class_body(node);
  }
  namespace_slot_ != 0 ? emit(span, Opcode::LoadLocal, namespace_slot_) : load_constant(span, Value());
  emit_return(span);
  return finish();
}

void Compiler::describe_parameters(Nodes parameters) {
  for (const Node* parameter : parameters) {
    const auto kind = static_cast<ParameterKind>(parameter->variant);
    code().positional_only_count += kind == ParameterKind::PositionalOnly ? 1 : 0;
    code().positional_count += kind < ParameterKind::Rest ? 1 : 0;
    code().keyword_only_count += kind == ParameterKind::KeywordOnly ? 1 : 0;
    code().has_rest |= kind == ParameterKind::Rest;
    code().has_keywords |= kind == ParameterKind::Keywords;
  }
}

void Compiler::make_cells(const Scope& scope) {
  const Span span = SourceFile::span_of(code().definition);
  for (const Variable* variable : scope.variables) {
    if (!variable->is_captured) continue;
    // An exception may have left the cell of an earlier run of the comprehension behind.
    if (scope.kind == Scope::Kind::Comprehension) emit(span, Opcode::ClearLocal, variable->slot);
    emit(span, Opcode::MakeCell, variable->slot);
  }
}

Value Compiler::documentation(const Node& block) const {
  if (block.children.empty() || block[0].kind != NodeKind::Discard || block[0][0].kind != NodeKind::Constant) return {};
  const Value& text = tree_.constants[block[0][0].index];
  return text.is<Str>() ? text : Value();
}

// The body is a function that fills a dict and returns it.
void Compiler::class_body(Node& node) {
  const Span span = node.span;
  namespace_slot_ = hidden_slot();
  emit(span, Opcode::BuildDict);
  emit(span, Opcode::StoreLocal, namespace_slot_);
  emit(span, Opcode::LoadGlobal, constant(intern("__name__")));
  store_class_name(span, intern("__module__"));
  load_constant(span, code().qualified_name);
  store_class_name(span, intern("__qualname__"));
  load_constant(span, documentation(node[0]));
  store_class_name(span, intern("__doc__"));
  if (node.variant != 0) {
    emit(span, Opcode::BuildDict);
    store_class_name(span, intern("__annotations__"));
  }
  statement(&node[0]);
  if (const Variable& class_cell = *scope_.variables[0]; class_cell.is_captured) {
    emit(span, Opcode::LoadLocal, class_cell.slot);
    store_class_name(span, intern("__classcell__"));
  }
}

void Compiler::store_class_name(Span span, Str* name) {
  emit(span, Opcode::LoadLocal, namespace_slot_);
  load_constant(span, name);
  emit(span, Opcode::StoreItem);
}

// Makes the function for the scope that `node` opens, from the two kinds of defaults on the stack.
void Compiler::closure(Node& node) {
  Scope& inner = scopes_.all[node.index];
  if (!inner.code) inner.code = Compiler(tree_, scopes_, inner).compile(node);
  for (const Scope::FreeVariable& free : inner.free_variables) emit(node.span, Opcode::LoadLocal, scope_.slot_of(*free.variable));
  inner.free_variables.empty() ? load_constant(node.span, Value())
                               : emit(node.span, Opcode::BuildTuple, inner.free_variables.size());
  emit(node.span, Opcode::MakeFunction, constant(inner.code));
}

void Compiler::function(Node& node) {
  std::vector<Node*> defaults;
  std::vector<const Node*> with_keyword_default;
  for (const Node* parameter : node.kind == NodeKind::Function ? node.children.subspan(1) : std::span<Node*>()) {
    if (parameter->children[0] == nullptr) continue;
    const bool is_keyword_only = static_cast<ParameterKind>(parameter->variant) == ParameterKind::KeywordOnly;
    is_keyword_only ? with_keyword_default.push_back(parameter) : defaults.push_back(parameter->children[0]);
  }
  defaults.empty() ? load_constant(node.span, Value()) : sequence(node.span, NodeKind::Tuple, defaults);
  with_keyword_default.empty() ? load_constant(node.span, Value()) : emit(node.span, Opcode::BuildDict);
  for (const Node* parameter : with_keyword_default) {
    load_constant(parameter->span, parameter->name);
    expression((*parameter)[0]);
    emit(parameter->span, Opcode::AddToDict, 1);
  }
  closure(node);
}

void Compiler::class_definition(Node& node) {
  unpacked_arguments(node.span, node.children.subspan(1));
  function(node);
  emit(node.span, Opcode::Call);
  emit(node.span, Opcode::MakeClass, constant(node.name));
}

void Compiler::import_from(const Node& node) {
  expression(node[0]);
  if (node.children.size() == 1) {
    if (scope_.kind != Scope::Kind::Module) tree_.file.fail(node.span, "import * is only allowed at module level");
    return emit(node.span, Opcode::ImportAll);
  }
  for (const Node* imported : node.children.subspan(1)) {
    emit(imported->span, Opcode::ImportName, constant(imported->name));
    store((*imported)[0]);
  }
  emit(node.span, Opcode::Pop);
}

void Compiler::comprehension(Node& node) {
  const bool is_generator = node.kind == NodeKind::Generator;
  const auto builds = static_cast<NodeKind>(node.variant);
  if (is_generator) {
    function(node);
  } else {
    emit(node.span, builds == NodeKind::List  ? Opcode::BuildList
                    : builds == NodeKind::Set ? Opcode::BuildSet
                                              : Opcode::BuildDict);
  }
  Node& iterable = node[1][1];
  expression(iterable);
  emit(iterable.span, Opcode::Iterate);
  if (is_generator) return emit(node.span, Opcode::Call, 0, 0, 1);

  const Scope& inner = scopes_.all[node.index];
  make_cells(inner);
  comprehension_clauses(node, 1, 0);
  for (const Variable* variable : inner.variables) emit(node.span, Opcode::ClearLocal, variable->slot);
}

// The iterator of the `for` clause at `index` is on the stack, above those of `loops` outer ones.
void Compiler::comprehension_clauses(const Node& node, size_t index, uint32_t loops) {
  const Node& clause = node[index++];
  const Label start = new_label();
  const Label next = new_label();
  const Label end = new_label();
  bind(start);
  emit(clause[1].span, Opcode::Advance, end);
  store(clause[0]);
  for (; index < node.children.size() && node[index].kind != NodeKind::ForClause; ++index) jump_if(node[index], false, next);

  Node& element = node[0];
  if (index < node.children.size()) {
    expression(node[index][1]);
    emit(node[index][1].span, Opcode::Iterate);
    comprehension_clauses(node, index, loops + 1);
  } else if (element.kind == NodeKind::Pair) {
    expression(element[0]);
    expression(element[1]);
    emit(element.span, Opcode::AddToDict, loops + 2);
  } else if (node.kind == NodeKind::Generator) {
    expression(element);
    emit(element.span, Opcode::Yield, depth - 1);
    emit(element.span, Opcode::Pop);
  } else {
    expression(element);
    emit(element.span, static_cast<NodeKind>(node.variant) == NodeKind::List ? Opcode::AddToList : Opcode::AddToSet, loops + 2);
  }
  bind(next);
  emit(clause.span, Opcode::Loop, start);
  bind(end);
}

}  // namespace weft::lang
