#include "tests/fuzzers/language.h"

#include "lang/values/sequences.h"
#include "lang/vm/modules.h"
#include "lang/vm/traceback.h"
#include "stdlib/embedded.h"

namespace weft::fuzzers {

using namespace lang;

void start_once() {
  static bool has_started = false;
  if (!std::exchange(has_started, true)) start_language(standard_library());
}

Value define_check(const char* source) {
  start_once();
  const Ref<Module> module = make<Module>("fuzzer");
  run_source(source, "fuzzer.dsl", *module);
  return get_attribute(module, "check");
}

std::optional<Value> as_str(std::string_view bytes) {
  try {
    return call_method(make_bytes(std::string(bytes)), "decode", {});
  } catch (const Raised& raised) {
    if (!raised.is(Error::UnicodeDecodeError)) fail_on(raised);
    return std::nullopt;
  }
}

void read_as_source(std::string_view text, void (*read)(const SourceFile&)) {
  start_once();
  try {
    read(SourceFile::add("input.dsl", std::string(text), false));
  } catch (const Raised& raised) {
    const std::string report = format_traceback(*raised.exception);
    require(raised.is(Error::SyntaxError), "bad source is a SyntaxError", report);
    const Value frames = raised.exception->get(Exception::kTraceback);
    require(frames.is<List>(), "an error has a place", report);
    const SourcePlace place = frames.as<List>().raw_items().front().as<Tuple>()[0].as_int();
    require(SourceFile::span_of(place).end <= SourceFile::of(place).text().size(), "an error lies within the source", report);
    require(report.find("input.dsl") != std::string::npos, "an error names its file", report);
  }
}

void fail_on(const Raised& raised) { require(false, "only expected errors are raised", format_traceback(*raised.exception)); }

}  // namespace weft::fuzzers
