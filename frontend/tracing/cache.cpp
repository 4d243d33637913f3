#include "frontend/tracing/cache.h"

#include <algorithm>
#include <cstdio>

#include "frontend/tensors/modes.h"
#include "frontend/tracing/recording/capture.h"
#include "lang/values/class.h"
#include "lang/values/protocols.h"
#include "lang/vm/generator.h"

namespace weft::frontend {
namespace {

using lang::FrameImages;
using lang::RunOutcome;

// A break inside a recursion stands at another call stack each time, and each of those would be traced and kept.
constexpr size_t kMostPlaces = 1000;
constexpr size_t kDeepestPlace = 200;

const Value& strictness() { return modes().raw_fields()[Modes::kStrict]; }

RunOutcome take_steps(FrameImages frames, uint64_t count) {
  uint64_t taken = 0;
  return lang::run_frames(std::move(frames), count, taken);
}

RunOutcome interpret_to_end(FrameImages frames) { return {lang::run_frames(std::move(frames)), {}}; }

bool stands_at_end_of(const FrameImages& frames, const Piece& piece) {
  return std::ranges::equal(frames, piece.exit.frames, {}, &lang::FrameImage::position, &FrameRecipe::position);
}

bool is_idle_twin(const Piece& a, const Piece& b) {
  return !a.computes && !b.computes && a.step_count == b.step_count &&
         std::ranges::equal(a.exit.frames, b.exit.frames, {}, &FrameRecipe::position, &FrameRecipe::position);
}

void keep(Place& place, const std::shared_ptr<Piece>& piece) {
  if (piece->premise) {
    if (place.raising.size() == Place::kPieceLimit) place.raising.pop_back();
    place.raising.insert(place.raising.begin(), piece);
    return;
  }
  if (std::ranges::any_of(place.pieces, [&](const auto& other) { return is_idle_twin(*other, *piece); })) place.idle = piece;
  place.pieces.insert(place.pieces.begin(), piece);
}

void warn(const Break& cause) {
  const std::string text = cause.message("such calls are interpreted from here on");
  std::fputs(fmt::format("{}: warning: {}\n", lang::describe_place(cause.place), text).c_str(), stderr);
}

// A GraphBreakError after an earlier piece drops frames that stand inside `with` blocks. Their modes must not stay in force.
class ModesAtEntry {
 public:
  void note() {
    if (!fields_) std::ranges::copy(modes().raw_fields(), fields_.emplace().begin());
  }
  void restore() const {
    for (uint32_t i = 0; fields_ && i < fields_->size(); ++i) {
      if (!modes().is_counter(i)) modes().raw_fields()[i] = (*fields_)[i];
    }
  }

 private:
  std::optional<std::array<Value, Modes::kBackwardStrict + 1>> fields_;
};

}  // namespace

class Cache::Call {
 public:
  Call(Cache& cache, const Value& backward)
      : cache_(cache), backward_(backward), places_(cache.places_), epoch_(lang::current_epoch += 2) {}

  Value run(lang::FrameImage frame) {
    RunOutcome outcome;
    outcome.suspended.push_back(std::move(frame));
    while (!outcome.suspended.empty()) outcome = advance(std::move(outcome.suspended));
    return std::move(outcome.result);
  }

 private:
  // Null where there is no room for another.
  Place* place_of(const FrameImages& frames) const {
    PlaceKey key;
    for (const lang::FrameImage& frame : frames) {
      key.push_back(frame.slots[0].as<lang::Function>().raw_fields()[lang::Function::kCode].bits());
      key.push_back(uint64_t{frame.position} << 32 | frame.slots.size() << 8 | frame.state);
    }
    if (const auto found = places_->find(key); found != places_->end()) return &found->second;
    const bool has_room = places_->size() < kMostPlaces && frames.size() <= kDeepestPlace;
    return has_room || !strictness().is_none() ? &(*places_)[key] : nullptr;
  }

