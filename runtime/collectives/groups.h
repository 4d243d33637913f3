// This process's place among the ranks, and the groups that it knows.
#pragma once

#include <cstdint>
#include <vector>

namespace weft::runtime {

struct Group {
  std::vector<int> ranks;  // of the world
  int place = 0;           // this process's rank within the group, or -1
  uint64_t name = 0;       // the same on every member, as the id need not be

  int size() const { return static_cast<int>(ranks.size()); }
};

// Group 0 is the world, which is this process alone until `set_world`. Throws std::out_of_range for an unknown id.
const Group& find_group(int64_t id);
int group_count();
void set_world(int rank, int size);

// Returns the id. It takes no communication: the k-th group of these ranks on one member is the k-th on each other member.
// Throws std::invalid_argument unless they are distinct ranks of the world.
int32_t add_group(std::vector<int> ranks);

// Counts from the first group again, under new names: a rank may have failed before it made a group that the others have.
void restart_group_names();

// A name that depends on both parts.
uint64_t extend_name(uint64_t name, uint64_t part);

}  // namespace weft::runtime
