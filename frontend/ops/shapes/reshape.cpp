// `view`, `reshape` and their kin: the same elements in row-major order, under other sizes.
#include <algorithm>

#include "frontend/autograd/gradient.h"
#include "frontend/ops/shapes.h"
#include "frontend/ops/shapes/strided.h"
#include "frontend/ops/structural.h"
#include "frontend/tensors/execute.h"
#include "frontend/tensors/modes.h"
#include "frontend/tensors/tensor_recorder.h"

namespace weft::frontend {
namespace {

constexpr const char* kUse = "whether a reshape copies";

void reshape_backward(Backward& b) { b.set(0, reshape(b.grad(), b.input_sizes(0))); }

const GradientRule kView{"ViewBackward0", reshape_backward};
const GradientRule kCopy{"UnsafeViewBackward0", reshape_backward};

using Test = bool (*)(const Condition&);

bool always(const Condition& condition) { return known(condition); }
bool guarded(const Condition& condition) { return decide(condition, kUse); }
// Guards only on what holds. It suits a test whose failure can lose a view, but never give a wrong one.
bool guarded_if_true(const Condition& condition) {
  const std::optional<Scalar> present = ir::hint(condition);
  return present ? !present->is(0) && decide(condition) : known(condition);
}

// Neighbouring dimensions that one stride walks through.
struct Run {
  Size count;
  Size stride;
};

// Innermost first, and at least one.
absl::InlinedVector<Run, 4> runs_of(const Layout& layout, Test is_single, Test holds) {
  absl::InlinedVector<Run, 4> runs;
  for (int dim = layout.rank() - 1; dim >= 0; --dim) {
    if (is_single(equal(layout.sizes[dim], 1))) continue;
    if (!runs.empty() && holds(equal(layout.strides[dim], runs.back().count * runs.back().stride))) {
      runs.back().count *= layout.sizes[dim];
    } else {
      runs.push_back({layout.sizes[dim], layout.strides[dim]});
    }
  }
  if (runs.empty()) runs.push_back({1, 1});
  return runs;
}

// A view exists where each run is covered by whole dimensions of `sizes`, which has as many elements as `layout`.
std::optional<Layout> layout_over_runs(const Layout& layout, const Sizes& sizes, Test is_single, Test holds) {
  const auto runs = runs_of(layout, is_single, holds);
  Layout result{sizes, Sizes(sizes.size()), layout.offset};
  size_t run = 0;
  Size covered = 1;
  for (int dim = result.rank() - 1; dim >= 0; --dim) {
    if (run + 1 < runs.size() && !known(equal(sizes[dim], 1)) && holds(equal(covered, runs[run].count))) {
      ++run;
      covered = 1;
    }
    result.strides[dim] = covered * runs[run].stride;
    covered *= sizes[dim];
  }
  if (run + 1 < runs.size()) return std::nullopt;
  return result;
}

Layout dense_at(const Sizes& sizes, const Size& offset) {
  Layout layout = ir::contiguous_layout(sizes);
  layout.offset = offset;
  return layout;
}

// The view that serves every call. Adds no guard.
std::optional<Layout> known_view(const Layout& layout, const Sizes& sizes) {
  if (sizes.size() > kMaxRank) raise(Error::RuntimeError, "a tensor has at most {} dimensions, not {}", kMaxRank, sizes.size());
  if (known(equal(ir::element_count(layout.sizes), 0))) return dense_at(sizes, layout.offset);
  if (auto view = layout_over_runs(layout, sizes, always, always)) return view;
  if (known(ir::is_contiguous(layout))) return dense_at(sizes, layout.offset);
  return std::nullopt;
}

// The view that serves this call and others like it, whichever sizes are 0 or 1 or come from data.
std::optional<Layout> general_view(const Layout& layout, const Sizes& sizes) {
  std::optional<Layout> view = known_view(layout, sizes);
  return view ? view : layout_over_runs(layout, sizes, always, guarded_if_true);
}

// Whether `count` elements fill some of the innermost dimensions of `sizes` exactly.
Condition ends_a_dimension(const Size& count, const Sizes& sizes) {
  Condition ends = false;
  Size covered = 1;
  for (size_t dim = sizes.size(); dim-- > 0;) ends = ends || equal(covered *= sizes[dim], count);
  return ends;
}

// Whether there are elements and a view of them, as one condition, so that a trace guards on no size that plays no part.
Condition has_view(const Layout& layout, const Sizes& sizes) {
  Condition viewable = true;
  Size inside = 1;
  for (int outer = layout.rank() - 1; outer >= 0; inside *= layout.sizes[outer--]) {
    Condition joined = false;
    Condition ones_between = true;
    for (int inner = outer + 1; inner < layout.rank(); ++inner) {
      const Condition single = equal(layout.sizes[inner], 1);
      joined = joined || (ones_between && !single && equal(layout.strides[outer], layout.sizes[inner] * layout.strides[inner]));
      ones_between = ones_between && single;
    }
    viewable = viewable && (equal(layout.sizes[outer], 1) || ones_between || joined || ends_a_dimension(inside, sizes));
  }
  return viewable && inside > 0;
}

std::optional<Layout> guarded_view(const Layout& layout, const Sizes& sizes, const Condition& viewable) {
  if (!decide(viewable, kUse)) return std::nullopt;
  return layout_over_runs(layout, sizes, guarded, guarded);
}

Tensor view_or_copy(const Tensor& x, const Sizes& sizes, std::optional<Layout> layout) {
  const bool copies = !layout;
  Tensor y = copies ? alias(run_copy(x, {ir::contiguous_layout(x.sizes()), x.dtype()}, x.device()), ir::contiguous_layout(sizes))
                    : make_view(x, std::move(*layout));
  if (Recording recording{copies ? kCopy : kView, {x}}) recording.finish(y);
  return y;
}

// A script can tell a view from a copy by writing to it, so here a trace guards on which it is. Where only data can tell, it
// copies, as sizes from data must not break a graph, and the trace checks later if the difference could show.
Tensor observable_reshape(const Tensor& x, const Sizes& sizes) {
  std::optional<Layout> layout = general_view(x.layout(), sizes);
  if (layout) return view_or_copy(x, sizes, std::move(layout));
  const Condition viewable = has_view(x.layout(), sizes);
  if (!ir::depends_on_data(viewable)) layout = guarded_view(x.layout(), sizes, viewable);
  Tensor result = view_or_copy(x, sizes, layout);
  if (!layout && tensor_recorder != nullptr) tensor_recorder->note_doubtful_copy(x, result, viewable);
  return result;
}

Tensor view(const Tensor& x, const Sizes& sizes) {
  std::optional<Layout> layout = general_view(x.layout(), sizes);
  if (!layout) layout = guarded_view(x.layout(), sizes, has_view(x.layout(), sizes));
  if (!layout && decide(equal(x.element_count(), 0), kUse)) layout = dense_at(sizes, x.layout().offset);
  if (!layout) {
    raise(Error::RuntimeError,
          "view size is not compatible with input tensor's size and stride: {} cannot be seen in sizes {} with strides {}. Use "
          ".reshape(...) instead.",
          describe(sizes), describe(x.sizes()), describe(x.strides()));
  }
  return view_or_copy(x, sizes, std::move(layout));
}

// `sizes` with any -1 filled in, checked to hold `count` elements.
Sizes infer_sizes(Sizes sizes, const Size& count) {
  Size* inferred = nullptr;
  Size others = 1;
  for (Size& size : sizes) {
    if (expect(size >= 0)) {
      others *= size;
      continue;
    }
    if (!expect(equal(size, -1))) raise(Error::RuntimeError, "invalid shape dimension {}", describe(size));
    if (inferred != nullptr) raise(Error::RuntimeError, "only one dimension can be inferred");
    inferred = &size;
  }
  Size quotient = 1;
  if (inferred != nullptr && expect(others > 0)) {
    const std::optional<Size> exact = exact_quotient(count, others);
    quotient = exact ? *exact : ir::floor_divide(count, others);
  } else if (inferred != nullptr && expect(equal(count, 0))) {
    raise(Error::RuntimeError, "cannot reshape tensor of 0 elements into shape {} because -1 can be any value and is ambiguous",
          describe(sizes));
  }
  if (!expect(equal(others * quotient, count))) {
    raise(Error::RuntimeError, "shape '{}' is invalid for input of size {}", describe(sizes), describe(count));
  }
  if (inferred != nullptr) *inferred = quotient;
  return sizes;
}

// `sizes` with `middle` in place of dimensions `first` to `last`.
Sizes replace_dims(const Sizes& sizes, int first, int last, const Sizes& middle) {
  Sizes result(sizes.begin(), sizes.begin() + first);
  result.insert(result.end(), middle.begin(), middle.end());
  result.insert(result.end(), sizes.begin() + last + 1, sizes.end());
  return result;
}

Tensor view_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  const lang::Tuple& rest = a[1].as<lang::Tuple>();
  if (a.given(3) && (rest.size() > 0 || a.given(2))) raise(Error::TypeError, "view() takes either sizes or a dtype");
  if (const std::optional<DType> dtype = rest.size() == 1 ? as_dtype(rest[0]) : a.dtype(3)) return view_as_dtype(x, *dtype);
  return view(x, infer_sizes(a.sizes(spread_or_named(a, 1)), x.element_count()));
}

Tensor flatten_op(const OpArguments& a) {
  Tensor x = a.tensor(0);
  const int first = a.dim(1, x.rank());
  const int last = a.dim(2, x.rank());
  if (first > last) raise(Error::RuntimeError, "flatten() has invalid args: start_dim cannot come after end_dim");
  if (x.rank() == 0) return reshape(x, {1});
  if (first == last) return x;
  const Size merged = ir::element_count(Sizes(x.sizes().begin() + first, x.sizes().begin() + last + 1));
  return observable_reshape(x, replace_dims(x.sizes(), first, last, {merged}));
}

Tensor unflatten_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  const int dim = a.dim(1, x.rank());
  const Sizes parts = a.sizes(2);
  if (x.rank() == 0 || parts.empty()) raise(Error::RuntimeError, "unflatten() needs a tensor with dimensions, and some sizes");
  return view(x, replace_dims(x.sizes(), dim, dim, infer_sizes(parts, x.size(dim))));
}

}  // namespace