  static RunOutcome give_up_on_recursion(FrameImages frames) {
    if (watcher != nullptr) {
      watcher->note_fallback("breaks came at too many different call stacks", "move the break out of the recursion",
                             lang::current_user_place());
    }
    return interpret_to_end(std::move(frames));
  }

  // Runs one piece, and the step that it broke at.
  RunOutcome advance(FrameImages frames) {
    Place* known = place_of(frames);
    if (known == nullptr) return give_up_on_recursion(std::move(frames));
    Place& place = *known;
    if (const std::shared_ptr<Piece>* piece = find_piece(place, frames)) return run_piece(*piece, std::move(frames));
    if (std::shared_ptr<Piece> piece = trace_if_needed(place, frames)) return run_piece(std::move(piece), std::move(frames));
    if (place.idle && strictness().is_none()) return interpret_like(place.idle, std::move(frames));
    if (place.obstacle) cache_.statistics.breaks.push_back(std::make_shared<Break>(*place.obstacle));
    const std::optional<Break>& cause = place.obstacle ? place.obstacle : place.overflow;
    if (watcher != nullptr && cause) watcher->note_fallback(cause->reason, cause->hint(), cause->place);
    return interpret_to_end(std::move(frames));
  }

  const std::shared_ptr<Piece>* find_piece(Place& place, const FrameImages& frames) const {
    const Watched watched(Watcher::Phase::Guards);
    for (auto* pieces : {&place.pieces, &place.raising}) {
      const auto fitting = std::ranges::find_if(*pieces, [&](const auto& piece) { return piece->fits(frames, epoch_); });
      if (fitting == pieces->end()) continue;
      std::rotate(pieces->begin(), fitting, fitting + 1);
      return &pieces->front();
    }
    return nullptr;
  }

  std::shared_ptr<Piece> trace_if_needed(Place& place, const FrameImages& frames) {
    try {
      return needs_trace(place, frames) ? trace(place, frames) : nullptr;
    } catch (const lang::Raised&) {
      modes_at_entry_.restore();
      throw;
    }
  }

  bool needs_trace(Place& place, const FrameImages& frames) const {
    if (strictness().is_none() && (place.idle || place.obstacle)) return false;
    if (place.pieces.size() < Place::kPieceLimit) return true;
    if (place.overflow && strictness().is_none()) return false;
    const Break cause(BreakKind::TooManyGraphs, describe_misfit(place, frames), lang::call_depth());
    if (!strictness().is_none()) cause.raise_error(lang::str(strictness()));
    warn(place.overflow.emplace(cause));
    return false;
  }

  // The new piece, with its guards just checked. Null where there can be none.
  std::shared_ptr<Piece> trace(Place& place, const FrameImages& frames) {
    if (!std::exchange(has_traced_, true)) ++cache_.statistics.compiles;
    const Watched watched(Watcher::Phase::Tracing);
    if (watcher != nullptr) note_retrace(place, frames);
    Captured captured = capture(frames, {place.history, cache_.dynamic_, epoch_}, compile_settings.options);
    const std::shared_ptr<Piece> piece = std::move(captured.piece);
    if (!piece) {
      warn(place.obstacle.emplace(std::move(*captured.obstacle)));
      return nullptr;
    }
    // So the first call takes the same way as every later one.
    if (!piece->fits(frames, epoch_)) {
      throw std::logic_error("a new graph fails its own guards: " +
                             describe_failure(piece->guards, frames, epoch_, piece->gathered));
    }
    keep(place, piece);
    return piece;
  }

  // Of the piece that comes nearest to fitting, since that says best what has changed.
  std::string describe_misfit(const Place& place, const FrameImages& frames) const {
    const auto reach = [&](const auto& piece) {
      const size_t passed = piece->guards.first_failure(frames, epoch_, piece->gathered);
      return passed == piece->guards.steps.size() ? SIZE_MAX : passed;
    };
    Piece& nearest = **std::ranges::max_element(place.pieces, {}, reach);
    return describe_failure(nearest.guards, frames, epoch_, nearest.gathered);
  }

