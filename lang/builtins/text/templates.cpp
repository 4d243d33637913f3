// `str.format` and `str.format_map`: filling the fields of a template.
#include "lang/builtins/text/format_specification.h"
#include "lang/builtins/text/parts.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"

namespace weft::lang {
namespace {

constexpr size_t kAbsent = std::string_view::npos;

// Removes and returns what comes before the first of `stops`.
std::string_view take_until(std::string_view& text, std::string_view stops) {
  const std::string_view taken = text.substr(0, text.find_first_of(stops));
  text.remove_prefix(taken.size());
  return taken;
}

Value number_or_name(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == kAbsent ? Value(take_count(text)) : make_str(text);
}

// Removes and returns a field, given the text after its opening brace.
std::string_view take_field(std::string_view& text) {
  int depth = 1;
  for (size_t i = 0; i < text.size(); ++i) {
    depth += static_cast<int>(text[i] == '{') - static_cast<int>(text[i] == '}');
    if (depth == 0) return std::exchange(text, text.substr(i + 1)).substr(0, i);
  }
  raise(Error::ValueError, "{}", text.empty() ? "Single '{' encountered in format string" : "expected '}' before end of string");
}

Value convert(const Value& value, char conversion) {
  if (conversion == 's') return make_str(str(value));
  if (conversion == 'r') return make_str(repr(value));
  if (conversion == 'a') return make_str(ascii_repr(value));
  raise(Error::ValueError, "Unknown conversion specifier {}", std::isprint(conversion) != 0 ? conversion : '?');
}

class Template {
 public:
  Template(std::span<const Value> positional, Value named) : positional_(positional), named_(std::move(named)) {}

  // A field's spec is a template too, but fields nest only once.
  std::string fill(std::string_view text, int levels_left = 2) {
    std::string result(take_until(text, "{}"));
    while (!text.empty()) {
      const char brace = text[0];
      text.remove_prefix(1);
      if (text.starts_with(brace)) {
        result += brace;
        text.remove_prefix(1);
      } else {
        if (brace == '}') raise(Error::ValueError, "Single '}}' encountered in format string");
        if (levels_left == 0) raise(Error::ValueError, "Max string recursion exceeded");
        result += fill_field(take_field(text), levels_left - 1);
      }
      result += take_until(text, "{}");
    }
    return result;
  }

 private:
  std::string fill_field(std::string_view field, int levels_left) {
    Value value = argument(take_until(field, ".[!:"));
    while (field.starts_with('.') || field.starts_with('[')) value = follow(value, field);
    if (field.starts_with('!') && field.size() > 1) {
      value = convert(value, field[1]);
      field.remove_prefix(2);
    }
    if (field.empty()) return format(value, "");
    if (field[0] != ':') raise(Error::ValueError, "expected ':' before '{}' in format string", field);
    return format(value, fill(field.substr(1), levels_left));
  }

  // Takes one `.name` or `[key]` from the front of `path`.
  static Value follow(const Value& value, std::string_view& path) {
    const bool is_attribute = path[0] == '.';
    path.remove_prefix(1);
    const std::string_view name = take_until(path, is_attribute ? ".[!:" : "]");
    if (name.empty()) raise(Error::ValueError, "Empty attribute in format string");
    if (is_attribute) return get_attribute(value, name);
    if (path.empty()) raise(Error::ValueError, "Missing ']' in format string");
    path.remove_prefix(1);
    return get_item(value, number_or_name(name));
  }

  Value argument(std::string_view name) {
    const Value key = name.empty() ? Value(automatic_count_++) : number_or_name(name);
    if (!key.is_int()) return get_item(named_, key);
    numbered_ = numbered_ || !name.empty();
    if (numbered_ && automatic_count_ > 0) raise(Error::ValueError, "cannot mix automatic and manual field numbering");
    if (std::cmp_greater_equal(key.as_int(), positional_.size())) {
      raise(Error::IndexError, "Replacement index {} out of range for positional args tuple", key.as_int());
    }
    return positional_[key.as_int()];
  }

  std::span<const Value> positional_;
  Value named_;
  int automatic_count_ = 0;
  bool numbered_ = false;
};

Value fill_by_position(std::span<const Value> operands) {
  return make_str(Template(operands.subspan(1), make<Dict>()).fill(operands[0].as<Str>().text()));
}

Value fill_template(const Arguments& arguments) {
  const std::span<const Value> items = arguments[1].as<Tuple>().items();
  if (active_recorder == nullptr || arguments[2].as<Dict>().size() > 0) {
    return make_str(Template(items, arguments[2]).fill(arguments.text(0)));
  }
  std::vector<Value> operands{arguments[0]};
  operands.insert(operands.end(), items.begin(), items.end());
  return make_text(fill_by_position, operands);
}

}  // namespace

void install_template_methods() {
  define_method(*classes.str, "format(self, /, *args, **kwargs)", fill_template, Tracing::KeepsSymbols);
  define_method(*classes.str, "format_map(self, mapping, /)",
                [](const Arguments& a) { return make_str(Template({}, a[1]).fill(a.text(0))); });
}

}  // namespace weft::lang