Tensor reshape(const Tensor& x, const Sizes& sizes) { return view_or_copy(x, sizes, known_view(x.layout(), sizes)); }

void define_reshaping(const OpTable& ops) {
  ops.add(kMethod, "view", "input, *shape, size=None, dtype=None", view_op);
  ops.add(kMethod, "view_as", "input, other", [](const OpArguments& a) {
    const Tensor x = a.tensor(0);
    return view(x, infer_sizes(a.tensor(1).sizes(), x.element_count()));
  });
  ops.add(kCommon, "reshape", "input, *sizes, shape=None", [](const OpArguments& a) {
    const Tensor x = a.tensor(0);
    return observable_reshape(x, infer_sizes(a.sizes(spread_or_named(a, 1)), x.element_count()));
  });
  ops.add(kMethod, "reshape_as", "input, other", [](const OpArguments& a) {
    const Tensor x = a.tensor(0);
    return observable_reshape(x, infer_sizes(a.tensor(1).sizes(), x.element_count()));
  });
  ops.add(kCommon, "flatten", "input, start_dim=0, end_dim=-1", flatten_op);
  ops.add(kCommon, "ravel", "input", [](const OpArguments& a) {
    const Tensor x = a.tensor(0);
    return reshape(contiguous(x), {x.element_count()});
  });
  ops.add(kCommon, "unflatten", "input, dim, sizes", unflatten_op);
}

}  // namespace weft::frontend
