// Matches a call's arguments to the parameters of a Weft function, with Python's messages where they do not fit.
#include "lang/vm/arguments.h"

namespace weft::lang {
namespace {

class Binder {
 public:
  Binder(Function& function, const Code& code, Value* slots)
      : function_(function), code_(code), parameters_(slots + Code::kFirstParameter) {}

  void bind(const CallArguments& arguments) {
    const std::span<const Value> positional = arguments.values.first(arguments.positional_count());
    const size_t matched = std::min<size_t>(positional.size(), code_.positional_count);
    for (size_t index = 0; index < matched; ++index) put(parameters_ + index, positional[index]);
    if (code_.has_rest) put(parameters_ + code_.named_count(), Tuple::of(positional.subspan(matched)));
    if (code_.has_keywords) put(parameters_ + code_.parameter_count() - 1, make<Dict>());
    for (size_t index = positional.size(); index < arguments.values.size(); ++index) {
      bind_keyword((*arguments.keywords)[index - positional.size()], arguments.values[index]);
    }
    if (matched < positional.size() && !code_.has_rest) reject_surplus(positional.size());
    fill_positional_defaults(matched);
    fill_keyword_defaults();
  }

 private:
  Str* parameter_name(size_t index) const { return code_.slot_names[Code::kFirstParameter + index]; }
  const std::string& callee() const { return code_.qualified_name.as<Str>().text(); }

  // `end` if there is none. Keywords from the source are interned, as parameter names are; those from `**` may not be.
  size_t find_parameter(const Str& name, size_t first, size_t end) const {
    for (size_t index = first; index < end; ++index) {
      if (parameter_name(index) == &name) return index;
    }
    while (first < end && parameter_name(first)->text() != name.text()) ++first;
    return first;
  }

  void bind_keyword(const Value& keyword, const Value& value) {
    const Str& name = keyword.as<Str>();
    const size_t index = find_parameter(name, code_.positional_only_count, code_.named_count());
    if (index < code_.named_count()) {
      if (!parameters_[index].is_unbound())
        raise(Error::TypeError, "{}() got multiple values for argument '{}'", callee(), name.text());
      put(parameters_ + index, value);
    } else if (code_.has_keywords) {
      parameters_[code_.parameter_count() - 1].as<Dict>().set(keyword, value);
    } else if (find_parameter(name, 0, code_.positional_only_count) < code_.positional_only_count) {
      raise(Error::TypeError, "{}() got some positional-only arguments passed as keyword arguments: '{}'", callee(), name.text());
    } else {
      raise(Error::TypeError, "{}() got an unexpected keyword argument '{}'", callee(), name.text());
    }
  }

  std::span<const Value> defaults() const {
    const Value& tuple = function_.get(Function::kDefaults);
    return tuple.is<Tuple>() ? tuple.as<Tuple>().items() : std::span<const Value>();
  }

  void fill_positional_defaults(size_t first) {
    for (size_t index = code_.positional_count; index-- > first;) {
      if (!parameters_[index].is_unbound()) continue;
      const std::span<const Value> values = defaults();
      const size_t from_end = code_.positional_count - index;
      if (from_end > values.size()) reject_missing(first, index + 1, "positional");
      put(parameters_ + index, values[values.size() - from_end]);
    }
  }

  void fill_keyword_defaults() {
    bool is_complete = true;
    for (size_t index = code_.positional_count; index < code_.named_count(); ++index) {
      if (!parameters_[index].is_unbound()) continue;
      Dict* values = function_.get(Function::kKeywordDefaults).as_if<Dict>();
      const Value* value = values != nullptr ? values->find_name(parameter_name(index)) : nullptr;
      is_complete &= value != nullptr;
      if (value != nullptr) put(parameters_ + index, *value);
    }
    if (!is_complete) reject_missing(code_.positional_count, code_.named_count(), "keyword-only");
  }

  [[noreturn]] void reject_surplus(size_t given) const {
    const size_t most = code_.positional_count;
    const size_t least = most - std::min(most, defaults().size());
    raise(Error::TypeError, "{}() takes {}{} positional argument{} but {} {} given", callee(),
          least < most ? fmt::format("from {} to ", least) : "", most, least == 1 && most == 1 ? "" : "s", given,
          given == 1 ? "was" : "were");
  }

  [[noreturn]] void reject_missing(size_t first, size_t end, std::string_view kind) const {
    const auto count =
        std::count_if(parameters_ + first, parameters_ + end, [](const Value& value) { return value.is_unbound(); });
    std::string names;
    for (auto left = count; first < end; ++first) {
      if (!parameters_[first].is_unbound()) continue;
      --left;
      names += fmt::format("'{}'{}", parameter_name(first)->text(),
                           left > 1    ? ", "
                           : left == 0 ? ""
                           : count > 2 ? ", and "
                                       : " and ");
    }
    raise(Error::TypeError, "{}() missing {} required {} argument{}: {}", callee(), count, kind, count == 1 ? "" : "s", names);
  }

  Function& function_;
  const Code& code_;
  Value* parameters_;
};

}  // namespace

void bind_arguments(Function& function, const Code& code, const CallArguments& arguments, Value* slots) {
  put(slots, &function);
  for (uint32_t slot = 1; slot < code.variable_end; ++slot) put(slots + slot, Value::unbound());
  try {
    Binder(function, code, slots).bind(arguments);
  } catch (...) {
    release_range(slots, slots + code.variable_end);
    throw;
  }
}

}  // namespace weft::lang
