// Numbers that are either constants or expressions over a graph's symbols. A static size is the constant case, so one piece of
// code computes shapes for real tensors and for traced ones.
#pragma once

#include <absl/container/inlined_vector.h>

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>

#include "runtime/plan/scalar_code.h"

namespace weft::ir {

class Expression;

enum class ScalarType : uint8_t { Bool, Int, Float };

// A truth value. It does not convert to bool: say what to do when it is symbolic, with `known`, `decide` or `expect`.
class Condition {
 public:
  template <std::same_as<bool> T>
  Condition(T value) : value_(value) {}
  explicit Condition(const Expression* expression) : expression_(expression) {}

  bool is_constant() const { return expression_ == nullptr; }
  bool constant() const { return value_; }
  const Expression* expression() const { return expression_; }

 private:
  bool value_ = false;
  const Expression* expression_ = nullptr;
};

// An integer. Expressions are interned polynomials, so two that are equal by algebra are `same`.
class Size {
 public:
  Size() = default;
  template <std::integral T>
  Size(T value) : value_(static_cast<int64_t>(value)) {}
  explicit Size(const Expression* expression) : expression_(expression) {}

  bool is_constant() const { return expression_ == nullptr; }
  int64_t constant() const { return value_; }
  const Expression* expression() const { return expression_; }
  bool same(const Size& other) const { return value_ == other.value_ && expression_ == other.expression_; }

 private:
  int64_t value_ = 0;
  const Expression* expression_ = nullptr;
};

using Sizes = absl::InlinedVector<Size, 4>;

// A bool, an int or a float.
class Scalar {
 public:
  Scalar() = default;
  template <std::integral T>
  Scalar(T value) : type_(std::same_as<T, bool> ? ScalarType::Bool : ScalarType::Int), value_{static_cast<int64_t>(value)} {}
  Scalar(double value) : type_(ScalarType::Float), value_{.real = value} {}
  Scalar(const Size& size) : value_{size.constant()}, expression_(size.expression()) {}
  Scalar(const Condition& condition)
      : type_(ScalarType::Bool), value_{condition.constant() ? 1 : 0}, expression_(condition.expression()) {}
  Scalar(ScalarType type, runtime::ScalarSlot value) : type_(type), value_(value) {}
  explicit Scalar(const Expression* expression);

  ScalarType type() const { return type_; }
  bool is_float() const { return type_ == ScalarType::Float; }
  bool is_constant() const { return expression_ == nullptr; }
  const Expression* expression() const { return expression_; }
  bool same(const Scalar& other) const {
    return type_ == other.type_ && value_.integer == other.value_.integer && expression_ == other.expression_;
  }

  // For constants.
  runtime::ScalarSlot slot() const { return value_; }
  double as_double() const { return is_float() ? value_.real : static_cast<double>(value_.integer); }
  // Whether it is a constant with this value. Never guards.
  bool is(double number) const { return is_constant() && as_double() == number; }

  // For a bool or an int.
  Size as_size() const;
  // Whether it is not zero.
  Condition as_condition() const;
  Scalar as_float() const;

