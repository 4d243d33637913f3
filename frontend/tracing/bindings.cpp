// The native half of stdlib/weft/compiler.dsl.
#include "frontend/binding/library.h"
#include "frontend/binding/wrappers.h"
#include "frontend/tensors/modes.h"
#include "frontend/tracing/cache.h"
#include "frontend/tracing/recording/trace.h"
#include "lang/values/iterators.h"

namespace weft::frontend {
namespace {

using lang::Arguments;
using lang::Tracing;

class CompiledFunction final : public lang::FixedRecord<CompiledFunction, lang::Kind::OtherRecord, 7> {
 public:
  enum Field : uint32_t {
    kAttributes,
    kEntry,   // a plain function, whose frame starts each call
    kInline,  // what a trace calls in its place
    kStrict,  // these two are for the fields of Modes
    kBackwardStrict,
    kCache,
    kBackward,  // the compiled function that runs the tape that this one leaves, or None where that is this one
  };
  using FixedRecord::FixedRecord;

  Cache& cache() { return get(kCache).as<Cache>(); }
};

// Puts a function's options in force for the length of its call.
class Strictness {
 public:
  explicit Strictness(CompiledFunction& function)
      : strict_(std::exchange(fields_[Modes::kStrict], function.get(CompiledFunction::kStrict))),
        backward_strict_(std::exchange(fields_[Modes::kBackwardStrict], function.get(CompiledFunction::kBackwardStrict))) {}
  ~Strictness() {
    fields_[Modes::kStrict] = std::move(strict_);
    fields_[Modes::kBackwardStrict] = std::move(backward_strict_);
  }
  Strictness(const Strictness&) = delete;
  Strictness& operator=(const Strictness&) = delete;

