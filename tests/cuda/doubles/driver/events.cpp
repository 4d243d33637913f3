// An event is the clock that its stream had when it was last recorded.
#include "tests/cuda/doubles/driver/streams.h"

using namespace weft::doubles;

namespace {

struct Event {
  const Context* context;
  std::shared_ptr<Clock> clock = std::make_shared<Clock>();  // a captured record fills it in at each launch
  std::shared_ptr<Capture> capture = nullptr;                // if it was last recorded in one
  Clock captured = {};
};

Handles<CUevent, Event>& events() { return lasting<Handles<CUevent, Event>>(); }

Event& event_of(CUevent handle) {
  Event* event = events().find(handle).get();
  WEFT_REQUIRE(event != nullptr, CUDA_ERROR_INVALID_HANDLE, "this is not a live event");
  return *event;
}

const Clock& clock_for_host(CUevent handle) {
  const Event& event = event_of(handle);
  WEFT_REQUIRE(!event.capture || spoil(*event.capture), CUDA_ERROR_CAPTURED_EVENT, "the event was last recorded in a capture");
  require_no_strict_capture();
  return *event.clock;
}

// Waiting for a captured event draws a stream into the capture.
void join_capture(Stream& stream, const Event& event) {
  WEFT_REQUIRE(!event.capture->is_over, CUDA_ERROR_INVALID_VALUE, "the event was last recorded in a capture that has ended");
  WEFT_REQUIRE(!stream.is_legacy || spoil(*event.capture), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
               "the legacy stream cannot capture");
  if (!stream.capture) {
    stream.capture = event.capture;
    stream.lane = stream.capture->streams.size();
    stream.capture->streams.push_back(&stream);
  }
  WEFT_REQUIRE(stream.capture == event.capture || spoil(*stream.capture), CUDA_ERROR_STREAM_CAPTURE_MERGE,
               "the event belongs to another capture");
  stream.captured.join(event.captured);
}

}  // namespace

CUresult cuEventCreate(CUevent* event, unsigned int flags) {
  return call(__func__, [&] {
    constexpr unsigned kFlags = CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS;
    WEFT_REQUIRE((flags & ~kFlags) == 0, CUDA_ERROR_INVALID_VALUE, "{:#x} holds unknown flags", flags);
    WEFT_REQUIRE((flags & CU_EVENT_INTERPROCESS) == 0 || (flags & CU_EVENT_DISABLE_TIMING) != 0, CUDA_ERROR_INVALID_VALUE,
                 "an interprocess event cannot keep time");
    out(event) = events().add(std::make_shared<Event>(Event{&current_context()}));
  });
}

CUresult cuEventDestroy(CUevent event) {
  return call(__func__, [&] {
    event_of(event);
    events().remove(event);
  });
}

CUresult cuEventRecord(CUevent event_handle, CUstream stream_handle) {
  return call(__func__, [&] {
    Event& event = event_of(event_handle);
    services::check_stream(stream_handle, event.context->ordinal);
    Stream& stream = stream_of(stream_handle);
    const auto clock = std::make_shared<Clock>();
    apply(stream, [clock](Queue& queue) {
      *clock = queue.clock;
      clock->join(host_clock());
    });
    event = {event.context, clock, stream.capture, stream.captured};
  });
}

CUresult cuStreamWaitEvent(CUstream stream_handle, CUevent event_handle, unsigned int flags) {
  return call(__func__, [&] {
    WEFT_INSIST(flags == CU_EVENT_WAIT_DEFAULT, "the double does not know the flags {}", flags);
    Stream& stream = stream_of(stream_handle);
    const Event& event = event_of(event_handle);
    WEFT_REQUIRE(event.capture || !stream.capture || spoil(*stream.capture), CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
                 "a capturing stream waits for an event from outside the capture");
    if (event.capture) join_capture(stream, event);
    services::count("event_waits");
    apply(stream, [clock = event.clock](Queue& queue) { queue.clock.join(*clock); });
  });
}

CUresult cuEventSynchronize(CUevent event) {
  return call(__func__, [&] { synchronize(clock_for_host(event)); });
}

CUresult cuEventQuery(CUevent event) {
  return call(__func__, [&] { return query(clock_for_host(event)) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY; });
}
