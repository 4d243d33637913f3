// Writes a kernel's loops. See mapping.h for which thread does what.
#include "jit/cuda/emit.h"

#include <fmt/format.h>

#include <algorithm>

#include "jit/cuda/mapping.h"
#include "jit/cuda/statements.h"
#include "jit/loops/schedule.h"
#include "runtime/plan/plan.h"

namespace weft::jit {
namespace {

using Style = Mapping::Style;
using Body = absl::FunctionRef<void()>;

std::string identity(Reduction reduction, DType dtype) {
  return fmt::format("{}::identity<{}>()", reduction_type(reduction), name_of(dtype));
}

class Emitter {
 public:
  explicit Emitter(Kernel kernel)
      : kernel_(std::move(kernel)),
        mapping_(map_to_threads(kernel_)),
        schedule_(schedule(kernel_)),
        code_(kernel_, mapping_.width) {}

  EmittedCudaKernel emit() {
    const Size groups = kernel_.chunks.value_or(count_of(mapping_.row_digits));
    share_block_values();
    find_group(groups);
    kernel_.chunks ? emit_chunk() : emit_row();
    std::string text = assemble();
    return {std::move(text), std::move(code_.arguments), ir::floor_divide(groups + (mapping_.groups - 1), mapping_.groups),
            mapping_.threads()};
  }

 private:
  template <typename... Parts>
  void line(fmt::format_string<Parts...> format, Parts&&... parts) {
    code_.line(fmt::format(format, std::forward<Parts>(parts)...));
  }

  bool is_interleaved() const { return mapping_.style == Style::Interleaved; }
  std::string element_of(const std::string& vector) const { return mapping_.width > 1 ? vector + "[e]" : vector; }
  // Counts of rows are parameters, so that one kernel serves arrays of any length.
  std::string count(const Size& size) { return fmt::format("Count({})", code_.argument(size)); }

  void share_block_values() {
    const std::vector<ValueId>& values = mapping_.block_values;
    if (values.empty()) return;
    for (const ValueId id : values) line("__shared__ {} shared{};", code_.type_of(id), id);
    code_.block("if (threadIdx.x == 0)", [&] {
      for (const ValueId id : values) line("shared{} = {};", id, code_.value(id));
    });
    line("__syncthreads();");
    for (const ValueId id : values) code_.define(id, fmt::format("shared{}", id));
  }

  void find_group(const Size& groups) {
    const char* name = kernel_.chunks ? "chunk" : "row";
    if (is_interleaved()) {
      // Groups past the end stay for the barriers, and repeat the last row without storing.
      line("const Count lane = threadIdx.x / {};", mapping_.groups);
      line("const Count group = Count(blockIdx.x) * {0} + threadIdx.x % {0};", mapping_.groups);
      line("const bool is_active = group < {};", count(groups));
      line("const Count row = is_active ? group : {} - 1;", count(groups));
      return;
    }
    line("const Count lane = threadIdx.x % {};", mapping_.lanes);
    line("const Count {} = Count(blockIdx.x) * {} + threadIdx.x / {};", name, mapping_.groups, mapping_.lanes);
    if (mapping_.groups > 1) line("if ({} >= {}) return;", name, count(groups));
  }

  void locate(std::string counter, std::span<const Digit> digits) {
    std::vector<std::vector<std::string>> terms(kernel_.dimensions.size());
    for (const Digit& digit : digits) {
      const bool is_last = &digit == &digits.back();
      const std::string extent = is_last ? "" : code_.size(digit.extent);
      const std::string place = is_last ? counter : fmt::format("{} % {}", counter, extent);
      terms[digit.dimension].push_back(digit.step == 1 ? place : fmt::format("{} * {}", place, digit.step));
      counter += " / " + extent;
    }
    for (size_t d = 0; d < terms.size(); ++d) {
      if (!terms[d].empty()) line("const Count i{} = {};", d, fmt::join(terms[d], " + "));
    }
  }

