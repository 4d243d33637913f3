// Reads a function's body: scopes, declarations, labels, branches and calls.
#include "tests/cuda/doubles/ptx/decoding/decode.h"

#include <fmt/core.h>

#include <deque>
#include <unordered_map>

#include "tests/cuda/doubles/ptx/decoding/placement.h"
#include "tests/cuda/doubles/ptx/instructions/families.h"
#include "tests/cuda/doubles/ptx/instructions/lanewise.h"

namespace weft::ptx {
namespace {

constexpr int kDeepestCall = 32;
constexpr uint32_t kDynamicAlignment = 16;

struct Scope {
  Scope* outer = nullptr;
  std::unordered_map<std::string_view, Term> names;
  std::map<std::string_view, std::pair<uint64_t, Type>> numbered;  // %r<count>
  std::unordered_map<std::string_view, size_t> labels;
  std::map<std::string_view, std::vector<std::string_view>> branch_tables;
};

Term address_term(uint64_t address, Space space) { return {.literal = {address}, .space = space}; }

std::optional<SpecialRegister> special_named(std::string_view name) {
  static const std::map<std::string_view, Special> kSpecials = {{"%tid", Special::Thread},
                                                                {"%ntid", Special::BlockSize},
                                                                {"%ctaid", Special::Block},
                                                                {"%nctaid", Special::GridSize},
                                                                {"%laneid", Special::Lane},
                                                                {"%warpid", Special::Warp},
                                                                {"%lanemask_eq", Special::LanesEqual},
                                                                {"%lanemask_lt", Special::LanesBelow},
                                                                {"%lanemask_le", Special::LanesUpTo},
                                                                {"%lanemask_gt", Special::LanesAbove},
                                                                {"%lanemask_ge", Special::LanesFrom},
                                                                {"%dynamic_smem_size", Special::DynamicShared}};
  const size_t dot = name.find('.');
  const auto found = kSpecials.find(name.substr(0, dot));
  if (found == kSpecials.end()) return std::nullopt;
  return SpecialRegister{found->second, dot == std::string_view::npos ? 0 : name.back() - 'x'};
}

// What the kernel and the functions inlined in it have in common.
struct Context {
  const Source& source;
  Builder builder;
  Scope module_scope;
  std::map<const char*, Term> shared_variables;  // by where they are declared, because each call reads its callee anew

  Term place_local(const Declaration& declaration) {
    const size_t start = round_up(builder.program.local_bytes, declaration.alignment);
    builder.program.local_bytes = start + declaration.bytes;
    return address_term(kLocalWindow + start, Space::Local);
  }

  // A variable gets the alignment that it declares and no more.
  Term place_shared(const Declaration& declaration) {
    const auto [found, is_new] = shared_variables.try_emplace(declaration.name.data());
    if (!is_new) return found->second;
    Program& program = builder.program;
    const auto alignment = static_cast<uint32_t>(declaration.alignment);
    const size_t index = declaration.bytes == 0 ? kDynamicRegion : program.shared_regions.size();
    if (index != kDynamicRegion) program.shared_regions.emplace_back();
    SharedRegion& region = program.shared_regions[index];
    if (region.address == 0) {
      region.address =
          (index << kSharedRegionBits) + (index == kDynamicRegion ? std::max(alignment, kDynamicAlignment) : alignment);
      region.bytes = declaration.bytes;
      region.start = program.static_shared_bytes + region.address % 16;
      program.static_shared_bytes = round_up(region.start + region.bytes, 16);
    }
    return found->second = address_term(region.address, Space::Shared);
  }
};

class BodyReader {
 public:
  BodyReader(Context& context, const Function& function, int depth)
      : context_(context), builder_(context.builder), lexer_(*function.body), depth_(depth) {
    scope_ = &scopes_.emplace_back(Scope{.outer = &context.module_scope});
  }

  void bind(std::string_view name, const Term& term) { scope_->names[name] = term; }

  void read() {
    do {
      if (lexer_.accept("{")) {
        scope_ = &scopes_.emplace_back(Scope{.outer = scope_});
      } else if (lexer_.accept("}")) {
        scope_ = scope_->outer;
      } else if (lexer_.peek().starts_with('.')) {
        read_directive();
      } else {
        read_statement();
      }
    } while (scope_ != &scopes_.front());
    scope_->labels[kEnd] = builder_.program.code.size();
    for (const Jump& jump : jumps_) resolve(jump);
  }

