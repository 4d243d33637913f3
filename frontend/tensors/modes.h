// The settings under which ops run. They are the fields of one record, so a trace guards and updates them like any other state.
#pragma once

#include <optional>

#include "frontend/tensors/tensor.h"

namespace weft::frontend {

// The standard library sees it as `weft._native._modes`, with each field as an attribute: kGradEnabled is `grad_enabled`.
class Modes final : public lang::FixedRecord<Modes, lang::host_kind(2), 16> {
 public:
  enum Field : uint32_t {
    kGradEnabled,     // a bool
    kInference,       // a bool
    kAutocastCpu,     // a dtype, or None where autocast is off
    kAutocastCuda,    // the same
    kDefaultDevice,   // a device
    kDeviceStack,     // None, or (the default device to restore, the rest of the stack)
    kCurrentGpu,      // an int: the index that "cuda" stands for
    kAllowsTf32,      // a bool
    kDefaultDtype,    // a dtype
    kSeed,            // an int
    kDraws,           // an int: how many random tensors have been drawn since the seed was set
    kSequence,        // an int: how many tape nodes have been made
    kSavedHooks,      // None, or (pack, unpack) for tensors that the tape saves
    kBackwardPass,    // None, or the backward pass that is running
    kStrict,          // in a compiled call, None or the words for what forbids a graph break here
    kBackwardStrict,  // what kStrict becomes for a backward pass, or False where it stays as it is
  };
  using FixedRecord::FixedRecord;

  bool is_counter(uint32_t index) const override { return index == kSeed || index == kDraws || index == kSequence; }
};

Modes& modes();

bool grad_enabled();
Device default_device();
// With an index where it is a GPU, and with none where it is not.
Device resolve(Device device);
DType default_dtype();
// Whether a product of these may round its factors to TF32.
bool allows_tf32(DType dtype, Device device);
std::optional<DType> autocast_dtype(Device device);

// While one lives, ops record no gradient. For an op that computes with other ops and then records a rule of its own.
class WithoutGradients {
 public:
  WithoutGradients();
  ~WithoutGradients();
  WithoutGradients(const WithoutGradients&) = delete;
  WithoutGradients& operator=(const WithoutGradients&) = delete;
};

// While one lives, ops record gradients whatever the mode.
class GradientsOn {
 public:
  GradientsOn();
  ~GradientsOn();
  GradientsOn(const GradientsOn&) = delete;
  GradientsOn& operator=(const GradientsOn&) = delete;
};

// Calls user code from inside an op, free of any WithoutGradients.
Value call_hook(const Value& hook, const Value& argument);

// Dtypes and devices as values of the language. Equal ones are one object.
class DTypeObject final : public lang::Object {
 public:
  DTypeObject(lang::Class* type, DType dtype) : Object(lang::Kind::Opaque, type), dtype(dtype) {}
  const DType dtype;
};

class DeviceObject final : public lang::Object {
 public:
  DeviceObject(lang::Class* type, Device device) : Object(lang::Kind::Opaque, type), device(device) {}
  const Device device;
};

lang::Class* dtype_class();
lang::Class* device_class();
Value dtype_value(DType dtype);
Value device_value(Device device);
std::optional<DType> as_dtype(const Value& value);
// Takes a device, or text such as "cuda:1". Bad text is a RuntimeError.
std::optional<Device> as_device(const Value& value);

}  // namespace weft::frontend
