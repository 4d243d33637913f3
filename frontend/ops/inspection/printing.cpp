// `repr` and `format` of a tensor: its elements, and the facts that they do not show.
#include <cmath>

#include "frontend/ops/inspection/element_text.h"
#include "frontend/ops/structural.h"
#include "frontend/tensors/execute.h"
#include "frontend/tensors/modes.h"
#include "lang/values/protocols.h"

namespace weft::frontend {
namespace {

PrintOptions print_options;

std::vector<std::string> suffixes_of(const Tensor& x, bool shows_elements) {
  std::vector<std::string> suffixes;
  if (x.device().type != DeviceType::Cpu) suffixes.push_back(fmt::format("device='{}'", to_string(x.device())));
  if (!shows_elements && (x.rank() != 1 || x.device().type == DeviceType::Meta))
    suffixes.push_back("size=" + lang::repr(to_tuple(x.sizes())));
  const bool evident =
      x.dtype() == default_dtype() || (shows_elements && (x.dtype() == DType::Int64 || x.dtype() == DType::Bool));
  if (!evident) suffixes.push_back(fmt::format("dtype=torch.{}", name_of(x.dtype())));
  if (const Value node = lang::get_attribute(x.value(), "grad_fn"); !node.is_none()) {
    suffixes.push_back(fmt::format("grad_fn=<{}>", lang::str(lang::call_method(node, "name", {}))));
  } else if (x.requires_grad()) {
    suffixes.emplace_back("requires_grad=True");
  }
  return suffixes;
}

std::string tensor_text(const Tensor& x, const std::string& opening) {
  std::string text = opening;
  bool shows_elements = false;
  if (x.device().type == DeviceType::Meta) {
    text += "...";
  } else {
    const auto [memory, view] = host_copy(x, "a format");
    shows_elements = view.element_count() > 0;
    text += shows_elements ? element_text(view, std::ssize(opening), print_options) : "[]";
  }
  // PyTorch takes the elements' last line to be two columns longer than it is.
  auto column = static_cast<int64_t>(text.size() - (text.rfind('\n') + 1)) + 2;
  for (const std::string& suffix : suffixes_of(x, shows_elements)) {
    const bool wraps = column + 2 + std::ssize(suffix) > print_options.line_width;
    text += (wraps ? ",\n" + std::string(opening.size(), ' ') : ", ") + suffix;
    column = (wraps ? std::ssize(opening) : column + 2) + std::ssize(suffix);
  }
  return text + ")";
}

Value repr_op(const OpArguments& a) {
  const bool is_parameter = lang::is_instance(a[0], parameter_class());
  const std::string name = is_parameter || lang::type_of(a[0]) == tensor_class() ? "tensor" : lang::type_name(a[0]);
  return lang::make_str((is_parameter ? "Parameter containing:\n" : "") + tensor_text(a.tensor(0), name + "("));
}

Value format_op(const OpArguments& a) {
  const Tensor x = a.tensor(0);
  const bool is_number = x.rank() == 0 && x.device().type != DeviceType::Meta && lang::type_of(a[0]) == tensor_class();
  if (is_number) return lang::make_str(lang::format(to_value(read_item(x)), a.text(1)));
  if (!a.text(1).empty()) raise(Error::TypeError, "unsupported format string passed to {}.__format__", lang::type_name(a[0]));
  return lang::make_str(lang::str(a[0]));
}

PrintOptions profile_options(const std::string& profile) {
  if (profile == "short") return {.precision = 2, .edge_items = 2};
  if (profile == "full") return {.threshold = HUGE_VAL};
  if (profile != "default") raise(Error::ValueError, "profile must be 'default', 'short' or 'full', not '{}'", profile);
  return {};
}

Value set_printoptions(const lang::Arguments& arguments) {
  constexpr int64_t kMostDigits = 1000;
  const OpArguments a(arguments);
  PrintOptions options = a.given(4) ? profile_options(a.text(4)) : print_options;
  if (a.given(0)) options.precision = a.integer(0);
  if (a.given(1)) options.threshold = a.number(1);
  if (a.given(2)) options.edge_items = a.integer(2);
  if (a.given(3)) options.line_width = a.integer(3);
  options.scientific = a.given(5) ? static_cast<int>(a.flag(5)) : -1;
  if (options.precision < 0 || options.precision > kMostDigits || options.edge_items < 0 || options.line_width < 0) {
    raise(Error::ValueError, "precision must be from 0 to {}, and edgeitems and linewidth must not be negative", kMostDigits);
  }
  print_options = options;
  return {};
}

}  // namespace

void define_printing(const OpTable& ops) {
  ops.add(kMethod, "__repr__", "input", repr_op);
  ops.add(kMethod, "__format__", "input, format_spec", format_op);
  lang::define_function(
      ops.library.weft,
      "set_printoptions(precision=None, threshold=None, edgeitems=None, linewidth=None, profile=None, sci_mode=None)",
      set_printoptions, lang::Tracing::Breaks);
}

}  // namespace weft::frontend
