// Stream capture, and the graphs that it makes.
#include "tests/cuda/doubles/driver/streams.h"

namespace weft::doubles {
namespace {

struct Graph {
  const Context* context;
  size_t lanes;
  std::vector<Node> nodes;
};

struct Executable {
  Graph graph;
  std::vector<Queue*> side_queues;  // for the lanes after the first
  Clock last_launch;
};

Handles<CUgraph, Graph>& graphs() { return lasting<Handles<CUgraph, Graph>>(); }
Handles<CUgraphExec, Executable>& executables() { return lasting<Handles<CUgraphExec, Executable>>(); }

template <typename Handle, typename Object>
std::shared_ptr<Object> live(const Handles<Handle, Object>& handles, Handle handle) {
  auto object = handles.find(handle);
  WEFT_REQUIRE(object != nullptr, CUDA_ERROR_INVALID_VALUE, "this is not a live graph");
  return object;
}

// Returns whether every stream that it drew in had been joined again.
bool close_capture(const std::shared_ptr<Capture>& capture) {
  const Clock joined = capture->streams.front()->captured;
  bool is_joined = true;
  for (Stream* stream : capture->streams) {
    is_joined = is_joined && joined.covers(stream->captured);
    stream->capture = nullptr;
    stream->lane = 0;
    stream->captured = {};
  }
  capture->is_over = true;
  std::erase(open_captures(), capture);
  return is_joined;
}

void launch(Executable& executable, Queue& queue) {
  queue.clock.join(executable.last_launch);
  for (const Node& node : executable.graph.nodes) node.replay(node.lane == 0 ? queue : *executable.side_queues[node.lane - 1]);
  executable.last_launch = queue.clock;
}

}  // namespace

std::vector<std::shared_ptr<Capture>>& open_captures() { return lasting<std::vector<std::shared_ptr<Capture>>>(); }

bool spoil(Capture& capture) {
  capture.is_spoiled = true;
  return false;
}

void require_no_strict_capture() {
  for (const auto& capture : open_captures()) {
    const bool forbids = capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL ||
                         (capture->mode == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL && capture->thread == std::this_thread::get_id());
    WEFT_REQUIRE(!forbids || spoil(*capture), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "only a relaxed capture allows this call");
  }
}

}  // namespace weft::doubles

using namespace weft::doubles;

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode) {
  return call(__func__, [&] {
    Stream& stream = stream_of(handle);
    WEFT_REQUIRE(static_cast<unsigned>(mode) <= CU_STREAM_CAPTURE_MODE_RELAXED, CUDA_ERROR_INVALID_VALUE, "the mode is unknown");
    WEFT_REQUIRE(!stream.is_legacy, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the legacy stream cannot capture");
    WEFT_REQUIRE(!stream.capture, CUDA_ERROR_ILLEGAL_STATE, "the stream is already capturing");
    stream.capture = std::make_shared<Capture>(Capture{mode, std::this_thread::get_id(), stream.queue.context, {&stream}, {}});
    open_captures().push_back(stream.capture);
  });
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph* graph) {
  return call(__func__, [&] {
    const Stream& stream = stream_of(handle);
    const std::shared_ptr<Capture> capture = stream.capture;
    out(graph) = nullptr;
    WEFT_REQUIRE(capture, CUDA_ERROR_ILLEGAL_STATE, "the stream is not capturing");
    WEFT_REQUIRE(stream.lane == 0 || spoil(*capture), CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, "the capture began on another stream");
    WEFT_REQUIRE(capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture->thread == std::this_thread::get_id(),
                 CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, "the capture began on another thread");
    const bool is_joined = close_capture(capture);
    WEFT_REQUIRE(!capture->is_spoiled, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "an earlier call spoiled the capture");
    WEFT_REQUIRE(is_joined, CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "a forked stream has work that was not joined");
    *graph = graphs().add(std::make_shared<Graph>(Graph{capture->context, capture->streams.size(), std::move(capture->nodes)}));
    services::count("graph_captures");
  });
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus* status) {
  return call(__func__, [&] {
    const Capture* capture = stream_of(handle).capture.get();
    out(status) = CU_STREAM_CAPTURE_STATUS_NONE;
    if (capture != nullptr)
      *status = capture->is_spoiled ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* handle, CUgraph graph, unsigned long long flags) {
  return call(__func__, [&] {
    current_context();
    constexpr unsigned long long kFlags =
        CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH | CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY;
    WEFT_INSIST((flags & ~kFlags) == 0, "the double does not know the flags {:#x}", flags);
    const auto executable = std::make_shared<Executable>(Executable{.graph = *live(graphs(), graph)});
    for (size_t lane = 1; lane < executable->graph.lanes; ++lane) {
      executable->side_queues.push_back(&make_queue(*executable->graph.context));
    }
    out(handle) = executables().add(executable);
  });
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream_handle) {
  return call(__func__, [&] {
    const auto executable = live(executables(), handle);
    services::check_stream(stream_handle, executable->graph.context->ordinal);
    Stream& stream = stream_of(stream_handle);
    WEFT_REQUIRE(!stream.capture || spoil(*stream.capture), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the stream is capturing");
    services::count("graph_launches");
    apply(stream, [&](Queue& queue) { launch(*executable, queue); });
  });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return call(__func__, [&] {
    live(executables(), executable);
    executables().remove(executable);
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return call(__func__, [&] {
    live(graphs(), graph);
    graphs().remove(graph);
  });
}
