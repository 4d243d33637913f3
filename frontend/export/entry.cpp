// The trace goes on after the entry has returned, to copy its results out and to store what it changed. Its graph is then all
// there is to a call.
#include "frontend/export/entry.h"

#include <algorithm>

#include "frontend/export/reads.h"
#include "frontend/tensors/execute.h"
#include "frontend/tensors/modes.h"
#include "frontend/tracing/recording/capture.h"
#include "lang/vm/generator.h"

namespace weft::frontend {
namespace {

// Puts values into locations for as long as it lives.
class Substitutions {
 public:
  Substitutions() = default;
  Substitutions(const Substitutions&) = delete;
  Substitutions& operator=(const Substitutions&) = delete;
  ~Substitutions() {
    for (auto& [location, value] : originals_) location.value() = std::move(value);
  }

  void put(const Location& location, Value value) {
    originals_.emplace_back(location, std::exchange(location.value(), std::move(value)));
  }

 private:
  std::vector<std::pair<Location, Value>> originals_;
};

// It has no memory, since nothing runs.
Tensor argument_like(const Tensor& example, const Sizes& sizes) {
  Tensor argument = Tensor::with_geometry({Storage::create(example.device(), {}), ir::contiguous_layout(sizes), example.dtype()});
  argument.object().dynamic_dims = example.object().dynamic_dims;
  if (example.requires_grad()) argument.object().raw_fields()[TensorObject::kWantsGrad] = true;
  return argument;
}

Tensor contiguous_copy(const Tensor& tensor) {
  return run_copy(tensor, {ir::contiguous_layout(tensor.sizes()), tensor.dtype()}, tensor.device());
}

// The exception itself may hold symbols, which mean nothing once its trace has ended.
[[noreturn]] void raise_again(lang::Exception& error) {
  std::vector<Value> texts;
  if (const auto* arguments = error.raw_fields()[lang::Exception::kArguments].as_if<lang::Tuple>()) {
    std::ranges::copy_if(arguments->items(), std::back_inserter(texts), &Value::is<lang::Str>);
  }
  const Ref<lang::Exception> copy = lang::make_exception(error.type(), texts);
  copy->raw_fields()[lang::Exception::kTraceback] = error.raw_fields()[lang::Exception::kTraceback];
  throw lang::Raised{copy};
}

// The script has ended, so the call of `weft.export` stands for the entry's caller.
void add_outer_frame(lang::Exception& error, lang::SourcePlace place) {
  Value& traceback = error.raw_fields()[lang::Exception::kTraceback];
  if (!traceback.is<lang::List>()) traceback = lang::make_list();
  traceback.as<lang::List>().raw_items().push_back(lang::tuple_of({place, lang::make_str("<export>")}));
}

class Attempt {
 public:
  Attempt(TracedEntry& traced, const StateShape& shape, History& history)
      : traced_(traced), graph_(traced.graph), shape_(shape), history_(history), inputs_(graph_, history, std::nullopt) {}

  void run(Paths& paths) {
    const Export& entry = *traced_.entry;
    std::vector<Value> values{entry.function};
    for (const Tensor& argument : traced_.arguments) values.push_back(argument.value());
    const lang::FrameImages frames{lang::frame_for_call(entry.caller.as<lang::Function>(), {values})};
    substitutions_.put({&modes(), Modes::kStrict}, lang::make_str(strictness()));
    for (size_t i = 0; i < traced_.phase.size(); ++i) {
      substitutions_.put(shape_.gradients[i].location, traced_.phase[i] ? shape_.gradients[i].tensor : Value());
    }
    try {
      record(frames);
    } catch (const lang::Raised& raised) {
      raise_again(*raised.exception);
    }
    if (obstacle_) refuse(*obstacle_);
    if (!fault_.empty()) lang::raise(lang::Error::TypeError, "{}", fault_);
    ir::resolve_symbols(graph_);
    find_scalar_inputs(graph_);
    for (const Scalar& symbol : graph_.scalar_inputs) traced_.scalar_inputs.push_back(inputs_.slot_of(symbol));
    traced_.gathered = inputs_.make_room();
    traced_.guards = inputs_.take_guards();
    follow_guards(traced_, frames, paths);
  }

 private:
  std::string strictness() const { return traced_.entry->name + " is exported, so it must be one graph"; }

  [[noreturn]] void refuse(Break& obstacle) const {
    // The entry got through before its numbers were data, so one of those is the cause.
    constexpr std::string_view kData = "a tensor's value";
    const size_t position = obstacle.reason.find(kData);
    if (position != std::string::npos && !shape_.numbers.empty()) {
      obstacle.reason.replace(position, kData.size(), "a number that an entry writes, or on a tensor's value");
      obstacle.raise_error(strictness() + "\n  hint: on numbers, use min, max or arithmetic, as in `min(1, step / warmup)`");
    }
    obstacle.raise_error(strictness());
  }

