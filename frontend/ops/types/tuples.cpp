// The kinds of tuple that ops return: `torch.Size`, and pairs of values and indices.
#include <algorithm>
#include <map>

#include "frontend/ops/structural.h"
#include "frontend/ops/types/types.h"
#include "lang/values/protocols.h"

namespace weft::frontend {
namespace {

using lang::Tuple;

Value plain(const Value& tuple) { return Tuple::of(tuple.as<Tuple>().items()); }

// A slice, sum or repeat of sizes is a Size again. With anything but ints in it, it stays a tuple.
Value as_size(const Value& result) {
  const auto is_int = [](const Value& item) { return item.is_int() || item.tag() == lang::Tag::SymbolicInt; };
  const bool fits = result.is<Tuple>() && std::ranges::all_of(result.as<Tuple>().items(), is_int);
  return fits ? Tuple::of(result.as<Tuple>().items(), size_class()) : result;
}

Value new_size(const lang::Arguments& a) {
  std::vector<Value> items = lang::collect(a[1]);
  for (Value& item : items) {
    if (item.tag() != lang::Tag::SymbolicInt) item = lang::to_int(item);
  }
  return Tuple::of(items, size_class());
}

Value size_item(const lang::Arguments& a) {
  const Tuple& sizes = a[0].as<Tuple>();
  if (a[1].is<lang::Slice>()) return as_size(lang::get_item(plain(a[0]), a[1]));
  return sizes[lang::resolve_index(a[1], sizes.size(), "tuple")];
}

Value add_to_size(const lang::Arguments& a) {
  return a[1].is<Tuple>() ? as_size(lang::binary(lang::BinaryOperator::Add, plain(a[0]), plain(a[1]))) : Value::not_implemented();
}

Value add_size_to(const lang::Arguments& a) {
  return a[1].is<Tuple>() ? as_size(lang::binary(lang::BinaryOperator::Add, plain(a[1]), plain(a[0]))) : Value::not_implemented();
}

Value repeat_size(const lang::Arguments& a) { return as_size(lang::binary(lang::BinaryOperator::Multiply, plain(a[0]), a[1])); }

void define_size_class(lang::Class& type) {
  constexpr lang::Tracing kKeeps = lang::Tracing::KeepsSymbols;
  lang::define_static_method(type, "__new__(cls, sizes=())", new_size, kKeeps);
  lang::define_method(type, "__getitem__(self, key)", size_item, kKeeps);
  lang::define_method(type, "__add__(self, other)", add_to_size, kKeeps);
  lang::define_method(type, "__radd__(self, other)", add_size_to, kKeeps);
  lang::define_method(type, "__mul__(self, count)", repeat_size, kKeeps);
  lang::define_method(
      type, "numel(self)", [](const lang::Arguments& a) { return to_value(ir::element_count(to_sizes(a[0]))); }, kKeeps);
  lang::define_method(type, "__repr__(self)", [](const lang::Arguments& a) {
    const std::span<const Value> items = a[0].as<Tuple>().items();
    return lang::make_str(fmt::format("torch.Size({})", lang::repr(lang::make_list({items.begin(), items.end()}))));
  });
}

Value pair_repr(const lang::Arguments& a) {
  const Tuple& pair = a[0].as<Tuple>();
  return lang::make_str(fmt::format("torch.return_types.{}(\nvalues={},\nindices={})", pair.type()->name, lang::repr(pair[0]),
                                    lang::repr(pair[1])));
}

lang::Class* define_pair_base() {
  lang::Class* type = lang::define_class("values_and_indices", "torch.return_types", lang::classes.tuple);
  lang::define_static_method(*type, "__new__(cls, *items)", [](const lang::Arguments&) -> Value {
    raise(Error::TypeError, "only an op can make a pair of values and indices");
  });
  lang::define_property(*type, "values", [](const Value& self) { return self.as<Tuple>()[0]; });
  lang::define_property(*type, "indices", [](const Value& self) { return self.as<Tuple>()[1]; });
  lang::define_method(*type, "__repr__(self)", pair_repr);
  return type;
}

lang::Class* pair_class(std::string_view op) {
  static lang::Class* const base = define_pair_base();
  static std::map<std::string, lang::Class*, std::less<>> classes;
  const auto found = classes.find(op);
  if (found != classes.end()) return found->second;
  return classes[std::string(op)] = lang::define_class(std::string(op), "torch.return_types", base);
}

}  // namespace

lang::Class* size_class() {
  static lang::Class* const type = lang::define_class("Size", "torch", lang::classes.tuple);
  return type;
}

Value size_value(const Sizes& sizes) {
  const Ref<Tuple> tuple = Tuple::with_size(sizes.size(), size_class());
  for (size_t i = 0; i < sizes.size(); ++i) tuple->raw_items()[i] = to_value(sizes[i]);
  return tuple;
}

Value values_and_indices(const char* op, const Tensor& values, const Tensor& indices) {
  const std::array pair{values.value(), indices.value()};
  return Tuple::of(pair, pair_class(op));
}

void define_tuples(const OpTable& ops) {
  define_size_class(*size_class());
  ops.library.weft.define("Size", size_class());
  ops.add(kFunction, "_values_and_indices", "op, values, indices",
          [](const OpArguments& a) { return values_and_indices(a.text(0).c_str(), a.tensor(1), a.tensor(2)); });
  // Made now, because a class that was made during a trace would count as that trace's own object.
  for (const char* op : {"max", "min", "sort", "topk", "cummax", "cummin", "median", "kthvalue"}) pair_class(op);
}

}  // namespace weft::frontend
