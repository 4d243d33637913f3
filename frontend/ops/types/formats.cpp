// The constants for `memory_format=` and `layout=`.
#include "frontend/ops/structural.h"
#include "frontend/ops/types/types.h"

namespace weft::frontend {
namespace {

class NamedConstant final : public lang::Object {
 public:
  NamedConstant(lang::Class* type, const char* name) : Object(lang::Kind::Opaque, type), name(name) {}
  const char* const name;
};

// These live as long as the process.
lang::Object* contiguous_format = nullptr;
lang::Object* preserve_format = nullptr;
lang::Object* strided = nullptr;

lang::Class* define_constant_class(lang::Module& weft, const char* name) {
  lang::Class* type = lang::define_class(name, "torch");
  lang::define_method(*type, "__repr__(self)", [](const lang::Arguments& a) {
    return lang::make_str(fmt::format("torch.{}", a[0].as<NamedConstant>().name));
  });
  weft.define(name, type);
  return type;
}

lang::Object* define_constant(lang::Module& weft, lang::Class* type, const char* name) {
  const Ref<NamedConstant> constant = lang::make<NamedConstant>(type, name);
  constant->retain();
  weft.define(name, constant);
  return constant.get();
}

}  // namespace

bool asks_for_contiguous(const OpArguments& arguments, size_t index) {
  if (!arguments.given(index) || arguments[index].same_bits(preserve_format)) return false;
  if (!arguments[index].same_bits(contiguous_format)) arguments.reject(index, "torch.contiguous_format or torch.preserve_format");
  return true;
}

Value strided_layout() { return strided; }

void define_formats(const OpTable& ops) {
  lang::Module& weft = ops.library.weft;
  lang::Class* memory_format = define_constant_class(weft, "memory_format");
  contiguous_format = define_constant(weft, memory_format, "contiguous_format");
  preserve_format = define_constant(weft, memory_format, "preserve_format");
  strided = define_constant(weft, define_constant_class(weft, "layout"), "strided");
}

}  // namespace weft::frontend
