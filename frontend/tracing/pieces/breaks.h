// Why a trace ends before its function does.
#pragma once

#include <string>
#include <string_view>

#include "lang/values/errors.h"
#include "lang/vm/frames.h"

namespace weft::frontend {

enum class BreakKind : uint8_t {
  Branch,
  Format,
  Range,
  Index,
  Data,    // the subject is what needed it
  Effect,  // the subject is the function
  Explicit,
  Disabled,
  OlderIterator,
  DroppedGenerator,
  Identity,
  TooManyOps,
  TooManyGraphs,  // the subject is the guard that failed
  LocalClass,     // the subject is its name
  Error,          // the subject is the exception
};

// It is thrown through the interpreter, past every handler of the script.
struct Break {
  // At the place where the interpreter stands. The traceback leaves out the `outer_depth` frames below the compiled call.
  Break(BreakKind kind, std::string_view subject, size_t outer_depth);

  // `strictness` is the words for what forbids the break.
  [[noreturn]] void raise_error(const std::string& strictness) const;
  std::string message(const std::string& consequence) const;
  const char* hint() const;

  BreakKind kind;
  std::string reason;
  lang::SourcePlace place;
  lang::Value traceback;
};

lang::Class* graph_break_error();

}  // namespace weft::frontend
