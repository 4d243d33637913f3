// Picks one notation and width for all the elements that a repr shows, and wraps them into lines.
#include "frontend/ops/inspection/element_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace weft::frontend {
namespace {

using runtime::DType;

// Stands among a dimension's positions for those that a summary leaves out.
constexpr int64_t kGap = -1;

class ElementPrinter {
 public:
  ElementPrinter(const runtime::View& view, const PrintOptions& options)
      : view_(view), options_(options), summarized_(static_cast<double>(view.element_count()) > options.threshold) {
    std::vector<const char*> elements;
    collect(static_cast<const char*>(view.data), 0, elements);
    if (runtime::is_floating(view.dtype)) {
      // Zeros, infinities and NaN have no say in the notation or the width.
      std::erase_if(elements, [&](const char* element) { return real(element) == 0 || !std::isfinite(real(element)); });
      choose_notation(elements);
    }
    for (const char* element : elements) width_ = std::max(width_, number_text(element).size());
  }

  std::string text(const char* data, size_t dim, int64_t indent) const {
    if (dim == view_.rank()) return fmt::format("{:>{}}", number_text(data), width_);
    const bool innermost = dim + 1 == view_.rank();
    const int64_t per_line =
        innermost ? std::max<int64_t>(1, (options_.line_width - indent) / static_cast<int64_t>(width_ + 2)) : 1;
    const std::string next_line =
        "," + std::string(std::max<size_t>(1, view_.rank() - dim - 1), '\n') + std::string(indent + 1, ' ');
    std::string out = "[";
    int64_t count = 0;
    for (const int64_t position : shown_positions(dim)) {
      if (count > 0) out += count % per_line == 0 ? next_line : ", ";
      ++count;
      if (position == kGap) {
        out += innermost && options_.edge_items > 0 ? " ..." : "...";
      } else {
        out += text(step(data, dim, position), dim + 1, indent + 1);
      }
    }
    return out + "]";
  }

 private:
  double real(const char* element) const { return runtime::load_float(element, view_.dtype); }

  const char* step(const char* data, size_t dim, int64_t position) const {
    return data + position * view_.strides[dim] * static_cast<int64_t>(runtime::size_of(view_.dtype));
  }

  std::vector<int64_t> shown_positions(size_t dim) const {
    const int64_t size = view_.sizes[dim];
    const bool cut = summarized_ && size - options_.edge_items > options_.edge_items;
    std::vector<int64_t> positions;
    for (int64_t i = 0; i < (cut ? options_.edge_items : size); ++i) positions.push_back(i);
    if (!cut) return positions;
    positions.push_back(kGap);
    for (int64_t i = size - options_.edge_items; i < size; ++i) positions.push_back(i);
    return positions;
  }

  void collect(const char* data, size_t dim, std::vector<const char*>& elements) const {
    if (dim == view_.rank()) return elements.push_back(data);
    for (const int64_t position : shown_positions(dim)) {
      if (position != kGap) collect(step(data, dim, position), dim + 1, elements);
    }
  }

  void choose_notation(const std::vector<const char*>& elements) {
    double smallest = INFINITY;
    double largest = 0;
    for (const char* element : elements) {
      const double magnitude = std::abs(real(element));
      smallest = std::min(smallest, magnitude);
      largest = std::max(largest, magnitude);
      whole_ = whole_ && magnitude == std::ceil(magnitude);
    }
    const bool wide_range = largest / smallest > 1e3 || largest > 1e8 || smallest < 1e-4;
    scientific_ = options_.scientific < 0 ? wide_range : options_.scientific != 0;
  }

  std::string number_text(const char* element) const {
    if (view_.dtype == DType::Bool) return *element != 0 ? "True" : "False";
    if (runtime::is_integer(view_.dtype)) return std::to_string(runtime::load_int(element, view_.dtype));
    const double number = real(element);
    if (std::isnan(number)) return "nan";
    if (std::isinf(number)) return number < 0 ? "-inf" : "inf";
    if (scientific_) return fmt::format("{:.{}e}", number, options_.precision);
    return whole_ ? fmt::format("{:.0f}.", number) : fmt::format("{:.{}f}", number, options_.precision);
  }

  const runtime::View& view_;
  const PrintOptions& options_;
  bool summarized_;
  bool whole_ = true;
  bool scientific_ = false;
  size_t width_ = 1;
};

}  // namespace

std::string element_text(const runtime::View& view, int64_t indent, const PrintOptions& options) {
  return ElementPrinter(view, options).text(static_cast<const char*>(view.data), 0, indent);
}

}  // namespace weft::frontend