  // An unrolled loop numbers its turns by the variable `turn`.
  void loop_over_row(Body body) {
    const Size length = count_of(mapping_.inner_digits);
    const auto located = [&] {
      locate("at", mapping_.inner_digits);
      body();
    };
    if (mapping_.style == Style::OneRow) {
      return code_.block(fmt::format("for (Count at = chunk * {0} + lane; at < {1}; at += {2} * {0})", mapping_.lanes,
                                     count(length), count(*kernel_.chunks)),
                         located);
    }
    const std::string is_within = fmt::format("at < {}{}", code_.size(length), is_interleaved() ? " && is_active" : "");
    if (!mapping_.turns)
      return code_.block(fmt::format("for (Count at = lane; {}; at += {})", is_within, mapping_.lanes), located);
    line("#pragma unroll");
    code_.block(fmt::format("for (int turn = 0; turn < {}; ++turn)", *mapping_.turns), [&] {
      line("const Count at = lane + turn * {};", mapping_.lanes);
      const bool has_rest = is_interleaved() || !length.same(*mapping_.turns * mapping_.lanes);
      has_rest ? code_.block(fmt::format("if ({})", is_within), located) : located();
    });
  }

  std::string combine_lanes(Reduction reduction, const std::string& total) const {
    if (!is_interleaved()) return fmt::format("reduce_group<{}, {}>({})", reduction_type(reduction), mapping_.lanes, total);
    return fmt::format("reduce_interleaved<{}, {}, {}>({})", reduction_type(reduction), mapping_.lanes, mapping_.groups, total);
  }

  DType accumulator_type(ValueId id) const {
    const Value& value = kernel_.values[id];
    const DType dtype = arithmetic_type(kernel_.values[value.operands[0]].dtype);
    const bool is_short = ir::known(count_of(mapping_.inner_digits) * mapping_.width <= kLongestFloatSum * mapping_.lanes);
    return dtype == DType::Float32 && value.reduction == Reduction::Sum && !is_short ? DType::Float64 : dtype;
  }

  // A chunk's partial results for a store, as this thread has them at the present position.
  std::string partials_of(const Store& store) const {
    const bool by_turn = store.kind == StoreKind::Columns && mapping_.turns;
    return fmt::format("partials{}{}", &store - kernel_.stores.data(), by_turn ? "[turn]" : "");
  }

  void start_partials(const Store& store) {
    const DType dtype = store.memory->dtype;
    const std::string start = identity(store.reduction, dtype);
    const std::string partials = partials_of(store);
    if (store.kind == StoreKind::Total) return line("{} {} = {};", name_of(dtype), partials, start);
    const std::string type = code_.vector_type(dtype, true);
    if (mapping_.turns) line("{} partials{}[{}];", type, &store - kernel_.stores.data(), *mapping_.turns);
    loop_over_row([&] {
      if (!mapping_.turns) line("{} {};", type, partials);
      code_.for_each_element(fmt::format("{} = {}", element_of(partials), start));
      if (!mapping_.turns) code_.store(store, partials, true);
    });
  }

  // Those of a long row stay in memory, where each element is one thread's alone.
  void add_to_partials(const Store& store) {
    const std::string partials = partials_of(store);
    const bool is_in_memory = store.kind == StoreKind::Columns && !mapping_.turns;
    if (is_in_memory) code_.load(store, partials);
    const std::string total = store.kind == StoreKind::Total ? partials : element_of(partials);
    const std::string update = total + " = " + code_.accumulate(store.reduction, total, store.memory->dtype, store.value);
    store.per_row ? line("{};", update) : code_.for_each_element(update);
    if (is_in_memory) code_.store(store, partials, true);
  }

  void finish_partials(const Store& store) {
    const std::string partials = partials_of(store);
    if (store.kind == StoreKind::Total) {
      line("{} = {};", partials, combine_lanes(store.reduction, partials));
      code_.block("if (lane == 0)", [&] { code_.store(store, partials, false); });
    } else if (mapping_.turns) {
      loop_over_row([&] { code_.store(store, partials, true); });
    }
  }

  // Every value is computed before any is stored, since a store may overwrite what another value loads.
  void compute(std::span<const Store* const> stores) {
    for (const Store* store : stores) code_.value(store->value);
  }

  void emit_stores(std::span<const Store* const> stores, bool are_vectors) {
    for (const Store* store : stores)
      store->kind == StoreKind::Assign ? code_.store_value(*store, are_vectors) : add_to_partials(*store);
  }

