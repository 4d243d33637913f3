#include "runtime/collectives/reports.h"

namespace weft::runtime {
namespace {

// The highest that every transport has, far above those of the data.
constexpr int kQuestionTag = (1 << 23) - 1;
// The size comes first, and then the text.
constexpr int kAnswerTag = kQuestionTag - 1;

}  // namespace

void Reports::answer() {
  if (!write) return;
  if (listening_ == nullptr)
    mpi().irecv(&asker_, sizeof asker_, mpi().byte, MPI_ANY_SOURCE, kQuestionTag, mpi().world, &listening_);
  if (!mpi().is_complete(listening_)) return;
  listening_ = nullptr;
  if (text_.empty()) text_ = write();
  size_ = text_.size();
  send(&size_, sizeof size_, asker_, kAnswerTag);
  send(text_.data(), text_.size(), asker_, kAnswerTag);
}

void Reports::gather(const std::function<void()>& drive, Clock::time_point deadline) {
  if (!write) return;
  const int world_size = static_cast<int>(incoming_.size());
  for (int rank = 0; rank < world_size; ++rank) {
    Incoming& incoming = incoming_[rank];
    // A failure may come after an orderly end has begun.
    if (rank == rank_ || incoming.request != nullptr) continue;
    send(&rank_, sizeof rank_, rank, kQuestionTag);
    mpi().irecv(&incoming.size, sizeof incoming.size, mpi().byte, rank, kAnswerTag, mpi().world, &incoming.request);
  }
  incoming_[rank_] = {.text = write(), .has_text = true};
  for (int missing = world_size; missing > 0; drive()) {
    missing = 0;
    for (int rank = 0; rank < world_size; ++rank) missing += receive(rank) ? 0 : 1;
    if (Clock::now() > deadline) break;
  }
  gathered.clear();
  for (const Incoming& incoming : incoming_) {
    if (incoming.has_text) gathered.push_back(incoming.text);
  }
}

void Reports::close() {
  for (MPI_Request& request : sends_) mpi().wait(&request, MPI_STATUS_IGNORE);
  if (listening_ == nullptr) return;
  mpi().cancel(&listening_);
  mpi().wait(&listening_, MPI_STATUS_IGNORE);
}

// Whether that rank's text is here.
bool Reports::receive(int rank) {
  Incoming& incoming = incoming_[rank];
  if (incoming.has_text || !mpi().is_complete(incoming.request)) return incoming.has_text;
  if (incoming.has_size) return incoming.has_text = true;
  incoming.has_size = true;
  incoming.text.resize(incoming.size);
  mpi().irecv(incoming.text.data(), static_cast<int>(incoming.size), mpi().byte, rank, kAnswerTag, mpi().world,
              &incoming.request);
  return false;
}

void Reports::send(const void* bytes, size_t count, int rank, int tag) {
  mpi().isend(bytes, static_cast<int>(count), mpi().byte, rank, tag, mpi().world, &sends_.emplace_back());
}

}  // namespace weft::runtime
