// Decides where each variable lives: one walk finds what each scope binds, and then each name is looked up.
#include "lang/bytecode/scopes.h"

namespace weft::lang {
namespace {

using ScopeKind = Scope::Kind;
using Binding = Scope::Binding;

class ScopeAnalysis {
 public:
  ScopeAnalysis(Tree& tree, Scopes& scopes) : tree_(tree), scopes_(scopes) {}

  void run(Node& root) {
    open(ScopeKind::Module, root, "");
    visit(&root);
    for (Mention& mention : mentions_) mention.variable = resolve(*mention.scope, *mention.node);
    // Only now is it known which variables are captured.
    for (const Mention& mention : mentions_) {
      if (mention.variable == nullptr) continue;
      mention.node->storage = mention.variable->is_captured ? Storage::Cell : Storage::Local;
      mention.node->index = mention.scope->frame->slot_of(*mention.variable);
    }
  }

 private:
  struct Mention {
    Node* node;
    Scope* scope;
    Variable* variable = nullptr;
  };

  void open(ScopeKind kind, Node& node, std::string_view name) {
    node.index = scopes_.all.size();
    Scope& scope =
        scopes_.all.emplace_back(Scope{.kind = kind, .parent = current_, .names = decltype(Scope::names)(&tree_.memory)});
    scope.frame = kind == ScopeKind::Comprehension ? current_->frame : &scope;
    if (current_ != nullptr && current_->frame->kind != ScopeKind::Module) {
      scope.qualified_name =
          current_->frame->qualified_name + (current_->frame->kind == ScopeKind::Function ? ".<locals>." : ".");
    }
    scope.qualified_name += name;
    current_ = &scope;
  }

  void close() { current_ = current_->parent; }

  Variable* add_variable(Scope& scope, Str* name) {
    std::vector<Str*>& slot_names = scope.frame->slot_names;
    scope.variables.push_back(&scopes_.variables.emplace_back(Variable{scope.frame, static_cast<uint32_t>(slot_names.size())}));
    slot_names.push_back(name);
    return scope.variables.back();
  }

  // False if the scope already knows the name.
  bool bind(Scope& scope, Str* name) {
    if (scope.kind == ScopeKind::Module) return true;
    const auto [entry, is_new] = scope.names.try_emplace(name, Scope::Entry{Binding::Local});
    if (is_new && scope.kind != ScopeKind::Class) entry->second.variable = add_variable(scope, name);
    return is_new;
  }

  void visit_all(std::span<Node*> nodes) {
    for (Node* node : nodes) visit(node);
  }

  void visit_target(Node* target) {
    if (target == nullptr) return;
    if (target->kind == NodeKind::Tuple || target->kind == NodeKind::List || target->kind == NodeKind::Starred) {
      for (Node* item : target->children) visit_target(item);
      return;
    }
    if (target->kind == NodeKind::Name) bind(*current_, target->name);
    visit(target);
  }

  // Children from `first` up to `end` are targets.
  void visit_binder(Node& node, size_t first, size_t end) {
    for (size_t index = 0; index < node.children.size(); ++index) {
      index >= first&& index < end ? visit_target(node.children[index]) : visit(node.children[index]);
    }
  }

  void visit(Node* node) {
    if (node == nullptr) return;
    switch (node->kind) {
      case NodeKind::Name:
        return mentions_.push_back({node, current_});
      case NodeKind::Assign:
      case NodeKind::AugmentedAssign:
        return visit_binder(*node, 1, node->children.size());
      case NodeKind::For:
      case NodeKind::With:
      case NodeKind::Handler:
        return visit_binder(*node, 1, 2);
      case NodeKind::Declare:
      case NodeKind::Delete:
      case NodeKind::ImportedName:
      case NodeKind::ForClause:
        return visit_binder(*node, 0, 1);
      case NodeKind::Global:
      case NodeKind::Nonlocal:
        return declare(*node);
      case NodeKind::Walrus:
        return visit_walrus(*node);
      case NodeKind::Function:
        return visit_function(*node);
      case NodeKind::Class:
        return visit_class(*node);
      case NodeKind::Comprehension:
      case NodeKind::Generator:
        return visit_comprehension(*node);
      case NodeKind::Yield:
      case NodeKind::YieldFrom:
        if (current_->kind != ScopeKind::Function) tree_.file.fail(node->span, "'yield' outside function, or in a comprehension");
        current_->yields = true;
        [[fallthrough]];
      default:
        visit_all(node->children);
    }
  }

