// Writes a kernel's loops. Vectors run along its last dimension. If that is an inner one, a reduction ends by folding its lanes;
// if not, each lane is a row of its own, and what the executor counts as a row is a vector of them.
#include "jit/cpu/emit.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "ir/graph/builder.h"
#include "jit/cpu/evaluator.h"
#include "jit/cpu/functions.h"
#include "jit/cpu/staging.h"
#include "runtime/plan/callbacks.h"

namespace weft::jit {
namespace {

constexpr int64_t kFetchDistance = 512;  // in elements
constexpr int kFewestLanes = 4;
constexpr int64_t kLargestShortBlock = 6;
constexpr int64_t kShortestLongVector = 12;
// Enough to hide the latency of an addition.
constexpr int kMostAccumulators = 4;
// A pass that costs this much for each vector hides it by itself.
constexpr int kBusyPass = 16;

// Doubling more would take long to compile, and only spill registers.
constexpr int kMostDoubledCost = 200;

Size divide_up(const Size& size, int64_t divisor) { return ir::floor_divide(size + (divisor - 1), divisor); }
bool is_multiple(const Size& size, int64_t divisor) { return ir::exact_quotient(size, divisor).has_value(); }

// A last dimension of a few elements would leave most lanes empty. Vectors then run along the long one that comes before it.
void avoid_short_vectors(Kernel& kernel) {
  if (kernel.chunks) return;
  int d = kernel.rank() - 1;
  int64_t block = 1;
  for (; d >= 0; --d) {
    const Size& size = kernel.dimensions[d].size;
    if (!size.is_constant() || block * size.constant() > kLargestShortBlock) break;
    block *= size.constant();
  }
  if (d < 0 || block == 1 || estimate(kernel.dimensions[d].size) < kShortestLongVector) return;
  // Without a reduction to finish for each row, a little work on the narrowest whole vectors costs less than the shuffles.
  const auto is_dense = [](const Value& value) { return value.memory == nullptr || estimate(value.index.strides.back()) <= 1; };
  const bool is_light = !kernel.has_rows && cost_of(kernel) < kBusyPass && std::ranges::all_of(kernel.values, is_dense);
  if (is_light && kernel.dimensions.back().size.constant() >= kFewestLanes) return;
  const auto steps_evenly = [&](const ir::Buffer* memory, const Index& index) {
    if (memory == nullptr) return true;
    const Size& step = index.strides[d];
    return index.lookups.empty() && step.is_constant() && (step.same(0) || can_step(step.constant(), memory->dtype));
  };
  if (!std::ranges::all_of(kernel.values, [&](const Value& value) { return steps_evenly(value.memory, value.index); })) return;
  if (!std::ranges::all_of(kernel.stores, [&](const Store& store) { return steps_evenly(store.memory, store.index); })) return;
  // The block stays within one row, so that each cache line is visited once.
  for (int k = d + 1; k < kernel.rank() && !kernel.has_rows; ++k) kernel.dimensions[k].inner = true;
  kernel.has_rows = true;
  kernel.move_last(d);
}

Kernel settled(Kernel kernel) {
  avoid_short_vectors(kernel);
  prefer_staged_rows(kernel);
  settle_rows(kernel);
  return kernel;
}

int choose_lanes(const Kernel& kernel, runtime::VectorLevel level) {
  if (kernel.dimensions.empty()) return 1;
  const bool is_wide = std::ranges::all_of(
      kernel.values, [](const Value& value) { return size_of(value.dtype) == 8 || value.dtype == DType::Bool; });
  const int lanes = vector_bytes(level) / (is_wide ? 8 : 4);
  const Size& length = kernel.dimensions.back().size;
  // Two narrow vectors side by side hide the latency of long chains of arithmetic.
  const bool has_long_chains = cost_of(kernel) > kBusyPass && cost_of(kernel) <= kMostDoubledCost;
  if (level == runtime::VectorLevel::Avx2 && has_long_chains && estimate(length) >= int64_t{8} * lanes) return 2 * lanes;
  if (kernel.dimensions.back().tile > 0 || !length.is_constant() || length.constant() >= lanes) return lanes;
  return std::max(kFewestLanes, static_cast<int>(std::bit_ceil(static_cast<uint64_t>(length.constant()))));
}

class Emitter {
 public:
  Emitter(Kernel kernel, runtime::VectorLevel level)
      : kernel_(settled(std::move(kernel))),
        schedule_(schedule(kernel_)),
        lanes_(choose_lanes(kernel_, level)),
        traffic_(plan_traffic(kernel_, schedule_, lanes_)),
        code_(level),
        values_(kernel_, code_, lanes_),
        staging_(kernel_, code_, values_, lanes_),
        spans_(kernel_.dimensions.size()),
        scratch_bytes_(staging_.scratch_bytes()) {}

