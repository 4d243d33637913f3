#include "lang/vm/interactive.h"

#include "lang/bytecode/compiler.h"
#include "lang/values/protocols.h"
#include "lang/vm/imports.h"
#include "lang/vm/modules.h"

namespace weft::lang {
namespace {

// These are typed as commands by those who do not know the language yet.
std::string describe(const Value& value) {
  const std::string_view name = value.is<Native>() ? value.as<Native>().name() : "";
  if (name == "exit" || name == "quit") return fmt::format("Use {}() or Ctrl-D to leave.", name);
  return name == "help" ? "Use help(x) for the signature, documentation and members of x." : repr(value);
}

const Value& display_function() {
  static const auto* const kDisplay =
      new Value(make_native("display(value, /)", [print = get_attribute(&builtins_module(), "print")](const Arguments& a) {
        if (a[0].is_none()) return Value();
        call(print, {make_str(describe(a[0]))});
        builtins_module().define("_", a[0]);
        return Value();
      }));
  return *kDisplay;
}

// Turns each expression statement into a call of the constant numbered `display`.
void add_displays(Tree& tree, Node& node, uint32_t display) {
  if (node.kind == NodeKind::Discard) {
    std::pmr::polymorphic_allocator<> memory(&tree.memory);
    Node** parts = memory.allocate_object<Node*>(2);
    parts[0] = memory.new_object<Node>(Node{.kind = NodeKind::Constant, .index = display, .span = node.span});
    parts[1] = node.children[0];
    node.children[0] = memory.new_object<Node>(Node{.kind = NodeKind::Call, .span = node.span, .children = {parts, 2}});
  } else if (node.kind != NodeKind::Function && node.kind != NodeKind::Class) {
    for (Node* child : node.children) {
      if (child != nullptr) add_displays(tree, *child, display);
    }
  }
}

}  // namespace

Module& open_main_module() {
  Module& module = *add_main_module("");
  module.retain();
  module.define("__doc__", Value());
  return module;
}

void run_typed(const SourceFile& file, Module& module) {
  Tree tree(file);
  Node& root = parse(tree);
  tree.constants.push_back(display_function());
  add_displays(tree, root, tree.constants.size() - 1);
  run_in_module(compile_tree(tree, root), module);
}

}  // namespace weft::lang