 private:
  static constexpr std::string_view kEnd = "}";

  struct Jump {
    size_t instruction;
    std::string_view label;
    const Scope* scope;
  };

  void resolve(const Jump& jump) {
    for (const Scope* scope = jump.scope; scope != nullptr; scope = scope->outer) {
      if (const auto found = scope->labels.find(jump.label); found != scope->labels.end()) {
        builder_.program.code[jump.instruction].offset = static_cast<int64_t>(found->second);
        return;
      }
    }
    lexer_.fail(fmt::format("unknown label {}", jump.label));
  }

  void read_directive() {
    if (lexer_.peek() == ".loc") return lexer_.skip_line();
    if (lexer_.peek() == ".pragma") return lexer_.skip_past(";");
    const std::string_view word = lexer_.next().substr(1);
    if (word == "reg") return read_registers(lexer_.next().substr(1));
    if (word.starts_with("reg.")) return read_registers(word.substr(4));
    const std::optional<Space> space = space_named(word);
    if (space != Space::Shared && space != Space::Local && space != Space::Parameter) lexer_.fail("unknown directive");
    const Declaration declaration = read_declaration(lexer_, *space);
    bind(declaration.name, space == Space::Shared ? context_.place_shared(declaration) : context_.place_local(declaration));
    lexer_.expect(";");
  }