  EmittedKernel emit() {
    EmittedKernel result{.rows = 1, .row_length = inner_count() * (kernel_.rows_are_adjacent() ? lanes_ : 1)};
    for (int d = 0; d < kernel_.rank(); ++d) {
      if (picks_row(d)) result.rows *= row_count(d);
    }
    const Term begin = code_.parameter("%begin", Element::I64);
    const Term end = code_.parameter("%end", Element::I64);
    clear_partials();
    code_.return_unless(compare("icmp slt", begin, end));
    code_.loop(begin, end, 1, [&](const Term& row) { emit_row(row, begin, end); });
    if (!traffic_.bypassing.empty()) code_.effect("call void @llvm.x86.sse.sfence()");
    result.text = fmt::format(
        "declare void @{}(i32, i32, ptr, i64) nounwind\n"
        "define void @kernel(ptr %arguments, i64 %begin, i64 %end, i64 %chunk, ptr %scratch) nounwind {{\n{}}}\n",
        runtime::plan::kApplyFunctionName, code_.finish());
    result.reuses = traffic_.reuses;
    result.arguments = std::move(values_.arguments);
    result.scratch_bytes = scratch_bytes_;
    return result;
  }

 private:
  struct Accumulator {
    ValueId id;
    DType dtype;
    std::vector<Term> variables;
  };

  struct Keep {
    ValueId id;
    Size offset;  // in bytes
  };

  // The parameter tells apart the copies of an unrolled body.
  using Body = absl::FunctionRef<void(int copy)>;

  int last() const { return kernel_.rank() - 1; }
  bool picks_row(int d) const { return !kernel_.dimensions[d].inner || tile(d) > 0; }
  int64_t tile(int d) const { return kernel_.dimensions[d].tile; }
  int64_t row_step(int d) const { return tile(d) > 0 ? tile(d) : (d == last() ? lanes_ : 1); }
  Size row_count(int d) const { return divide_up(kernel_.dimensions[d].size, row_step(d)); }

  // The most that one row has.
  Size inner_count() const {
    Size count = 1;
    for (const Dimension& dimension : kernel_.dimensions) {
      if (dimension.inner) count *= dimension.tile > 0 ? dimension.tile : dimension.size;
    }
    return count;
  }

  Term mask_for(const Term& remaining) {
    std::vector<int64_t> numbers(lanes_);
    for (int lane = 0; lane < lanes_; ++lane) numbers[lane] = remaining.integer ? int64_t{lane < *remaining.integer} : lane;
    if (remaining.integer) return code_.vector(numbers, Element::I1);
    const Term count = cast("trunc", intrinsic("smin", {remaining, code_.integer(lanes_)}), Element::I32);
    return compare("icmp slt", code_.vector(numbers, Element::I32), count);
  }

  void enter_row(Term row) {
    int first = 0;
    while (first < kernel_.rank() && !picks_row(first)) ++first;
    for (int d = last(); d >= first; --d) {
      if (!picks_row(d)) continue;
      Term position = row;
      if (d > first) {
        const Term count = values_.size(row_count(d));
        row = binary("udiv", row, count);
        position = position - row * count;
      }
      position = position * code_.integer(row_step(d));
      values_.move_to(d, position);

      const Size& length = kernel_.dimensions[d].size;
      // The length of a tiled dimension is an argument, so that one kernel serves arrays of any size.
      if (tile(d) > 0) spans_[d] = {position, intrinsic("smin", {position + code_.integer(tile(d)), values_.argument(length)})};
      if (tile(d) == 0 && d == last() && !is_multiple(length, lanes_)) values_.mask = mask_for(values_.size(length) - position);
    }
  }