  void emit_pass(const RowPass& pass) {
    for (const ValueId id : pass.reductions) code_.hoist(kernel_.values[id].operands[0]);
    for (const Store* store : pass.stores) code_.hoist(store->value);
    for (const ValueId id : pass.reductions) {
      line("{} total{} = {};", name_of(accumulator_type(id)), id, identity(kernel_.values[id].reduction, accumulator_type(id)));
    }
    // Where they do not fit in registers, they are computed again.
    const std::span<const ValueId> keeps = mapping_.turns ? pass.keeps : std::span<const ValueId>();
    for (const ValueId id : keeps) line("{} kept{}[{}];", code_.type_of(id), id, *mapping_.turns);
    loop_over_row([&] {
      for (const ValueId id : kept_) code_.define(id, fmt::format("kept{}[turn]", id));
      for (const ValueId id : pass.reductions) continue_reduction(id);
      for (const ValueId id : keeps) {
        code_.value(id);
        line("kept{0}[turn] = v{0};", id);
      }
      compute(pass.stores);
      emit_stores(pass.stores, true);
    });
    kept_.insert(kept_.end(), keeps.begin(), keeps.end());
    for (const ValueId id : pass.reductions) {
      const Value& value = kernel_.values[id];
      code_.define(
          id, fmt::format("convert<{}>({})", name_of(value.dtype), combine_lanes(value.reduction, fmt::format("total{}", id))));
    }
  }

  void continue_reduction(ValueId id) {
    const Value& value = kernel_.values[id];
    const std::string total = fmt::format("total{}", id);
    code_.for_each_element(total + " = " + code_.accumulate(value.reduction, total, accumulator_type(id), value.operands[0]));
  }

  void emit_row() {
    locate("row", mapping_.row_digits);
    for (const RowPass& pass : schedule_.passes) emit_pass(pass);
    const std::vector<const Store*>& stores = schedule_.row_stores;
    compute(stores);
    if (mapping_.style == Style::Elements) return emit_stores(stores, true);
    if (stores.empty()) return;
    // Other lanes may have yet to read what the first overwrites.
    if (std::ranges::any_of(stores, &Store::in_place)) {
      is_interleaved() || mapping_.lanes > kWarpSize ? line("__syncthreads();")
                                                     : line("__syncwarp(group_mask<{}>());", mapping_.lanes);
    }
    code_.block(is_interleaved() ? "if (lane == 0 && is_active)" : "if (lane == 0)", [&] { emit_stores(stores, false); });
  }

  void emit_chunk() {
    const auto for_partials = [&](void (Emitter::*action)(const Store&)) {
      for (const Store& store : kernel_.stores) {
        if (store.kind != StoreKind::Assign) (this->*action)(store);
      }
    };
    for_partials(&Emitter::start_partials);
    if (mapping_.style == Style::OneRow) {
      // What is fixed along the row may only be loaded if it has elements.
      code_.block(fmt::format("if ({} > 0)", count(count_of(mapping_.inner_digits))), [&] { emit_row(); });
    } else {
      const std::string rows = count(count_of(mapping_.row_digits));
      code_.block(fmt::format("for (Count row = chunk; row < {}; row += {})", rows, count(*kernel_.chunks)), [&] { emit_row(); });
    }
    for_partials(&Emitter::finish_partials);
  }

  // A misaligned input, such as a slice that starts at an odd element, takes a second copy of the body.
  std::string assemble() const {
    const int bits = mapping_.has_narrow_indices ? 32 : 64;
    const std::string head = fmt::format(
        "#include \"runtime/cuda/device/generated.cuh\"\n\nusing Index = int{0};\nusing Count = uint{0};\nconstexpr int kWidth = "
        "{1};\n\n",
        bits, mapping_.width);
    const std::string parameters = code_.parameter_list(true);
    const std::string entry = fmt::format("extern \"C\" __global__ void __launch_bounds__({}) {}({})", mapping_.threads(),
                                          runtime::plan::kGpuKernelName, parameters);
    const std::string test = code_.alignment_test();
    if (test.empty()) return fmt::format("{}{} {{\n{}}}\n", head, entry, code_.text());
    return fmt::format(
        "{0}template <bool kAligned>\nWEFT_DEVICE void body({1}) {{\n{2}}}\n\n"
        "{3} {{\n  if ({4}) return body<true>({5});\n  body<false>({5});\n}}\n",
        head, parameters, code_.text(), entry, test, code_.parameter_list(false));
  }

  Kernel kernel_;
  Mapping mapping_;
  Schedule schedule_;
  Statements code_;
  std::vector<ValueId> kept_;  // by earlier passes
};

}  // namespace

EmittedCudaKernel emit_cuda_kernel(Kernel kernel) { return Emitter(std::move(kernel)).emit(); }

}  // namespace weft::jit
