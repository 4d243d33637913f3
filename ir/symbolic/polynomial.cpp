#include "ir/symbolic/polynomial.h"

#include <algorithm>
#include <stdexcept>

namespace weft::ir {
namespace {

using runtime::ScalarOp;

int64_t checked(ScalarOp op, int64_t a, int64_t b) {
  runtime::ScalarSlot result{};
  if (!runtime::evaluate(op, {a}, {b}, {}, result)) throw std::overflow_error("integer overflow: an int has 64 bits");
  return result.integer;
}

bool earlier(const Expression* a, const Expression* b) { return a->id < b->id; }

bool term_before(const Term& a, const Term& b) {
  return std::lexicographical_compare(a.factors.begin(), a.factors.end(), b.factors.begin(), b.factors.end(), earlier);
}

ExpressionPool* pool_of(const Size& a, const Size& b) {
  const Expression* either = a.is_constant() ? b.expression() : a.expression();
  return either != nullptr ? either->pool : nullptr;
}

int64_t hint_of(const std::vector<Term>& terms) {
  int64_t total = 0;
  for (const Term& term : terms) {
    int64_t product = term.coefficient;
    for (const Expression* factor : term.factors) product = checked(ScalarOp::Multiply, product, factor->hint.integer);
    total = checked(ScalarOp::Add, total, product);
  }
  return total;
}

std::optional<Term> divide_term(Term term, const Term& divisor) {
  if (divisor.coefficient != -1 && term.coefficient % divisor.coefficient != 0) return std::nullopt;
  term.coefficient = checked(ScalarOp::FloorDivide, term.coefficient, divisor.coefficient);
  for (const Expression* factor : divisor.factors) {
    const auto* found = std::find(term.factors.begin(), term.factors.end(), factor);
    if (found == term.factors.end()) return std::nullopt;
    term.factors.erase(found);
  }
  return term;
}

// Graded order, under which the largest term of a product is the product of the largest terms.
const Term& leading_term(const std::vector<Term>& terms) {
  return *std::max_element(terms.begin(), terms.end(), [](const Term& a, const Term& b) {
    return a.factors.size() != b.factors.size() ? a.factors.size() < b.factors.size() : term_before(a, b);
  });
}

// Splits `a` into `divisor * quotient + rest` by the terms that a positive constant divides.
std::pair<Size, Size> split_multiples(const Size& a, int64_t divisor) {
  std::vector<Term> quotient;
  std::vector<Term> rest;
  for (const Term& term : terms_of(a)) {
    if (term.coefficient % divisor == 0) {
      quotient.push_back({term.coefficient / divisor, term.factors});
    } else {
      rest.push_back(term);
    }
  }
  ExpressionPool* pool = pool_of(a, a);
  return {from_terms(pool, std::move(quotient)), from_terms(pool, std::move(rest))};
}

Size divide_plainly(ScalarOp op, const Size& a, const Size& b) {
  if (b.is_constant() && b.constant() == 0) throw std::range_error("integer division or modulo by zero");
  if (a.is_constant() && b.is_constant()) return checked(op, a.constant(), b.constant());
  if (known(a >= 0) && known(a < b)) return op == ScalarOp::Modulo ? a : Size(0);
  return make_operation(op, ScalarType::Int, {a, b}).as_size();
}

}  // namespace

std::vector<Term> terms_of(const Size& size) {
  if (size.is_constant()) return size.constant() == 0 ? std::vector<Term>{} : std::vector<Term>{{size.constant(), {}}};
  if (size.expression()->form == Expression::Form::Polynomial) return size.expression()->terms;
  return {{1, {size.expression()}}};
}

Size from_terms(ExpressionPool* pool, std::vector<Term> terms) {
  for (Term& term : terms) std::sort(term.factors.begin(), term.factors.end(), earlier);
  std::sort(terms.begin(), terms.end(), term_before);
  Expression sum{.form = Expression::Form::Polynomial};
  for (Term& term : terms) {
    if (!sum.terms.empty() && sum.terms.back().factors == term.factors) {
      sum.terms.back().coefficient = checked(ScalarOp::Add, sum.terms.back().coefficient, term.coefficient);
    } else {
      sum.terms.push_back(std::move(term));
    }
  }
  std::erase_if(sum.terms, [](const Term& term) { return term.coefficient == 0; });
  if (sum.terms.empty()) return 0;
  const Term& first = sum.terms.front();
  if (sum.terms.size() == 1 && first.factors.empty()) return first.coefficient;
  if (sum.terms.size() == 1 && first.factors.size() == 1 && first.coefficient == 1) return Size(first.factors[0]);
  for (const Term& term : sum.terms) {
    for (const Expression* factor : term.factors) sum.depends_on_data |= factor->depends_on_data;
  }
  if (!sum.depends_on_data) sum.hint.integer = hint_of(sum.terms);
  return Size(pool->intern(std::move(sum)));
}

SplitSize split_constant(const Size& size) {
  std::vector<Term> terms = terms_of(size);
  SplitSize split;
  if (!terms.empty() && terms.front().factors.empty()) {
    split.constant = terms.front().coefficient;
    terms.erase(terms.begin());
  }
  if (!terms.empty() && terms.front().coefficient < 0) split.sign = -1;
  for (Term& term : terms) term.coefficient = checked(ScalarOp::Multiply, term.coefficient, split.sign);
  split.variable = from_terms(pool_of(size, size), std::move(terms));
  return split;
}

Size symbolic::add(const Size& a, const Size& b) {
  if (a.same(0)) return b;
  if (b.same(0)) return a;
  std::vector<Term> terms = terms_of(a);
  for (Term& term : terms_of(b)) terms.push_back(std::move(term));
  return from_terms(pool_of(a, b), std::move(terms));
}

Size symbolic::multiply(const Size& a, const Size& b) {
  if (a.same(1)) return b;
  if (b.same(1)) return a;
  const std::vector<Term> left = terms_of(a);
  const std::vector<Term> right = terms_of(b);
  // Repeated products of sums would otherwise grow exponentially.
  constexpr size_t kMostTerms = 64;
  const auto degree = [](const std::vector<Term>& terms) { return terms.empty() ? 0 : leading_term(terms).factors.size(); };
  if (!a.is_constant() && !b.is_constant() && (left.size() * right.size() > kMostTerms || degree(left) + degree(right) > 16)) {
    return make_operation(ScalarOp::Multiply, ScalarType::Int, {a, b}).as_size();
  }
  std::vector<Term> terms;
  for (const Term& x : left) {
    for (const Term& y : right) {
      Term& product = terms.emplace_back(Term{checked(ScalarOp::Multiply, x.coefficient, y.coefficient), x.factors});
      product.factors.insert(product.factors.end(), y.factors.begin(), y.factors.end());
    }
  }
  return from_terms(pool_of(a, b), std::move(terms));
}

std::optional<Size> exact_quotient(const Size& a, const Size& b) {
  if (b.same(0)) return std::nullopt;
  if (b.same(1)) return a;
  if (a.same(b)) return Size(1);
  if (a.is_constant() && b.is_constant()) {
    if (checked(ScalarOp::Modulo, a.constant(), b.constant()) != 0) return std::nullopt;
    return Size(checked(ScalarOp::FloorDivide, a.constant(), b.constant()));
  }
  constexpr int kMostRounds = 64;
  const Term divisor = leading_term(terms_of(b));
  Size quotient = 0;
  Size rest = a;
  for (int round = 0; round < kMostRounds && !rest.same(0); ++round) {
    const std::optional<Term> term = divide_term(leading_term(terms_of(rest)), divisor);
    if (!term) return std::nullopt;
    const Size part = from_terms(pool_of(a, b), {*term});
    quotient += part;
    rest = rest - part * b;
  }
  return rest.same(0) ? std::optional(quotient) : std::nullopt;
}

Size floor_divide(const Size& a, const Size& b) {
  if (const std::optional<Size> quotient = exact_quotient(a, b)) return *quotient;
  if (a.is_constant() || !b.is_constant() || b.constant() <= 0) return divide_plainly(ScalarOp::FloorDivide, a, b);
  const auto [quotient, rest] = split_multiples(a, b.constant());
  return quotient + divide_plainly(ScalarOp::FloorDivide, rest, b);
}

Size modulo(const Size& a, const Size& b) {
  if (exact_quotient(a, b)) return 0;
  if (a.is_constant() || !b.is_constant() || b.constant() <= 0) return divide_plainly(ScalarOp::Modulo, a, b);
  return divide_plainly(ScalarOp::Modulo, split_multiples(a, b.constant()).second, b);
}

Size min(const Size& a, const Size& b) {
  if (known(a <= b)) return a;
  return known(b <= a) ? b : make_operation(ScalarOp::Minimum, ScalarType::Int, {a, b}).as_size();
}

Size max(const Size& a, const Size& b) {
  if (known(b <= a)) return a;
  return known(a <= b) ? b : make_operation(ScalarOp::Maximum, ScalarType::Int, {a, b}).as_size();
}

Size select(const Condition& condition, const Size& if_true, const Size& if_false) {
  if (known(condition) || if_true.same(if_false)) return if_true;
  if (known(!condition)) return if_false;
  return make_operation(ScalarOp::Select, ScalarType::Int, {condition, if_true, if_false}).as_size();
}

}  // namespace weft::ir