 private:
  ScalarType type_ = ScalarType::Int;
  runtime::ScalarSlot value_ = {};
  const Expression* expression_ = nullptr;
};

namespace symbolic {
Size add(const Size& a, const Size& b);
Size multiply(const Size& a, const Size& b);
Condition equal(const Size& a, const Size& b);
Condition less(const Size& a, const Size& b);
Condition negate(const Condition& condition);
bool known(const Condition& condition);
bool decide(const Condition& condition, const char* use);
bool expect(const Condition& condition, bool assumption);
int64_t specialize(const Size& size, const char* use);
}  // namespace symbolic

// Arithmetic on constants throws std::overflow_error where 64 bits are too few.
inline Size operator+(const Size& a, const Size& b) {
  int64_t sum = 0;
  if (a.is_constant() && b.is_constant() && !__builtin_add_overflow(a.constant(), b.constant(), &sum)) return sum;
  return symbolic::add(a, b);
}
inline Size operator*(const Size& a, const Size& b) {
  int64_t product = 0;
  if (a.is_constant() && b.is_constant() && !__builtin_mul_overflow(a.constant(), b.constant(), &product)) return product;
  return symbolic::multiply(a, b);
}
inline Size operator-(const Size& a) { return a * Size(-1); }
inline Size operator-(const Size& a, const Size& b) { return a + -b; }
inline Size& operator+=(Size& a, const Size& b) { return a = a + b; }
inline Size& operator*=(Size& a, const Size& b) { return a = a * b; }

// Python's // and %.
Size floor_divide(const Size& a, const Size& b);
Size modulo(const Size& a, const Size& b);
// a / b, where algebra alone shows that b divides a.
std::optional<Size> exact_quotient(const Size& a, const Size& b);
Size min(const Size& a, const Size& b);
Size max(const Size& a, const Size& b);
Size select(const Condition& condition, const Size& if_true, const Size& if_false);

inline Condition operator!(const Condition& a) { return a.is_constant() ? Condition(!a.constant()) : symbolic::negate(a); }
Condition operator&&(const Condition& a, const Condition& b);
Condition operator||(const Condition& a, const Condition& b);

// Not operator==, from which C++ would derive a != that must return bool.
inline Condition equal(const Size& a, const Size& b) {
  return a.is_constant() && b.is_constant() ? Condition(a.constant() == b.constant()) : symbolic::equal(a, b);
}
inline Condition operator<(const Size& a, const Size& b) {
  return a.is_constant() && b.is_constant() ? Condition(a.constant() < b.constant()) : symbolic::less(a, b);
}
inline Condition operator>(const Size& a, const Size& b) { return b < a; }
inline Condition operator<=(const Size& a, const Size& b) { return !(b < a); }
inline Condition operator>=(const Size& a, const Size& b) { return !(a < b); }

// Any scalar op, on operands of the types that it takes. A failure on constants, or on this call's values, is a std::range_error.
Scalar apply(runtime::ScalarOp op, const Scalar& a, const Scalar& b = {}, const Scalar& c = {});

// Thrown where a trace needs a number that only tensor data will give. It ends the graph.
struct DependsOnData {
  const char* use;  // such as "a branch"
};

// True only where it holds for every call. Adds no guard, so use it to pick between two right ways.
inline bool known(const Condition& condition) {
  return condition.is_constant() ? condition.constant() : symbolic::known(condition);
}

// Its value in this call, on which the trace is then guarded. Throws DependsOnData. Use it where the meaning differs.
inline bool decide(const Condition& condition, const char* use = "a shape") {
  return condition.is_constant() ? condition.constant() : symbolic::decide(condition, use);
}

// As `decide`, but a condition that depends on data is taken to be true and checked when the graph runs; where it then fails,
// the call is interpreted instead. Use it to validate: `if (!expect(fits)) raise(...)`.
inline bool expect(const Condition& condition) {
  return condition.is_constant() ? condition.constant() : symbolic::expect(condition, true);
}

// Its value in this call, on which the trace is then guarded. Throws DependsOnData.
inline int64_t specialize(const Size& size, const char* use = "a shape") {
  return size.is_constant() ? size.constant() : symbolic::specialize(size, use);
}
Scalar specialize(const Scalar& scalar, const char* use);

bool depends_on_data(const Scalar& scalar);
// Its value in the call being traced, if data plays no part. Adds no guard, so it may steer speed but never meaning.
std::optional<Scalar> hint(const Scalar& scalar);

// The formula, for printing graphs and guards.
std::string to_string(const Scalar& scalar);
// For error messages: the value, specialized, or the formula where it depends on data. Sizes read "[2, 3]".
std::string describe(const Size& size);
std::string describe(const Sizes& sizes);

}  // namespace weft::ir
