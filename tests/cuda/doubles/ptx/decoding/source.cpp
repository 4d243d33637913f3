#include "tests/cuda/doubles/ptx/decoding/source.h"

#include <algorithm>

namespace weft::ptx {
namespace {

// Far enough apart that an index past one variable's end does not land in the next.
constexpr uint64_t kVariableSpacing = uint64_t{1} << 32;

std::vector<Declaration> read_parameters(Lexer& lexer) {
  std::vector<Declaration> parameters;
  if (!lexer.accept("(")) return parameters;
  while (!lexer.accept(")")) {
    lexer.expect(".param");
    parameters.push_back(read_declaration(lexer, Space::Parameter));
    lexer.accept(",");
  }
  return parameters;
}

}  // namespace

std::optional<Space> space_named(std::string_view name) {
  if (name == "global") return Space::Global;
  if (name == "shared" || name == "shared::cta") return Space::Shared;
  if (name == "local") return Space::Local;
  if (name == "const") return Space::Constant;
  if (name == "param") return Space::Parameter;
  return std::nullopt;
}

Declaration read_declaration(Lexer& lexer, Space space) {
  Declaration declaration{.space = space};
  while (lexer.peek().starts_with('.')) {
    const std::string_view word = lexer.next().substr(1);
    if (word == "align") {
      declaration.alignment = lexer.literal().bits;
    } else if (const std::optional<Type> type = type_named(word)) {
      declaration.type = *type;
    } else if (word == "ptr") {
      // What follows describes the pointee.
      while (lexer.peek().starts_with('.') || lexer.at_literal()) lexer.next();
    } else {
      lexer.fail("unknown kind of declaration");
    }
  }
  declaration.name = lexer.next();
  declaration.bytes = declaration.type.bytes;
  declaration.alignment = std::max(declaration.alignment, declaration.bytes);
  while (lexer.accept("[")) {
    declaration.bytes *= lexer.at_literal() ? lexer.literal().bits : 0;
    lexer.expect("]");
  }
  return declaration;
}

Source::Source(std::string ptx) : text(std::move(ptx)) {
  for (Lexer lexer(text); !lexer.peek().empty();) {
    const std::string_view word = lexer.peek();
    if (word == ".version" || word == ".target" || word == ".address_size" || word == ".file") {
      lexer.skip_line();
    } else if (word == ".section") {
      while (!lexer.peek().empty() && lexer.peek() != "{") lexer.next();
      lexer.skip_braces();
    } else if (word == ".pragma") {
      lexer.skip_past(";");
    } else if (word == ".visible" || word == ".extern" || word == ".weak" || word == ".common") {
      lexer.next();
    } else if (word == ".entry" || word == ".func") {
      read_function(lexer, lexer.next() == ".entry");
    } else if (const std::optional<Space> space = space_named(word.substr(1))) {
      lexer.next();
      read_variable(lexer, *space);
    } else {
      lexer.fail("unknown directive");
    }
  }
}

void Source::read_function(Lexer& lexer, bool is_kernel) {
  Function function{.is_kernel = is_kernel, .results = read_parameters(lexer)};
  const std::string_view name = lexer.next();
  function.parameters = read_parameters(lexer);
  while (lexer.peek().starts_with('.')) {
    const std::string_view directive = lexer.next();
    uint64_t product = 1;
    for (; lexer.at_literal(); lexer.accept(",")) product *= lexer.literal().bits;
    if (directive == ".maxntid" || directive == ".reqntid") function.most_threads = static_cast<int>(product);
  }
  if (lexer.accept(";")) {
    functions.try_emplace(name, std::move(function));
    return;
  }
  if (lexer.peek() != "{") lexer.fail("expected a function's body");
  function.body = lexer;
  lexer.skip_braces();
  functions.insert_or_assign(name, std::move(function));
}

void Source::read_variable(Lexer& lexer, Space space) {
  Variable variable{read_declaration(lexer, space)};
  if (space != Space::Shared) {
    std::vector<std::byte> contents;
    if (lexer.accept("=")) contents = read_initializer(lexer, variable.declaration.type);
    contents.resize(std::max(contents.size(), variable.declaration.bytes));
    variable.address = (space == Space::Constant ? kConstantWindow : kVariableWindow) + allocations.size() * kVariableSpacing;
    allocations.push_back({variable.address, contents.size(), contents.data()});
    contents_.push_back(std::move(contents));
  }
  lexer.expect(";");
  variables.insert_or_assign(variable.declaration.name, variable);
}

std::vector<std::byte> Source::read_initializer(Lexer& lexer, Type type) const {
  std::vector<std::byte> contents;
  while (lexer.peek() != ";") {
    if (lexer.accept("{") || lexer.accept("}") || lexer.accept(",")) continue;
    uint64_t bits = 0;
    if (lexer.at_literal()) {
      bits = lexer.literal().bits_as(type);
    } else {
      const bool is_generic = lexer.accept("generic") && lexer.accept("(");
      const auto found = variables.find(lexer.next());
      if (found == variables.end()) lexer.fail("an initializer may hold only numbers and the addresses of variables");
      if (is_generic) lexer.expect(")");
      bits = found->second.address + (lexer.accept("+") ? lexer.literal().bits : 0);
    }
    for (int byte = 0; byte < type.bytes; ++byte) contents.push_back(static_cast<std::byte>(bits >> 8 * byte));
  }
  return contents;
}

}  // namespace weft::ptx
