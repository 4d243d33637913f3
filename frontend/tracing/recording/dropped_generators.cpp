#include "frontend/tracing/recording/dropped_generators.h"

#include <algorithm>
#include <unordered_set>

#include "lang/vm/generator.h"

namespace weft::frontend {
namespace {

using Records = std::unordered_set<lang::Record*>;

// Iterators such as `enumerate` hold generators, and generators hold each other.
void gather_iterators(const lang::Value& value, Records& found) {
  if (!value.is_object()) return;
  if (const lang::Kind kind = value.object()->kind(); kind != lang::Kind::Iterator && kind != lang::Kind::Generator) return;
  auto* record = static_cast<lang::Record*>(value.object());
  if (!found.insert(record).second) return;
  for (const lang::Value& field : record->raw_fields()) gather_iterators(field, found);
}

Records iterators_in(const lang::FrameImages& frames) {
  Records found;
  for (const lang::FrameImage& frame : frames) {
    for (const lang::Value& slot : frame.slots) gather_iterators(slot, found);
  }
  return found;
}

}  // namespace

bool drops_generator(const lang::FrameImages& before, const lang::RunOutcome& after, uint64_t call_epoch) {
  Records kept = iterators_in(after.suspended);
  gather_iterators(after.result, kept);
  return std::ranges::any_of(iterators_in(before), [&](lang::Record* record) {
    return record->kind() == lang::Kind::Generator && record->birth() >= call_epoch && !kept.contains(record) &&
           static_cast<lang::Generator*>(record)->needs_closing();
  });
}

}  // namespace weft::frontend
