#include "tests/cuda/doubles/ptx/decoding/placement.h"

#include <algorithm>

namespace weft::ptx {
namespace {

struct Life {
  int first = -1;
  int last = -1;
  bool starts_with_write = false;
};

template <typename Visit>
void for_each_register(Instruction& instruction, Visit visit) {
  const bool always_runs = instruction.guard == kNoOperand;
  if (!always_runs) visit(instruction.guard, false);
  // Sources first.
  for (int i = instruction.operand_count - 1; i >= 0; --i) {
    if (is_register(instruction.operands[i])) visit(instruction.operands[i], always_runs && i < instruction.destinations);
  }
}

std::vector<Life> find_lives(Program& program, size_t registers) {
  const int length = static_cast<int>(program.code.size());
  std::vector<Life> lives(registers);
  for (const SpecialRegister& special : program.specials) lives[special.operand / 2] = {0, 0};
  std::vector<int> labels_so_far(length);
  std::vector<int> loop_end(length);
  for (int at = 0; at < length; ++at) {
    Instruction& instruction = program.code[at];
    for_each_register(instruction, [&](Operand operand, bool is_written) {
      Life& life = lives[operand / 2];
      if (life.first < 0) life = {at, at, is_written};
      life.last = at;
    });
    if (instruction.flow != Flow::Branch) continue;
    labels_so_far[instruction.offset] = 1;
    loop_end[instruction.offset] = at;
  }
  for (int at = 1; at < length; ++at) labels_so_far[at] += labels_so_far[at - 1];

  // Loops that overlap count as one.
  std::vector<Life> loop_around(length);
  for (int start = 0, end = 0; start < length; start = ++end) {
    for (int at = start; at <= end; ++at) end = std::max(end, loop_end[at]);
    std::fill(loop_around.begin() + start, loop_around.begin() + end + 1, Life{start, end});
  }
  for (Life& life : lives) {
    if (life.first < 0 || (life.starts_with_write && labels_so_far[life.first] == labels_so_far[life.last])) continue;
    life = {loop_around[life.first].first, loop_around[life.last].last};
  }
  return lives;
}

}  // namespace

void place_registers(Program& program, const std::vector<bool>& is_wide) {
  const std::vector<Life> lives = find_lives(program, is_wide.size());
  std::vector<std::pair<int, size_t>> events;  // a life starts at an even time, and ends at an odd one
  for (size_t number = 0; number < lives.size(); ++number) {
    if (lives[number].first < 0) continue;
    events.emplace_back(2 * lives[number].first, number);
    events.emplace_back(2 * lives[number].last + 1, number);
  }
  std::sort(events.begin(), events.end());

  // The two widths never share, because lanes that have diverged would overwrite each other.
  std::array<std::vector<Operand>, 2> unused;
  std::vector<Operand> places(lives.size());
  for (const auto& [time, number] : events) {
    std::vector<Operand>& pool = unused[is_wide[number]];
    if (time % 2 == 1) {
      pool.push_back(places[number]);
    } else if (pool.empty()) {
      places[number] = program.register_rows * sizeof(Row);
      program.register_rows += is_wide[number] ? 2 : 1;
    } else {
      places[number] = pool.back();
      pool.pop_back();
    }
  }
  for (SpecialRegister& special : program.specials) special.operand = places[special.operand / 2];
  for (Instruction& instruction : program.code) {
    for_each_register(instruction, [&](Operand& operand, bool) { operand = places[operand / 2]; });
  }
}

}  // namespace weft::ptx
