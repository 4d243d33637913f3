// `_json.write`: values to JSON text.
#include <algorithm>
#include <cmath>

#include "lang/builtins/text/unicode.h"
#include "lang/modules/native_modules.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"

namespace weft::lang {
namespace {

enum Parameter : uint8_t {
  kValue,
  kIndent,
  kItemSeparator,
  kKeySeparator,
  kDefault,
  kSortKeys,
  kSkipKeys,
  kAsciiOnly,
  kAllowNan
};

class JsonWriter {
 public:
  explicit JsonWriter(const Arguments& arguments) : arguments_(arguments), ascii_only_(truth(arguments[kAsciiOnly])) {}

  Value document() {
    write(arguments_[kValue]);
    return make<Str>(std::move(text_));
  }

 private:
  static bool is_scalar(const Value& value) { return value.is_none() || value.is_number(); }

  void write(const Value& value) {
    if (value.is<Str>()) {
      write_string(value.as<Str>().text());
    } else if (is_scalar(value)) {
      text_ += scalar_text(concrete(value, Use::Format));
    } else {
      const RecursionGuard guard;
      if (std::find(open_.begin(), open_.end(), value.object()) != open_.end()) {
        raise(Error::ValueError, "Circular reference detected");
      }
      open_.push_back(value.object());
      write_composite(value);
      open_.pop_back();
    }
  }

  void write_composite(const Value& value) {
    if (value.is<Dict>()) {
      write_object(value);
    } else if (value.is<List>() || value.is<Tuple>()) {
      const std::vector<Value> items = collect(value);
      write_items("[]", items.size(), [&](size_t i) { write(items[i]); });
    } else if (arguments_[kDefault].is_none()) {
      raise(Error::TypeError, "Object of type {} is not JSON serializable", type_name(value));
    } else {
      write(call(arguments_[kDefault], {value}));
    }
  }

  std::string scalar_text(const Value& value) const {
    if (value.is_none()) return "null";
    if (value.is_bool()) return value.as_bool() ? "true" : "false";
    if (value.is_int() || std::isfinite(value.as_float())) return repr(value);
    if (!truth(arguments_[kAllowNan]))
      raise(Error::ValueError, "Out of range float values are not JSON compliant: {}", repr(value));
    if (std::isnan(value.as_float())) return "NaN";
    return value.as_float() < 0 ? "-Infinity" : "Infinity";
  }

  void write_code_unit(uint32_t code) { text_ += fmt::format("\\u{:04x}", code); }

  void write_string(std::string_view text) {
    text_ += '"';
    for (size_t offset = 0; offset < text.size();) {
      const char32_t point = unicode::read(text, offset);
      if (point >= ' ' && point != '"' && point != '\\' && (point < 0x7F || !ascii_only_)) {
        unicode::append(text_, point);
      } else if (const size_t found = std::u32string_view(U"\"\\\b\f\n\r\t").find(point); found != std::u32string_view::npos) {
        text_ += {'\\', "\"\\bfnrt"[found]};
      } else if (point < 0x10000) {
        write_code_unit(point);
      } else {
        write_code_unit(0xD800 + ((point - 0x10000) >> 10));
        write_code_unit(0xDC00 + (point & 0x3FF));
      }
    }
    text_ += '"';
  }

  void start_line() {
    if (arguments_[kIndent].is_none()) return;
    text_ += '\n';
    for (size_t level = 0; level < depth_; ++level) text_ += arguments_.text(kIndent);
  }

  void write_items(std::string_view brackets, size_t count, const std::function<void(size_t)>& write_item) {
    text_ += brackets[0];
    ++depth_;
    for (size_t i = 0; i < count; ++i) {
      if (i > 0) text_ += arguments_.text(kItemSeparator);
      start_line();
      write_item(i);
    }
    --depth_;
    if (count > 0) start_line();
    text_ += brackets[1];
  }

  void write_object(const Value& object) {
    std::vector<Value> keys = collect(object);
    if (truth(arguments_[kSortKeys])) {
      const Value sorted = make_list(std::move(keys));
      call_method(sorted, "sort", {});
      keys = collect(sorted);
    }
    std::erase_if(keys, [&](const Value& key) {
      if (key.is<Str>() || is_scalar(key)) return false;
      if (truth(arguments_[kSkipKeys])) return true;
      raise(Error::TypeError, "keys must be str, int, float, bool or None, not {}", type_name(key));
    });
    write_items("{}", keys.size(), [&](size_t i) {
      write_string(keys[i].is<Str>() ? keys[i].as<Str>().text() : scalar_text(keys[i]));
      text_ += arguments_.text(kKeySeparator);
      write(get_item(object, keys[i]));
    });
  }

  const Arguments& arguments_;
  bool ascii_only_;
  std::string text_;
  size_t depth_ = 0;
  std::vector<const Object*> open_;
};

}  // namespace

void fill_json_writer(Module& module) {
  define_function(
      module, "write(value, indent, item_separator, key_separator, default, sort_keys, skipkeys, ensure_ascii, allow_nan)",
      [](const Arguments& arguments) { return JsonWriter(arguments).document(); }, Tracing::KeepsSymbols);
}

}  // namespace weft::lang
