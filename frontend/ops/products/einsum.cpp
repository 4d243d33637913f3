// `einsum`, as diagonals, sums and matrix products, taken from left to right.
#include <algorithm>
#include <array>

#include "frontend/ops/products/matmul.h"
#include "frontend/ops/reductions.h"

namespace weft::frontend {
namespace {

// One character for each dimension. Those that an ellipsis covers get the codes up to kMaxRank, counted from its right end.
using Labels = std::string;

struct Term {
  Tensor tensor;
  Labels labels;

  const Size& size(char label) const { return tensor.size(static_cast<int>(labels.find(label))); }
};

bool has(std::string_view labels, char label) { return labels.find(label) != std::string_view::npos; }
bool is_letter(char label) { return (label >= 'a' && label <= 'z') || (label >= 'A' && label <= 'Z'); }

// Those of `labels` that are in `others`, or that are not.
Labels shared(Labels labels, const Labels& others) {
  std::erase_if(labels, [&](char label) { return !has(others, label); });
  return labels;
}

Labels without(Labels labels, const Labels& others) {
  std::erase_if(labels, [&](char label) { return has(others, label); });
  return labels;
}

Labels ellipsis_labels(size_t count) {
  Labels labels;
  for (size_t i = count; i > 0; --i) labels += static_cast<char>(i);
  return labels;
}

Labels parse_subscripts(std::string text, size_t ellipsis_rank) {
  const size_t ellipsis = text.find("...");
  if (ellipsis != std::string::npos) text.erase(ellipsis, 3);
  if (!std::ranges::all_of(text, is_letter)) {
    raise(Error::RuntimeError, "einsum(): subscripts must be letters, with at most one ellipsis, but got '{}'", text);
  }
  return ellipsis == std::string::npos ? text : text.insert(ellipsis, ellipsis_labels(ellipsis_rank));
}

Term labelled(const Tensor& tensor, const std::string& text, size_t position) {
  const auto rank = static_cast<size_t>(tensor.rank());
  const size_t letters = parse_subscripts(text, 0).size();
  Term term{tensor, parse_subscripts(text, rank - std::min(rank, letters))};
  if (term.labels.size() != rank) {
    raise(Error::RuntimeError, "einsum(): the subscripts '{}' do not match the {} dimensions of operand {}", text, rank,
          position);
  }
  return term;
}

std::vector<Term> parse_inputs(const std::string& text, const Tensors& operands) {
  const size_t count = std::ranges::count(text, ',') + 1;
  if (count != operands.size()) {
    raise(Error::RuntimeError, "einsum(): the equation has {} operands, but {} were provided", count, operands.size());
  }
  std::vector<Term> terms;
  for (size_t start = 0; terms.size() < count;) {
    const size_t end = std::min(text.find(',', start), text.size());
    terms.push_back(labelled(operands[terms.size()], text.substr(start, end - start), terms.size()));
    start = end + 1;
  }
  return terms;
}

// With no `text`, the output is the ellipsis, and then the letters that appear once, in order.
Labels parse_output(const std::optional<std::string>& text, const std::vector<Term>& terms) {
  Labels inputs;
  for (const Term& term : terms) inputs += term.labels;
  std::ranges::sort(inputs);
  size_t ellipsis_rank = 0;
  Labels once;
  for (const char label : inputs) {
    if (!is_letter(label)) ellipsis_rank = static_cast<unsigned char>(label);
    if (is_letter(label) && std::ranges::count(inputs, label) == 1) once += label;
  }
  Labels output = parse_subscripts(text.value_or("..." + once), ellipsis_rank);
  for (const char label : output) {
    if (has(inputs, label) && std::ranges::count(output, label) == 1) continue;
    raise(Error::RuntimeError, "einsum(): output subscript {} must appear in some input, and only once in the output", label);
  }
  return output;
}

Term with_diagonals_taken(Term term) {
  for (size_t second = 0; second < term.labels.size(); ++second) {
    const char label = term.labels[second];
    const size_t first = term.labels.find(label);
    if (first == second) continue;
    if (!expect(equal(term.size(label), term.tensor.sizes()[second]))) {
      raise(Error::RuntimeError, "einsum(): subscript {} is repeated for an operand of shape {}, but the sizes don't match",
            label, ir::describe(term.tensor.sizes()));
    }
    return with_diagonals_taken({diagonal(term.tensor, static_cast<int>(first), static_cast<int>(second)),
                                 term.labels.erase(second, 1).erase(first, 1) + label});
  }
  return term;
}

DimensionList dims_of(const Term& term, const Labels& labels) {
  DimensionList dims;
  for (const char label : labels) dims.push_back(static_cast<int>(term.labels.find(label)));
  return dims;
}

Sizes sizes_of(const Term& term, const Labels& labels) {
  Sizes sizes;
  for (const char label : labels) sizes.push_back(term.size(label));
  return sizes;
}

Term summed_to(const Term& term, const Labels& wanted) {
  const Labels spare = without(term.labels, wanted);
  return spare.empty() ? term : Term{sum(term.tensor, dims_of(term, spare)), shared(term.labels, wanted)};
}

// With a size of 1 stretched to what `other` has under the same label.
Term broadcast_with(const Term& term, const Term& other) {
  Sizes sizes;
  for (const char label : term.labels) {
    sizes.push_back(has(other.labels, label) ? broadcast_sizes({term.size(label)}, {other.size(label)})[0] : term.size(label));
  }
  return {expanded(term.tensor, sizes), term.labels};
}

Tensor as_matrices(const Term& term, const Labels& batch, const Labels& rows, const Labels& columns) {
  const Sizes sizes =
      followed_by(sizes_of(term, batch), {ir::element_count(sizes_of(term, rows)), ir::element_count(sizes_of(term, columns))});
  return reshaped(permute(term.tensor, dims_of(term, batch + rows + columns)), sizes);
}

// Autocast reaches an einsum only through its matrix products.
Tensor lowered(const Tensor& x) {
  return x.is_floating() && x.dtype() != DType::Float64 ? convert(x, autocast_dtype(x.device()).value_or(x.dtype())) : x;
}

// With a dimension for each of `labels`, in that order, for broadcasting.
Tensor aligned(const Term& term, const Labels& labels) {
  Tensor x = permute(term.tensor, dims_of(term, shared(labels, term.labels)));
  for (size_t dim = 0; dim < labels.size(); ++dim) {
    if (!has(term.labels, labels[dim])) x = unsqueeze(x, static_cast<int>(dim));
  }
  return x;
}

// The product of two terms, summed over every label that is not `wanted`. The others keep the order that `wanted` gives them as
// far as they can, so that the result has PyTorch's strides.
Term contract(const Term& first, const Term& second, const Labels& wanted) {
  const Term a = broadcast_with(summed_to(first, wanted + second.labels), second);
  const Term b = broadcast_with(summed_to(second, wanted + first.labels), first);
  const Labels kept = shared(wanted, a.labels + b.labels);
  const Labels inner = without(shared(a.labels, b.labels), wanted);
  if (inner.empty()) return {aligned(a, kept) * aligned(b, kept), kept};
  const Labels batch = shared(shared(kept, a.labels), b.labels);
  const Labels rows = without(kept, b.labels);
  const Labels columns = without(kept, a.labels);
  if (!rows.empty() && !columns.empty() && kept.find(columns.back()) < kept.find(rows.front())) return contract(b, a, wanted);
  const Tensor left = as_matrices(a, batch, rows, inner);
  const Tensor right = as_matrices(b, batch, inner, columns);
  Sizes sizes = sizes_of(a, batch + rows);
  for (const char label : columns) sizes.push_back(b.size(label));
  return {reshaped(matmul(lowered(left), lowered(right)), sizes), batch + rows + columns};
}

Tensor einsum(std::string equation, const Tensors& operands) {
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  const std::vector<Term> terms = parse_inputs(equation.substr(0, arrow), operands);
  const Labels output =
      parse_output(arrow == std::string::npos ? std::nullopt : std::optional(equation.substr(arrow + 2)), terms);
  Term result = with_diagonals_taken(terms[0]);
  for (size_t i = 1; i < terms.size(); ++i) {
    Labels wanted = output;
    for (size_t later = i + 1; later < terms.size(); ++later) {
      for (const char label : terms[later].labels) {
        if (!has(wanted, label)) wanted += label;
      }
    }
    result = contract(result, with_diagonals_taken(terms[i]), wanted);
  }
  result = summed_to(result, output);
  return permute(result.tensor, dims_of(result, output));
}

// The operands come one by one, or as one list.
Tensors operands_of(const OpArguments& a) {
  const lang::Tuple& rest = a[1].as<lang::Tuple>();
  if (rest.size() != 1 || is_tensor(rest[0])) return a.tensors(1);
  const std::array values{a[0], rest[0]};
  return OpArguments(lang::Arguments(a.callee(), values)).tensors(1);
}

}  // namespace

void define_einsum(const Library& library) {
  library.define(kFunction, "einsum(equation, *operands)",
                 [](const OpArguments& a) { return einsum(a.text(0), operands_of(a)).value(); });
}

}  // namespace weft::frontend
