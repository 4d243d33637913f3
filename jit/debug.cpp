// Reads WEFT_DEBUG, and formats steps.
#include "jit/debug.h"

#include <fmt/core.h>

#include <cstdlib>

#include "ir/graph/printer.h"

namespace weft::jit {

bool is_debugging(std::string_view topic) {
  static const char* const topics = std::getenv("WEFT_DEBUG");
  return topics != nullptr && fmt::format(",{},", topics).find(fmt::format(",{},", topic)) != std::string::npos;
}

void debug(std::string_view topic, std::string_view title, absl::FunctionRef<std::string()> text) {
  if (is_debugging(topic)) fmt::print(stderr, "== {}\n{}\n", title, text());
}

std::string to_string(const Step& step) {
  return step.node != nullptr ? (step.is_wait ? "wait for " : "") + to_string(*step.node) : to_string(step.kernel);
}

std::string format_times(std::span<const std::string> labels, std::span<const double> seconds) {
  std::string text;
  double total = 0;
  for (size_t i = 0; i < labels.size(); ++i) {
    const double microseconds = 1e6 * seconds[i];
    total += microseconds;
    if (!labels[i].empty()) text += fmt::format("{:10.2f} us  {}\n", microseconds, labels[i]);
  }
  return text + fmt::format("{:10.2f} us  in all", total);
}

}  // namespace weft::jit
