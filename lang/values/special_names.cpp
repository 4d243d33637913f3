// Interns the names of the special methods.
#include "lang/values/special_names.h"

namespace weft::lang {
namespace {

Str* underscored(const std::string& word) { return intern("__" + word + "__"); }

BinaryMethodNames binary_names(std::string_view symbol, const std::string& word) {
  return {symbol, underscored(word), underscored("r" + word), underscored("i" + word)};
}

}  // namespace

constinit SpecialNames special{};

void intern_special_names() {
  special = {
      .getattr = underscored("getattr"),
      .getattribute = underscored("getattribute"),
      .setattr = underscored("setattr"),
      .delattr = underscored("delattr"),
      .get = underscored("get"),
      .set = underscored("set"),
      .remove = underscored("delete"),
      .create = underscored("new"),
      .init = underscored("init"),
      .call = underscored("call"),
      .name = underscored("name"),
      .module = underscored("module"),
      .doc = underscored("doc"),
      .boolean = underscored("bool"),
      .hash = underscored("hash"),
      .index = underscored("index"),
      .integer = underscored("int"),
      .floating = underscored("float"),
      .len = underscored("len"),
      .contains = underscored("contains"),
      .getitem = underscored("getitem"),
      .setitem = underscored("setitem"),
      .delitem = underscored("delitem"),
      .missing = underscored("missing"),
      .class_getitem = underscored("class_getitem"),
      .iter = underscored("iter"),
      .next = underscored("next"),
      .reversed = underscored("reversed"),
      .unaries = {{{"unary -", underscored("neg")},
                   {"unary +", underscored("pos")},
                   {"unary ~", underscored("invert")},
                   {"abs()", underscored("abs")}}},
      .binaries = {binary_names("+", "add"), binary_names("-", "sub"), binary_names("*", "mul"), binary_names("@", "matmul"),
                   binary_names("/", "truediv"), binary_names("//", "floordiv"), binary_names("%", "mod"),
                   binary_names("**", "pow"), binary_names("<<", "lshift"), binary_names(">>", "rshift"),
                   binary_names("&", "and"), binary_names("|", "or"), binary_names("^", "xor")},
      .comparisons = {{{"==", underscored("eq")},
                       {"!=", underscored("ne")},
                       {"<", underscored("lt")},
                       {"<=", underscored("le")},
                       {">", underscored("gt")},
                       {">=", underscored("ge")}}},
  };
}

}  // namespace weft::lang
