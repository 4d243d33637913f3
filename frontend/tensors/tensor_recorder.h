// What tensors tell a trace, beyond what the language tells it.
#pragma once

#include "frontend/tensors/tensor.h"
#include "ir/graph/graph.h"

namespace weft::frontend {

class TensorRecorder {
 public:
  virtual ir::Graph& graph() = 0;
  // Appends a node that stands for the script's present line.
  virtual void record(ir::Node node) = 0;

  // As lang::Recorder's hooks, for the part of an older tensor that is not in its fields.
  virtual void read_geometry(TensorObject& tensor) = 0;
  virtual void write_geometry(TensorObject& tensor) = 0;
  virtual void mark_dynamic(TensorObject& tensor, int dim) = 0;
  // The interpreter gives a view of `source` in place of `copy` where they are empty, and where `is_view` holds. Unless that
  // depends on data, the trace is already guarded against it.
  virtual void note_doubtful_copy(const Tensor& source, const Tensor& copy, const Condition& is_view) = 0;
  // Has the graph check `condition`, and leave the call to the interpreter where it fails. Nothing happens where it cannot.
  virtual void interpret_unless(const Condition& condition) = 0;

  // Ends the graph, because `use` needs the elements of a tensor.
  [[noreturn]] virtual void break_for_data(const char* use) = 0;

 protected:
  ~TensorRecorder() = default;
};

// Set exactly while lang::active_recorder is.
inline TensorRecorder* tensor_recorder = nullptr;

}  // namespace weft::frontend
