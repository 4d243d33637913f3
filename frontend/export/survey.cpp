// What one entry writes changes how all must be traced. So they are traced in rounds, until a round finds nothing new.
#include "frontend/export/survey.h"

#include <algorithm>

#include "frontend/export/sizes.h"
#include "frontend/tensors/modes.h"

namespace weft::frontend {
namespace {

constexpr size_t kPhaseLimit = 16;
// For one entry in one phase.
constexpr size_t kTraceLimit = 12;

[[noreturn]] void refuse(lang::SourcePlace place, const std::string& message) {
  raise_at(place, lang::error_class(lang::Error::RuntimeError), message);
}

class Round {
 public:
  Round(std::span<const Export> entries, Survey& survey) : entries_(entries), survey_(survey), errors_(entries.size()) {
    survey.paths = {};
    survey.traces.clear();
    survey.phases = {survey.shape.first_phase()};
  }

  // False where the state's shape has changed.
  bool run() {
    for (size_t phase = 0; phase < survey_.phases.size(); ++phase) {
      for (size_t entry = 0; entry < entries_.size(); ++entry) {
        if (!trace(entry, Phase(survey_.phases[phase]))) return false;
      }
    }
    for (size_t entry = 0; entry < entries_.size(); ++entry) {
      const auto is_of_entry = [&](const auto& traced) { return traced->entry == &entries_[entry]; };
      if (std::ranges::none_of(survey_.traces, is_of_entry)) throw lang::Raised{errors_[entry]};
    }
    return true;
  }

 private:
  bool trace(size_t entry, const Phase& phase) {
    std::unique_ptr<TracedEntry> traced;
    try {
      traced = trace_entry(entries_[entry], example_sizes(entries_[entry]), survey_.shape, phase, survey_.paths);
    } catch (const lang::Raised& raised) {
      // An entry that applies gradients may fail where there are none, and be right in another phase.
      if (raised.exception->type() == graph_break_error() || !raised.is(lang::Error::Exception)) throw;
      if (!errors_[entry]) errors_[entry] = raised.exception;
      return true;
    }
    if (survey_.shape.provide_for(traced->changes.needs)) return false;
    if (std::ranges::count(survey_.phases, traced->changes.next_phase) == 0) survey_.phases.push_back(traced->changes.next_phase);
    if (survey_.phases.size() > kPhaseLimit) {
      refuse(survey_.shape.gradients.back().place,
             fmt::format(
                 "the entries set and clear gradients in more than {} combinations\n  hint: use zero_grad(set_to_none=False)",
                 kPhaseLimit));
    }
    survey_.traces.push_back(std::move(traced));
    return trace_other_sizes(*survey_.traces.back());
  }

  // A library cannot trace again, so sizes that the first trace does not serve are tried now. The entry may well refuse them.
  bool trace_other_sizes(const TracedEntry& first) {
    std::vector<const TracedEntry*> known{&first};
    for (const ArgumentSizes& sizes : list_other_sizes(first)) {
      if (known.size() == kTraceLimit) break;
      if (std::ranges::any_of(known, [&](const TracedEntry* traced) { return serves(*traced, sizes); })) continue;
      std::unique_ptr<TracedEntry> other;
      try {
        other = trace_entry(*first.entry, sizes, survey_.shape, first.phase, survey_.paths);
      } catch (const lang::Raised& raised) {
        if (!raised.is(lang::Error::Exception)) throw;
      }
      if (!other || !can_stand_beside(*other, first)) continue;
      if (survey_.shape.provide_for(other->changes.needs)) return false;
      known.push_back(survey_.traces.emplace_back(std::move(other)).get());
    }
    return true;
  }

  static bool can_stand_beside(const TracedEntry& other, const TracedEntry& first) {
    const Changes& changes = other.changes;
    return changes.needs.numbers.empty() && changes.needs.copies.empty() && changes.needs.gradients.empty() &&
           changes.faults.size() <= first.changes.faults.size() && changes.next_phase == first.changes.next_phase &&
           has_same_interface(other, first);
  }

  std::span<const Export> entries_;
  Survey& survey_;
  std::vector<Ref<lang::Exception>> errors_;
};

void check_structure(Survey& survey) {
  for (const auto& traced : survey.traces) {
    for (const auto& [location, place, cause, is_certain] : traced->changes.faults) {
      if (!is_certain && !survey.paths.is_read(location)) continue;
      const std::string name =
          location.holder.get() == &modes() ? "a mode, such as that of gradients," : survey.paths.name_of(location);
      refuse(place != 0 ? place : traced->entry->place,
             fmt::format("a library's state has a fixed structure, but in {}, {} {}", traced->entry->name,
                         name.empty() ? "the table of globals" : name, cause));
    }
  }
}

// A copy means the same as a second reference only while neither side is changed in place.
class SharingCheck {
 public:
  explicit SharingCheck(const Survey& survey) : survey_(survey) {
    for (const auto& traced : survey.traces) {
      for (const Ref<lang::Object>& object : traced->changes.edited) edited_.insert(object.get());
      for (const TracedEntry::Input& input : traced->inputs) {
        if (input.is_edited) edited_.insert(input.storage.get());
        if (input.is_read || input.is_edited) used_.insert(input.storage.get());
      }
    }
  }

  // `replaced` are the sources that lose their own location at the same time.
  void check(const std::vector<Sharing>& sharings, const std::unordered_set<const lang::Object*>& replaced) const {
    for (const Sharing& sharing : sharings) {
      if (!replaced.contains(sharing.source.get())) check_pair(*sharing.copy, *sharing.source, sharing.place);
      for (const Sharing& other : std::span(sharings.data(), &sharing)) {
        const bool overlaps = other.source == sharing.source && other.begin < sharing.end && sharing.begin < other.end;
        if (overlaps) check_pair(*sharing.copy, *other.copy, sharing.place);
      }
    }
  }

 private:
  bool is_used(const lang::Object& object) const {
    return object.kind() == Storage::kKind ? used_.contains(&object) : survey_.paths.is_reached(object);
  }

  void check_pair(const lang::Object& a, const lang::Object& b, lang::SourcePlace place) const {
    if ((edited_.contains(&a) && is_used(b)) || (edited_.contains(&b) && is_used(a))) {
      refuse(place,
             "a library's state has a fixed structure, but this changes which of its parts share memory, and an entry "
             "writes one of those in place\n  hint: give each its own copy, as with clone()");
    }
  }

  const Survey& survey_;
  std::unordered_set<const lang::Object*> edited_;
  std::unordered_set<const lang::Object*> used_;
};

void check_sharing(const Survey& survey) {
  const SharingCheck sharing(survey);
  sharing.check(survey.shape.sharings, {});
  for (const auto& traced : survey.traces) {
    // An argument is the caller's again once the call is over.
    std::unordered_set<const lang::Object*> gone = traced->changes.replaced;
    for (const Tensor& argument : traced->arguments) gone.insert(argument.geometry().storage.get());
    sharing.check(traced->changes.sharings, gone);
  }
}

}  // namespace

Survey survey_entries(std::span<const Export> entries) {
  Survey survey;
  while (!Round(entries, survey).run()) continue;
  check_structure(survey);
  check_sharing(survey);
  return survey;
}

}  // namespace weft::frontend
