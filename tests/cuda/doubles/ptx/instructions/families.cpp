#include "tests/cuda/doubles/ptx/instructions/families.h"

#include "tests/cuda/doubles/ptx/instructions/lanewise.h"

namespace weft::ptx {
namespace {

void decode_arithmetic(Statement& statement) {
  const Type type = statement.take_type();
  if (type.is_integer()) return decode_integer_arithmetic(statement, type);
  type.is_narrow_float() ? decode_narrow_arithmetic(statement, type) : decode_float_arithmetic(statement, type);
}

void decode_fence(Statement& statement) {
  ignore_memory_hints(statement);
  statement.ignore({"gl", "sc"});
  statement.builder.program.has_fence = true;
}

void decode_hint(Statement& statement) { statement.ignore({"global", "local", "L1", "L2", "u32"}); }

void decode_trap(Statement& statement) {
  statement.emit([](Warp& warp, const Instruction&) { warp.fail("the kernel traps"); }, {}, {});
}

using Decode = void (*)(Statement&);

std::map<std::string_view, Decode> list_instructions() {
  std::map<std::string_view, Decode> table;
  const auto add = [&](Decode decode, std::string_view names) {
    for (Lexer lexer(names); !lexer.peek().empty();) table[lexer.next()] = decode;
  };
  add(decode_arithmetic, "add addc sub subc mul mul24 mad24 mad madc fma div rem neg abs min max sad copysign testp");
  add(decode_arithmetic, "rcp sqrt rsqrt ex2 lg2 sin cos tanh");
  add(decode_dot_product, "dp2a dp4a");
  add(decode_move, "mov selp");
  add(decode_logic, "and or xor not cnot lop3 shl shr");
  add(decode_bit_field, "shf bfe bfi prmt popc clz bfind brev bmsk szext");
  add(decode_comparison, "setp set");
  add(decode_conversion, "cvt");
  add(decode_load, "ld ldu");
  add(decode_store, "st");
  add(decode_address, "cvta isspacep");
  add(decode_atomic, "atom red");
  add(decode_async_copy, "cp");
  add(decode_barrier, "bar barrier");
  add(decode_collective, "shfl vote match redux activemask");
  add(decode_matrix_product, "mma");
  add(decode_matrix_move, "ldmatrix stmatrix movmatrix");
  add(decode_fence, "membar fence");
  add(decode_hint, "prefetch nanosleep");
  add(decode_trap, "trap");
  return table;
}

}  // namespace

void decode_instruction(Statement& statement) {
  static const auto* const table = new std::map<std::string_view, Decode>(list_instructions());
  const auto found = table->find(statement.name());
  if (found == table->end()) statement.reject();
  found->second(statement);
}

void ignore_memory_hints(Statement& statement) {
  if (statement.take_one_of({"acquire", "release", "acq_rel"})) statement.builder.program.has_fence = true;
  statement.ignore({"weak",
                    "volatile",
                    "relaxed",
                    "cta",
                    "gpu",
                    "sys",
                    "nc",
                    "ca",
                    "cg",
                    "cs",
                    "lu",
                    "cv",
                    "wb",
                    "wt",
                    "L1::evict_first",
                    "L1::evict_last",
                    "L1::no_allocate",
                    "L2::64B",
                    "L2::128B",
                    "L2::256B"});
}

void emit_collective(Statement& statement, Handler run, const std::vector<Operand>& destinations, std::vector<Operand> sources,
                     const Term& mask) {
  sources.push_back(statement.source(mask, {}));
  statement.emit(run, destinations, sources).flow = Flow::Collective;
}

void emit_lanewise(Statement& statement, Handler run, std::span<const Type> types, std::span<const Term> terms) {
  if (terms.size() != types.size()) statement.reject();
  std::vector<Operand> sources;
  for (size_t i = 1; i < terms.size(); ++i) sources.push_back(statement.source(terms[i], types[i]));
  statement.emit(run, {statement.destination(terms[0], types[0])}, sources);
}

}  // namespace weft::ptx