  std::pair<Term, Term> span_of(int d) {
    return spans_[d] ? *spans_[d] : std::pair{code_.integer(0), values_.size(kernel_.dimensions[d].size)};
  }

  void visit_part_of_vector(const Term& position, const Term& count, Body body) {
    values_.move_to(last(), position);
    values_.mask = mask_for(count);
    body(0);
    values_.mask.reset();
  }

  // Whole vectors start where `index` is a multiple of their length.
  void loop_over_aligned_vectors(const Index& index, Body body) {
    const auto [begin, end] = span_of(last());
    values_.move_to(last(), begin);
    const Term head = (code_.integer(0) - lanes_of(values_.position(index), 0, 1)) & code_.integer(lanes_ - 1);
    const Term first = intrinsic("smin", {begin + head, end});
    const Term middle = first + ((end - first) & code_.integer(-lanes_));
    code_.loop(begin, first, lanes_, [&](const Term& position) { visit_part_of_vector(position, first - position, body); });
    code_.loop(first, middle, lanes_, [&](const Term& position) {
      values_.move_to(last(), position);
      body(0);
    });
    code_.loop(middle, end, lanes_, [&](const Term& position) { visit_part_of_vector(position, end - position, body); });
  }

  void loop_over_vectors(int copies, Body body) {
    if (aligned_ != nullptr) return loop_over_aligned_vectors(*aligned_, body);
    const Size& length = kernel_.dimensions.back().size;
    const auto [begin, end] = span_of(last());
    const int64_t step = int64_t{copies} * lanes_;
    const bool has_rest = !is_multiple(length, step);
    const Term middle = !has_rest ? end : (end.integer ? code_.integer(*end.integer & -step) : end & code_.integer(-step));
    code_.loop(begin, middle, step, [&](const Term& position) {
      for (int copy = 0; copy < copies; ++copy) {
        values_.move_to(last(), position + code_.integer(int64_t{copy} * lanes_));
        body(copy);
      }
    });
    if (!has_rest) return;
    code_.loop(middle, end, lanes_, [&](const Term& position) {
      if (!is_multiple(length, lanes_)) return visit_part_of_vector(position, end - position, body);
      values_.move_to(last(), position);
      body(0);
    });
  }

  void loop_over_row(int copies, Body body, int d = 0) {
    if (d == kernel_.rank()) return body(0);
    if (!kernel_.dimensions[d].inner) return loop_over_row(copies, body, d + 1);
    if (d == last()) return loop_over_vectors(copies, body);
    const auto [begin, end] = span_of(d);
    code_.loop(begin, end, 1, [&](const Term& position) {
      values_.move_to(d, position);
      loop_over_row(copies, body, d + 1);
    });
  }

  Place place_of(const Store& target) {
    if (std::optional<Place> staged = staging_.place_of(target)) return *staged;
    if (target.kind == StoreKind::Assign) return values_.locate(target.memory, target.index);
    const Term start = values_.locate(target.memory, {.strides = ir::Sizes(kernel_.dimensions.size(), 0)}).pointer;
    const Term offset = code_.parameter("%chunk", Element::I64) * values_.size(target.chunk_stride);
    return values_.locate(advance(start, offset, target.memory->dtype), target.memory->dtype, target.index);
  }

  void clear_partials() {
    for (const Store& target : kernel_.stores) {
      const auto clear = [&](int) { store(place_of(target), identity_of(target.reduction, target.memory->dtype, code_)); };
      if (target.kind == StoreKind::Total) clear(0);
      if (target.kind == StoreKind::Columns) loop_over_row(1, clear);
    }
  }

