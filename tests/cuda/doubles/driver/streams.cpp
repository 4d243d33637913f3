#include "tests/cuda/doubles/driver/streams.h"

namespace weft::doubles {
namespace {

constexpr int kGreatestPriority = -5;

struct Streams {
  Handles<CUstream, Stream> handles;
  std::vector<std::shared_ptr<Stream>> all;  // with the legacy ones, and those that were destroyed
};

std::shared_ptr<Stream> make_stream(bool is_blocking, bool is_legacy) {
  return lasting<Streams>().all.emplace_back(
      std::make_shared<Stream>(Stream{make_queue(current_context()), is_blocking, is_legacy, {}}));
}

Stream& legacy_stream() {
  for (const auto& stream : lasting<Streams>().all) {
    if (stream->is_legacy && stream->queue.context == &current_context()) return *stream;
  }
  return *make_stream(false, true);
}

void order_with_legacy_stream(Stream& stream) {
  if (!stream.is_legacy && !stream.is_blocking) return;
  for (const auto& other : lasting<Streams>().all) {
    if (other->queue.context != stream.queue.context || !(stream.is_legacy ? other->is_blocking : other->is_legacy)) continue;
    WEFT_REQUIRE(!other->capture || spoil(*other->capture), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                 "the legacy stream is used while a blocking stream is capturing");
    stream.queue.clock.join(other->queue.clock);
  }
}

const Clock& clock_for_host(CUstream handle) {
  Stream& stream = stream_of(handle);
  WEFT_REQUIRE(!stream.capture || spoil(*stream.capture), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the stream is capturing");
  order_with_legacy_stream(stream);
  return stream.queue.clock;
}

void create_stream(CUstream* handle, unsigned int flags) {
  WEFT_REQUIRE(flags == CU_STREAM_DEFAULT || flags == CU_STREAM_NON_BLOCKING, CUDA_ERROR_INVALID_VALUE, "unknown flags {}",
               flags);
  out(handle) = lasting<Streams>().handles.add(make_stream(flags == CU_STREAM_DEFAULT, false));
}

}  // namespace

Stream& stream_of(CUstream handle) {
  if (handle == nullptr || handle == CU_STREAM_LEGACY) return legacy_stream();
  Stream* stream = lasting<Streams>().handles.find(handle).get();
  WEFT_REQUIRE(stream != nullptr, CUDA_ERROR_INVALID_HANDLE, "this is not a live stream");
  return *stream;
}

Stream& usable_stream(CUstream handle) {
  services::check_stream(handle, current_context().ordinal);
  return stream_of(handle);
}

void apply(Stream& stream, std::function<void(Queue&)> action) {
  if (!stream.capture) {
    order_with_legacy_stream(stream);
    action(stream.queue);
    return;
  }
  WEFT_REQUIRE(!stream.capture->is_spoiled, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "an earlier call spoiled the capture");
  stream.capture->nodes.push_back({stream.lane, std::move(action)});
}

void enqueue(Stream& stream, const char* name, StampedIssue issue) {
  apply(stream, [name, issue = std::move(issue)](Queue& queue) { submit(queue, name, issue); });
  if (stream.capture) stream.captured.advance(stream.lane);
}

void enqueue_step(Stream& stream, const char* name, const char* counted_as, services::Step step) {
  enqueue(stream, name, [counted_as, step = std::move(step)](Stamp) {
    services::count(counted_as);
    return step;
  });
}

void services::check_stream(CUstream handle, int ordinal) {
  const int owner = stream_of(handle).queue.context->ordinal;
  WEFT_REQUIRE(owner == ordinal, CUDA_ERROR_INVALID_HANDLE, "the stream belongs to GPU {}, not to GPU {}", owner, ordinal);
}

void services::enqueue(CUstream stream, const char* name, Issue issue) {
  doubles::enqueue(stream_of(stream), name, [issue = std::move(issue)](Stamp) { return issue(); });
}

}  // namespace weft::doubles

using namespace weft::doubles;

CUresult cuStreamCreate(CUstream* stream, unsigned int flags) {
  return call(__func__, [&] { create_stream(stream, flags); });
}

// The driver clamps a priority that is out of range.
CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned int flags, int /*priority*/) {
  return call(__func__, [&] { create_stream(stream, flags); });
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return call(__func__, [&] {
    current_context();
    if (least != nullptr) *least = 0;
    if (greatest != nullptr) *greatest = kGreatestPriority;
  });
}

CUresult cuStreamDestroy(CUstream handle) {
  return call(__func__, [&] {
    WEFT_REQUIRE(!stream_of(handle).is_legacy, CUDA_ERROR_INVALID_HANDLE, "the legacy stream cannot be destroyed");
    WEFT_INSIST(!stream_of(handle).capture, "the stream is capturing");
    lasting<Streams>().handles.remove(handle);
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return call(__func__, [&] { synchronize(clock_for_host(stream)); });
}

CUresult cuStreamQuery(CUstream stream) {
  return call(__func__, [&] { return query(clock_for_host(stream)) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY; });
}

CUresult cuCtxSynchronize() {
  return call(__func__, [&] {
    for (const auto& capture : open_captures()) {
      WEFT_REQUIRE(capture->context != &current_context() || spoil(*capture), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                   "one of the context's streams is capturing");
    }
    synchronize(clock_of(current_context()));
  });
}
