// Streams and events, and their part in a capture.
#pragma once

#include <thread>

#include "tests/cuda/doubles/driver/queues.h"

namespace weft::doubles {

struct Capture;

struct Stream {
  Queue& queue;
  bool is_blocking = false;  // whether it and the legacy stream wait for each other
  bool is_legacy = false;
  std::shared_ptr<Capture> capture;
  size_t lane = 0;      // in the capture, whose first stream has lane 0
  Clock captured = {};  // the nodes, by lane, that the next captured one will come after
};

// What one captured call does when its graph is launched, to the queue that then stands for its stream.
struct Node {
  size_t lane = 0;
  std::function<void(Queue&)> replay;
};

struct Capture {
  CUstreamCaptureMode mode;
  std::thread::id thread;
  const Context* context;
  std::vector<Stream*> streams;  // by lane
  std::vector<Node> nodes;
  bool is_spoiled = false;
  bool is_over = false;
};

// The captures that have begun and not ended.
std::vector<std::shared_ptr<Capture>>& open_captures();
// Spoils the capture, as an illegal call does. For WEFT_REQUIRE: it returns false.
bool spoil(Capture& capture);
// For calls that only the relaxed mode allows during a capture, such as allocations.
void require_no_strict_capture();

// Null is the current context's legacy stream.
Stream& stream_of(CUstream handle);
// For work that needs its stream's context to be current.
Stream& usable_stream(CUstream handle);

// Applies `action` to the stream's queue now, or at each launch of the graph that the stream is capturing.
void apply(Stream& stream, std::function<void(Queue&)> action);
void enqueue(Stream& stream, const char* name, StampedIssue issue);
void enqueue_step(Stream& stream, const char* name, const char* counted_as, services::Step step);

}  // namespace weft::doubles
