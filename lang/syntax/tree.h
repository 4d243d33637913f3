// The syntax tree. All nodes have one shape, so that a pass handles the kinds it cares about and walks through the rest.
#pragma once

#include <memory_resource>
#include <span>
#include <vector>

#include "lang/syntax/source.h"
#include "lang/values/text.h"

namespace weft::lang {

// Each comment lists the fields in use, and the children in brackets. A child marked ? may be null.
enum class NodeKind : uint8_t {
  Constant,          // index into Tree::constants
  OversizedInteger,  // a literal beyond 64 bits
  Name,              // name; scope analysis adds `storage`, and the slot as `index`
  Attribute,         // name, index of the name in the text [object]
  Subscript,         // [object, key]
  Slice,             // [start?, stop?, step?]
  Call,              // [callee, arguments...]
  Keyword,           // name [value]
  Starred,           // [value]
  DoubleStarred,     // [value]
  Unary,             // variant: UnaryOperator [operand]
  Binary,            // variant: BinaryOperator [left, right]
  And,               // [operands...]
  Or,                // [operands...]
  Compare,           // [first, Comparand...]
  Comparand,         // variant: Relation [operand]
  Conditional,       // [test, if true, if false]
  Walrus,            // [value, Name]
  Tuple,             // [items...]
  List,              // [items...]
  Set,               // [items...]
  Dict,              // [Pair or DoubleStarred...]
  Pair,              // [key, value]
  Comprehension,     // variant: the NodeKind that it builds, index of its scope [element, ForClause, ForClause or test...]
  Generator,         // a generator expression; as Comprehension
  ForClause,         // [target, iterable]
  Yield,             // [value?]
  YieldFrom,         // [iterable]
  FormatString,      // [Constant or FormatField...]
  FormatField,       // variant: 'r', 's', 'a' or 0 [value, specification?]
  // `def` and `class` become an Assign of these, inside a Call for each decorator.
  Function,   // name, index of its scope [Block, Parameter...]
  Parameter,  // name, variant: ParameterKind [default?]
  Class,      // name, index of its scope, variant: whether the body has annotations [Block, arguments...]
  Module,     // an imported one: name, index: the number of leading dots

  Block,            // [statements...]
  Discard,          // [expression]
  Assign,           // [value, targets...]
  AugmentedAssign,  // variant: BinaryOperator [value, target]
  Declare,          // an annotation with no value [Name]
  Delete,           // [target]
  Global,           // name
  Nonlocal,         // name
  ImportFrom,       // [Module, ImportedName...], with no names for `*`
  ImportedName,     // name [Name]
  If,               // [test, Block, test, Block..., else?]
  While,            // [test, Block, else?]
  For,              // [iterable, target, Block, else?]
  Break,
  Continue,
  Return,   // [value?]
  Raise,    // [exception?, cause?]
  Assert,   // [test, message?]
  Try,      // [Block, else?, Handler...]
  Handler,  // [class?, Name?, Block]
  Finally,  // [protected statement, Block]
  With,     // [manager, target?, statement]
};

// Starts as Comparison does.
enum class Relation : uint8_t { Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, Is, IsNot, In, NotIn };

enum class ParameterKind : uint8_t { PositionalOnly, Ordinary, Rest, KeywordOnly, Keywords };

// Where a variable lives.
enum class Storage : uint8_t { Global, Local, Cell, ClassBody };

struct Node {
  NodeKind kind;
  uint8_t variant = 0;
  Storage storage = Storage::Global;
  // Of the subtree. The parser bounds it, so every pass may recurse.
  uint16_t height = 1;
  uint32_t index = 0;
  Span span;
  Str* name = nullptr;
  std::span<Node*> children;

  Node& operator[](size_t position) const { return *children[position]; }
};

// Owns the nodes of one file.
struct Tree {
  explicit Tree(const SourceFile& source) : file(source) {}

  const SourceFile& file;
  std::pmr::monotonic_buffer_resource memory;
  std::vector<Value> constants;
};

// Returns the file's Block. Raises SyntaxError.
Node& parse(Tree& tree);

}  // namespace weft::lang
