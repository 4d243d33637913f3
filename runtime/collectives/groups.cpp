#include "runtime/collectives/groups.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <stdexcept>

namespace weft::runtime {
namespace {

std::deque<Group>& groups() {
  static std::deque<Group> known{Group{.ranks = {0}}};
  return known;
}

uint64_t restarts = 0;
ptrdiff_t groups_before_restart = 0;

void check_members(const std::vector<int>& ranks, int world_size) {
  if (ranks.empty()) throw std::invalid_argument("a group needs at least one rank");
  std::vector<bool> seen(world_size);
  for (const int rank : ranks) {
    if (rank < 0 || rank >= world_size) {
      throw std::invalid_argument(fmt::format("a group cannot hold rank {} in a world of {}", rank, world_size));
    }
    if (seen[rank]) throw std::invalid_argument(fmt::format("a group cannot hold rank {} twice", rank));
    seen[rank] = true;
  }
}

}  // namespace

const Group& find_group(int64_t id) {
  if (id < 0 || id >= std::ssize(groups())) throw std::out_of_range(fmt::format("there is no process group {}", id));
  return groups()[id];
}

int group_count() { return static_cast<int>(groups().size()); }

void set_world(int rank, int size) {
  Group& world = groups().front();
  world.ranks.resize(size);
  std::iota(world.ranks.begin(), world.ranks.end(), 0);
  world.place = rank;
}

int32_t add_group(std::vector<int> ranks) {
  const Group& world = find_group(0);
  check_members(ranks, world.size());
  uint64_t name =
      extend_name(restarts, std::ranges::count(groups().begin() + groups_before_restart, groups().end(), ranks, &Group::ranks));
  for (const int rank : ranks) name = extend_name(name, rank);
  const auto found = std::ranges::find(ranks, world.place);
  const int place = found == ranks.end() ? -1 : static_cast<int>(found - ranks.begin());
  groups().push_back({std::move(ranks), place, name});
  return static_cast<int32_t>(groups().size() - 1);
}

void restart_group_names() {
  ++restarts;
  groups_before_restart = std::ssize(groups());
}

// SplitMix64's output function.
uint64_t extend_name(uint64_t name, uint64_t part) {
  uint64_t bits = name + ((part + 1) * 0x9e3779b97f4a7c15);
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

}  // namespace weft::runtime
