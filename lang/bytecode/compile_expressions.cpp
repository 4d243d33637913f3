// Compiles expressions. Each leaves one value on the stack.
#include <algorithm>

#include "lang/bytecode/compiler.h"
#include "lang/bytecode/folding.h"
#include "lang/values/sequences.h"

namespace weft::lang {
namespace {

bool is_named_argument(const Node* node) { return node->kind == NodeKind::Keyword || node->kind == NodeKind::DoubleStarred; }
bool is_unpacking(const Node* node) { return node->kind == NodeKind::Starred || node->kind == NodeKind::DoubleStarred; }
bool is_constant(const Node* node) { return node->kind == NodeKind::Constant; }

Opcode opcode_for(BinaryOperator op) {
  switch (op) {
    case BinaryOperator::Add:
      return Opcode::Add;
    case BinaryOperator::Subtract:
      return Opcode::Subtract;
    case BinaryOperator::Multiply:
      return Opcode::Multiply;
    case BinaryOperator::Divide:
      return Opcode::Divide;
    case BinaryOperator::FloorDivide:
      return Opcode::FloorDivide;
    case BinaryOperator::Modulo:
      return Opcode::Modulo;
    default:
      return Opcode::Binary;
  }
}

}  // namespace

void Compiler::expression(Node& node) {
  const Span span = node.span;
  if (const std::optional<int64_t> number = folded_integer(tree_, node)) return load_constant(span, *number);
  const auto children = [&] {
    for (Node* child : node.children) optional_expression(span, child);
  };
  switch (node.kind) {
    case NodeKind::Constant:
      return load_constant(span, tree_.constants[node.index]);
    case NodeKind::OversizedInteger:
      return emit(span, Opcode::RaiseOverflow);
    case NodeKind::Name:
      return load_name(node);
    case NodeKind::Attribute:
      children();
      return emit(attribute_span(node, span), Opcode::LoadAttribute, constant(node.name));
    case NodeKind::Subscript:
      children();
      return emit(span, Opcode::LoadItem);
    case NodeKind::Slice:
      children();
      return emit(span, Opcode::BuildSlice);
    case NodeKind::Call:
      return call(node);
    case NodeKind::Unary:
      children();
      return emit(span, Opcode::Unary, 0, node.variant);
    case NodeKind::Binary:
      children();
      return binary(node, false);
    case NodeKind::And:
    case NodeKind::Or:
      return logical(node);
    case NodeKind::Compare:
      return comparison(node);
    case NodeKind::Conditional:
      return conditional(node);
    case NodeKind::Walrus:
      expression(node[0]);
      emit(span, Opcode::Copy, 1);
      return store(node[1]);
    case NodeKind::Tuple:
    case NodeKind::List:
    case NodeKind::Set:
      return sequence(span, node.kind, node.children);
    case NodeKind::Dict:
      return dictionary(node);
    case NodeKind::Comprehension:
    case NodeKind::Generator:
      return comprehension(node);
    case NodeKind::Yield:
      children();
      return emit(span, Opcode::Yield, depth - 1);
    case NodeKind::YieldFrom:
      return yield_from(node);
    case NodeKind::FormatString:
      return format_string(node);
    case NodeKind::Function:
      return function(node);
    case NodeKind::Class:
      return class_definition(node);
    case NodeKind::Module:
      return emit(span, Opcode::Import, constant(node.name), 0, node.index);
    default:
      tree_.file.fail(span, "cannot use a starred expression here");
  }
}

void Compiler::optional_expression(Span span, Node* node) { node != nullptr ? expression(*node) : load_constant(span, Value()); }

void Compiler::load_name(const Node& node) {
  switch (node.storage) {
    case Storage::Global:
      return emit(node.span, Opcode::LoadGlobal, constant(node.name));
    case Storage::Local:
      return emit(node.span, Opcode::LoadLocal, node.index);
    case Storage::Cell:
      return emit(node.span, Opcode::LoadCell, node.index);
    case Storage::ClassBody:
      emit(node.span, Opcode::LoadLocal, namespace_slot_);
      return emit(node.span, Opcode::LoadClassName, constant(node.name));
  }
}

// In a chain of methods over several lines, an error belongs to the line of its method.
Span Compiler::attribute_span(const Node& attribute, Span whole) const {
  const bool is_on_later_line = tree_.file.text({attribute.span.begin, attribute.index}).find('\n') != std::string_view::npos;
  return is_on_later_line ? Span{attribute.index, whole.end} : whole;
}

void Compiler::binary(const Node& node, bool in_place) {
  emit(node.span, opcode_for(static_cast<BinaryOperator>(node.variant)), 0, node.variant, in_place ? 1 : 0);
}

void Compiler::logical(const Node& node) {
  const Label end = new_label();
  for (Node* operand : node.children.first(node.children.size() - 1)) {
    expression(*operand);
    emit(operand->span, Opcode::Copy, 1);
    emit(operand->span, node.kind == NodeKind::Or ? Opcode::JumpIfTrue : Opcode::JumpIfFalse, end);
    emit(operand->span, Opcode::Pop);
  }
  expression(*node.children.back());
  bind(end);
}

void Compiler::relation(const Node& comparand) {
  const auto kind = static_cast<Relation>(comparand.variant);
  if (kind < Relation::Is) return emit(comparand.span, Opcode::Compare, 0, comparand.variant);
  const bool is_negated = kind == Relation::IsNot || kind == Relation::NotIn;
  emit(comparand.span, kind < Relation::In ? Opcode::Is : Opcode::In, 0, is_negated ? 1 : 0);
}

void Compiler::comparison(const Node& node) {
  const Span span = node.span;
  const Label failed = node.children.size() > 2 ? new_label() : 0;
  expression(node[0]);
  for (size_t index = 1; index + 1 < node.children.size(); ++index) {
    // The middle operand stays beneath the result, for the next link of the chain.
    expression(node[index][0]);
    emit(span, Opcode::Swap, 2);
    emit(span, Opcode::Copy, 2);
    relation(node[index]);
    emit(span, Opcode::Copy, 1);
    emit(span, Opcode::JumpIfFalse, failed);
    emit(span, Opcode::Pop);
  }
  expression((*node.children.back())[0]);
  relation(*node.children.back());
  if (failed == 0) return;
  const Label end = new_label();
  emit(span, Opcode::Jump, end);
  bind(failed);
  emit(span, Opcode::Swap, 2);
  emit(span, Opcode::Pop);
  bind(end);
}

void Compiler::conditional(const Node& node) {
  const Label otherwise = new_label();
  const Label end = new_label();
  jump_if(node[0], false, otherwise);
  expression(node[1]);
  emit(node.span, Opcode::Jump, end);
  depth -= 1;
  bind(otherwise);
  expression(node[2]);
  bind(end);
}

// Jumps where the truth of `test` is `outcome`, and leaves nothing on the stack.
void Compiler::jump_if(Node& test, bool outcome, Label target) {
  if (test.kind == NodeKind::Unary && static_cast<UnaryOperator>(test.variant) == UnaryOperator::Not) {
    jump_if(test[0], !outcome, target);
  } else if (test.kind == NodeKind::And || test.kind == NodeKind::Or) {
    const bool decisive = test.kind == NodeKind::Or;
    const Label end = new_label();
    for (Node* operand : test.children.first(test.children.size() - 1))
      jump_if(*operand, decisive, decisive == outcome ? target : end);
    jump_if(*test.children.back(), outcome, target);
    bind(end);
  } else if (test.kind == NodeKind::Compare && test.children.size() == 2 &&
             static_cast<Relation>(test[1].variant) < Relation::Is) {
    expression(test[0]);
    expression(test[1][0]);
    emit(test.span, Opcode::CompareAndJump, target, test[1].variant, outcome ? 1 : 0);
  } else if (is_constant(&test) && tree_.constants[test.index].is_bool()) {
    if (tree_.constants[test.index].as_bool() == outcome) emit(test.span, Opcode::Jump, target);
  } else {
    expression(test);
    emit(test.span, outcome ? Opcode::JumpIfTrue : Opcode::JumpIfFalse, target);
  }
}

void Compiler::sequence(Span span, NodeKind kind, Nodes items) {
  if (kind == NodeKind::Tuple && std::all_of(items.begin(), items.end(), is_constant)) {
    const Ref<Tuple> tuple = Tuple::with_size(items.size());
    for (size_t index = 0; index < items.size(); ++index) tuple->raw_items()[index] = tree_.constants[items[index]->index];
    return load_constant(span, tuple);
  }
  const bool is_set = kind == NodeKind::Set;
  const size_t leading = is_set ? 0 : std::find_if(items.begin(), items.end(), is_unpacking) - items.begin();
  for (Node* item : items.first(leading)) expression(*item);
  if (kind == NodeKind::Tuple && leading == items.size()) return emit(span, Opcode::BuildTuple, leading);
  emit(span, is_set ? Opcode::BuildSet : Opcode::BuildList, leading);
  for (Node* item : items.subspan(leading)) {
    expression(is_unpacking(item) ? (*item)[0] : *item);
    emit(item->span, is_unpacking(item) ? Opcode::Extend : is_set ? Opcode::AddToSet : Opcode::AddToList, 1);
  }
  if (kind == NodeKind::Tuple) emit(span, Opcode::ListToTuple);
}

void Compiler::dictionary(const Node& node) {
  emit(node.span, Opcode::BuildDict);
  for (const Node* item : node.children) {
    for (Node* part : item->children) expression(*part);
    emit(item->span, item->kind == NodeKind::Pair ? Opcode::AddToDict : Opcode::Merge, 1);
  }
}

void Compiler::call(const Node& node) {
  Node& callee = node[0];
  const Nodes arguments = node.children.subspan(1);
  const bool is_method = callee.kind == NodeKind::Attribute;
  const Span span = is_method ? attribute_span(callee, node.span) : node.span;
  if (std::any_of(arguments.begin(), arguments.end(), is_unpacking)) {
    expression(callee);
    unpacked_arguments(span, arguments);
    return emit(span, Opcode::CallUnpacked, 0, std::any_of(arguments.begin(), arguments.end(), is_named_argument) ? 1 : 0);
  }
  expression(is_method ? callee[0] : callee);
  if (is_method) emit(attribute_span(callee, callee.span), Opcode::LoadMethod, constant(callee.name));
  std::vector<Value> keywords;
  for (Node* argument : arguments) {
    if (is_named_argument(argument)) keywords.emplace_back(argument->name);
    expression(is_named_argument(argument) ? (*argument)[0] : *argument);
  }
  emit(span, is_method ? Opcode::CallMethod : Opcode::Call, keywords.empty() ? 0 : constant(Tuple::of(keywords)), 0,
       arguments.size());
}

// Leaves an iterable of the positional arguments, and a mapping of the others or None.
void Compiler::unpacked_arguments(Span span, Nodes arguments) {
  std::vector<Node*> positional;
  std::vector<const Node*> named;
  for (Node* argument : arguments) is_named_argument(argument) ? named.push_back(argument) : positional.push_back(argument);
  if (positional.size() == 1 && is_unpacking(positional[0])) {
    expression((*positional[0])[0]);
  } else {
    sequence(span, NodeKind::List, positional);
  }
  if (named.empty()) return load_constant(span, Value());
  if (named.size() == 1 && is_unpacking(named[0])) return expression((*named[0])[0]);
  emit(span, Opcode::BuildDict);
  bool may_repeat = false;
  for (const Node* argument : named) {
    // After a `**`, even a plain keyword is merged, since that checks for repeats.
    may_repeat |= is_unpacking(argument);
    if (argument->kind == NodeKind::Keyword) {
      if (may_repeat) emit(span, Opcode::BuildDict);
      load_constant(span, argument->name);
    }
    expression((*argument)[0]);
    if (argument->kind == NodeKind::Keyword) emit(span, Opcode::AddToDict, 1);
    if (may_repeat) emit(span, Opcode::Merge, 0, 1);
  }
}

void Compiler::yield_from(const Node& node) {
  const Label start = new_label();
  const Label end = new_label();
  expression(node[0]);
  emit(node.span, Opcode::Iterate);
  load_constant(node.span, Value());
  bind(start);
  emit(node.span, Opcode::Send, end);
  emit(node.span, Opcode::Yield, depth - 1, 1);
  emit(node.span, Opcode::Loop, start);
  bind(end);
}

void Compiler::format_string(const Node& node) {
  if (node.children.size() == 1 && is_constant(&node[0])) return expression(node[0]);
  for (Node* part : node.children) {
    if (is_constant(part)) {
      expression(*part);
      continue;
    }
    Node* specification = part->children[1];
    expression((*part)[0]);
    if (specification != nullptr) expression(*specification);
    emit(part->span, Opcode::FormatField, specification != nullptr ? 1 : 0, part->variant);
  }
  emit(node.span, Opcode::BuildString, node.children.size());
}

}  // namespace weft::lang
