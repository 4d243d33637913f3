// The methods of `str` and `bytes` that cut and join: split, partition, strip, join and their kin.
#include <algorithm>

#include "lang/builtins/text/characters.h"
#include "lang/builtins/text/parts.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"
#include "lang/vm/prelude.h"

namespace weft::lang {
namespace {

constexpr size_t kAbsent = std::string_view::npos;

// The offset after the run of characters that starts at `offset` and passes `test`.
template <class Test>
size_t skip_forward(const Characters& self, size_t offset, Test test) {
  for (size_t next = offset; next < self.size() && test(self.read(next));) offset = next;
  return offset;
}

template <class Test>
size_t skip_backward(const Characters& self, size_t offset, Test test) {
  for (size_t next = offset; next > 0 && test(self.read_backward(next));) offset = next;
  return offset;
}

std::string_view separator_argument(const Characters& self, const Arguments& arguments) {
  const std::string_view separator = self.argument(arguments, 1);
  if (separator.empty()) raise(Error::ValueError, "empty separator");
  return separator;
}

std::vector<Value> words(const Characters& self, size_t limit, bool from_right) {
  const auto space = [&](char32_t point) { return self.is_space(point); };
  const auto letter = [&](char32_t point) { return !self.is_space(point); };
  const auto skip = [&](size_t at, auto test) {
    return from_right ? skip_backward(self, at, test) : skip_forward(self, at, test);
  };
  const size_t finish = from_right ? 0 : self.size();
  std::vector<Value> parts;
  for (size_t near = skip(self.size() - finish, space); near != finish;) {
    const size_t far = parts.size() < limit ? skip(near, letter) : finish;
    parts.push_back(self.part(std::min(near, far), std::max(near, far)));
    near = skip(far, space);
  }
  return parts;
}

std::vector<Value> fields(const Characters& self, std::string_view separator, size_t limit, bool from_right) {
  std::vector<Value> parts;
  std::string_view rest = self.data();
  while (parts.size() < limit) {
    const size_t found = from_right ? rest.rfind(separator) : rest.find(separator);
    if (found == kAbsent) break;
    const std::string_view before = rest.substr(0, found);
    const std::string_view after = rest.substr(found + separator.size());
    parts.push_back(self.make(from_right ? after : before));
    rest = from_right ? before : after;
  }
  parts.push_back(self.make(rest));
  return parts;
}

Value split(const Arguments& arguments, bool from_right) {
  const Characters self(arguments[0]);
  const auto limit = static_cast<size_t>(arguments.integer(2));  // a negative one wraps to no limit
  std::vector<Value> parts = arguments[1].is_none() ? words(self, limit, from_right)
                                                    : fields(self, separator_argument(self, arguments), limit, from_right);
  if (from_right) std::reverse(parts.begin(), parts.end());
  return make_list(std::move(parts));
}

Value split_lines(const Arguments& arguments) {
  const Characters self(arguments[0]);
  const bool keep_ends = truth(arguments[1]);
  const auto inside_line = [&](char32_t point) {
    return self.is_binary() ? point != '\n' && point != '\r' : !unicode::is_line_break(point);
  };
  std::vector<Value> lines;
  for (size_t begin = 0; begin < self.size();) {
    const size_t end = skip_forward(self, begin, inside_line);
    size_t next = end;
    if (self.data().substr(end).starts_with("\r\n")) ++next;
    if (next < self.size()) self.read(next);
    lines.push_back(self.part(begin, keep_ends ? next : end));
    begin = next;
  }
  return make_list(std::move(lines));
}

Value partition(const Arguments& arguments, bool from_right) {
  const Characters self(arguments[0]);
  const std::string_view separator = separator_argument(self, arguments);
  const size_t found = from_right ? self.data().rfind(separator) : self.data().find(separator);
  if (found != kAbsent) return tuple_of({self.part(0, found), arguments[1], self.part(found + separator.size(), self.size())});
  const Value empty = self.make("");
  return from_right ? tuple_of({empty, empty, arguments[0]}) : tuple_of({arguments[0], empty, empty});
}

Value strip(const Arguments& arguments, bool left, bool right) {
  const Characters self(arguments[0]);
  const bool spaces = arguments[1].is_none();
  std::u32string unwanted;
  if (!spaces) {
    const size_t size = self.argument(arguments, 1).size();
    for (size_t offset = 0; offset < size;) unwanted += Characters(arguments[1]).read(offset);
  }
  const auto is_unwanted = [&](char32_t point) { return spaces ? self.is_space(point) : unwanted.find(point) != kAbsent; };
  const size_t begin = left ? skip_forward(self, 0, is_unwanted) : 0;
  const size_t end = right ? std::max(begin, skip_backward(self, self.size(), is_unwanted)) : self.size();
  return end - begin == self.size() ? arguments[0] : self.part(begin, end);
}

Value join(const Arguments& arguments) {
  if (draining_needs_frames(arguments[1]))
    return tail_call_prelude("call_on_list", {get_attribute(arguments[0], "join"), arguments[1]});
  const Characters self(arguments[0]);
  const std::vector<Value> items = collect(arguments[1]);
  std::string result;
  for (size_t i = 0; i < items.size(); ++i) {
    if (!self.same_flavour(items[i])) {
      raise(Error::TypeError, "sequence item {}: expected {} instance, {} found", i, self.flavour(), type_name(items[i]));
    }
    if (i > 0) result += self.data();
    result += Characters(items[i]).data();
  }
  return self.make(result);
}

}  // namespace

void install_split_methods(Class& type) {
  define_method(type, "split(self, /, sep=None, maxsplit=-1)", [](const Arguments& a) { return split(a, false); });
  define_method(type, "rsplit(self, /, sep=None, maxsplit=-1)", [](const Arguments& a) { return split(a, true); });
  define_method(type, "splitlines(self, /, keepends=False)", split_lines);
  define_method(type, "partition(self, sep, /)", [](const Arguments& a) { return partition(a, false); });
  define_method(type, "rpartition(self, sep, /)", [](const Arguments& a) { return partition(a, true); });
  define_method(type, "strip(self, chars=None, /)", [](const Arguments& a) { return strip(a, true, true); });
  define_method(type, "lstrip(self, chars=None, /)", [](const Arguments& a) { return strip(a, true, false); });
  define_method(type, "rstrip(self, chars=None, /)", [](const Arguments& a) { return strip(a, false, true); });
  define_method(type, "join(self, iterable, /)", join);
}

}  // namespace weft::lang
