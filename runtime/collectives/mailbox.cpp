#include "runtime/collectives/mailbox.h"

#include <algorithm>
#include <cstring>

namespace weft::runtime {
namespace {

constexpr size_t kLongestPlace = 1024;
constexpr size_t kLongestText = 2048;

// Every rank runs the same program, so values travel as they lie in memory.
class Writer {
 public:
  template <class Plain>
  void value(const Plain& plain) {
    bytes.append(reinterpret_cast<const char*>(&plain), sizeof plain);
  }
  template <class List>
  void list(const List& items) {
    value(static_cast<uint32_t>(items.size()));
    for (const auto& item : items) value(item);
  }

  std::string bytes;
};

class Reader {
 public:
  explicit Reader(const char* bytes) : next_(bytes) {}

  template <class Plain>
  void value(Plain& plain) {
    std::memcpy(&plain, next_, sizeof plain);
    next_ += sizeof plain;
  }
  template <class List>
  void list(List& items) {
    uint32_t count = 0;
    value(count);
    items.resize(count);
    for (auto& item : items) value(item);
  }

 private:
  const char* next_;
};

void visit_fields(auto& notice, auto& visitor) {
  visitor.value(notice.kind);
  visitor.value(notice.call.key);
  visitor.value(notice.call.exchange);
  visitor.value(notice.call.dtype);
  visitor.value(notice.call.rank);
  visitor.value(notice.call.tag);
  visitor.value(notice.call.gpu);
  visitor.value(notice.call.avoids_nccl);
  visitor.list(notice.call.sizes);
  visitor.list(notice.call.rows);
  visitor.list(notice.call.place);
  visitor.list(notice.numbers);
  visitor.value(notice.turn);
  visitor.list(notice.text);
}

// The fixed fields and the sizes take far less than a kilobyte, and a rank has at most three numbers.
size_t longest_notice(int world_size) { return 1024 + kLongestPlace + kLongestText + (3 * sizeof(int64_t) * world_size); }

}  // namespace

Mailbox::Mailbox(int rank, int world_size) : rank_(rank), incoming_(longest_notice(world_size), '\0') { listen(); }

void Mailbox::send(const Notice& notice, std::span<const int> ranks) {
  Notice signed_notice = notice;
  signed_notice.call.rank = rank_;
  std::string& place = signed_notice.call.place;
  if (place.size() > kLongestPlace) place.erase(0, place.find('/', place.size() - kLongestPlace));
  if (notice.text.size() > kLongestText) signed_notice.text.resize(std::min(notice.text.rfind(' ', kLongestText), kLongestText));
  Writer writer;
  visit_fields(signed_notice, writer);
  Outgoing& outgoing = outgoing_.emplace_back(Outgoing{.bytes = std::move(writer.bytes)});
  for (const int rank : ranks) {
    if (rank == rank_) continue;
    mpi().isend(outgoing.bytes.data(), static_cast<int>(outgoing.bytes.size()), mpi().byte, rank, kNoticeTag, mpi().world,
                &outgoing.requests.emplace_back());
  }
}

std::optional<Notice> Mailbox::receive() {
  forget_sent();
  if (!mpi().is_complete(listening_)) return std::nullopt;
  Notice notice;
  Reader reader(incoming_.data());
  visit_fields(notice, reader);
  listen();
  return notice;
}

void Mailbox::close() {
  mpi().cancel(&listening_);
  mpi().wait(&listening_, MPI_STATUS_IGNORE);
}

void Mailbox::listen() {
  mpi().irecv(incoming_.data(), static_cast<int>(incoming_.size()), mpi().byte, MPI_ANY_SOURCE, kNoticeTag, mpi().world,
              &listening_);
}

void Mailbox::forget_sent() {
  const auto is_complete = [](MPI_Request& request) { return mpi().is_complete(request); };
  while (!outgoing_.empty() && std::ranges::all_of(outgoing_.front().requests, is_complete)) outgoing_.pop_front();
}

}  // namespace weft::runtime
