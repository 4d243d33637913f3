#include "frontend/tracing/pieces/breaks.h"

#include <array>

#include "lang/values/class.h"
#include "lang/values/sequences.h"

namespace weft::frontend {
namespace {

struct Wording {
  const char* reason;
  const char* hint;
};

// In the order of BreakKind.
constexpr std::array<Wording, 15> kWordings{{
    {"this branch depends on a tensor's value", "use weft.where, or move the test outside the compiled function"},
    {"this text depends on a tensor's value", "return the tensor, and format it outside the compiled function"},
    {"this range depends on a tensor's value", "loop to a fixed bound under a mask, or pass the count as an int"},
    {"this index or key depends on a tensor's value", "stack the items into a tensor, and index that"},
    {"{} depends on a tensor's value", "compute it with tensor ops, or outside the compiled function"},
    {"{} does input or output", "move it outside the compiled function, and pass or return what it needs"},
    {"weft.graph_break() was called", "remove the call, or guard it with `if not weft.is_compiling()`"},
    {"this calls a function marked @weft.disable", "call it outside the compiled function"},
    {"this advances an iterator that is older than the call", "take the item outside the compiled function, and pass it in"},
    {"this call drops a generator that it left inside `try` or `with` before a break", "call the generator's close()"},
    {"id() of this object is not known until the graph has run", "compare with `is`, or use the object itself as the key"},
    {"the graph has reached 200,000 ops", "compile the body of the loop instead of the loop"},
    {"this place has 8 graphs already, and none fits: {}", "pass what changes as a tensor, an int or a float"},
    {"a tensor outlives the graph, and its class {} is defined inside the compiled function", "define the class outside"},
    {"this step raised {}", "run it outside the compiled function"},
}};

const Wording& wording_of(BreakKind kind) { return kWordings.at(static_cast<size_t>(kind)); }

}  // namespace

Break::Break(BreakKind kind, std::string_view subject, size_t outer_depth)
    : kind(kind),
      reason(fmt::format(fmt::runtime(wording_of(kind).reason), subject)),
      place(lang::current_user_place()),
      traceback(lang::capture_traceback(outer_depth)) {}

std::string Break::message(const std::string& consequence) const {
  return fmt::format("{}, and {}\n  hint: {}", reason, consequence, hint());
}

const char* Break::hint() const { return wording_of(kind).hint; }

void Break::raise_error(const std::string& strictness) const {
  const lang::Value text = lang::make_str(message(strictness));
  const lang::Ref<lang::Exception> error = lang::make_exception(graph_break_error(), {&text, 1});
  error->set(lang::Exception::kTraceback, lang::make_list(traceback.as<lang::List>().raw_items()));
  throw lang::Raised{error};
}

lang::Class* graph_break_error() {
  static lang::Class* const type = lang::define_class("GraphBreakError", "weft", lang::error_class(lang::Error::RuntimeError));
  return type;
}

}  // namespace weft::frontend
