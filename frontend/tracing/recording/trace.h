// One run of the interpreter with a recorder attached.
#pragma once

#include "frontend/tensors/tensor_recorder.h"
#include "frontend/tracing/pieces/piece.h"
#include "frontend/tracing/recording/journal.h"

namespace weft::frontend {

struct TraceSettings {
  History& history;
  std::optional<bool> dynamic;
  // Objects born before it are older than the compiled call.
  uint64_t call_epoch = 0;
};

// Thrown to drop a trace and make it again, once `action` has run outside it.
struct Restart {
  std::function<void()> action;
};

// Listens from its construction to its end, where everything older is put back as it was.
class Trace final : public Journal, public TensorRecorder, public ir::AssumptionListener {
 public:
  Trace(ir::Graph& graph, Inputs& inputs, const TraceSettings& settings);
  ~Trace();

  static Trace* current();

  // The frames as the trace is to see them.
  lang::FrameImages adopt(const lang::FrameImages& frames);
  [[noreturn]] void stop(BreakKind kind, std::string_view subject = {});
  // Starts over if an object that the trace made, and took the `id` of, would outlive it. That `id` then breaks.
  void require_unidentified(const std::function<bool(const lang::Object&)>& outlives);
  // Has the graph check that the interpreter would have copied too, for each doubtful copy that outlives it.
  void confirm_copies(const std::function<bool(const Storage&)>& outlives);
  // The latest break that was thrown, and the words for what forbade it, or None.
  const std::optional<Break>& latest_break() const { return latest_break_; }
  const Value& strictness() const { return strictness_; }

  std::vector<LateError> late_errors;
  // An exported entry cannot break or fall back. So a result whose class would depend on data becomes a float there.
  bool is_exported = false;

  void write_field(lang::Record& record, uint32_t index) override;
  Value unary(lang::UnaryOperator op, const Value& operand) override;
  Value binary(lang::BinaryOperator op, const Value& left, const Value& right) override;
  Value compare(lang::Comparison op, const Value& left, const Value& right) override;
  Value apply(std::string_view function, std::span<const Value> arguments) override;
  Value specialize(const Value& symbolic, lang::Use use) override;
  [[noreturn]] void break_for_effect(std::string_view function) override;
  [[noreturn]] void restart_after(std::function<void()> action) override;

  ir::Graph& graph() override { return graph_; }
  void record(ir::Node node) override;
  void read_geometry(TensorObject& tensor) override;
  void write_geometry(TensorObject& tensor) override;
  void mark_dynamic(TensorObject& tensor, int dim) override;
  void note_doubtful_copy(const Tensor& source, const Tensor& copy, const Condition& is_view) override;
  void interpret_unless(const Condition& condition) override;
  [[noreturn]] void break_for_data(const char* use) override;

  void assume(const Condition& condition) override;
  void may_fail(const Scalar& scalar) override;
  void needs_data(const char* use) override;

 private:
  struct DoubtfulCopy {
    Ref<Storage> source;
    Ref<Storage> copy;
    Condition is_view;
    Condition has_elements;
  };

  void confirm_copies_before_write(const ir::Buffer& written);
  const Break& note_break(BreakKind kind, std::string_view subject);
  Value identity_of(lang::Object& object);

  ir::Graph& graph_;
  Inputs& inputs_;
  History& history_;
  uint64_t call_epoch_;
  std::vector<Value> identified_;
  std::vector<DoubtfulCopy> doubtful_copies_;
  bool has_communicated_ = false;
  size_t outer_depth_ = lang::call_depth();
  std::optional<Break> latest_break_;
  Value strictness_;
};

}  // namespace weft::frontend
