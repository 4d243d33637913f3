#include "frontend/tensors/modes.h"

#include <charconv>
#include <map>

#include "lang/values/class.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"

namespace weft::frontend {
namespace {

int gradients_suspended = 0;
int gradients_forced = 0;

// For objects that the process keeps to its end. They count as older than any trace, even one that asks for them first.
template <class T, class... Parameters>
T* make_permanent(Parameters... parameters) {
  const uint64_t epoch = std::exchange(lang::current_epoch, 0);
  T* object = new T(parameters...);
  lang::current_epoch = epoch;
  object->retain();
  return object;
}

Modes* make_modes() {
  auto* made = make_permanent<Modes>(lang::define_class("Modes", "weft"));
  const std::span<Value> fields = made->raw_fields();
  fields[Modes::kGradEnabled] = true;
  fields[Modes::kInference] = false;
  fields[Modes::kDefaultDevice] = device_value({});
  fields[Modes::kDefaultDtype] = dtype_value(DType::Float32);
  fields[Modes::kCurrentGpu] = 0;
  fields[Modes::kAllowsTf32] = false;
  fields[Modes::kSeed] = 0;
  fields[Modes::kDraws] = 0;
  fields[Modes::kSequence] = 0;
  fields[Modes::kBackwardStrict] = false;
  return made;
}

Device parse_device(const std::string& text) {
  static const std::map<std::string_view, DeviceType> kTypes{
      {"cpu", DeviceType::Cpu}, {"cuda", DeviceType::Cuda}, {"meta", DeviceType::Meta}};
  const size_t colon = text.find(':');
  const auto type = kTypes.find(std::string_view(text).substr(0, colon));
  if (type == kTypes.end()) lang::raise(lang::Error::RuntimeError, "Expected a device type of cpu, cuda or meta, not '{}'", text);
  Device device{type->second};
  if (colon == std::string::npos) return device;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + colon + 1, end, device.index);
  if (error != std::errc() || stop != end || device.index < 0) {
    lang::raise(lang::Error::RuntimeError, "Invalid device string: '{}'", text);
  }
  return device;
}

}  // namespace

Modes& modes() {
  static Modes* const instance = make_modes();
  return *instance;
}

bool grad_enabled() { return gradients_forced > 0 || (gradients_suspended == 0 && modes().get(Modes::kGradEnabled).as_bool()); }

Device default_device() { return modes().get(Modes::kDefaultDevice).as<DeviceObject>().device; }

Device resolve(Device device) {
  if (device.type != DeviceType::Cuda) return {device.type};
  if (device.index < 0) device.index = static_cast<int8_t>(lang::to_int(modes().get(Modes::kCurrentGpu)));
  return device;
}

DType default_dtype() { return modes().get(Modes::kDefaultDtype).as<DTypeObject>().dtype; }

bool allows_tf32(DType dtype, Device device) {
  return device.type == DeviceType::Cuda && dtype == DType::Float32 && modes().get(Modes::kAllowsTf32).as_bool();
}

std::optional<DType> autocast_dtype(Device device) {
  if (device.type == DeviceType::Meta) return std::nullopt;
  return as_dtype(modes().get(device.type == DeviceType::Cpu ? Modes::kAutocastCpu : Modes::kAutocastCuda));
}

WithoutGradients::WithoutGradients() { ++gradients_suspended; }
WithoutGradients::~WithoutGradients() { --gradients_suspended; }

GradientsOn::GradientsOn() { ++gradients_forced; }
GradientsOn::~GradientsOn() { --gradients_forced; }

Value call_hook(const Value& hook, const Value& argument) {
  struct Resume {
    int outer = std::exchange(gradients_suspended, 0);
    ~Resume() { gradients_suspended = outer; }
  } const resume;
  return lang::call(hook, {argument});
}

lang::Class* dtype_class() {
  static lang::Class* const type = lang::define_class("dtype", "torch");
  return type;
}

lang::Class* device_class() {
  static lang::Class* const type = lang::define_class("device", "torch");
  return type;
}

Value dtype_value(DType dtype) {
  static std::array<DTypeObject*, runtime::kDTypes.size()> objects{};
  DTypeObject*& object = objects[static_cast<size_t>(dtype)];
  if (object == nullptr) object = make_permanent<DTypeObject>(dtype_class(), dtype);
  return object;
}

Value device_value(Device device) {
  static std::map<std::pair<DeviceType, int>, DeviceObject*> objects;
  DeviceObject*& object = objects[{device.type, device.index}];
  if (object == nullptr) object = make_permanent<DeviceObject>(device_class(), device);
  return object;
}

std::optional<DType> as_dtype(const Value& value) {
  if (!value.is_object() || value.object()->type() != dtype_class()) return std::nullopt;
  return value.as<DTypeObject>().dtype;
}

std::optional<Device> as_device(const Value& value) {
  if (const auto* text = value.as_if<lang::Str>()) return parse_device(text->text());
  if (!value.is_object() || value.object()->type() != device_class()) return std::nullopt;
  return value.as<DeviceObject>().device;
}

}  // namespace weft::frontend
