// The `time` module: clocks and `sleep`.
#include <cerrno>
#include <cmath>
#include <ctime>

#include "lang/builtins/text/codecs.h"
#include "lang/modules/native_modules.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"
#include "lang/vm/safe_points.h"

namespace weft::lang {
namespace {

constexpr int64_t kNanosecondsPerSecond = 1'000'000'000;

int64_t nanoseconds(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return (now.tv_sec * kNanosecondsPerSecond) + now.tv_nsec;
}

void define_clock(Module& module, const std::string& name, clockid_t clock) {
  const auto seconds = [clock](const Arguments&) { return static_cast<double>(nanoseconds(clock)) / kNanosecondsPerSecond; };
  define_function(module, name + "()", seconds, Tracing::Breaks);
  define_function(module, name + "_ns()", [clock](const Arguments&) { return nanoseconds(clock); }, Tracing::Breaks);
}

Value sleep(const Arguments& arguments) {
  const double seconds = to_float(arguments[0]);
  if (std::isnan(seconds) || seconds < 0) raise(Error::ValueError, "sleep length must be non-negative");
  if (seconds > 9e9) raise(Error::OverflowError, "sleep length is too large");
  const auto total = static_cast<int64_t>(std::ceil(seconds * kNanosecondsPerSecond));
  timespec left{.tv_sec = total / kNanosecondsPerSecond, .tv_nsec = total % kNanosecondsPerSecond};
  while (nanosleep(&left, &left) != 0 && errno == EINTR) check_interrupt();
  return {};
}

Value format_local_time(const Arguments& arguments) {
  constexpr size_t kRoomPerCharacter = 64;
  const std::string pattern = system_path(make_str(arguments.text(0)));
  const time_t now = std::time(nullptr);
  tm local{};
  localtime_r(&now, &local);
  std::string text((pattern.size() + 1) * kRoomPerCharacter, '\0');
  text.resize(std::strftime(text.data(), text.size(), pattern.c_str(), &local));
  return make_system_str(text);
}

}  // namespace

void fill_time_module(Module& module) {
  define_clock(module, "time", CLOCK_REALTIME);
  define_clock(module, "monotonic", CLOCK_MONOTONIC);
  define_clock(module, "perf_counter", CLOCK_MONOTONIC);
  define_clock(module, "process_time", CLOCK_PROCESS_CPUTIME_ID);
  define_function(module, "sleep(seconds, /)", sleep, Tracing::Breaks);
  define_function(module, "strftime(format, /)", format_local_time, Tracing::Breaks);
}

}  // namespace weft::lang
