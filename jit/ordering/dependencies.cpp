// Follows the reads and writes of each memory.
#include "jit/ordering/dependencies.h"

#include <algorithm>

namespace weft::jit {
namespace {

class Linker {
 public:
  explicit Linker(ir::BufferMap<ir::Uses>& uses) : uses_(uses) {}

  void add(Step step) {
    const size_t id = vertices.size();
    vertices.push_back({.step = std::move(step)});
    const Step& added = vertices.back().step;
    follow(last_check_);
    if (added.node != nullptr && added.node->is(runtime::Primitive::Collective)) follow(added.is_wait ? id - 1 : last_start_);
    added.node != nullptr ? access(*added.node) : access(added.kernel);
    if (added.is_check()) last_check_ = id;
    if (added.is_start()) last_start_ = id;
  }

  std::vector<Vertex> vertices;

 private:
  struct Traffic {
    std::optional<size_t> writer;
    std::vector<size_t> readers;  // since then
  };

  void follow(std::optional<size_t> earlier) {
    const size_t id = vertices.size() - 1;
    if (!earlier || *earlier == id) return;
    std::vector<size_t>& after = vertices[*earlier].after;
    if (!after.empty() && after.back() == id) return;
    after.push_back(id);
    vertices[id].before.push_back(*earlier);
  }

  void read(const ir::Buffer* memory) {
    follow(traffic_[memory].writer);
    traffic_[memory].readers.push_back(vertices.size() - 1);
  }

  void write(const ir::Buffer* memory) {
    Traffic& traffic = traffic_[memory];
    if (!traffic.writer && memory->producer != nullptr)
      vertices.back().new_bytes += estimate_bytes(memory->layout, memory->dtype);
    follow(traffic.writer);
    for (const size_t reader : traffic.readers) follow(reader);
    traffic = {.writer = vertices.size() - 1};
  }

  void access(const ir::Node& node) {
    for (const ir::Operand& operand : node.operands) {
      if (!operand.is_scalar()) read(uses_[operand.buffer].memory);
    }
    for (const ir::Buffer* result : node.results) write(uses_[result].memory);
  }

  void access(const Kernel& kernel) {
    for (const Value& value : kernel.values) {
      if (value.kind == ValueKind::Load) read(value.memory);
    }
    for (const Store& store : kernel.stores) write(store.memory);
  }

  ir::BufferMap<ir::Uses>& uses_;
  ir::BufferMap<Traffic> traffic_;
  std::optional<size_t> last_check_;
  std::optional<size_t> last_start_;
};

}  // namespace

std::vector<Vertex> find_dependencies(std::vector<Step> steps, ir::BufferMap<ir::Uses>& uses) {
  Linker linker(uses);
  for (Step& step : steps) {
    const ir::Node* collective = step.is_start() ? step.node : nullptr;
    linker.add(std::move(step));
    if (collective != nullptr) linker.add({.node = collective, .is_wait = true});
  }
  return std::move(linker.vertices);
}

int64_t estimate_bytes(const ir::Layout& layout, DType dtype) {
  return estimate(ir::element_count(layout.sizes) * size_of(dtype));
}

}  // namespace weft::jit
