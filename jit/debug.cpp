// Reads WEFT_DEBUG, and formats steps.
#include "jit/debug.h"

#include <fmt/core.h>

#include <cstdlib>

#include "ir/graph/printer.h"

namespace weft::jit {
namespace {

bool is_debugging(std::string_view topic) {
  static const char* const topics = std::getenv("WEFT_DEBUG");
  return topics != nullptr && fmt::format(",{},", topics).find(fmt::format(",{},", topic)) != std::string::npos;
}

}  // namespace

void debug(std::string_view topic, std::string_view title, absl::FunctionRef<std::string()> text) {
  if (is_debugging(topic)) fmt::print(stderr, "== {}\n{}\n", title, text());
}

std::string to_string(const Step& step) {
  return step.node != nullptr ? (step.is_wait ? "wait for " : "") + to_string(*step.node) : to_string(step.kernel);
}

}  // namespace weft::jit
