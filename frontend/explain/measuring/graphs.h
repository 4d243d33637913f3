// Notes each graph as it is compiled, and times its steps as it runs.
#pragma once

#include "frontend/explain/measuring/ledger.h"
#include "frontend/explain/output/emit.h"
#include "jit/inspector.h"

namespace weft::explain {

class GraphInspector final : public jit::Inspector {
 public:
  // `emitter` may be null.
  GraphInspector(Ledger& ledger, Emitter* emitter) : ledger_(ledger), emitter_(emitter) {}

  std::unique_ptr<jit::RunObserver> inspect(const ir::Graph& graph, std::span<const jit::Step> steps,
                                            const jit::Lowered& lowered) override;

 private:
  // Its place in the profile's list, unless that is full. A graph that is traced again is listed once.
  std::optional<size_t> list(const ir::Graph& graph, std::span<const jit::Step> steps, const std::vector<GraphStep>& described);

  Ledger& ledger_;
  Emitter* emitter_;
  std::map<std::pair<ActivityId, size_t>, size_t> listed_;  // by function and digest
  std::map<ActivityId, int> graph_counts_;                  // by function
  size_t listed_steps_ = 0;
};

}  // namespace weft::explain
