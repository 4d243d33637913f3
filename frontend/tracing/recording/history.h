// What the earlier traces at one place have seen, so that a number becomes a run-time value at its first change.
#pragma once

#include <bit>
#include <cstdint>
#include <unordered_map>

namespace weft::frontend {

// A hash of the way to a value, which is the same in every trace. A collision can only make a number symbolic early.
class PathName {
 public:
  PathName operator/(uint64_t part) const {
    PathName longer;
    longer.hash_ = (std::rotl(hash_, 23) ^ (part + 1)) * 0x9E3779B97F4A7C15;
    return longer;
  }
  uint64_t hash() const { return hash_; }

 private:
  uint64_t hash_ = 0;
};

class History {
 public:
  // Notes this sighting too.
  bool has_varied(PathName name, uint64_t bits) {
    Sighting& first = sightings_.try_emplace(name.hash(), Sighting{bits}).first->second;
    return first.varies |= first.bits != bits;
  }
  void mark_varying(PathName name) { sightings_[name.hash()].varies = true; }

 private:
  struct Sighting {
    uint64_t bits = 0;
    bool varies = false;
  };

  std::unordered_map<uint64_t, Sighting> sightings_;
};

}  // namespace weft::frontend
