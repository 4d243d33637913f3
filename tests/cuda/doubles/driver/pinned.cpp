#include "tests/cuda/doubles/driver/pinned.h"

#include <cstring>
#include <map>

#include "tests/cuda/doubles/driver/memory.h"
#include "tests/cuda/doubles/driver/streams.h"

namespace weft::doubles {
namespace {

using Bytes = std::vector<std::byte>;

struct Transfer {
  std::byte* host;
  Stamp stamp;
  Bytes expected;  // what the host's bytes hold, unless it has changed them
  Bytes data;      // what is being copied; zeros for a download that has not run

  Range range() const { return {address_of(host), address_of(host) + expected.size()}; }
};

using Transfers = std::vector<std::shared_ptr<Transfer>>;

struct Pinned {
  std::map<uint64_t, size_t> sizes;
  // Oldest first.
  Transfers uploads;
  Transfers downloads;
};

Pinned& pinned() { return lasting<Pinned>(); }

// Copies what two stretches of the host's addresses have in common, from a picture of one to a picture of the other.
void copy_overlap(const std::byte* to_host, Bytes& to, const std::byte* from_host, const Bytes& from) {
  const std::byte* begin = std::max(to_host, from_host);
  const std::byte* end = std::min(to_host + to.size(), from_host + from.size());
  if (begin < end) std::memmove(&to[begin - to_host], &from[begin - from_host], end - begin);
}

void insist_untouched(const Transfer& transfer, const char* role) {
  WEFT_INSIST(std::memcmp(transfer.host, transfer.expected.data(), transfer.expected.size()) == 0,
              "the host changed the pinned {} ({} bytes at {}) before it had synchronized with that copy", role,
              transfer.expected.size(), static_cast<void*>(transfer.host));
}

bool overlap(Range a, Range b) { return a.begin < b.end && b.begin < a.end; }

// The double's own writes to pinned memory are not the host's changes, and must not hide any.
void write_host(std::byte* host, const Bytes& bytes) {
  for (const Transfers* transfers : {&pinned().uploads, &pinned().downloads}) {
    for (const auto& transfer : *transfers) {
      if (!overlap(transfer->range(), {address_of(host), address_of(host) + bytes.size()})) continue;
      insist_untouched(*transfer, transfers == &pinned().uploads ? "source of an upload" : "target of a download");
      copy_overlap(transfer->host, transfer->expected, host, bytes);
    }
  }
  std::memcpy(host, bytes.data(), bytes.size());
}

// Copies on two streams can also race over pinned bytes.
void note_access(services::DeviceMemory& memory, const Transfer& transfer, ptx::Access access) {
  static_cast<TrackedMemory&>(memory).touched(address_of(transfer.host), transfer.expected.size(), access);
}

void allocate_pinned(void** host, size_t bytes) {
  stall_if_asked(current_context());
  require_no_strict_capture();
  WEFT_REQUIRE(bytes > 0, CUDA_ERROR_INVALID_VALUE, "the size is 0");
  constexpr size_t kPage = 4096;
  if (posix_memalign(&out(host), kPage, bytes) != 0) throw Refused<CUresult>{CUDA_ERROR_OUT_OF_MEMORY};
  poison({static_cast<std::byte*>(*host), bytes});
  pinned().sizes.emplace(address_of(*host), bytes);
}

}  // namespace

bool is_pinned(const void* host, size_t bytes) {
  const auto after = pinned().sizes.upper_bound(address_of(host));
  if (after == pinned().sizes.begin()) return false;
  const auto [start, size] = *std::prev(after);
  const uint64_t offset = address_of(host) - start;
  WEFT_INSIST(offset >= size || bytes <= size - offset, "{} bytes at offset {} run past the end of {} pinned ones", bytes, offset,
              size);
  return offset < size;
}

services::Step begin_upload(uint64_t to, const void* from, size_t bytes, Stamp stamp) {
  WEFT_INSIST(is_pinned(from, bytes), "the source, {}, is not pinned memory", from);
  auto* host = static_cast<std::byte*>(const_cast<void*>(from));
  const auto upload = std::make_shared<Transfer>(Transfer{host, stamp, {host, host + bytes}, {host, host + bytes}});
  pinned().uploads.push_back(upload);
  return [to, upload, earlier = pinned().downloads](services::DeviceMemory& memory) {
    // The device sees its own downloads before the host does.
    for (const auto& download : earlier) copy_overlap(upload->host, upload->data, download->host, download->data);
    note_access(memory, *upload, ptx::Access::Read);
    std::memcpy(memory.write(to, upload->data.size()), upload->data.data(), upload->data.size());
    return true;
  };
}

services::Step begin_download(void* to, uint64_t from, size_t bytes, Stamp stamp) {
  const auto download = std::make_shared<Transfer>(Transfer{static_cast<std::byte*>(to), stamp, Bytes(bytes), Bytes(bytes)});
  poison(download->expected);
  write_host(download->host, download->expected);
  pinned().downloads.push_back(download);
  return [from, bytes, download](services::DeviceMemory& memory) {
    const std::byte* source = memory.read(from, bytes);
    download->data.assign(source, source + bytes);
    note_access(memory, *download, ptx::Access::Write);
    return true;
  };
}

void settle_transfers(const Clock& host) {
  const auto is_settled = [&](const std::shared_ptr<Transfer>& transfer) { return host.covers(transfer->stamp); };
  for (const auto& upload : pinned().uploads) {
    if (is_settled(upload)) insist_untouched(*upload, "source of an upload");
  }
  std::erase_if(pinned().uploads, is_settled);
  for (const auto& download : pinned().downloads) {
    if (is_settled(download)) write_host(download->host, download->data);
  }
  std::erase_if(pinned().downloads, is_settled);
  // A download that is still under way may land at any moment, over what has just arrived.
  for (const auto& download : pinned().downloads) {
    Bytes litter(download->expected.size());
    poison(litter);
    if (litter != download->expected) write_host(download->host, litter);
  }
}

}  // namespace weft::doubles

using namespace weft::doubles;

CUresult cuMemHostAlloc(void** host, size_t bytes, unsigned int flags) {
  return call(__func__, [&] {
    constexpr unsigned kFlags = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED;
    WEFT_REQUIRE((flags & ~kFlags) == 0, CUDA_ERROR_INVALID_VALUE, "{:#x} holds unknown flags", flags);
    allocate_pinned(host, bytes);
  });
}

CUresult cuMemAllocHost(void** host, size_t bytes) {
  return call(__func__, [&] { allocate_pinned(host, bytes); });
}

CUresult cuMemFreeHost(void* host) {
  return call(__func__, [&] {
    stall_if_asked(current_context());
    require_no_strict_capture();
    const auto found = pinned().sizes.find(address_of(host));
    WEFT_REQUIRE(found != pinned().sizes.end(), CUDA_ERROR_INVALID_VALUE, "{} is not the start of pinned memory", host);
    for (const Transfers* transfers : {&pinned().uploads, &pinned().downloads}) {
      for (const auto& transfer : *transfers) {
        WEFT_INSIST(!overlap(transfer->range(), {found->first, found->first + found->second}),
                    "it frees pinned memory before the host has synchronized with a copy that uses it");
      }
    }
    pinned().sizes.erase(found);
    std::free(host);
  });
}
