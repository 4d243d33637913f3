// Registers the structural op families.
#include "frontend/ops/structural.h"

#include "lang/values/protocols.h"

namespace weft::frontend {
namespace {

void define_each(const Library& library, unsigned forms, std::string_view names, std::string_view parameters,
                 const OpBody& body) {
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find(' '));
    library.define(forms, fmt::format("{}({})", name, parameters), body);
    names.remove_prefix(std::min(names.size(), name.size() + 1));
  }
}

}  // namespace

void OpTable::add(unsigned forms, std::string_view names, std::string_view parameters, Tensor (*body)(const OpArguments&)) const {
  define_each(library, forms, names, parameters, [body](const OpArguments& a) { return body(a).value(); });
}

void OpTable::add(unsigned forms, std::string_view names, std::string_view parameters, Value (*body)(const OpArguments&)) const {
  define_each(library, forms, names, parameters, body);
}

void OpTable::property(std::string_view name, Value (*getter)(const Tensor&)) const {
  lang::define_property(library.tensor, name, [getter](const Value& self) { return getter(Tensor::from(self)); });
}

size_t spread_or_named(const OpArguments& arguments, size_t rest) {
  const bool spread = arguments[rest].as<lang::Tuple>().size() > 0;
  if (spread == arguments.given(rest + 1)) {
    raise(Error::TypeError, "{}() {} argument '{}'", arguments.callee().name(),
          spread ? "got multiple values for" : "is missing its", arguments.callee().parameter_name(rest + 1));
  }
  return spread ? rest : rest + 1;
}

std::optional<std::span<const Value>> sequence_items(const Value& value) {
  if (const auto* tuple = value.as_if<lang::Tuple>()) return tuple->items();
  if (auto* list = value.as_if<lang::List>()) return list->items();
  return std::nullopt;
}

lang::Class* define_attribute_class(const char* name) {
  lang::Class* type = lang::define_class(name, "torch");
  type->attribute_field = lang::Instance::kAttributes;
  return type;
}

Value with_attributes(lang::Class* type, std::initializer_list<std::pair<const char*, Value>> attributes) {
  Value object = lang::make<lang::Instance>(type);
  for (const auto& [name, value] : attributes) lang::set_attribute(object, lang::intern(name), value);
  return object;
}

void define_structural_ops(const Library& library) {
  const OpTable ops(library);
  for (const auto define :
       {define_dtypes,   define_devices,     define_formats,   define_tuples,       define_views,    define_reshaping,
        define_pieces,   define_rearranging, define_copying,   define_factories,    define_literals, define_random,
        define_sampling, define_subscripts,  define_gathering, define_masks,        define_sorting,  define_properties,
        define_reading,  define_printing,    define_files,     define_strided_views}) {
    define(ops);
  }
}

}  // namespace weft::frontend
