// The language's exceptions, and how C++ code raises them.
#pragma once

#include <fmt/core.h>

#include <string>

#include "lang/values/record.h"

namespace weft::lang {

// Each builtin exception class, after its base.
// clang-format off
#define WEFT_ERROR_CLASSES(X)                                                                                          \
  X(BaseException, BaseException) X(SystemExit, BaseException) X(KeyboardInterrupt, BaseException)                     \
  X(GeneratorExit, BaseException) X(Exception, BaseException) X(StopIteration, Exception)                              \
  X(ArithmeticError, Exception) X(OverflowError, ArithmeticError) X(ZeroDivisionError, ArithmeticError)                \
  X(FloatingPointError, ArithmeticError) X(AssertionError, Exception) X(AttributeError, Exception)                     \
  X(EOFError, Exception) X(ImportError, Exception) X(ModuleNotFoundError, ImportError) X(LookupError, Exception)       \
  X(IndexError, LookupError) X(KeyError, LookupError) X(MemoryError, Exception) X(NameError, Exception)                \
  X(UnboundLocalError, NameError) X(OSError, Exception) X(FileExistsError, OSError) X(FileNotFoundError, OSError)      \
  X(IsADirectoryError, OSError) X(NotADirectoryError, OSError) X(PermissionError, OSError) X(TimeoutError, OSError)    \
  X(ConnectionError, OSError) X(BrokenPipeError, ConnectionError) X(RuntimeError, Exception)                           \
  X(NotImplementedError, RuntimeError) X(RecursionError, RuntimeError) X(SyntaxError, Exception)                       \
  X(IndentationError, SyntaxError) X(TabError, IndentationError) X(SystemError, Exception) X(TypeError, Exception)     \
  X(ValueError, Exception) X(UnicodeError, ValueError) X(UnicodeDecodeError, UnicodeError)                             \
  X(UnicodeEncodeError, UnicodeError) X(Warning, Exception) X(UserWarning, Warning) X(DeprecationWarning, Warning)     \
  X(FutureWarning, Warning) X(RuntimeWarning, Warning)
// clang-format on

enum class Error : uint8_t {
#define WEFT_ENUMERATE(name, base) name,
  WEFT_ERROR_CLASSES(WEFT_ENUMERATE)
#undef WEFT_ENUMERATE
};

Class* error_class(Error error);

class Exception final : public FixedRecord<Exception, Kind::Exception, 6> {
 public:
  enum Field : uint32_t {
    kAttributes,
    kArguments,  // a Tuple
    kCause,
    kContext,
    kSuppressContext,
    kTraceback,  // None, or a List that the interpreter extends as the exception leaves each frame
  };
  using FixedRecord::FixedRecord;
};

// A language exception on its way through C++ code.
struct Raised {
  Ref<Exception> exception;

  bool is(Error error) const;
};

Ref<Exception> make_exception(Class* type, std::span<const Value> arguments);

[[noreturn]] void raise_message(Class* type, const std::string& message);
[[noreturn]] void raise_key_error(const Value& key);
// Picks the subclass of OSError for `error_number`. `path` may be empty.
[[noreturn]] void raise_os_error(int error_number, const std::string& path);
Class* os_error_class(int64_t error_number);

template <class... Parts>
[[noreturn]] void raise(Error error, fmt::format_string<Parts...> format, Parts&&... parts) {
  raise_message(error_class(error), fmt::format(format, std::forward<Parts>(parts)...));
}

// For use inside `catch (const std::exception&)`. Layers that do not know the language report errors by standard exceptions:
// out_of_range is an IndexError, invalid_argument a ValueError, overflow_error an OverflowError, bad_alloc and length_error
// a MemoryError, system_error an OSError, any other runtime_error a RuntimeError, and the rest, our own bugs, a SystemError.
Ref<Exception> translate_exception(const std::exception& error);

// Held by native code that recurses over values. Raises RecursionError before the C++ stack can overflow.
class RecursionGuard {
 public:
  RecursionGuard();
  ~RecursionGuard();
  RecursionGuard(const RecursionGuard&) = delete;
  RecursionGuard& operator=(const RecursionGuard&) = delete;
};

}  // namespace weft::lang
