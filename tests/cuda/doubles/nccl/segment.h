// The memory that a communicator's ranks share. It is an anonymous file, which the unique id names by its maker's descriptor,
// so nothing is left behind however the ranks end.
#pragma once

#include <nccl.h>

#include <array>
#include <atomic>
#include <memory>
#include <span>

namespace weft::doubles::nccl {

inline constexpr int kMostRanks = 16;

// Bytes on their way from one rank to another. It starts as zeros.
class Pipe {
 public:
  // Each moves as much as it can without waiting, and says how much that was.
  size_t put(std::span<const std::byte> bytes);
  size_t take(std::span<std::byte> bytes);
  bool is_empty() const { return taken_ == put_; }

 private:
  static constexpr size_t kBytes = size_t{1} << 20;

  std::atomic<uint64_t> put_;
  std::atomic<uint64_t> taken_;
  std::array<std::byte, kBytes> ring_;
};

struct Member {
  std::atomic<int> process;  // zero until it has joined, and set last
  int gpu;
  int count;  // of ranks, as it was told
  std::atomic<bool> has_left;
};

// Collectives and point-to-point messages are matched separately.
enum class Lane : uint8_t { Collective, Direct };

struct Segment {
  std::array<Member, kMostRanks> members;
  Pipe pipes[2][kMostRanks][kMostRanks];  // by lane, sender and receiver
};

ncclUniqueId make_segment();
// Null if the maker has ended.
std::shared_ptr<Segment> attach_segment(const ncclUniqueId& id);

}  // namespace weft::doubles::nccl
