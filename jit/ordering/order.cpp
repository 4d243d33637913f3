// A list scheduler. The cursor is the first step, other than a wait, that has not been placed.
#include "jit/ordering/order.h"

#include <algorithm>
#include <map>
#include <set>

#include "jit/ordering/dependencies.h"

namespace weft::jit {
namespace {

// How far collectives may run ahead of the cursor. One always may, whatever its size.
constexpr int kMostAhead = 2;
constexpr int64_t kMostBytesAhead = 16 << 20;
// Beyond this, the oldest collectives behind the cursor are waited for, which frees their operands.
constexpr int64_t kMostBytesBehind = 32 << 20;
// What work that is brought forward to cover one wait may allocate.
constexpr int64_t kMostCoverBytes = 32 << 20;

bool is_update(const Step& step) {
  return step.node == nullptr &&
         std::ranges::all_of(step.kernel.stores, [](const Store& store) { return store.memory->producer == nullptr; });
}

class Scheduler {
 public:
  explicit Scheduler(std::vector<Vertex> vertices) : vertices_(std::move(vertices)), is_placed_(vertices_.size()) {
    for (size_t id = 0; id < vertices_.size(); ++id) {
      unplaced_before_.push_back(vertices_[id].before.size());
      if (vertices_[id].before.empty()) make_ready(id);
      if (step(id).is_start()) starts_.push_back(id);
    }
    find_repeats();
  }

  std::vector<Step> run() {
    while (advance_cursor()) {
      if (!updates_.empty()) {
        place(*updates_.begin());
      } else if (!start_early() && !cover_wait()) {
        place_cursor();
      }
    }
    while (!in_flight_.empty()) place(wait_of(*in_flight_.begin()));
    std::vector<Step> steps;
    for (const size_t id : order_) steps.push_back(std::move(vertices_[id].step));
    return steps;
  }

 private:
  const Step& step(size_t id) const { return vertices_[id].step; }
  static size_t wait_of(size_t start) { return start + 1; }
  size_t next_start() const { return started_ < starts_.size() ? starts_[started_] : vertices_.size(); }

  int64_t bytes_in_flight(size_t start) const {
    const ir::Operand& operand = step(start).node->operands[0];
    return estimate_bytes(operand.layout, operand.dtype) + vertices_[start].new_bytes;
  }

  // A program gathers the same parameters again so as not to hold them in between, and so never wants two copies at once.
  void find_repeats() {
    std::map<std::pair<const ir::Buffer*, std::string>, size_t> last_uses;
    for (const size_t start : starts_) {
      const ir::Node& node = *step(start).node;
      size_t& last_use = last_uses[{node.operands[0].buffer, ir::to_string(node.operands[0].layout.offset)}];
      not_before_.push_back(last_use);
      last_use = start + 1;
      for (const size_t user : vertices_[wait_of(start)].after) {
        if (!is_update(step(user))) last_use = user + 1;
      }
    }
  }

  bool advance_cursor() {
    while (cursor_ < vertices_.size() && (is_placed_[cursor_] || step(cursor_).is_wait)) ++cursor_;
    return cursor_ < vertices_.size();
  }

  void make_ready(size_t id) {
    if (!step(id).is_wait) (is_update(step(id)) ? updates_ : ready_).insert(id);
  }

  void place(size_t id) {
    is_placed_[id] = true;
    order_.push_back(id);
    ready_.erase(id);
    updates_.erase(id);
    if (step(id).is_start()) {
      in_flight_.insert(id);
      ++started_;
    } else if (step(id).is_wait) {
      in_flight_.erase(id - 1);
      cover_bytes_ = 0;
    }
    for (const size_t later : vertices_[id].after) {
      if (--unplaced_before_[later] == 0) make_ready(later);
    }
  }

  void place_cursor() {
    for (const size_t earlier : vertices_[cursor_].before) {
      if (!is_placed_[earlier]) place(earlier);
    }
    if (step(cursor_).is_start()) limit_flight();
    place(cursor_);
  }

  // Spares the latest collective, which has had the least time.
  void limit_flight() {
    const auto is_behind = [&](size_t start) { return start < cursor_; };
    while (std::ranges::count_if(in_flight_, is_behind) > 1) {
      int64_t bytes = 0;
      for (const size_t start : in_flight_) bytes += is_behind(start) ? bytes_in_flight(start) : 0;
      if (bytes <= kMostBytesBehind) return;
      place(wait_of(*in_flight_.begin()));
    }
  }

  bool has_room_ahead(size_t start) const {
    int count = 0;
    int64_t bytes = bytes_in_flight(start);
    for (size_t k = started_; k > 0 && starts_[k - 1] > cursor_; --k, ++count) bytes += bytes_in_flight(starts_[k - 1]);
    return count == 0 || (count < kMostAhead && bytes <= kMostBytesAhead);
  }

  // Starts the next collective, after the steps that it needs, unless one of those is a wait.
  bool start_early() {
    const size_t start = next_start();
    if (start == vertices_.size() || (obstacle_ && !is_placed_[*obstacle_])) return false;
    if (cursor_ < not_before_[started_] || !has_room_ahead(start)) return false;
    std::set<size_t> needed{start};
    // Each step needs only earlier ones, which are inserted where the walk has yet to go.
    for (auto entry = needed.end(); entry != needed.begin();) {
      const size_t id = *--entry;
      if (step(id).is_wait) {
        obstacle_ = id;
        return false;
      }
      for (const size_t earlier : vertices_[id].before) {
        if (!is_placed_[earlier]) needed.insert(earlier);
      }
    }
    needed.erase(start);
    for (const size_t id : needed) place(id);
    advance_cursor();
    limit_flight();
    place(start);
    return true;
  }

  // Where the cursor needs a wait, takes a later step that does not.
  bool cover_wait() {
    if (unplaced_before_[cursor_] == 0 || ready_.empty()) return false;
    const size_t id = *ready_.begin();
    if (id >= next_start() || cover_bytes_ + vertices_[id].new_bytes > kMostCoverBytes) return false;
    cover_bytes_ += vertices_[id].new_bytes;
    place(id);
    return true;
  }

  std::vector<Vertex> vertices_;
  std::vector<bool> is_placed_;
  std::vector<size_t> unplaced_before_;
  std::vector<size_t> order_;
  size_t cursor_ = 0;
  std::set<size_t> updates_;  // that are ready
  std::set<size_t> ready_;    // all other steps but waits

  std::vector<size_t> starts_;
  std::vector<size_t> not_before_;  // for each start, where the cursor must be if it is to be early
  size_t started_ = 0;
  std::set<size_t> in_flight_;
  std::optional<size_t> obstacle_;  // the wait that last kept a collective from starting early
  int64_t cover_bytes_ = 0;
};

}  // namespace

std::vector<Step> order_steps(std::vector<Step> steps, const ir::Graph& graph) {
  ir::BufferMap<ir::Uses> uses = ir::find_uses(graph);
  return Scheduler(find_dependencies(std::move(steps), uses)).run();
}

}  // namespace weft::jit
