// The pieces of one compiled function, by place, and the loop that runs a call from piece to piece.
#pragma once

#include <map>

#include "frontend/explain/watcher.h"
#include "frontend/tracing/pieces/piece.h"
#include "frontend/tracing/recording/history.h"

namespace weft::frontend {

// From the command line.
struct CompileSettings {
  bool eager = false;
  jit::CompileOptions options;
};

inline CompileSettings compile_settings;

// A call stack inside the function, and an instruction.
struct Place {
  static constexpr size_t kPieceLimit = 8;

  // The one that fitted last comes first.
  std::vector<std::shared_ptr<Piece>> pieces;
  // Those that end in an exception. They do not count toward the limit: the oldest makes way.
  std::vector<std::shared_ptr<Piece>> raising;
  History history;
  // A piece that computes nothing, and has been traced twice for the sake of a text that keeps changing, such as a line to be
  // printed. A call that fits no piece takes as many steps in the interpreter.
  std::shared_ptr<Piece> idle;
  // Where no piece is possible, why not.
  std::optional<Break> obstacle;
  // Set once a call has found it full.
  std::optional<Break> overflow;
};

struct Statistics {
  int64_t calls = 0;
  int64_t compiles = 0;
  // Of the latest call.
  std::vector<std::shared_ptr<const Piece>> pieces;
  std::vector<std::shared_ptr<const Break>> breaks;
};

class Cache final : public lang::Object {
 public:
  explicit Cache(std::optional<bool> dynamic, FunctionLabel label = {});

  // Runs `frame` to its result. Not during a trace. `backward` will run the tape that the call leaves behind.
  Value call(lang::FrameImage frame, const Value& backward);
  // Every cache drops its pieces at its next call.
  static void reset_all() { ++current_generation_; }

  Statistics statistics;

 private:
  class Call;
  using PlaceKey = absl::InlinedVector<uint64_t, 12>;
  using Places = std::map<PlaceKey, Place>;

  static inline uint64_t current_generation_ = 0;

  std::optional<bool> dynamic_;
  FunctionLabel label_;
  std::shared_ptr<Places> places_ = std::make_shared<Places>();
  uint64_t generation_ = current_generation_;
};

}  // namespace weft::frontend
