// What tensors, the tape and the tracer tell `weft explain` and `--profile`. Without those, each hook costs one test.
#pragma once

#include <memory>
#include <string>

#include "runtime/collectives/communicator.h"
#include "runtime/kernels/primitive.h"

namespace weft::frontend {

struct Break;

// How a report names a compiled function.
struct FunctionLabel {
  std::string name;
  int64_t place = 0;  // where it was compiled
};

class Watcher {
 public:
  enum class Phase : uint8_t { Guards, Tracing, Compiling };

  virtual ~Watcher() = default;

  // These nest. A phase, and each note, belongs to the innermost call.
  virtual void begin(const FunctionLabel& call) = 0;
  virtual void begin(Phase phase) = 0;
  virtual void end() = 0;

  virtual void note_break(const Break& cause) = 0;
  virtual void note_retrace(const std::string& failed_guard, int64_t place) = 0;
  // The interpreter runs the rest of the call.
  virtual void note_fallback(const std::string& reason, const char* hint, int64_t place) = 0;

  virtual void run_primitive(const runtime::Operation& operation, std::span<const runtime::View> inputs,
                             std::span<const runtime::View> outputs) = 0;
  virtual std::unique_ptr<runtime::Transfer> start_collective(const runtime::Exchange& exchange,
                                                              std::span<const runtime::View> inputs, const runtime::View& output,
                                                              int64_t place) = 0;
  // The place that an op which runs now is charged to.
  virtual int64_t place_of_work() const = 0;

  // While a gradient rule runs, the place of its forward op. Otherwise zero.
  int64_t forward_place = 0;
};

inline Watcher* watcher = nullptr;

// A call or a phase, for as long as this lives.
class Watched {
 public:
  explicit Watched(const auto& subject) {
    if (watcher != nullptr) watcher->begin(subject);
  }
  ~Watched() {
    if (watcher != nullptr) watcher->end();
  }
  Watched(const Watched&) = delete;
  Watched& operator=(const Watched&) = delete;
};

// Charges ops to the line whose gradient they compute, and not all to the line that called `backward()`.
class Differentiating {
 public:
  explicit Differentiating(int64_t place) {
    if (watcher != nullptr) watcher->forward_place = place;
  }
  ~Differentiating() {
    if (watcher != nullptr) watcher->forward_place = 0;
  }
  Differentiating(const Differentiating&) = delete;
  Differentiating& operator=(const Differentiating&) = delete;
};

}  // namespace weft::frontend