  void declare(Node& node) {
    const bool is_global = node.kind == NodeKind::Global;
    const Binding binding = is_global ? Binding::Global : Binding::Nonlocal;
    if (current_->names.try_emplace(node.name, Scope::Entry{binding}).first->second.binding != binding) {
      tree_.file.fail(node.span, fmt::format("name '{}' is bound before its {} declaration", node.name->text(),
                                             is_global ? "global" : "nonlocal"));
    }
    if (!is_global) mentions_.push_back({&node, current_});
  }

  void visit_walrus(Node& node) {
    Str* name = node[1].name;
    Scope* scope = current_;
    for (; scope->kind == ScopeKind::Comprehension || scope->kind == ScopeKind::Generator; scope = scope->parent) {
      if (scope->names.contains(name)) tree_.file.fail(node.span, "':=' cannot rebind a comprehension's iteration variable");
    }
    if (scope != current_ && scope->kind == ScopeKind::Class) {
      tree_.file.fail(node.span, "':=' within a comprehension cannot be used in a class body");
    }
    bind(*scope, name);
    visit_all(node.children);
  }

  void visit_function(Node& node) {
    const std::span<Node*> parameters = node.children.subspan(1);
    visit_all(parameters);
    open(ScopeKind::Function, node, node.name->text());
    // Slots go to the named parameters first.
    for (const bool collectors : {false, true}) {
      for (const Node* parameter : parameters) {
        const auto kind = static_cast<ParameterKind>(parameter->variant);
        if ((kind == ParameterKind::Rest || kind == ParameterKind::Keywords) != collectors || bind(*current_, parameter->name))
          continue;
        tree_.file.fail(parameter->span, fmt::format("duplicate argument '{}' in function definition", parameter->name->text()));
      }
    }
    visit(&node[0]);
    close();
  }

  void visit_class(Node& node) {
    visit_all(node.children.subspan(1));
    open(ScopeKind::Class, node, node.name->text());
    add_variable(*current_, class_cell_name_);
    for (const char* name : {"__module__", "__qualname__", "__doc__", "__annotations__"}) bind(*current_, intern(name));
    visit(&node[0]);
    close();
  }

  // The first iterable belongs to the scope outside. A generator gets it as its one parameter.
  void visit_comprehension(Node& node) {
    const bool is_generator = node.kind == NodeKind::Generator;
    visit(&node[1][1]);
    open(is_generator ? ScopeKind::Generator : ScopeKind::Comprehension, node, "<genexpr>");
    current_->yields = is_generator;
    if (is_generator) bind(*current_, intern(".0"));
    visit_target(&node[1][0]);
    visit_all(node.children.subspan(2));
    visit(&node[0]);
    close();
  }

  // Null for a global, or for a name in the namespace of a class.
  Variable* resolve(Scope& start, Node& node) {
    for (Scope* scope = &start; scope->kind != ScopeKind::Module; scope = scope->parent) {
      if (scope->kind == ScopeKind::Class && scope != &start) {
        if (node.name == class_cell_name_) return capture(start, *scope->variables[0], node.name);
        continue;
      }
      const auto entry = scope->names.find(node.name);
      if (entry == scope->names.end() || entry->second.binding == Binding::Nonlocal) continue;
      if (entry->second.binding == Binding::Global) break;
      if (entry->second.variable != nullptr) return capture(start, *entry->second.variable, node.name);
      node.storage = Storage::ClassBody;
      return nullptr;
    }
    if (node.kind == NodeKind::Nonlocal)
      tree_.file.fail(node.span, fmt::format("no binding for nonlocal '{}' found", node.name->text()));
    return nullptr;
  }

  // Gives the variable's cell a slot in each frame between its user and its owner.
  static Variable* capture(Scope& user, Variable& variable, Str* name) {
    for (Scope* frame = user.frame; frame->slot_of(variable) == 0; frame = frame->parent->frame) {
      variable.is_captured = true;
      frame->free_variables.push_back({&variable, static_cast<uint32_t>(frame->slot_names.size())});
      frame->slot_names.push_back(name);
    }
    return &variable;
  }

  Tree& tree_;
  Scopes& scopes_;
  Scope* current_ = nullptr;
  std::vector<Mention> mentions_;
  Str* class_cell_name_ = intern("__class__");
};

}  // namespace

uint32_t Scope::slot_of(const Variable& variable) const {
  if (variable.frame == this) return variable.slot;
  for (const FreeVariable& free : free_variables) {
    if (free.variable == &variable) return free.slot;
  }
  return 0;
}

void analyze_scopes(Tree& tree, Node& root, Scopes& scopes) { ScopeAnalysis(tree, scopes).run(root); }

}  // namespace weft::lang