  void record(const lang::FrameImages& frames) {
    Trace trace(graph_, inputs_, {history_, std::nullopt, lang::current_epoch += 2});
    trace.is_exported = true;
    // An operand that a scalar op lacks reads as slot 0, which must not look like an argument's size.
    inputs_.slot_of(0);
    try {
      for (const StateShape::Number& number : shape_.numbers)
        substitutions_.put(number.location, to_value(read_item(number.tensor)));
      lang::FrameImages seen = trace.adopt(frames);
      for (const Tensor& argument : traced_.arguments) argument.geometry();
      uint64_t steps = 0;
      const Value result = lang::run_frames(std::move(seen), UINT64_MAX, steps).result;
      lang::close_abandoned_generators();
      finish(trace, result);
    } catch (const Break& thrown) {
      obstacle_ = thrown;
    } catch (const ir::DependsOnData&) {
      obstacle_ = trace.latest_break();
    }
  }

  void finish(Trace& trace, const Value& result) {
    const size_t own_nodes = graph_.nodes.size();
    const auto* tuple = result.as_if<lang::Tuple>();
    traced_.returns_tuple = tuple != nullptr;
    for (const Value& item : tuple != nullptr ? tuple->items() : std::span(&result, 1)) add_result(item);
    traced_.changes = find_changes(trace, shape_, traced_.phase, traced_.arguments);
    traced_.late_errors = trace.late_errors;
    // All are assigned at once, so a source that another store may overwrite is copied first.
    for (Changes::Store& store : traced_.changes.stores) {
      if (!store.source.is_number() && store.source.geometry().storage->watched()) store.source = contiguous_copy(store.source);
    }
    for (const Changes::Store& store : traced_.changes.stores) run_write(Tensor::with_geometry(store.target), store.source);
    find_uses(own_nodes);
  }

  void add_result(const Value& value) {
    if (!is_tensor(value) || Tensor::from(value).device().type == DeviceType::Meta) {
      fault_ = fmt::format("an entry returns a tensor or a tuple of tensors, and {} gives {}{}", traced_.entry->name,
                           traced_.returns_tuple ? "a tuple that holds " : "",
                           is_tensor(value)
                               ? "one with no memory of its own, such as a DTensor: return its to_local() or full_tensor()"
                               : (value.is_none() ? "None" : "a value of type " + lang::type_name(value)));
      return;
    }
    const Tensor copy = contiguous_copy(Tensor::from(value));
    graph_.outputs.push_back(copy.geometry().storage->traced);
    graph_.scalar_outputs.insert(graph_.scalar_outputs.end(), copy.sizes().begin(), copy.sizes().end());
    traced_.results.push_back({copy.dtype(), copy.device(), copy.sizes().size()});
  }

  void find_uses(size_t own_nodes) {
    traced_.inputs.resize(graph_.inputs.size());
    std::unordered_map<const ir::Buffer*, TracedEntry::Input*> owners;
    for (size_t i = 0; i < graph_.inputs.size(); ++i) owners[graph_.inputs[i]] = &traced_.inputs[i];
    for (size_t i = 0; i < graph_.nodes.size(); ++i) {
      const ir::Node& node = *graph_.nodes[i];
      for (const ir::Operand& operand : node.operands) {
        if (owners.contains(operand.buffer)) owners[operand.buffer]->is_read = true;
      }
      if (!node.stores_in_place() || !owners.contains(node.target.buffer)) continue;
      TracedEntry::Input& input = *(owners[node.results[0]] = owners[node.target.buffer]);
      input.is_written = true;
      input.is_edited |= i < own_nodes;
      input.is_read |= node.operation.accumulate;
    }
  }

  TracedEntry& traced_;
  ir::Graph& graph_;
  const StateShape& shape_;
  History& history_;
  Inputs inputs_;
  Substitutions substitutions_;
  std::optional<Break> obstacle_;
  std::string fault_;
};

}  // namespace

bool has_same_interface(const TracedEntry& a, const TracedEntry& b) {
  const auto position = [](const runtime::library::DynamicSize& size) { return std::pair(size.argument, size.dim); };
  return a.results.size() == b.results.size() && std::ranges::equal(a.dynamic_sizes, b.dynamic_sizes, {}, position, position);
}

std::unique_ptr<TracedEntry> trace_entry(const Export& entry, std::span<const Sizes> sizes, const StateShape& shape,
                                         const Phase& phase, Paths& paths) {
  for (History history;;) {
    auto traced = std::make_unique<TracedEntry>();
    traced->entry = &entry;
    traced->phase = phase;
    for (size_t i = 0; i < sizes.size(); ++i) traced->arguments.push_back(argument_like(entry.examples[i], sizes[i]));
    try {
      Attempt(*traced, shape, history).run(paths);
      return traced;
    } catch (const Restart& restart) {
      restart.action();
    } catch (const lang::Raised& raised) {
      add_outer_frame(*raised.exception, entry.place);
      throw;
    }
  }
}

}  // namespace weft::frontend
