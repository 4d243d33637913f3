// `_support`: what the standard library needs of the interpreter, and scripts do not.
#include <map>

#include "lang/builtins/install.h"
#include "lang/modules/native_modules.h"
#include "lang/values/errors.h"
#include "lang/values/plain.h"
#include "lang/values/protocols.h"
#include "lang/vm/frames.h"
#include "lang/vm/imports.h"
#include "lang/vm/stack.h"

namespace weft::lang {
namespace {

// A decorator for a function that does input or output several times. A trace then breaks once, before the whole call.
Value one_step(const Arguments& arguments) {
  const auto body = [function = arguments[0]](const Arguments& given) {
    return complete(tail_call_unpacked(function, given[0].as<Tuple>(), given[1].as<Dict>()));
  };
  return make<Native>(str(get_attribute(arguments[0], "__name__")) + "(*args, **kwargs)", body, Tracing::Breaks, true);
}

// Lets scripts derive from a library class whose base is builtin.
Value allow_subclasses(const Arguments& arguments) {
  Class* type = arguments[0].as_if<Class>();
  if (type == nullptr || type->native) arguments.reject(0, "a class written in Weft");
  type->subclassing = Class::Subclassing::Allowed;
  return type;
}

// The file and line of a frame outside the library, where 1 is the innermost. The outermost stands for any beyond it.
Value user_location(const Arguments& arguments) {
  SourcePlace place = 0;
  int64_t left = std::max<int64_t>(arguments.integer(0), 1);
  for (const Frame* frame = call_stack.top; frame != call_stack.bottom && left > 0; --frame) {
    if (frame->code->is_library) continue;
    place = frame->code->places[frame->position()];
    --left;
  }
  const SourceLocation location = locate(place);
  return tuple_of({make_str(location.file), location.line});
}

// The `_make` that `source` defines. Each source is compiled once, and outside any trace.
Value maker_of(const std::string& owner, const std::string& source) {
  static auto* const makers = new std::map<std::pair<std::string, std::string>, Value>();
  if (const auto found = makers->find({owner, source}); found != makers->end()) return found->second;
  if (active_recorder != nullptr) active_recorder->restart_after([=] { maker_of(owner, source); });
  const Ref<Module> module = make<Module>("<generated>");
  run_in_module(SourceFile::add("<stdlib>/<generated>", source, true), *module);
  return (*makers)[{owner, source}] = get_attribute(module, "_make");
}

// Runs a `def` of one line, for a constructor whose parameters are known only at run time. It closes over `names`.
Value make_function(const Arguments& arguments) {
  std::string parameters;
  std::vector<Value> values;
  for (const Dict::Entry& entry : arguments[3].as<Dict>().entries()) {
    parameters += str(entry.key) + ", ";
    values.push_back(entry.value);
  }
  const std::string source = fmt::format("def _make({}):\n  {}\n  return {}", parameters, arguments.text(2), arguments.text(1));
  Value function = call(maker_of(arguments.text(0), source), CallArguments{values});
  // Errors in a call give the code's own name.
  code_of(function.as<Function>()).qualified_name = intern(arguments.text(0) + "." + arguments.text(1));
  return function;
}

}  // namespace

void fill_support_module(Module& module) {
  define_function(module, "one_step(function, /)", one_step);
  define_function(module, "allow_subclasses(type, /)", allow_subclasses);
  define_function(module, "make_function(owner, name, source, names, /)", make_function);
  define_function(module, "user_location(level, /)", user_location, Tracing::Breaks);
}

}  // namespace weft::lang
