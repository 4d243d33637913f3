// The methods of `str` and `bytes` that look for a part: find, count, startswith, replace and their kin.
#include <algorithm>

#include "lang/builtins/text/characters.h"
#include "lang/builtins/text/parts.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"

namespace weft::lang {
namespace {

constexpr size_t kAbsent = std::string_view::npos;

// The stretch that a method's `start` and `end` arguments pick.
struct Window {
  int64_t start;
  size_t offset;
  std::string_view data;
};

int64_t bound(const Value& index, int64_t length, int64_t fallback) {
  if (index.is_none()) return fallback;
  const int64_t position = to_int(index);
  return position < 0 ? std::max<int64_t>(position + length, 0) : position;
}

// Nothing where `start` lies past `end`: not even an empty part is found there.
std::optional<Window> window(const Characters& self, const Arguments& arguments) {
  const auto length = static_cast<int64_t>(self.length());
  const int64_t start = bound(arguments[2], length, 0);
  const int64_t end = std::min(bound(arguments[3], length, length), length);
  if (start > end) return std::nullopt;
  const size_t offset = self.offset_of(start);
  return Window{start, offset, self.data().substr(offset, self.offset_of(end) - offset)};
}

std::string wanted_part(const Characters& self, const Arguments& arguments) {
  if (self.is_binary() && arguments[1].is_int()) return {to_byte(arguments[1])};
  return std::string(self.argument(arguments, 1));
}

int64_t find(const Arguments& arguments, bool from_right) {
  const Characters self(arguments[0]);
  const std::string part = wanted_part(self, arguments);
  const auto range = window(self, arguments);
  if (!range) return -1;
  const size_t found = from_right ? range->data.rfind(part) : range->data.find(part);
  if (found == kAbsent) return -1;
  return range->start + static_cast<int64_t>(self.count_between(range->offset, range->offset + found));
}

int64_t index(const Arguments& arguments, bool from_right) {
  const int64_t found = find(arguments, from_right);
  if (found < 0) raise(Error::ValueError, "{} not found", arguments[0].is<Str>() ? "substring" : "subsection");
  return found;
}

Value count(const Arguments& arguments) {
  const Characters self(arguments[0]);
  const std::string part = wanted_part(self, arguments);
  const auto range = window(self, arguments);
  if (!range) return 0;
  if (part.empty()) return self.count(range->data) + 1;
  int64_t total = 0;
  for (size_t at = range->data.find(part); at != kAbsent; at = range->data.find(part, at + part.size())) ++total;
  return total;
}

bool has_affix(const Arguments& arguments, bool at_end) {
  const Characters self(arguments[0]);
  const auto range = window(self, arguments);
  const Tuple* choices = arguments[1].as_if<Tuple>();
  for (const Value& affix : choices != nullptr ? choices->items() : std::span(&arguments[1], 1)) {
    if (!self.same_flavour(affix)) {
      raise(Error::TypeError, "{0} first arg must be {1} or a tuple of {1}, not {2}", arguments.callee().name(), self.flavour(),
            type_name(affix));
    }
    const std::string_view part = Characters(affix).data();
    if (range && (at_end ? range->data.ends_with(part) : range->data.starts_with(part))) return true;
  }
  return false;
}

Value remove_prefix(const Arguments& arguments) {
  const Characters self(arguments[0]);
  const std::string_view prefix = self.argument(arguments, 1);
  return self.data().starts_with(prefix) ? self.part(prefix.size(), self.size()) : arguments[0];
}

Value remove_suffix(const Arguments& arguments) {
  const Characters self(arguments[0]);
  const std::string_view suffix = self.argument(arguments, 1);
  return self.data().ends_with(suffix) ? self.part(0, self.size() - suffix.size()) : arguments[0];
}

Value replace(const Arguments& arguments) {
  const Characters self(arguments[0]);
  const std::string_view old_part = self.argument(arguments, 1);
  const std::string_view new_part = self.argument(arguments, 2);
  std::string result;
  size_t copied = 0;
  size_t from = 0;
  for (int64_t left = arguments.integer(3); left != 0; left -= left > 0 ? 1 : 0) {
    const size_t found = self.data().find(old_part, from);
    if (found == kAbsent) break;
    result.append(self.data().substr(copied, found - copied)).append(new_part);
    from = copied = found + old_part.size();
    if (!old_part.empty()) continue;
    if (from == self.size()) break;
    self.read(from);
  }
  return self.make(result.append(self.data().substr(copied)));
}

}  // namespace

void install_search_methods(Class& type) {
  const std::string searching = "(self, sub, start=None, end=None, /)";
  define_method(type, "find" + searching, [](const Arguments& a) { return Value(find(a, false)); });
  define_method(type, "rfind" + searching, [](const Arguments& a) { return Value(find(a, true)); });
  define_method(type, "index" + searching, [](const Arguments& a) { return Value(index(a, false)); });
  define_method(type, "rindex" + searching, [](const Arguments& a) { return Value(index(a, true)); });
  define_method(type, "count" + searching, count);
  define_method(type, "startswith" + searching, [](const Arguments& a) { return Value(has_affix(a, false)); });
  define_method(type, "endswith" + searching, [](const Arguments& a) { return Value(has_affix(a, true)); });
  define_method(type, "removeprefix(self, prefix, /)", remove_prefix);
  define_method(type, "removesuffix(self, suffix, /)", remove_suffix);
  define_method(type, "replace(self, old, new, count=-1, /)", replace);
}

}  // namespace weft::lang
