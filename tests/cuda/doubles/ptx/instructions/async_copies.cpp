// cp.async. The data arrives when its thread waits for it, and until then no thread may touch its destination.
#include "tests/cuda/doubles/ptx/execution/addressing.h"
#include "tests/cuda/doubles/ptx/instructions/families.h"
#include "tests/cuda/doubles/ptx/instructions/lanewise.h"

namespace weft::ptx {
namespace {

// The operands are the source, the destination, the size, and how much of it comes from the source.
void start_copy(Warp& warp, const Instruction& instruction) {
  const uint64_t* sources = warp.lanes<uint64_t>(instruction.operands[0]);
  const uint32_t* destinations = warp.lanes<uint32_t>(instruction.operands[1]);
  const uint32_t bytes = *warp.lanes<uint32_t>(instruction.operands[2]);
  const uint32_t* source_bytes = warp.lanes<uint32_t>(instruction.operands[3]);
  std::byte* places[kLanes];
  warp.block->shared->locate(warp, warp.active, destinations, 0, bytes, Use::StartCopy, places);
  for_each_lane(warp.active, [&](int lane) {
    const uint32_t count = source_bytes[lane];
    if (count > bytes) warp.fail(lane, "the source's size is greater than the copy's");
    PendingCopy copy{
        {}, destinations[lane], warp.committed_groups[lane], static_cast<uint8_t>(bytes), static_cast<uint8_t>(lane)};
    if (count != 0)
      std::memcpy(copy.data.data(), locate_global_read(warp, lane, sources[lane] + instruction.offset, count, bytes), count);
    warp.copies.push_back(copy);
  });
}

void commit_group(Warp& warp, const Instruction&) {
  for_each_lane(warp.active, [&](int lane) { ++warp.committed_groups[lane]; });
}

// Leaves the newest `offset` groups, and what is not yet in a group.
void wait_for_groups(Warp& warp, const Instruction& instruction) {
  std::erase_if(warp.copies, [&](const PendingCopy& copy) {
    if ((warp.active >> copy.lane & 1) == 0 || warp.committed_groups[copy.lane] - copy.group <= instruction.offset) return false;
    std::memcpy(warp.block->shared->locate(warp, copy.lane, copy.address, copy.bytes, Use::FinishCopy), copy.data.data(),
                copy.bytes);
    return true;
  });
}

}  // namespace

void decode_async_copy(Statement& s) {
  if (!s.take("async")) s.reject();
  const std::optional<int> control = s.take_one_of({"commit_group", "wait_group", "wait_all"});
  if (control == 0 || control == 2) s.emit(commit_group, {}, {});
  if (control == 1 || control == 2)
    s.emit(wait_for_groups, {}, {}).offset = control == 1 ? static_cast<int64_t>(s.term(0).literal.bits) : 0;
  if (control) return;

  if (s.take_space() != Space::Shared || s.take_space() != Space::Global) s.reject();
  ignore_memory_hints(s);
  const Term& size = s.term(2);
  Term source_size = s.terms.back();
  if (source_size.is_predicate) {
    source_size = s.temporary();
    map(s, [](bool ignores, uint32_t bytes) { return ignores ? 0 : bytes; }, {source_size, s.terms.back(), size});
  }
  const Term destination = s.temporary();
  map(s, [](uint32_t a, uint32_t b) { return a + b; }, {destination, s.term(0), Term::number(s.term(0).offset)});
  const auto bytes = static_cast<int>(size.literal.bits);
  s.builder.program.shared_grain = std::min(s.builder.program.shared_grain, bytes);
  s.emit_access(start_copy, {}, s.term(1), Space::Global, bytes,
                {destination.operand, s.source(size, {}), s.source(source_size, {})});
}

}  // namespace weft::ptx
