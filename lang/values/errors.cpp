// Making and raising exceptions, and the guard against running out of stack.
#include "lang/values/errors.h"

#include <pthread.h>

#include <cerrno>
#include <stdexcept>
#include <system_error>

#include "lang/values/class.h"
#include "lang/values/host_errors.h"
#include "lang/values/sequences.h"

namespace weft::lang {
namespace {

constexpr int kDeepestRecursion = 10000;
// Finding the end of the stack is slow, so shallow recursion does not ask.
constexpr int kUncheckedRecursion = 32;
constexpr uintptr_t kStackReserve = uintptr_t{512} << 10;

int recursion_depth = 0;

uintptr_t lowest_stack_address() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
  void* lowest = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return std::bit_cast<uintptr_t>(lowest);
}

bool stack_is_nearly_full() {
  static thread_local const uintptr_t lowest = lowest_stack_address();
  return std::bit_cast<uintptr_t>(__builtin_frame_address(0)) < lowest + kStackReserve;
}

Ref<Exception> exception_with_message(Class* type, std::string_view message) {
  const Value text = make_str(message);
  return make_exception(type, {&text, 1});
}

Ref<Exception> make_os_error(int error_number, std::string_view message) {
  const std::array<Value, 2> arguments{error_number, make_str(message)};
  return make_exception(os_error_class(error_number), arguments);
}

template <class Standard>
bool is_a(const std::exception& error) {
  return dynamic_cast<const Standard*>(&error) != nullptr;
}

Error error_for(const std::exception& error) {
  if (is_a<std::out_of_range>(error)) return Error::IndexError;
  if (is_a<std::invalid_argument>(error)) return Error::ValueError;
  if (is_a<std::overflow_error>(error)) return Error::OverflowError;
  if (is_a<std::bad_alloc>(error) || is_a<std::length_error>(error)) return Error::MemoryError;
  return is_a<std::runtime_error>(error) ? Error::RuntimeError : Error::SystemError;
}

// The C++ library's own wording names its internals.
bool is_library_allocation_message(std::string_view message) {
  return message.starts_with("std::") || message.starts_with("vector::") || message.starts_with("basic_string::") ||
         message.starts_with("cannot create std::");
}

}  // namespace

bool Raised::is(Error error) const { return exception->type()->derives_from(error_class(error)); }

Ref<Exception> make_exception(Class* type, std::span<const Value> arguments) {
  Ref<Exception> exception = make<Exception>(type);
  exception->raw_fields()[Exception::kArguments] = Tuple::of(arguments);
  exception->raw_fields()[Exception::kSuppressContext] = false;
  return exception;
}

void raise_message(Class* type, const std::string& message) { throw Raised{exception_with_message(type, message)}; }

void raise_key_error(const Value& key) { throw Raised{make_exception(error_class(Error::KeyError), {&key, 1})}; }

Class* os_error_class(int64_t error_number) {
  switch (error_number) {
    case EEXIST:
      return error_class(Error::FileExistsError);
    case ENOENT:
      return error_class(Error::FileNotFoundError);
    case EISDIR:
      return error_class(Error::IsADirectoryError);
    case ENOTDIR:
      return error_class(Error::NotADirectoryError);
    case EACCES:
    case EPERM:
      return error_class(Error::PermissionError);
    case ETIMEDOUT:
      return error_class(Error::TimeoutError);
    case EPIPE:
      return error_class(Error::BrokenPipeError);
    default:
      return error_class(Error::OSError);
  }
}

void raise_os_error(int error_number, const std::string& path) {
  const Ref<Exception> exception = make_os_error(error_number, std::generic_category().message(error_number));
  if (!path.empty()) {
    const Ref<Dict> attributes = make<Dict>();
    attributes->set(intern("filename"), make_str(path));
    exception->set(Exception::kAttributes, attributes);
  }
  throw Raised{exception};
}

Ref<Exception> translate_exception(const std::exception& error) {
  if (const auto* system = dynamic_cast<const std::system_error*>(&error))
    return make_os_error(system->code().value(), error.what());
  if (Class* type = host_error_class != nullptr ? host_error_class(error) : nullptr)
    return exception_with_message(type, error.what());
  const Error kind = error_for(error);
  const bool reworded = kind == Error::MemoryError && is_library_allocation_message(error.what());
  return exception_with_message(error_class(kind), reworded ? "out of memory" : error.what());
}

RecursionGuard::RecursionGuard() {
  if (recursion_depth >= kUncheckedRecursion && (recursion_depth >= kDeepestRecursion || stack_is_nearly_full())) {
    raise(Error::RecursionError, "maximum recursion depth exceeded");
  }
  ++recursion_depth;
}

RecursionGuard::~RecursionGuard() { --recursion_depth; }

}  // namespace weft::lang
