// The names of the results that the double can give.
#include <cuda.h>

namespace {

struct Description {
  CUresult result;
  const char* name;
  const char* text;
};

#define WEFT_DESCRIBED(result, text) {result, #result, text}

constexpr Description kDescriptions[] = {
    WEFT_DESCRIBED(CUDA_SUCCESS, "no error"),
    WEFT_DESCRIBED(CUDA_ERROR_INVALID_VALUE, "an argument is wrong"),
    WEFT_DESCRIBED(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
    WEFT_DESCRIBED(CUDA_ERROR_NOT_INITIALIZED, "the driver is not initialized"),
    WEFT_DESCRIBED(CUDA_ERROR_NO_DEVICE, "there is no device"),
    WEFT_DESCRIBED(CUDA_ERROR_INVALID_DEVICE, "there is no such device"),
    WEFT_DESCRIBED(CUDA_ERROR_INVALID_IMAGE, "the image cannot be read"),
    WEFT_DESCRIBED(CUDA_ERROR_INVALID_CONTEXT, "the context is wrong"),
    WEFT_DESCRIBED(CUDA_ERROR_NO_BINARY_FOR_GPU, "the image is for another architecture"),
    WEFT_DESCRIBED(CUDA_ERROR_INVALID_HANDLE, "a handle is wrong"),
    WEFT_DESCRIBED(CUDA_ERROR_ILLEGAL_STATE, "the call does not fit the object's state"),
    WEFT_DESCRIBED(CUDA_ERROR_NOT_FOUND, "there is no such name"),
    WEFT_DESCRIBED(CUDA_ERROR_NOT_READY, "the work is not done yet"),
    WEFT_DESCRIBED(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "the launch needs more than a block can have"),
    WEFT_DESCRIBED(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context is destroyed"),
    WEFT_DESCRIBED(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the call is not allowed during a capture"),
    WEFT_DESCRIBED(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "an earlier error spoiled the capture"),
    WEFT_DESCRIBED(CUDA_ERROR_STREAM_CAPTURE_MERGE, "the call would merge two captures"),
    WEFT_DESCRIBED(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, "the capture began on another stream"),
    WEFT_DESCRIBED(CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "a forked stream was not joined"),
    WEFT_DESCRIBED(CUDA_ERROR_STREAM_CAPTURE_ISOLATION, "a dependency would cross the capture's edge"),
    WEFT_DESCRIBED(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "the legacy stream would depend on a capture"),
    WEFT_DESCRIBED(CUDA_ERROR_CAPTURED_EVENT, "the event was last recorded in a capture"),
    WEFT_DESCRIBED(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, "the capture began on another thread"),
    WEFT_DESCRIBED(CUDA_ERROR_UNKNOWN, "unknown error"),
};

CUresult describe(CUresult result, const char* Description::* part, const char** text) {
  if (text == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *text = nullptr;
  for (const Description& description : kDescriptions) {
    if (description.result == result) *text = description.*part;
  }
  return *text != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

CUresult cuGetErrorName(CUresult result, const char** name) { return describe(result, &Description::name, name); }

CUresult cuGetErrorString(CUresult result, const char** text) { return describe(result, &Description::text, text); }