  void note_retrace(const Place& place, const FrameImages& frames) const {
    if (place.pieces.empty()) return;
    const std::string failure = describe_misfit(place, frames);
    const auto& breaks = cache_.statistics.breaks;
    breaks.empty() ? watcher->note_retrace(failure, lang::current_user_place())
                   : watcher->note_retrace(failure + ", after this break", breaks.back()->place);
  }

  void note_break(const std::shared_ptr<Piece>& piece) {
    cache_.statistics.breaks.emplace_back(piece, &*piece->ending);
    if (watcher != nullptr) watcher->note_break(*piece->ending);
  }

  // The graph's own time is told apart from that of the exit.
  std::optional<RunOutcome> run_watched(Piece& piece) const {
    const Watched watched(Watcher::Phase::Guards);
    return piece.run(owner_);
  }

  RunOutcome run_piece(std::shared_ptr<Piece> piece, FrameImages frames) {
    if (piece->ending) modes_at_entry_.note();
    if (piece->exit.leaves_tape && owner_.is_none()) owner_ = lang::tuple_of({backward_});
    std::optional<RunOutcome> outcome = run_watched(*piece);
    // The interpreter comes to the failed check by itself, and raises its error with every earlier effect done.
    if (!outcome) {
      if (watcher != nullptr) {
        watcher->note_fallback("a check on a tensor's data failed in the graph", "avoid the error, or test for it outside",
                               lang::current_user_place());
      }
      return interpret_to_end(std::move(frames));
    }
    if (piece->has_tensor_ops) cache_.statistics.pieces.push_back(piece);
    if (!piece->ending) return std::move(*outcome);
    frames.clear();
    return take_breaking_step(piece, std::move(outcome->suspended));
  }

  RunOutcome interpret_like(const std::shared_ptr<Piece>& piece, FrameImages frames) {
    modes_at_entry_.note();
    RunOutcome outcome = take_steps(std::move(frames), piece->step_count);
    if (!piece->ending || !stands_at_end_of(outcome.suspended, *piece)) return outcome;
    return take_breaking_step(piece, std::move(outcome.suspended));
  }

  RunOutcome take_breaking_step(const std::shared_ptr<Piece>& piece, FrameImages frames) {
    const Break& ending = *piece->ending;
    const bool should_raise = ending.kind == BreakKind::Error;
    const Value forbidden_by = strictness();
    if (!should_raise) note_break(piece);
    // An older generator's own frame is a part of the step that advances it.
    RunOutcome outcome =
        ending.kind == BreakKind::OlderIterator ? lang::step_over(std::move(frames)) : take_steps(std::move(frames), 1);
    // What the step dropped must not wait until after the next piece.
    if (!outcome.suspended.empty()) lang::close_abandoned_generators();
    if (!should_raise) return outcome;
    // The step fails only in a trace.
    note_break(piece);
    if (forbidden_by.is_none()) return outcome;
    modes_at_entry_.restore();
    ending.raise_error(lang::str(forbidden_by));
  }

  Cache& cache_;
  const Value& backward_;
  // See TapeNode::kOwner.
  Value owner_;
  // Its own handle, since a reset may come in the middle of a call.
  std::shared_ptr<Places> places_;
  uint64_t epoch_;
  bool has_traced_ = false;
  ModesAtEntry modes_at_entry_;
};

Cache::Cache(std::optional<bool> dynamic, FunctionLabel label)
    : Object(lang::Kind::Opaque, lang::classes.object), dynamic_(dynamic), label_(std::move(label)) {}

Value Cache::call(lang::FrameImage frame, const Value& backward) {
  const Watched watched(label_);
  ++statistics.calls;
  statistics.pieces.clear();
  statistics.breaks.clear();
  if (compile_settings.eager) return lang::run_frames({std::move(frame)});
  if (std::exchange(generation_, current_generation_) != current_generation_) places_ = std::make_shared<Places>();
  return Call(*this, backward).run(std::move(frame));
}

}  // namespace weft::frontend