  void read_registers(std::string_view type_name) {
    const std::optional<Type> type = type_named(type_name);
    if (!type) lexer_.fail("unknown type of register");
    do {
      const std::string_view name = lexer_.next();
      if (lexer_.accept("<")) {
        scope_->numbered[name] = {lexer_.literal().bits, *type};
        lexer_.expect(">");
      } else {
        bind(name, builder_.new_register(*type));
      }
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  Term look_up(std::string_view name) {
    const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    for (Scope* scope = scope_; scope != nullptr; scope = scope->outer) {
      if (const auto found = scope->names.find(name); found != scope->names.end()) return found->second;
      const auto found = scope->numbered.find(stem);
      if (found != scope->numbered.end() && stem != name &&
          Lexer(name.substr(stem.size())).literal().bits < found->second.first) {
        return scope->names[name] = builder_.new_register(found->second.second);
      }
    }
    return context_.module_scope.names[name] = look_up_in_module(name);
  }

  Term look_up_in_module(std::string_view name) {
    if (name == "_") return {.kind = Term::Sink};
    if (name == "WARP_SZ") return Term::number(kLanes);
    if (std::optional<SpecialRegister> special = special_named(name)) {
      const Term term = builder_.new_register({});
      special->operand = term.operand;
      builder_.program.specials.push_back(*special);
      return term;
    }
    const auto found = context_.source.variables.find(name);
    if (found == context_.source.variables.end()) lexer_.fail(fmt::format("unknown name {}", name));
    const auto& [declaration, address] = found->second;
    return declaration.space == Space::Shared ? context_.place_shared(declaration) : address_term(address, declaration.space);
  }

  Term read_term() {
    const bool is_address = lexer_.accept("[");
    const bool is_negated = lexer_.accept("!");
    Term term = lexer_.at_literal() ? Term{.literal = lexer_.literal()} : look_up(lexer_.next());
    term.is_negated = is_negated;
    const uint64_t offset = lexer_.accept("+") || lexer_.peek() == "-" ? lexer_.literal().bits : 0;
    if (is_address) {
      term.offset = static_cast<int64_t>(offset);
      lexer_.expect("]");
    } else {
      term.literal.bits += offset;
    }
    return term;
  }

  void read_terms(Statement& statement) {
    while (lexer_.peek() != ";") {
      const bool is_vector = lexer_.accept("{");
      do {
        statement.terms.push_back(read_term());
      } while (lexer_.accept(is_vector ? "," : "|"));
      if (is_vector) lexer_.expect("}");
      if (statement.leading_terms == 0) statement.leading_terms = statement.terms.size();
      if (!lexer_.accept(",")) break;
    }
  }

  void read_label(std::string_view name) {
    if (!lexer_.accept(".branchtargets")) {
      scope_->labels[name] = builder_.program.code.size();
      return;
    }
    do {
      scope_->branch_tables[name].push_back(lexer_.next());
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  void read_statement() {
    const int line = lexer_.line();
    const std::optional<Term> guard = lexer_.accept("@") ? std::optional(read_term()) : std::nullopt;
    const std::string_view word = lexer_.next();
    if (lexer_.accept(":")) return read_label(word);
    Statement statement(builder_, word, line);
    if (guard) {
      statement.guard = guard->operand;
      statement.is_guard_negated = guard->is_negated;
    }
    if (!read_control(statement)) {
      read_terms(statement);
      decode_instruction(statement);
    }
    statement.finish();
    lexer_.expect(";");
  }

  bool read_control(Statement& statement) {
    const std::string_view name = statement.name();
    if (name == "bra") {
      jump(statement, lexer_.next());
    } else if (name == "exit" || (name == "ret" && depth_ == 0)) {
      statement.emit(nullptr, {}, {}).flow = Flow::Exit;
    } else if (name == "ret") {
      jump(statement, kEnd);
    } else if (name == "brx" && statement.take("idx") && statement.guard == kNoOperand) {
      read_indexed_branch(statement);
    } else if (name == "call") {
      read_call(statement);
    } else {
      return false;
    }
    statement.take("uni");
    return true;
  }

  void jump(Statement& statement, std::string_view label) {
    jumps_.push_back({builder_.program.code.size(), label, scope_});
    statement.emit(nullptr, {}, {}).flow = Flow::Branch;
  }

  void read_indexed_branch(Statement& statement) {
    const Term index = read_term();
    lexer_.expect(",");
    const std::string_view table = lexer_.next();
    Scope* scope = scope_;
    while (scope != nullptr && !scope->branch_tables.contains(table)) scope = scope->outer;
    if (scope == nullptr) statement.reject();
    uint64_t position = 0;
    for (const std::string_view label : scope->branch_tables[table]) {
      const Term matches = statement.temporary();
      map(statement, [](uint32_t a, uint32_t b) { return a == b; }, {matches, index, Term::number(position++)});
      statement.guard = matches.operand;
      jump(statement, label);
      statement.guard = kNoOperand;
    }
    statement.emit([](Warp& warp, const Instruction&) { warp.fail("the index is past the table's end"); }, {}, {});
  }

  std::vector<Term> read_arguments() {
    std::vector<Term> arguments;
    if (!lexer_.accept("(")) return arguments;
    for (; !lexer_.accept(")"); lexer_.accept(",")) arguments.push_back(read_term());
    return arguments;
  }

  // The callee's parameters become other names for the caller's.
  void read_call(Statement& statement) {
    const std::vector<Term> results = read_arguments();
    lexer_.accept(",");
    const auto found = context_.source.functions.find(lexer_.next());
    if (found == context_.source.functions.end() || statement.guard != kNoOperand) statement.reject();
    if (depth_ == kDeepestCall) lexer_.fail("recursion is not supported");
    lexer_.accept(",");
    const std::vector<Term> arguments = read_arguments();
    const Function& function = found->second;
    if (!function.body) {
      statement.emit([](Warp& warp, const Instruction&) { warp.fail("a call to the system, such as a failed assert"); }, {}, {});
      return;
    }
    BodyReader callee(context_, function, depth_ + 1);
    for (size_t i = 0; i < results.size(); ++i) callee.bind(function.results.at(i).name, results[i]);
    for (size_t i = 0; i < arguments.size(); ++i) callee.bind(function.parameters.at(i).name, arguments[i]);
    callee.read();
  }

  Context& context_;
  Builder& builder_;
  Lexer lexer_;
  int depth_;
  std::deque<Scope> scopes_;
  Scope* scope_;
  std::vector<Jump> jumps_;
};

}  // namespace

Program decode_kernel(const Source& source, const Signature& signature) {
  Context context{.source = source};
  Program& program = context.builder.program;
  program.name = signature.name;
  program.text = source.text;
  program.variables = source.allocations;
  const Function& function = source.functions.at(signature.name);
  BodyReader reader(context, function, 0);
  for (size_t i = 0; i < function.parameters.size(); ++i) {
    reader.bind(function.parameters[i].name, address_term(kParameterWindow + signature.parameters[i].offset, Space::Parameter));
  }
  try {
    reader.read();
  } catch (const Error& error) {
    throw Error(fmt::format("kernel {}, {}", signature.name, error.what()));
  }
  program.code.push_back({.flow = Flow::Exit});
  program.local_bytes = round_up(program.local_bytes, 16);
  program.shared_regions[kDynamicRegion].start = program.static_shared_bytes;
  place_registers(program, context.builder.is_wide);
  return std::move(program);
}

}  // namespace weft::ptx
