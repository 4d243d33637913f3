// Compiles assignments, branches and loops. A statement leaves the stack as it found it.
#include <algorithm>

#include "lang/bytecode/compiler.h"

namespace weft::lang {
namespace {

bool is_starred(const Node* node) { return node->kind == NodeKind::Starred; }

bool is_plain_tuple(const Node& node) {
  return node.kind == NodeKind::Tuple && std::none_of(node.children.begin(), node.children.end(), is_starred);
}

}  // namespace

void Compiler::statement(Node* node) {
  if (node == nullptr) return;
  switch (node->kind) {
    case NodeKind::Block:
      for (Node* inner : node->children) statement(inner);
      return;
    case NodeKind::Discard:
      if ((*node)[0].kind == NodeKind::Constant) return;
      expression((*node)[0]);
      return emit(node->span, Opcode::Pop);
    case NodeKind::Assign:
      return assign(*node);
    case NodeKind::AugmentedAssign:
      return augmented_assign(*node);
    case NodeKind::Delete:
      return erase((*node)[0]);
    case NodeKind::ImportFrom:
      return import_from(*node);
    case NodeKind::If:
      return if_statement(*node);
    case NodeKind::While:
    case NodeKind::For:
      return loop(*node);
    case NodeKind::Break:
    case NodeKind::Continue:
      return loop_exit(*node);
    case NodeKind::Return:
      return return_statement(*node);
    case NodeKind::Raise: {
      const auto count = static_cast<uint32_t>(2 - std::count(node->children.begin(), node->children.end(), nullptr));
      for (Node* part : node->children.first(count)) expression(*part);
      return emit(node->span, Opcode::Raise, count);
    }
    case NodeKind::Assert:
      return assertion(*node);
    case NodeKind::Try:
      return try_statement(*node);
    case NodeKind::Finally:
      return finally_statement(*node);
    case NodeKind::With:
      return with_statement(*node);
    default:  // Declarations concern only the scopes.
      return;
  }
}

void Compiler::assign(const Node& node) {
  Node& value = node[0];
  const size_t size = value.children.size();
  if (node.children.size() == 2 && is_plain_tuple(value) && is_plain_tuple(node[1]) && node[1].children.size() == size &&
      (size == 2 || size == 3)) {
    // `a, b = b, a` needs no tuple: one swap reverses two or three values.
    for (Node* item : value.children) expression(*item);
    emit(node.span, Opcode::Swap, size);
    for (const Node* target : node[1].children) store(*target);
    return;
  }
  expression(value);
  for (size_t index = 1; index < node.children.size(); ++index) {
    if (index + 1 < node.children.size()) emit(node.span, Opcode::Copy, 1);
    store(node[index]);
  }
}

void Compiler::store(const Node& target) {
  const Span span = target.span;
  if (target.kind == NodeKind::Attribute) {
    expression(target[0]);
    emit(span, Opcode::StoreAttribute, constant(target.name));
  } else if (target.kind == NodeKind::Subscript) {
    expression(target[0]);
    expression(target[1]);
    emit(span, Opcode::StoreItem);
  } else if (target.kind != NodeKind::Name) {
    unpack(target);
  } else if (target.storage == Storage::Global) {
    emit(span, Opcode::StoreGlobal, constant(target.name));
  } else if (target.storage == Storage::ClassBody) {
    store_class_name(span, target.name);
  } else {
    emit(span, target.storage == Storage::Local ? Opcode::StoreLocal : Opcode::StoreCell, target.index);
  }
}

void Compiler::unpack(const Node& target) {
  const Nodes items = target.children;
  const size_t star = std::find_if(items.begin(), items.end(), is_starred) - items.begin();
  star == items.size() ? emit(target.span, Opcode::Unpack, items.size())
                       : emit(target.span, Opcode::UnpackStarred, items.size(), 0, star);
  for (const Node* item : items) store(is_starred(item) ? (*item)[0] : *item);
}

void Compiler::erase(const Node& target) {
  const Span span = target.span;
  if (target.kind == NodeKind::Attribute) {
    expression(target[0]);
    emit(span, Opcode::DeleteAttribute, constant(target.name));
  } else if (target.kind == NodeKind::Subscript) {
    expression(target[0]);
    expression(target[1]);
    emit(span, Opcode::DeleteItem);
  } else if (target.kind != NodeKind::Name) {
    for (const Node* item : target.children) erase(*item);
  } else if (target.storage == Storage::Global) {
    emit(span, Opcode::DeleteGlobal, constant(target.name));
  } else if (target.storage == Storage::ClassBody) {
    emit(span, Opcode::LoadLocal, namespace_slot_);
    load_constant(span, target.name);
    emit(span, Opcode::DeleteItem);
  } else {
    emit(span, target.storage == Storage::Local ? Opcode::DeleteLocal : Opcode::DeleteCell, target.index);
  }
}

// The parts of the target are evaluated once, and wait on the stack for the store.
void Compiler::augmented_assign(const Node& node) {
  const Node& target = node[1];
  const Span span = target.span;
  const auto parts = static_cast<uint32_t>(target.children.size());
  for (Node* part : target.children) expression(*part);
  for (uint32_t index = 0; index < parts; ++index) emit(span, Opcode::Copy, parts);
  const uint32_t name = target.kind == NodeKind::Attribute ? constant(target.name) : 0;
  parts == 0 ? load_name(target) : emit(span, parts == 1 ? Opcode::LoadAttribute : Opcode::LoadItem, name);
  expression(node[0]);
  binary(node, true);
  for (uint32_t distance = parts + 1; distance > 1; --distance) emit(span, Opcode::Swap, distance);
  parts == 0 ? store(target) : emit(node.span, parts == 1 ? Opcode::StoreAttribute : Opcode::StoreItem, name);
}

void Compiler::if_statement(const Node& node) {
  const Label end = new_label();
  for (size_t index = 0; index + 1 < node.children.size(); index += 2) {
    const Label next = new_label();
    jump_if(node[index], false, next);
    statement(&node[index + 1]);
    if (node.children[index + 2] != nullptr) emit(node[index].span, Opcode::Jump, end);
    bind(next);
  }
  statement(node.children.back());
  bind(end);
}

void Compiler::loop(const Node& node) {
  const bool is_for = node.kind == NodeKind::For;
  const Span span = node[0].span;
  const Enclosing self{is_for ? Enclosing::Kind::For : Enclosing::Kind::While, &node, region, new_label(), new_label()};
  const Label exhausted = new_label();
  if (is_for) {
    expression(node[0]);
    emit(span, Opcode::Iterate);
    bind(self.start);
    emit(span, Opcode::Advance, exhausted);
    store(node[1]);
  } else {
    bind(self.start);
    jump_if(node[0], false, exhausted);
  }
  inside(self, node.children[node.children.size() - 2]);
  emit(span, Opcode::Loop, self.start);
  bind(exhausted);
  statement(node.children.back());
  bind(self.end);
}

void Compiler::assertion(const Node& node) {
  const Label holds = new_label();
  jump_if(node[0], true, holds);
  load_constant(node.span, error_class(Error::AssertionError));
  if (node.children[1] != nullptr) {
    expression(node[1]);
    emit(node.span, Opcode::Call, 0, 0, 1);
  }
  emit(node[0].span, Opcode::Raise, 1);
  bind(holds);
}

}  // namespace weft::lang
