// From class numbers to vectors: `embedding` and `one_hot`.
#include <array>

#include "frontend/ops/creation.h"
#include "frontend/ops/indexing.h"
#include "frontend/ops/products/matmul.h"
#include "frontend/ops/reductions/reduce.h"

namespace weft::frontend {
namespace {

// A table as Gather and Scatter see it: [rows, positions..., width], the same at every position.
Operand table_at(const Tensor& table, const Sizes& sizes) {
  Layout layout{sizes, Sizes(sizes.size(), 0), table.layout().offset};
  layout.strides.back() = table.strides()[1];
  layout.sizes.insert(layout.sizes.begin(), table.size(0));
  layout.strides.insert(layout.strides.begin(), table.strides()[0]);
  return {table, std::move(layout)};
}

// The same row number all along the width.
Operand across_width(const Tensor& index, const Sizes& sizes) {
  return {index, Layout{sizes, followed_by(index.strides(), {0}), index.layout().offset}};
}

Tensor look_up(const Tensor& table, const Tensor& index, const Size& padding);

const GradientRule kAddRows{"EmbeddingDenseBackwardBackward0", [](Backward& b) { b.set(0, look_up(b.grad(), b.saved(0), -1)); }};

// A table of zeros, with each of `values` added to the row that `index` names.
Tensor add_rows(const Tensor& values, const Tensor& index, const Sizes& table_sizes) {
  const Sizes sizes = followed_by(index.sizes(), {table_sizes[1]});
  Tensor table = zeros(table_sizes, values.dtype(), values.device());
  run_into({.primitive = Primitive::Scatter, .accumulate = true},
           std::array{operand_sized(values, sizes), across_width(index, sizes)}, table_at(table, sizes));
  if (Recording recording{kAddRows, {values}}) recording.save(index).finish(table);
  return table;
}

const GradientRule kEmbedding{"EmbeddingBackward0", [](Backward& b) {
                                const Tensor index = b.saved(0);
                                const Size padding = b.size(1);
                                Tensor g = widen(b.grad());
                                if (!known(padding < 0)) g = where(unsqueeze(eq(index, padding), index.rank()), 0, g);
                                b.set(0, add_rows(g, index, b.input_sizes(0)));
                              }};

// `index` is in range. Row `padding` gets no gradient.
Tensor look_up(const Tensor& table, const Tensor& index, const Size& padding) {
  const Sizes sizes = followed_by(index.sizes(), {table.size(1)});
  Tensor y = run({.primitive = Primitive::Gather}, std::array{table_at(table, sizes), across_width(index, sizes)},
                 ResultType{ir::contiguous_layout(sizes), table.dtype()}, common_device(std::array{table, index}));
  if (Recording recording{kEmbedding, {table}}) recording.save(index).keep(Scalar(padding)).finish(y);
  return y;
}

// Divides the gradient at each position by how often its row is used. Slots: the index, and the table's height.
const GradientRule kByFrequency{"EmbeddingBackward0", [](Backward& b) {
                                  const Tensor index = b.saved(0);
                                  const Tensor ones = full(followed_by(index.sizes(), {1}), 1, DType::Float32, index.device());
                                  b.set(0, b.grad() / look_up(add_rows(ones, index, {b.size(1), 1}), index, -1));
                                }};

// Shortens, in place and unseen by the tape, those of the named rows whose norm is above `limit`.
void renormalize(const Tensor& table, const Tensor& index, const Scalar& limit, double order) {
  const WithoutGradients off;
  check_writable(table);
  const Tensor rows = widen(look_up(table, index, -1));
  const Tensor norms = vector_norm(rows, order, {index.rank()}, true);
  const Tensor values = convert(where(gt(norms, limit), rows * (limit / (norms + 1e-7)), rows), table.dtype());
  run_into({.primitive = Primitive::Scatter}, std::array{Operand(values), across_width(index, values.sizes())},
           table_at(table, values.sizes()));
  note_write(table);
}

Size padding_row(const Size& given, const Size& rows) {
  if (!expect(given >= -rows && given < rows)) raise(Error::AssertionError, "Padding_idx must be within num_embeddings");
  return ir::select(given < 0, given + rows, given);
}

Value embedding(const OpArguments& a) {
  const Tensor index = a.tensor(0);
  const Tensor table = a.tensor(1);
  if (a.flag(6)) raise(Error::NotImplementedError, "Weft lacks the option 'sparse' of embedding");
  if (table.rank() != 2)
    raise(Error::RuntimeError, "embedding: 'weight' must be 2-D, but has shape {}", ir::describe(table.sizes()));
  if (index.dtype() != DType::Int64 && index.dtype() != DType::Int32) {
    raise(Error::RuntimeError, "embedding: expected indices of dtype int64 or int32, but got {}", name_of(index.dtype()));
  }
  const Size padding = a.given(2) ? padding_row(a.size_at(2), table.size(0)) : -1;
  const Tensor rows = checked_index(index, table.size(0), false, 0);
  if (a.given(3)) renormalize(table, rows, a.scalar(3), ir::specialize(a.scalar(4), "the order of a norm").as_double());
  const Tensor y = look_up(table, rows, padding);
  if (!a.flag(5)) return y.value();
  if (Recording recording{kByFrequency, {y}}) recording.save(rows).keep(Scalar(table.size(0))).finish(y);
  return y.value();
}

Size class_count(const Tensor& classes, const Size& given) {
  if (expect(!equal(given, -1))) return given;
  if (!expect(classes.element_count() > 0))
    raise(Error::RuntimeError, "Can not infer total number of classes from empty tensor.");
  return read_count(relu(amax(classes, all_dims(classes)))) + 1;
}

Value one_hot(const OpArguments& a) {
  const Tensor classes = a.tensor(0);
  if (classes.dtype() != DType::Int64)
    raise(Error::RuntimeError, "one_hot is only applicable to index tensor of type LongTensor.");
  const Size count = class_count(classes, a.size_at(1));
  if (!check_all(ge(classes, 0) & lt(classes, count))) {
    raise(Error::RuntimeError, "Class values must be non-negative and smaller than num_classes, which is {}",
          ir::describe(count));
  }
  return packed(eq(unsqueeze(classes, classes.rank()), iota(count, classes.device())), DType::Int64).value();
}

}  // namespace

void define_embedding(const Library& library) {
  library.define(
      kFunctional,
      "embedding(input, weight, padding_idx=None, max_norm=None, norm_type=2.0, scale_grad_by_freq=False, sparse=False)",
      embedding);
  library.define(kFunctional, "one_hot(tensor, num_classes=-1)", one_hot);
}

}  // namespace weft::frontend
