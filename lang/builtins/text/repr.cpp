// `repr` and `str` of every builtin kind of value.
#include <algorithm>

#include "lang/builtins/text/characters.h"
#include "lang/builtins/text/format_specification.h"
#include "lang/builtins/text/parts.h"
#include "lang/values/errors.h"
#include "lang/values/function.h"
#include "lang/values/protocols.h"

namespace weft::lang {
namespace {

// Marks a container while its items are written, so that one which holds itself prints as "[...]".
class Visit {
 public:
  explicit Visit(const Value& container)
      : repeated_(std::find(open().begin(), open().end(), container.object()) != open().end()) {
    open().push_back(container.object());
  }
  ~Visit() { open().pop_back(); }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;

  bool repeated() const { return repeated_; }

 private:
  static std::vector<const Object*>& open() {
    static std::vector<const Object*> containers;
    return containers;
  }

  bool repeated_;
};

std::string quoted(const Value& value) {
  constexpr std::string_view kEscaped = "\\\n\r\t";
  const Characters self(value);
  const auto has = [&](char letter) { return self.data().find(letter) != std::string_view::npos; };
  const char quote = has('\'') && !has('"') ? '"' : '\'';
  std::string result = self.is_binary() ? std::string{'b', quote} : std::string{quote};
  for (size_t offset = 0; offset < self.size();) {
    const char32_t point = self.read(offset);
    const char last_byte = self.data()[offset - 1];
    if (const size_t found = kEscaped.find(last_byte); found != std::string_view::npos || last_byte == quote) {
      result += {'\\', last_byte == quote ? quote : "\\nrt"[found]};
    } else if (unicode::is_printable(point)) {
      unicode::append(result, point);
    } else {
      result += unicode::escape(self.is_binary() ? static_cast<uint8_t>(last_byte) : point);
    }
  }
  return result + quote;
}

std::string scalar_repr(const Value& value) {
  if (value.is_int()) return std::to_string(value.as_int());
  if (value.is_float()) return float_repr(value.as_float());
  if (value.is_bool()) return value.as_bool() ? "True" : "False";
  if (value.is_none()) return "None";
  if (value.is_unbound()) return "<unbound>";
  return value.is_not_implemented() ? "NotImplemented" : "Ellipsis";
}

// Takes a copy, since an item's `__repr__` may change the container.
std::string listed(std::span<const Value> live_items) {
  const std::vector<Value> items(live_items.begin(), live_items.end());
  std::string result;
  for (size_t i = 0; i < items.size(); ++i) result.append(i > 0 ? ", " : "").append(repr(items[i]));
  return result;
}

std::string tuple_repr(const Value& value) {
  const Visit visit(value);
  if (visit.repeated()) return "(...)";
  return "(" + listed(value.as<Tuple>().items()) + (value.as<Tuple>().size() == 1 ? ",)" : ")");
}

std::string list_repr(const Value& value) {
  const Visit visit(value);
  return "[" + (visit.repeated() ? "..." : listed(value.as<List>().items())) + "]";
}

std::string entries_repr(const Value& value) {
  const Visit visit(value);
  if (visit.repeated()) return "{...}";
  const auto live_entries = value.as<Dict>().entries();
  const std::vector<Dict::Entry> entries(live_entries.begin(), live_entries.end());
  std::string result = "{";
  for (size_t i = 0; i < entries.size(); ++i) {
    result.append(i > 0 ? ", " : "").append(repr(entries[i].key));
    if (value.is<Dict>()) result.append(": ").append(repr(entries[i].value));
  }
  return result + "}";
}

std::string set_repr(const Value& value) {
  if (value.as<Set>().size() == 0) return type_name(value) + "()";
  return type_of(value) == classes.set ? entries_repr(value) : type_name(value) + "(" + entries_repr(value) + ")";
}

std::string range_repr(const Value& value) {
  auto& range = value.as<Range>();
  const int64_t start = to_int(range.get(Range::kStart), Use::Format);
  const int64_t stop = to_int(range.get(Range::kStop), Use::Format);
  const int64_t step = to_int(range.get(Range::kStep), Use::Format);
  return step == 1 ? fmt::format("range({}, {})", start, stop) : fmt::format("range({}, {}, {})", start, stop, step);
}

std::string slice_repr(const Value& value) {
  auto& slice = value.as<Slice>();
  return "slice(" + listed({{slice.get(Slice::kStart), slice.get(Slice::kStop), slice.get(Slice::kStep)}}) + ")";
}

std::string text_attribute(const Value& value, std::string_view name, const std::string& fallback) {
  const Value found = find_attribute(value, intern(name));
  return found.is<Str>() ? found.as<Str>().text() : fallback;
}

std::string full_name(Class* type) {
  const Value* module = type->members().find_name(intern("__module__"));
  const bool is_plain = module == nullptr || !module->is<Str>() || module->as<Str>().text() == "builtins";
  const std::string& name = type->qualified_name.empty() ? type->name : type->qualified_name;
  return is_plain ? name : module->as<Str>().text() + "." + name;
}

std::string address(const Value& value) { return fmt::format("{:#x}", value.bits()); }

std::string function_repr(const Value& value) {
  const char* kind = type_of(value) == classes.generator ? "generator object" : "function";
  return fmt::format("<{} {} at {}>", kind, text_attribute(value, "__qualname__", "?"), address(value));
}

std::string bound_method_repr(const Value& value) {
  const Value function = value.as<BoundMethod>().get(BoundMethod::kFunction);
  const Value self = value.as<BoundMethod>().get(BoundMethod::kSelf);
  if (!function.is<Native>())
    return fmt::format("<bound method {} of {}>", text_attribute(function, "__qualname__", "?"), repr(self));
  return fmt::format("<built-in method {} of {} object at {}>", function.as<Native>().name(), type_name(self), address(self));
}

std::string module_repr(const Value& value) {
  Dict& globals = value.as<Module>().globals();
  const Value* name = globals.find_name(intern("__name__"));
  const std::string start = "<module " + (name != nullptr ? repr(Value(*name)) : "'?'");
  const Value* file = globals.find_name(intern("__file__"));
  return start + (file != nullptr && file->is<Str>() ? " from " + quoted(*file) + ">" : " (built-in)>");
}

Value arguments_of(const Value& exception) { return exception.as<Exception>().get(Exception::kArguments); }

std::string exception_repr(const Value& value) {
  const Value arguments = arguments_of(value);
  return type_name(value) + "(" + (arguments.is<Tuple>() ? listed(arguments.as<Tuple>().items()) : "") + ")";
}

std::string exception_str(const Value& value) {
  const Value arguments = arguments_of(value);
  if (!arguments.is<Tuple>() || arguments.as<Tuple>().size() == 0) return "";
  const Tuple& items = arguments.as<Tuple>();
  if (items.size() == 1) return is_instance(value, error_class(Error::KeyError)) ? repr(items[0]) : str(items[0]);
  if (items.size() > 3 || !is_instance(value, error_class(Error::OSError))) return repr(arguments);
  const Value file = items.size() == 3 ? items[2] : find_attribute(value, intern("filename"));
  return fmt::format("[Errno {}] {}{}", str(items[0]), str(items[1]), file.is_object() ? ": " + repr(file) : "");
}

bool is_dict_view(const Value& value) {
  const std::string& name = type_name(value);
  return type_of(value)->sealed && (name == "dict_keys" || name == "dict_values" || name == "dict_items");
}

// A view of an OrderedDict, such as a model's `state_dict()`, has a name of its own.
std::string view_name(const Value& view) {
  return (type_name(view.as<Record>().get(0)) == "OrderedDict" ? "o" : "") + type_name(view);
}

std::string object_repr(const Value& value) {
  if (!value.is_object()) return scalar_repr(concrete(value, Use::Format));
  if (!is_dict_view(value)) return fmt::format("<{} object at {}>", full_name(type_of(value)), address(value));
  const Visit visit(value);
  return visit.repeated() ? "..." : view_name(value) + "([" + listed(collect(value)) + "])";
}

std::string call_special(const Value& value, Str* name) {
  const Value* method = type_of(value)->lookup(name);
  return method != nullptr ? call_text_method(*method, name->text(), {value}) : object_repr(value);
}

void define_text_method(Class* type, const std::string& name, std::string (*text)(const Value&)) {
  define_method(*type, name + "(self, /)", [text](const Arguments& a) { return make_str(text(a[0])); }, Tracing::KeepsSymbols);
}

}  // namespace

std::string call_text_method(const Value& method, std::string_view name, std::initializer_list<Value> arguments) {
  const RecursionGuard guard;
  const Value result = call(Value(method), arguments);
  if (!result.is<Str>()) raise(Error::TypeError, "{} returned non-string (type {})", name, type_name(result));
  return result.as<Str>().text();
}

std::string repr(const Value& value) {
  static Str* const kRepr = intern("__repr__");
  if (!value.is_object()) return object_repr(value);
  return value.is<Str>() || value.is<Bytes>() ? quoted(value) : call_special(value, kRepr);
}

std::string str(const Value& value) {
  static Str* const kStr = intern("__str__");
  if (!value.is_object()) return object_repr(value);
  return value.is<Str>() ? value.as<Str>().text() : call_special(value, kStr);
}

std::string ascii_repr(const Value& value) {
  const std::string text = repr(value);
  std::string result;
  for (size_t offset = 0; offset < text.size();) {
    const char32_t point = unicode::read(text, offset);
    result += point < 0x80 ? unicode::encode(point) : unicode::escape(point);
  }
  return result;
}

void install_repr_methods() {
  define_text_method(classes.object, "__repr__", object_repr);
  define_text_method(classes.object, "__str__", repr);
  define_text_method(classes.str, "__str__", str);
  define_text_method(classes.str, "__repr__", quoted);
  define_text_method(classes.bytes, "__repr__", quoted);
  define_text_method(classes.tuple, "__repr__", tuple_repr);
  define_text_method(classes.list, "__repr__", list_repr);
  define_text_method(classes.dict, "__repr__", entries_repr);
  define_text_method(classes.set, "__repr__", set_repr);
  define_text_method(classes.frozenset, "__repr__", set_repr);
  define_text_method(classes.range, "__repr__", range_repr);
  define_text_method(classes.slice, "__repr__", slice_repr);
  define_text_method(classes.module, "__repr__", module_repr);
  define_text_method(classes.function, "__repr__", function_repr);
  define_text_method(classes.generator, "__repr__", function_repr);
  define_text_method(classes.bound_method, "__repr__", bound_method_repr);
  define_text_method(classes.type, "__repr__",
                     [](const Value& type) { return "<class '" + full_name(&type.as<Class>()) + "'>"; });
  define_text_method(classes.native, "__repr__", [](const Value& native) {
    return native.is<Native>() ? fmt::format("<built-in function {}>", native.as<Native>().name()) : object_repr(native);
  });
  define_text_method(error_class(Error::BaseException), "__repr__", exception_repr);
  define_text_method(error_class(Error::BaseException), "__str__", exception_str);
}

}  // namespace weft::lang