 private:
  std::span<Value> fields_ = modes().raw_fields();
  Value strict_;
  Value backward_strict_;
};

Value call_compiled(CompiledFunction& function, const lang::CallArguments& arguments) {
  if (lang::active_recorder != nullptr) return lang::tail_call(function.get(CompiledFunction::kInline), arguments);
  lang::FrameImage frame = lang::frame_for_call(function.get(CompiledFunction::kEntry).as<lang::Function>(), arguments);
  const Strictness strictness(function);
  const Value& backward = function.get(CompiledFunction::kBackward);
  return function.cache().call(std::move(frame), backward.is_none() ? Value(&function) : backward);
}

// Spreads the `*args` and `**kwargs` of a native out again.
template <class Callee>
Value with_spread(const Value& positional, const Value& named, Callee callee) {
  const std::span<const Value> items = positional.as<lang::Tuple>().items();
  const std::span<const lang::Dict::Entry> entries = named.as<lang::Dict>().entries();
  if (entries.empty()) return callee(lang::CallArguments{items});
  std::vector<Value> values(items.begin(), items.end());
  const Ref<lang::Tuple> keywords = lang::Tuple::with_size(entries.size());
  for (size_t i = 0; i < entries.size(); ++i) {
    keywords->raw_items()[i] = entries[i].key;
    values.push_back(entries[i].value);
  }
  return callee(lang::CallArguments{values, keywords.get()});
}

Value describe_break(const Break& cause) {
  const lang::SourceLocation where = lang::locate(cause.place);
  return lang::tuple_of({lang::make_str(cause.reason), lang::make_str(where.file), where.line});
}

Value statistics_of(const Arguments& arguments) {
  const Statistics& statistics = arguments[0].as<CompiledFunction>().cache().statistics;
  std::vector<Value> breaks;
  for (const auto& cause : statistics.breaks) breaks.push_back(describe_break(*cause));
  std::vector<Value> ops;
  int kernels = 0;
  for (const auto& piece : statistics.pieces) {
    if (!piece->graph) continue;
    for (const std::string& name : piece->graph->op_names()) ops.emplace_back(lang::intern(name));
    kernels += piece->graph->kernel_count();
  }
  return lang::tuple_of({statistics.calls, statistics.compiles, statistics.pieces.size(), lang::make_list(std::move(breaks)),
                         lang::make_list(std::move(ops)), kernels});
}

lang::Class* define_compiled_function() {
  lang::Class* type = lang::define_class("CompiledFunction", "weft");
  type->attribute_field = CompiledFunction::kAttributes;
  const auto create = [type](const Arguments& a) {
    const auto is_plain = [](const Value& f) {
      return f.is<lang::Function>() && !lang::is_generator_function(f.as<lang::Function>());
    };
    if (!is_plain(a[2])) a.reject(2, "a function");
    const Ref<Cache> cache = lang::make<Cache>(a[6].is_none() ? std::nullopt : std::optional(a.flag(6)),
                                               FunctionLabel{a.text(8), lang::current_user_place()});
    return lang::make_record<CompiledFunction>(type, Value(), is_plain(a[1]) ? a[1] : a[2], a[3], a[4], a[5], cache, a[7]);
  };
  const auto call = [](const Arguments& a) {
    return with_spread(a[1], a[2],
                       [&](const lang::CallArguments& spread) { return call_compiled(a[0].as<CompiledFunction>(), spread); });
  };
  lang::define_static_method(*type, "__new__(cls, function, forwarder, inline, strict, backward_strict, dynamic, backward, name)",
                             create);
  lang::define_method(*type, "__call__(self, /, *args, **kwargs)", call, Tracing::KeepsSymbols);
  lang::define_method(*type, "__get__(self, instance, owner=None, /)",
                      [](const Arguments& a) { return a[1].is_none() ? a[0] : lang::make_bound_method(a[0], a[1]); });
  lang::define_method(*type, "_statistics(self)", statistics_of, Tracing::Breaks);
  return type;
}

// The whole call is one step, which the interpreter takes.
Value call_disabled(const Arguments& a) {
  if (Trace* trace = Trace::current()) trace->stop(BreakKind::Disabled);
  return with_spread(a[1], a[2], [&](const lang::CallArguments& spread) { return lang::call(a[0], spread); });
}

Value graph_break(const Arguments& /*arguments*/) {
  if (Trace* trace = Trace::current()) trace->stop(BreakKind::Explicit);
  return {};
}

// Raises where the condition is false. In a trace, one that depends on data is checked when the graph runs, with no break.
Value require(const OpArguments& a) {
  auto* type = a[1].as_if<lang::Class>();
  if (type == nullptr || !type->derives_from(lang::error_class(Error::Exception))) a.reject(1, "an exception class");
  if (!ir::expect(a.scalar(0).as_condition())) lang::raise_message(type, a.text(2));
  if (Trace* trace = Trace::current()) trace->late_errors.push_back({lang::current_user_place(), type, a.text(2)});
  return {};
}

Value mark_dynamic(const Arguments& given) {
  const OpArguments arguments(given);
  const Tensor tensor = arguments.tensor(0);
  if (tensor.rank() == 0) raise(Error::IndexError, "mark_dynamic(): a 0-d tensor has no size to mark");
  for (const int dim : arguments.dims(1, tensor.rank())) {
    if (tensor_recorder != nullptr) {
      tensor_recorder->mark_dynamic(tensor.object(), dim);
    } else {
      tensor.object().dynamic_dims |= 1 << dim;
    }
  }
  return {};
}

}  // namespace

void define_compiling(const Library& library) {
  lang::Module& weft = library.weft;
  weft.define("_CompiledFunction", define_compiled_function());
  weft.define("GraphBreakError", graph_break_error());
  lang::define_function(weft, "_call_disabled(function, /, *args, **kwargs)", call_disabled, Tracing::KeepsSymbols);
  lang::define_function(weft, "graph_break(msg='')", graph_break, Tracing::KeepsSymbols);
  lang::define_function(weft, "mark_dynamic(tensor|t, dim|index)", dispatching(mark_dynamic));
  library.define(kFunction, "_require(condition, error, message)", require);
  lang::define_function(weft, "is_compiling()", [](const Arguments&) { return Value(lang::active_recorder != nullptr); });
  lang::define_function(weft, "_reset_compiled()", [](const Arguments&) { return Cache::reset_all(), Value(); }, Tracing::Breaks);
}

}  // namespace weft::frontend
