// `_json.parse`: JSON text to values.
#include <charconv>
#include <cstdlib>
#include <limits>

#include "lang/builtins/text/unicode.h"
#include "lang/modules/native_modules.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"

namespace weft::lang {
namespace {

enum Parameter : uint8_t { kText, kErrorClass, kStrict, kObjectHook, kPairsHook, kParseFloat, kParseInt, kParseConstant };

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// Looks ahead without bounds checks, since a std::string ends in a zero byte, which matches no token.
class JsonReader {
 public:
  explicit JsonReader(const Arguments& arguments)
      : arguments_(arguments), text_(arguments.text(kText)), strict_(truth(arguments[kStrict])) {}

  Value document() {
    Value result = value();
    skip_space();
    if (at_ < text_.size()) fail("Extra data", at_);
    return result;
  }

 private:
  [[noreturn]] void fail(const char* message, size_t offset) const {
    const size_t position = unicode::count(std::string_view(text_).substr(0, offset));
    const Value error = call(arguments_[kErrorClass], {make_str(message), arguments_[kText], position});
    if (!error.is<Exception>()) arguments_.reject(kErrorClass, "an exception class");
    throw Raised{&error.as<Exception>()};
  }

  void skip_space() {
    while (text_[at_] == ' ' || text_[at_] == '\n' || text_[at_] == '\r' || text_[at_] == '\t') ++at_;
  }

  bool take(char wanted) {
    skip_space();
    if (text_[at_] != wanted) return false;
    ++at_;
    return true;
  }

  bool take_word(std::string_view word) {
    if (!std::string_view(text_).substr(at_).starts_with(word)) return false;
    at_ += word.size();
    return true;
  }

  Value value() {
    if (take('"')) return string();
    if (is_digit(text_[at_]) || (text_[at_] == '-' && is_digit(text_[at_ + 1]))) return number();
    if (take('{')) return object();
    if (take('[')) return array();
    if (take_word("null")) return {};
    if (take_word("true")) return true;
    if (take_word("false")) return false;
    for (const char* name : {"NaN", "Infinity", "-Infinity"}) {
      if (!take_word(name)) continue;
      return arguments_[kParseConstant].is_none() ? std::strtod(name, nullptr)
                                                  : call(arguments_[kParseConstant], {make_str(name)});
    }
    fail("Expecting value", at_);
  }

  // Returns whether another item follows.
  bool take_separator(char closing) {
    if (take(',')) return true;
    if (!take(closing)) fail("Expecting ',' delimiter", at_);
    return false;
  }

  Value array() {
    const RecursionGuard guard;
    std::vector<Value> items;
    for (bool more = !take(']'); more; more = take_separator(']')) items.push_back(value());
    return make_list(std::move(items));
  }

  Value object() {
    const RecursionGuard guard;
    const bool wants_pairs = !arguments_[kPairsHook].is_none();
    const auto members = make<Dict>();
    std::vector<Value> pairs;
    for (bool more = !take('}'); more; more = take_separator('}')) {
      if (!take('"')) fail("Expecting property name enclosed in double quotes", at_);
      const Value key = string();
      if (!take(':')) fail("Expecting ':' delimiter", at_);
      if (wants_pairs) {
        pairs.push_back(tuple_of({key, value()}));
      } else {
        members->set(key, value());
      }
    }
    if (wants_pairs) return call(arguments_[kPairsHook], {make_list(std::move(pairs))});
    return arguments_[kObjectHook].is_none() ? Value(members) : call(arguments_[kObjectHook], {members});
  }

  // Moves past `prefix_size` characters and the digits after them, if there are any such digits.
  bool take_digits(size_t prefix_size) {
    if (!is_digit(text_[at_ + prefix_size])) return false;
    for (at_ += prefix_size; is_digit(text_[at_]);) ++at_;
    return true;
  }

  Value number() {
    const size_t start = at_;
    take_word("-");
    if (!take_word("0")) take_digits(0);
    bool is_float = text_[at_] == '.' && take_digits(1);
    if (text_[at_] == 'e' || text_[at_] == 'E') is_float |= take_digits(text_[at_ + 1] == '+' || text_[at_ + 1] == '-' ? 2 : 1);
    const std::string_view digits = std::string_view(text_).substr(start, at_ - start);
    if (const Value& hook = arguments_[is_float ? kParseFloat : kParseInt]; !hook.is_none())
      return call(hook, {make_str(digits)});
    if (is_float) {
      double real = 0;
      const bool in_range = std::from_chars(digits.begin(), digits.end(), real).ec == std::errc();
      return in_range ? real : std::strtod(std::string(digits).c_str(), nullptr);
    }
    int64_t whole = 0;
    if (std::from_chars(digits.begin(), digits.end(), whole).ec != std::errc()) {
      raise(Error::OverflowError, "the JSON number {} does not fit in a 64-bit int; pass parse_int=float to read it", digits);
    }
    return whole;
  }

  // The code of a \u escape, given the offset of its "u".
  char32_t code_unit(size_t offset) const {
    const std::string_view digits = std::string_view(text_).substr(offset + 1, 4);
    uint16_t code = 0;
    if (digits.size() < 4 || std::from_chars(digits.begin(), digits.end(), code, 16).ptr != digits.end()) {
      fail("Invalid \\uXXXX escape", offset);
    }
    return code;
  }

  // Reads what follows a backslash.
  char32_t escape() {
    if (text_[at_] != 'u') {
      const size_t found = std::string_view("\"\\/bfnrt").find(text_[at_]);
      if (found == std::string_view::npos) fail("Invalid \\escape", at_ - 1);
      ++at_;
      return U"\"\\/\b\f\n\r\t"[found];
    }
    const char32_t high = code_unit(at_);
    at_ += 5;
    if (high < 0xD800 || high > 0xDBFF || text_[at_] != '\\' || text_[at_ + 1] != 'u') return high;
    const char32_t low = code_unit(at_ + 1);
    if (low < 0xDC00 || low > 0xDFFF) return high;
    at_ += 6;
    return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
  }

  Value string() {
    const size_t opening = at_ - 1;
    std::string result;
    while (true) {
      const size_t run = at_;
      while (text_[at_] != '"' && text_[at_] != '\\' && static_cast<uint8_t>(text_[at_]) >= ' ') ++at_;
      result.append(text_, run, at_ - run);
      const char stop = text_[at_++];
      if (stop == '"') return make<Str>(std::move(result));
      if (at_ + (stop == '\\' ? 1 : 0) > text_.size()) fail("Unterminated string starting at", opening);
      if (stop != '\\' && strict_) fail("Invalid control character at", at_ - 1);
      unicode::append(result, stop == '\\' ? escape() : stop);
    }
  }

  const Arguments& arguments_;
  const std::string& text_;
  bool strict_;
  size_t at_ = 0;
};

}  // namespace

void fill_json_reader(Module& module) {
  define_function(module, "parse(text, error_class, strict, object_hook, pairs_hook, parse_float, parse_int, parse_constant)",
                  [](const Arguments& arguments) { return JsonReader(arguments).document(); });
}

}  // namespace weft::lang
