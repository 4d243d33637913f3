// The `%` operator of `str` and `bytes`.
#include <algorithm>
#include <cmath>

#include "lang/builtins/text/characters.h"
#include "lang/builtins/text/codecs.h"
#include "lang/builtins/text/format_specification.h"
#include "lang/builtins/text/parts.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"

namespace weft::lang {
namespace {

// A bytes template is filled as Latin-1 text, where each character is one byte.
constexpr Codec kBytesAsText{Encoding::Latin1};

bool is_mapping(const Value& value) {
  static Str* const kGetItem = intern("__getitem__");
  if (value.is<Tuple>() || value.is<Str>() || value.is<Bytes>()) return false;
  return value.is<Dict>() || value.is<List>() || type_of(value)->lookup(kGetItem) != nullptr;
}

class PercentTemplate {
 public:
  PercentTemplate(std::string_view text, const Value& operand, bool binary)
      : text_(text),
        operand_(operand),
        values_(operand.is<Tuple>() ? operand.as<Tuple>().items() : std::span(&operand, 1)),
        binary_(binary) {}

  std::string fill() {
    std::string result;
    for (size_t mark = text_.find('%'); mark != std::string_view::npos; mark = text_.find('%')) {
      result += text_.substr(0, mark);
      text_.remove_prefix(mark + 1);
      result += take('%') ? "%" : conversion();
    }
    if (!values_.empty() && !is_mapping(operand_))
      raise(Error::TypeError, "not all arguments converted during string formatting");
    return result.append(text_);
  }

 private:
  bool take(char wanted) {
    if (!text_.starts_with(wanted)) return false;
    text_.remove_prefix(1);
    return true;
  }

  Value next_value() {
    if (values_.empty()) raise(Error::TypeError, "not enough arguments for format string");
    return concrete(std::exchange(values_, values_.subspan(1))[0], Use::Format);
  }

  Value named_value() {
    const size_t end = text_.find(')');
    if (end == std::string_view::npos) raise(Error::ValueError, "incomplete format key");
    if (!is_mapping(operand_)) raise(Error::TypeError, "format requires a mapping");
    const std::string_view name = std::exchange(text_, text_.substr(end + 1)).substr(0, end);
    const Value key = binary_ ? make_bytes(encode_text(name, kBytesAsText)) : make_str(name);
    return concrete(get_item(operand_, key), Use::Format);
  }

  int count() {
    constexpr int64_t kLargest = 1 << 30;
    if (!take('*')) return std::max(take_count(text_), 0);
    const int64_t number = to_int(next_value());
    if (number > kLargest || number < -kLargest) raise(Error::ValueError, "width or precision too big");
    return static_cast<int>(number);
  }

  FormatSpecification layout() {
    const std::string_view flags = text_.substr(0, text_.find_first_not_of("-+ #0"));
    text_.remove_prefix(flags.size());
    const auto has = [&](char flag) { return flags.find(flag) != std::string_view::npos; };
    const int width = count();
    FormatSpecification specification{.alignment = has('-') || width < 0 ? '<' : '>', .alternate = has('#')};
    specification.sign = has('+') ? '+' : has(' ') ? ' ' : '-';
    specification.width = std::abs(width);
    if (take('.')) specification.precision = std::max(count(), 0);
    if (!take('l') && !take('h')) take('L');
    if (text_.empty()) raise(Error::ValueError, "incomplete format");
    specification.type = text_[0];
    if (has('0') && specification.alignment == '>' && std::string_view("srabc").find(text_[0]) == std::string_view::npos) {
      specification.fill = '0';
      specification.alignment = '=';
    }
    return specification;
  }

  std::string conversion() {
    Value value = take('(') ? named_value() : Value::unbound();
    FormatSpecification specification = layout();
    const std::string_view type = unicode::first(text_, 1);
    text_.remove_prefix(type.size());
    if (value.is_unbound()) value = next_value();
    const auto among = [&](std::string_view types) { return types.find(type) != std::string_view::npos; };
    if (among("diu")) return lay_out_integer(truncated(value, type), specification);
    if (among("oxX")) return lay_out_integer(to_int(value, Use::Format), specification);
    if (among("eEfFgG")) return lay_out_float(to_float(value), specification);
    if (!among(binary_ ? "srabc" : "srac")) raise(Error::ValueError, "unsupported format character '{}'", type);
    if (type == "c") specification.precision = -1;
    return lay_out_text(as_text(value, type[0]), specification);
  }

  static int64_t truncated(const Value& value, std::string_view type) {
    if (value.is_int()) return value.as_int();
    if (!value.is_number() && !(value.is_object() && value.object()->is_record())) {
      raise(Error::TypeError, "%{} format: a real number is required, not {}", type, type_name(value));
    }
    return to_int(call(classes.integer, {value}), Use::Format);
  }

  std::string as_text(const Value& value, char type) const {
    if (type == 'c') return character_for(value.is_object() ? code_point_of(value) : to_int(value), Error::OverflowError);
    if (type == 'a' || (type == 'r' && binary_)) return ascii_repr(value);
    if (!binary_) return type == 'r' ? repr(value) : str(value);
    if (!value.is<Bytes>()) raise(Error::TypeError, "%b requires a bytes-like object, not '{}'", type_name(value));
    return decode_text(value.as<Bytes>().data(), kBytesAsText);
  }

  std::string_view text_;
  const Value& operand_;
  std::span<const Value> values_;
  bool binary_;
};

Value fill_from_items(std::span<const Value> operands) {
  return make_str(PercentTemplate(operands[0].as<Str>().text(), Tuple::of(operands.subspan(1)), false).fill());
}

Value fill_text(const Arguments& arguments) {
  if (active_recorder != nullptr) {
    const std::span<const Value> items =
        arguments[1].is<Tuple>() ? arguments[1].as<Tuple>().items() : std::span(&arguments[1], 1);
    std::vector<Value> operands{arguments[0]};
    operands.insert(operands.end(), items.begin(), items.end());
    if (Value deferred = active_recorder->defer_text(fill_from_items, operands); !deferred.is_unbound()) return deferred;
  }
  return make_str(PercentTemplate(arguments.text(0), arguments[1], false).fill());
}

Value fill_bytes(const Arguments& arguments) {
  const std::string text = decode_text(arguments[0].as<Bytes>().data(), kBytesAsText);
  return make_bytes(encode_text(PercentTemplate(text, arguments[1], true).fill(), kBytesAsText));
}

}  // namespace

void install_percent_operator() {
  define_method(*classes.str, "__mod__(self, value, /)", fill_text, Tracing::KeepsSymbols);
  define_method(*classes.bytes, "__mod__(self, value, /)", fill_bytes, Tracing::KeepsSymbols);
}

}  // namespace weft::lang