  // A load must wait for a masked store to reach the cache. So a row's last vector is moved whole, into the padding if need be.
  std::pair<Place, Term> add_to_partials(const Store& target, Place place) {
    const std::optional<Term> mask = place.step == 1 && !place.offsets ? std::exchange(place.mask, std::nullopt) : std::nullopt;
    const Term total = load(place, true);
    const Term next = values_.accumulate(target.reduction, total, place.dtype, target.value);
    return {place, mask ? select(*mask, next, total) : next};
  }

  // Every value is computed before any is stored, since a store may overwrite what another value loads.
  void emit_stores(const std::vector<const Store*>& targets) {
    std::vector<std::pair<Place, Term>> results;
    for (const Store* target : targets) {
      Place place = place_of(*target);
      place.bypasses_caches = std::ranges::count(traffic_.bypassing, target) > 0;
      const bool assigns = target->kind == StoreKind::Assign;
      results.push_back(assigns ? std::pair{place, values_.value(target->value)} : add_to_partials(*target, place));
    }
    for (const auto& [place, value] : results) store(place, value);
  }

  // Scratch memory holds whole vectors, one after the other.
  Index scratch_index() const {
    Index index{.strides = ir::Sizes(kernel_.dimensions.size(), 0)};
    Size stride = kernel_.rows_are_adjacent() ? lanes_ : 1;
    for (int d = last(); d >= 0; --d) {
      if (!kernel_.dimensions[d].inner) continue;
      index.strides[d] = stride;
      stride *= d == last() ? divide_up(kernel_.dimensions[d].size, lanes_) * lanes_ : kernel_.dimensions[d].size;
    }
    index.offset = stride;
    return index;
  }

  Place place_of(const Keep& keep) {
    const Term start = advance(code_.parameter("%scratch", Element::Pointer), values_.size(keep.offset), DType::UInt8);
    Place place = values_.locate(start, arithmetic_type(kernel_.values[keep.id].dtype), scratch_index());
    place.lanes = values_.varies_by_lane(keep.id) ? lanes_ : 1;
    place.mask.reset();
    return place;
  }

  int count_copies(const RowPass& pass) const {
    if (pass.reductions.empty() || kernel_.rows_are_adjacent() || kernel_.dimensions.empty()) return 1;
    // Short rows overlap with one another.
    if (tile(last()) == 0 && estimate(kernel_.dimensions.back().size) < int64_t{4} * kMostAccumulators * lanes_) return 1;
    if (pass.cost >= kBusyPass) return 1;
    return pass.cost >= kBusyPass / 2 ? kMostAccumulators / 2 : kMostAccumulators;
  }

  Accumulator start_reduction(ValueId id, int copies) {
    const Value& value = kernel_.values[id];
    Accumulator accumulator{.id = id, .dtype = arithmetic_type(kernel_.values[value.operands[0]].dtype)};
    const int64_t most_terms = kLongestFloatSum * (kernel_.rows_are_adjacent() ? 1 : lanes_ * copies);
    const bool is_long = !ir::known(inner_count() <= most_terms);
    if (accumulator.dtype == DType::Float32 && value.reduction == Reduction::Sum && is_long) accumulator.dtype = DType::Float64;
    const Term identity = widen(identity_of(value.reduction, accumulator.dtype, code_), lanes_);
    for (int copy = 0; copy < copies; ++copy)
      code_.set(accumulator.variables.emplace_back(code_.variable(identity.type)), identity);
    return accumulator;
  }

  Term read(const Accumulator& accumulator, int copy) {
    return code_.get(accumulator.variables[copy], {register_element(accumulator.dtype), lanes_});
  }

  void continue_reduction(const Accumulator& accumulator, int copy) {
    const Value& value = kernel_.values[accumulator.id];
    const Term total = read(accumulator, copy);
    const Term next = values_.accumulate(value.reduction, total, accumulator.dtype, value.operands[0]);
    code_.set(accumulator.variables[copy],
              values_.mask && !kernel_.rows_are_adjacent() ? select(*values_.mask, next, total) : next);
  }

