// `weft.device`, the default device, and the number of threads.
#include "frontend/ops/structural.h"
#include "frontend/ops/types/types.h"
#include "frontend/tensors/execute.h"
#include "frontend/tensors/modes.h"
#include "lang/values/protocols.h"
#include "runtime/core/threads.h"

namespace weft::frontend {
namespace {

constexpr int64_t kMostThreads = 4096;

Device own_device(const Value& self) { return self.as<DeviceObject>().device; }

int8_t device_index(const Value& value) {
  const int64_t index = lang::to_int(value);
  if (index < 0 || index > INT8_MAX) raise(Error::RuntimeError, "Device index must be from 0 to {}, not {}", INT8_MAX, index);
  return static_cast<int8_t>(index);
}

Value new_device(const lang::Arguments& arguments) {
  const OpArguments a(arguments);
  Device device = device_argument(a, 1);
  if (a.given(2)) {
    if (device.index >= 0)
      raise(Error::RuntimeError, "type must not include an index because index was passed explicitly: {}", to_string(device));
    device.index = device_index(a[2]);
  }
  return device_value(device);
}

Value device_repr(const lang::Arguments& a) {
  const Device device = own_device(a[0]);
  const std::string index = device.index < 0 ? "" : fmt::format(", index={}", static_cast<int>(device.index));
  return lang::make_str(fmt::format("device(type='{}'{})", to_string(Device{device.type}), index));
}

Value enter_device(const lang::Arguments& a) {
  modes().set(Modes::kDeviceStack, lang::tuple_of({modes().get(Modes::kDefaultDevice), modes().get(Modes::kDeviceStack)}));
  modes().set(Modes::kDefaultDevice, a[0]);
  return a[0];
}

Value exit_device(const lang::Arguments& /*arguments*/) {
  const Value top = modes().get(Modes::kDeviceStack);
  if (!top.is<lang::Tuple>()) raise(Error::RuntimeError, "a device context was left that was never entered");
  modes().set(Modes::kDefaultDevice, top.as<lang::Tuple>()[0]);
  modes().set(Modes::kDeviceStack, top.as<lang::Tuple>()[1]);
  return {};
}

Value set_num_threads(const lang::Arguments& a) {
  const int64_t count = a.integer(0);
  if (count < 1 || count > kMostThreads)
    raise(Error::RuntimeError, "set_num_threads expects an integer from 1 to {}, not {}", kMostThreads, count);
  runtime::set_thread_count(static_cast<int>(count));
  return {};
}

}  // namespace

std::optional<Device> device_from(const Value& value) {
  if (value.is_int() || value.tag() == lang::Tag::SymbolicInt) return Device{DeviceType::Cuda, device_index(value)};
  return as_device(value);
}

Device device_argument(const OpArguments& arguments, size_t index) {
  const std::optional<Device> device = device_from(arguments[index]);
  if (!device) arguments.reject(index, "a device");
  return *device;
}

void define_devices(const OpTable& ops) {
  lang::Module& weft = ops.library.weft;
  lang::Class& type = *device_class();
  weft.define("device", &type);
  lang::define_static_method(type, "__new__(cls, type|device, index=None)", new_device);
  lang::define_method(type, "__repr__(self)", device_repr);
  lang::define_method(type, "__str__(self)",
                      [](const lang::Arguments& a) { return lang::make_str(to_string(own_device(a[0]))); });
  lang::define_method(type, "__enter__(self)", enter_device);
  lang::define_method(type, "__exit__(self, *error)", exit_device);
  lang::define_property(type, "type", [](const Value& self) { return lang::make_str(to_string(Device{own_device(self).type})); });
  lang::define_property(type, "index",
                        [](const Value& self) { return own_device(self).index < 0 ? Value() : Value(own_device(self).index); });

  ops.add(kFunction, "get_default_device", "", [](const OpArguments&) { return device_value(resolve(default_device())); });
  ops.add(kFunction, "set_default_device", "device", [](const OpArguments& a) {
    modes().set(Modes::kDefaultDevice, device_value(a.given(0) ? device_argument(a, 0) : Device()));
    return Value();
  });
  // The pool is outside what a trace can guard or undo.
  lang::define_function(
      weft, "get_num_threads()", [](const lang::Arguments&) { return Value(runtime::thread_count()); }, lang::Tracing::Breaks);
  lang::define_function(weft, "set_num_threads(count)", set_num_threads, lang::Tracing::Breaks);
  define_gpus(ops);
}

}  // namespace weft::frontend
