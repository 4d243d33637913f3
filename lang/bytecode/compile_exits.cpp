// Compiles `try` and `with`, and the statements that leave them early. Each way out gets its own copy of the clean-up code.
#include <algorithm>

#include "lang/bytecode/compiler.h"

namespace weft::lang {

void Compiler::inside(const Enclosing& enclosing, Node* body) {
  enclosing_.push_back(enclosing);
  statement(body);
  enclosing_.pop_back();
}

// Emits what leaving `enclosing` without an exception takes.
void Compiler::leave(const Enclosing& enclosing) {
  const Node& node = *enclosing.node;
  region = enclosing.outer_region;
  switch (enclosing.kind) {
    case Enclosing::Kind::While:
    case Enclosing::Kind::Try:
      return;
    case Enclosing::Kind::For:
      return emit(node.span, Opcode::Pop);
    case Enclosing::Kind::Handler:
      if (node.kind == NodeKind::Handler && node.children[1] != nullptr) unbind(node[1]);
      return emit(node.span, Opcode::ClearLocal, enclosing.slot);
    case Enclosing::Kind::Finally:
      return statement(&node[1]);
    case Enclosing::Kind::With:
      for (int argument = 0; argument < 3; ++argument) load_constant(node[0].span, Value());
      emit(node[0].span, Opcode::Call, 0, kWithoutSafePoint, 3);
      return emit(node[0].span, Opcode::Pop);
  }
}

// Leaves all but the outermost `level` statements and then emits `action`, which must not fall through.
template <class Action>
void Compiler::leave_to(size_t level, Action action) {
  const std::vector<Enclosing> all = enclosing_;
  const uint32_t inner_region = region;
  const int inner_depth = depth;
  while (enclosing_.size() > level) {
    enclosing_.pop_back();
    leave(all[enclosing_.size()]);
  }
  action();
  enclosing_ = all;
  region = inner_region;
  depth = inner_depth;
}

void Compiler::emit_return(Span span) { emit(span, scope_.yields ? Opcode::FinishGenerator : Opcode::Return); }

void Compiler::return_statement(const Node& node) {
  if (scope_.kind != Scope::Kind::Function) tree_.file.fail(node.span, "'return' outside function");
  optional_expression(node.span, node.children[0]);
  const auto runs_code = [](const Enclosing& enclosing) { return enclosing.kind >= Enclosing::Kind::Finally; };
  if (std::none_of(enclosing_.begin(), enclosing_.end(), runs_code)) return emit_return(node.span);
  const uint32_t result = hidden_slot();
  emit(node.span, Opcode::StoreLocal, result);
  leave_to(0, [&] {
    emit(node.span, Opcode::LoadLocal, result);
    emit_return(node.span);
  });
}

void Compiler::loop_exit(const Node& node) {
  size_t level = enclosing_.size();
  while (level > 0 && enclosing_[level - 1].kind > Enclosing::Kind::For) --level;
  if (level == 0) tree_.file.fail(node.span, fmt::format("'{}' outside loop", tree_.file.text(node.span)));
  const Enclosing target = enclosing_[level - 1];
  if (node.kind == NodeKind::Break) return leave_to(level - 1, [&] { emit(node.span, Opcode::Jump, target.end); });
  leave_to(level, [&] { emit(node.span, Opcode::Loop, target.start); });
}

// Starts a handler, and returns the slot in which it keeps its exception.
uint32_t Compiler::catch_into_slot(Span span, Label handler) {
  const uint32_t slot = hidden_slot();
  bind(handler);
  emit(span, Opcode::StoreLocal, slot);
  start_handling(slot);
  return slot;
}

// For use outside the region that handles `slot`.
void Compiler::reraise(Span span, uint32_t slot) {
  emit(span, Opcode::LoadLocal, slot);
  emit(span, Opcode::ClearLocal, slot);
  emit(span, Opcode::Reraise);
}

void Compiler::try_statement(const Node& node) {
  const uint32_t outer = region;
  const Label caught = new_label();
  const Label end = new_label();
  protect(caught, depth);
  inside({Enclosing::Kind::Try, &node, outer}, &node[0]);
  region = outer;
  statement(node.children[1]);
  emit(node.span, Opcode::Jump, end);

  const uint32_t slot = catch_into_slot(node.span, caught);
  const uint32_t handling = region;
  for (const Node* clause : node.children.subspan(2)) {
    const Label next = new_label();
    region = handling;
    if (Node* type = clause->children[0]) {
      emit(type->span, Opcode::LoadLocal, slot);
      expression(*type);
      emit(type->span, Opcode::MatchException);
      emit(type->span, Opcode::JumpIfFalse, next);
    }
    handler(*clause, slot, outer);
    emit(node.span, Opcode::Jump, end);
    bind(next);
  }
  reraise(node.span, slot);
  bind(end);
}

// Ends in the outer region.
void Compiler::handler(const Node& node, uint32_t slot, uint32_t outer_region) {
  const Enclosing self{.kind = Enclosing::Kind::Handler, .node = &node, .outer_region = outer_region, .slot = slot};
  if (const Node* name = node.children[1]) {
    const Label failed = new_label();
    const Label body = new_label();
    const uint32_t handling = region;
    emit(name->span, Opcode::LoadLocal, slot);
    store(*name);
    emit(name->span, Opcode::Jump, body);
    protect(failed, depth);
    const uint32_t protected_region = std::exchange(region, handling);
    bind(failed);
    leave(self);
    emit(name->span, Opcode::Reraise);
    bind(body);
    region = protected_region;
  }
  inside(self, &node[2]);
  leave(self);
}

// The handler may have deleted the name already.
void Compiler::unbind(const Node& name) {
  load_constant(name.span, Value());
  store(name);
  erase(name);
}

void Compiler::finally_statement(const Node& node) {
  const Enclosing self{Enclosing::Kind::Finally, &node, region};
  const Label caught = new_label();
  const Label end = new_label();
  protect(caught, depth);
  inside(self, &node[0]);
  leave(self);
  emit(node.span, Opcode::Jump, end);

  const uint32_t slot = catch_into_slot(node.span, caught);
  inside({.kind = Enclosing::Kind::Handler, .node = &node, .outer_region = self.outer_region, .slot = slot}, &node[1]);
  region = self.outer_region;
  reraise(node.span, slot);
  bind(end);
}

// The bound `__exit__` waits on the stack.
void Compiler::with_statement(const Node& node) {
  const Span span = node[0].span;
  const Enclosing self{Enclosing::Kind::With, &node, region};
  const Label caught = new_label();
  const Label swallowed = new_label();
  const Label end = new_label();
  expression(node[0]);
  emit(span, Opcode::BindContext);
  emit(span, Opcode::Call);
  protect(caught, depth - 1);
  node.children[1] != nullptr ? store(node[1]) : emit(span, Opcode::Pop);
  inside(self, &node[2]);
  leave(self);
  emit(span, Opcode::Jump, end);

  const uint32_t slot = catch_into_slot(span, caught);
  emit(span, Opcode::DescribeException, slot);
  emit(span, Opcode::Call, 0, kWithoutSafePoint, 3);
  emit(span, Opcode::JumpIfTrue, swallowed);
  region = self.outer_region;
  reraise(span, slot);
  bind(swallowed);
  emit(span, Opcode::ClearLocal, slot);
  bind(end);
}

}  // namespace weft::lang
