// The outline of a PTX module: its variables, and its functions with their bodies still unread.
#pragma once

#include <map>
#include <vector>

#include "tests/cuda/doubles/ptx/decoding/lexer.h"
#include "tests/cuda/doubles/ptx/program.h"

namespace weft::ptx {

// Of a variable or a parameter.
struct Declaration {
  std::string_view name;
  Space space = Space::Global;
  Type type;
  size_t alignment = 0;
  size_t bytes = 0;  // zero for `name[]`
};

std::optional<Space> space_named(std::string_view name);
// From after the state space to the end of the array's bounds.
Declaration read_declaration(Lexer& lexer, Space space);

struct Function {
  bool is_kernel = false;
  std::vector<Declaration> results;
  std::vector<Declaration> parameters;
  int most_threads = 1024;
  std::optional<Lexer> body;  // at its opening brace
};

class Source {
 public:
  struct Variable {
    Declaration declaration;
    uint64_t address = 0;  // none in shared memory, which each kernel lays out for itself
  };

  explicit Source(std::string ptx);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  const std::string text;
  std::map<std::string_view, Function> functions;
  std::map<std::string_view, Variable> variables;
  std::vector<Allocation> allocations;  // of the .global and .const variables

 private:
  void read_function(Lexer& lexer, bool is_kernel);
  void read_variable(Lexer& lexer, Space space);
  std::vector<std::byte> read_initializer(Lexer& lexer, Type type) const;

  std::vector<std::vector<std::byte>> contents_;
};

}  // namespace weft::ptx
