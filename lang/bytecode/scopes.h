// Decides where each variable lives.
#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "lang/bytecode/code.h"
#include "lang/syntax/tree.h"

namespace weft::lang {

struct Scope;

struct Variable {
  Scope* frame;
  uint32_t slot;
  // Whether an inner function uses it, so that its slot holds a cell.
  bool is_captured = false;
};

struct Scope {
  // A Comprehension has variables of its own, but keeps them in the frame around it.
  enum class Kind : uint8_t { Module, Class, Function, Generator, Comprehension };
  enum class Binding : uint8_t { Local, Global, Nonlocal };

  struct Entry {
    Binding binding;
    Variable* variable = nullptr;  // null outside functions and comprehensions
  };

  struct FreeVariable {
    const Variable* variable;
    uint32_t slot;
  };

  // Where this frame keeps `variable`, or its cell. Zero if it does not.
  uint32_t slot_of(const Variable& variable) const;

  Kind kind;
  Scope* parent;
  Scope* frame;
  std::string qualified_name;
  std::pmr::unordered_map<Str*, Entry> names;
  // In a class, only `__class__`.
  std::vector<Variable*> variables;

  // The rest is for scopes that have a frame.
  std::vector<Str*> slot_names{nullptr};
  std::vector<FreeVariable> free_variables;
  bool yields = false;
  // Kept because a `finally` block is compiled once for each way out.
  Ref<Code> code;
};

struct Scopes {
  // The module's is the first.
  std::deque<Scope> all;
  std::deque<Variable> variables;
};

// Fills in the `storage` and `index` of the tree's nodes. Raises SyntaxError.
void analyze_scopes(Tree& tree, Node& root, Scopes& scopes);

}  // namespace weft::lang