  void finish_reduction(const Accumulator& accumulator) {
    const Value& value = kernel_.values[accumulator.id];
    const auto combine = [&](const Term& a, const Term& b) {
      return apply_function(ir::function_of(value.reduction), accumulator.dtype, std::array{a, b});
    };
    Term total = read(accumulator, 0);
    for (int copy = 1; copy < std::ssize(accumulator.variables); ++copy) total = combine(total, read(accumulator, copy));
    for (int half = kernel_.rows_are_adjacent() ? 0 : lanes_ / 2; half > 0; half /= 2) {
      const Term low = lanes_of(total, 0, half);
      total = combine(low, lanes_of(total, half, half));
    }
    values_.define(accumulator.id, convert(total, accumulator.dtype, value.dtype));
  }

  // A row is fetched while the one before it is worked on. A long one would not fit in the nearest cache.
  void fetch_ahead(const RowPass& pass) {
    if (values_.mask && estimate(kernel_.dimensions.back().size) > int64_t{4} * lanes_) return;
    Size distance = schedule_.passes.size() > 1 ? ir::max(kFetchDistance, inner_count()) : Size(kFetchDistance);
    const bool is_strided = kernel_.rows_are_adjacent() || (tile(last()) > 0 && !inner_count().same(tile(last())));
    if (is_strided) distance = std::max<int64_t>(tile(last()), 2 * lanes_);

    for (const Stream& stream : traffic_.fetches[&pass - schedule_.passes.data()]) {
      const Place place = values_.locate(stream.memory, *stream.index);
      fetch(place, values_.size(distance), is_strided || estimate(distance) > 2 * kFetchDistance);
    }
  }

  void emit_pass(const RowPass& pass) {
    const size_t earlier_keeps = keeps_.size();
    for (const ValueId id : pass.keeps) {
      keeps_.push_back({id, scratch_bytes_});
      scratch_bytes_ += scratch_index().offset * std::max(size_of(kernel_.values[id].dtype), sizeof(float));
    }
    if (traffic_.realigns && &pass == &schedule_.passes.back()) {
      aligned_ = &traffic_.bypassing[0]->index;
      // A row's last vector may then be read from beyond the whole ones in scratch memory.
      scratch_bytes_ += lanes_ * int64_t{sizeof(double)};
    }
    const int copies = count_copies(pass);
    std::vector<Accumulator> accumulators;
    for (const ValueId id : pass.reductions) accumulators.push_back(start_reduction(id, copies));
    loop_over_row(copies, [&](int copy) {
      staging_.define_loads();
      for (const Keep& keep : std::span(keeps_).first(earlier_keeps)) values_.define(keep.id, load(place_of(keep), true));
      for (const Accumulator& accumulator : accumulators) continue_reduction(accumulator, copy);
      for (const Keep& keep : std::span(keeps_).subspan(earlier_keeps)) store(place_of(keep), values_.value(keep.id));
      emit_stores(pass.stores);
      fetch_ahead(pass);
    });
    for (const Accumulator& accumulator : accumulators) finish_reduction(accumulator);
  }

  void emit_row(const Term& row, const Term& begin, const Term& end) {
    enter_row(row);
    staging_.enter_row(row, begin);
    for (const RowPass& pass : schedule_.passes) emit_pass(pass);
    emit_stores(schedule_.row_stores);
    staging_.leave_row(row, begin, end);
  }

  Kernel kernel_;

  Schedule schedule_;
  int lanes_;
  TrafficPlan traffic_;
  Code code_;
  Evaluator values_;
  Staging staging_;
  std::vector<std::optional<std::pair<Term, Term>>> spans_;  // the row's part of each tiled dimension
  std::vector<Keep> keeps_;
  const Index* aligned_ = nullptr;  // set from the pass on that realigns its vectors
  Size scratch_bytes_;
};

}  // namespace

EmittedKernel emit_kernel(Kernel kernel, runtime::VectorLevel level) { return Emitter(std::move(kernel), level).emit(); }

}  // namespace weft::jit
