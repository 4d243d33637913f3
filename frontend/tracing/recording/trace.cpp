#include "frontend/tracing/recording/trace.h"

#include <algorithm>

#include "frontend/explain/watcher.h"
#include "frontend/tensors/modes.h"
#include "frontend/tracing/recording/symbolic_numbers.h"
#include "lang/values/class.h"
#include "lang/vm/modules.h"

namespace weft::frontend {
namespace {

constexpr size_t kOpLimit = 200'000;
// A part of a PathName that no field or item has.
constexpr uint64_t kIdentity = UINT64_MAX / 3;

BreakKind kind_of(lang::Use use) {
  // clang-format off
  switch (use) {
    case lang::Use::Branch: return BreakKind::Branch;
    case lang::Use::Format: return BreakKind::Format;
    case lang::Use::Range: return BreakKind::Range;
    case lang::Use::Index: return BreakKind::Index;
    default: return BreakKind::Data;
  }
  // clang-format on
}

Value as_float(const Value& number) { return to_value(to_scalar(number).as_float()); }

// As in `10 ** -step`.
bool looks_negative(const Scalar& exponent) {
  if (exponent.is_float() || !ir::depends_on_data(exponent)) return false;
  const auto falls = [](const ir::Term& term) { return term.factors.empty() || term.coefficient < 0; };
  return std::ranges::all_of(ir::terms_of(exponent.as_size()), falls);
}

}  // namespace

Trace::Trace(ir::Graph& graph, Inputs& inputs, const TraceSettings& settings)
    : Journal(inputs), graph_(graph), inputs_(inputs), history_(settings.history), call_epoch_(settings.call_epoch) {
  // Native code reaches these directly, so no path that happens to lead to them may claim them first.
  inputs.origin_of(modes());
  inputs.origin_of(lang::builtins_module().globals());
  inputs.origin_of(lang::loaded_modules());
  ++lang::current_epoch;
  lang::active_recorder = this;
  tensor_recorder = this;
  graph.pool->listener = this;
}

Trace::~Trace() {
  graph_.pool->listener = nullptr;
  tensor_recorder = nullptr;
  lang::active_recorder = nullptr;
  ++lang::current_epoch;
}

Trace* Trace::current() { return static_cast<Trace*>(lang::active_recorder); }

lang::FrameImages Trace::adopt(const lang::FrameImages& frames) {
  lang::FrameImages seen = frames;
  for (uint32_t frame = 0; frame < seen.size(); ++frame) {
    for (uint32_t index = 0; index < seen[frame].slots.size(); ++index) {
      Value& slot = seen[frame].slots[index];
      slot = inputs_.adopt(slot, {Access::Way::FrameSlot, frame, index}, PathName() / frame / index);
    }
  }
  return seen;
}

const Break& Trace::note_break(BreakKind kind, std::string_view subject) {
  strictness_ = modes().raw_fields()[Modes::kStrict];
  return latest_break_.emplace(kind, subject, outer_depth_);
}

void Trace::stop(BreakKind kind, std::string_view subject) { throw note_break(kind, subject); }

void Trace::write_field(lang::Record& record, uint32_t index) {
  if (record.kind() == lang::Kind::Iterator || record.kind() == lang::Kind::Generator) {
    if (record.birth() < call_epoch_) stop(BreakKind::OlderIterator);
    RecordNotes& notes = notes_on(record);
    if (!std::exchange(notes.may_advance, true)) inputs_.require_born_in_call(notes.origin);
  }
  Journal::write_field(record, index);
}

Value Trace::unary(lang::UnaryOperator op, const Value& operand) { return symbolic_unary(op, operand); }

Value Trace::binary(lang::BinaryOperator op, const Value& left, const Value& right) {
  const bool widens = is_exported && op == lang::BinaryOperator::Power && looks_negative(to_scalar(right));
  return symbolic_binary(op, widens ? as_float(left) : left, right);
}

Value Trace::compare(lang::Comparison op, const Value& left, const Value& right) { return symbolic_compare(op, left, right); }

Value Trace::apply(std::string_view function, std::span<const Value> arguments) {
  if (function == "len") return length_of(arguments[0].as<lang::List>());
  if (function == "id") return identity_of(*arguments[0].object());
  Value result = symbolic_apply(function, arguments);
  if (!is_exported || !result.is_unbound() || arguments.size() != 2 || (function != "min" && function != "max")) return result;
  const bool has_data =
      std::ranges::any_of(arguments, [](const Value& number) { return ir::depends_on_data(to_scalar(number)); });
  return has_data ? symbolic_apply(function, std::array{as_float(arguments[0]), as_float(arguments[1])}) : result;
}

Value Trace::identity_of(lang::Object& object) {
  const Value address = std::bit_cast<int64_t>(&object);
  if (has_fixed_address(object)) return address;
  // The guards do not tell equal constants apart, and the trace may see a stand-in for an older tuple.
  const bool is_stand_in = !object.watched() && inputs_.find_origin(object) != nullptr;
  if (object.kind() <= lang::Kind::Tuple && (is_frozen(&object) || is_stand_in)) stop(BreakKind::Identity);
  if (object.watched()) {
    const Origin& origin = inputs_.origin_of(object);
    return inputs_.adopt(address, origin.access(Access::Way::Address), origin.name / kIdentity);
  }
  if (history_.has_varied(PathName() / kIdentity, 0)) stop(BreakKind::Identity);
  // No object has an odd address. That will do as long as this one ends with the trace.
  identified_.emplace_back(&object);
  return address.as_int() + 1;
}

void Trace::require_unidentified(const std::function<bool(const lang::Object&)>& outlives) {
  if (std::ranges::none_of(identified_, [&](const Value& value) { return outlives(*value.object()); })) return;
  history_.mark_varying(PathName() / kIdentity);
  restart_after([] {});
}

Value Trace::specialize(const Value& symbolic, lang::Use use) {
  const Scalar scalar = to_scalar(symbolic);
  if (!ir::depends_on_data(scalar)) return to_value(ir::specialize(scalar, "an argument"));
  if (scalar.type() == ir::ScalarType::Bool) {
    if (const std::optional<bool> checked = graph_.pool->assumed(scalar.expression())) return *checked;
  }
  stop(kind_of(use), "this argument");
}

void Trace::break_for_effect(std::string_view function) { stop(BreakKind::Effect, function); }

void Trace::restart_after(std::function<void()> action) { throw Restart{std::move(action)}; }

void Trace::record(ir::Node node) {
  if (graph_.nodes.size() >= kOpLimit) stop(BreakKind::TooManyOps);
  has_communicated_ |= node.is(runtime::Primitive::Collective);
  if (node.stores_in_place()) confirm_copies_before_write(*node.target.buffer);
  // Errors name the places of checks and collectives, and must not change under `weft explain`.
  const bool is_charged = watcher != nullptr && !node.can_fail() && !node.is(runtime::Primitive::Collective);
  node.source = is_charged ? watcher->place_of_work() : lang::current_user_place();
  graph_.add_node(std::move(node));
}

void Trace::read_geometry(TensorObject& tensor) {
  if (!tensor.raw_geometry.storage) return;
  RecordNotes& notes = notes_on(tensor);
  if (notes.original_geometry) return;
  Layout seen = inputs_.adopt_geometry(tensor);
  notes.original_geometry = tensor.raw_geometry;
  tensor.raw_geometry.layout = std::move(seen);
}

void Trace::write_geometry(TensorObject& tensor) {
  read_geometry(tensor);
  notes_on(tensor).geometry_written = true;
  notes_on(tensor).geometry_written_at = lang::current_user_place();
}

void Trace::mark_dynamic(TensorObject& tensor, int dim) {
  if (!tensor.watched() || notes_on(tensor).geometry_written || !inputs_.mark_dynamic(tensor, dim)) return;
  if (tensor.geometry().layout.sizes[dim].is_constant()) restart_after([] {});
}

void Trace::note_doubtful_copy(const Tensor& source, const Tensor& copy, const Condition& is_view) {
  const Condition doubt = ir::depends_on_data(is_view) ? is_view : Condition(false);
  const Condition has_elements = copy.element_count() > 0;
  if (known(!doubt && has_elements)) return;
  doubtful_copies_.push_back({source.geometry().storage, copy.geometry().storage, doubt, has_elements});
}

// Even a write of no elements shows in the version of all that shares the memory.
void Trace::confirm_copies_before_write(const ir::Buffer& written) {
  std::erase_if(doubtful_copies_, [&](const DoubtfulCopy& doubt) {
    if (doubt.source->traced != &written && doubt.copy->traced != &written) return false;
    interpret_unless(!doubt.is_view && doubt.has_elements);
    return true;
  });
}

void Trace::confirm_copies(const std::function<bool(const Storage&)>& outlives) {
  for (const DoubtfulCopy& doubt : std::exchange(doubtful_copies_, {})) {
    if (outlives(*doubt.copy)) interpret_unless(!doubt.is_view);
  }
}

void Trace::interpret_unless(const Condition& condition) {
  if (has_communicated_ || is_exported) return;
  const std::optional<Scalar> present = ir::hint(condition);
  if (present && present->is(0)) {
    // A guard would only tell this call from others, and leave it in the graph.
    record({.kind = ir::NodeKind::Assert, .scalar = condition});
  } else {
    ir::expect(condition);
  }
}

void Trace::break_for_data(const char* use) { stop(BreakKind::Data, use); }

void Trace::assume(const Condition& condition) {
  if (ir::depends_on_data(condition)) {
    record({.kind = ir::NodeKind::Assert, .scalar = condition});
  } else {
    inputs_.add_condition(condition);
  }
}

void Trace::may_fail(const Scalar& scalar) {
  if (ir::depends_on_data(scalar)) {
    record({.kind = ir::NodeKind::Evaluate, .scalar = scalar});
  } else {
    inputs_.slot_of(scalar);
  }
}

void Trace::needs_data(const char* use) {
  note_break(std::string_view(use) == "a branch" ? BreakKind::Branch : BreakKind::Data, use);
}

}  // namespace weft::frontend
