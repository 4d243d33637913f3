// The dtype names, the members of their class, `finfo`, `iinfo` and the default dtype.
#include <cfloat>

#include "frontend/ops/structural.h"
#include "frontend/ops/types/types.h"
#include "frontend/tensors/modes.h"
#include "lang/values/protocols.h"

namespace weft::frontend {
namespace {

constexpr int kByteBits = 8;

constexpr std::array<std::pair<std::string_view, DType>, 5> kAliases{{
    {"float", DType::Float32},
    {"double", DType::Float64},
    {"half", DType::Float16},
    {"long", DType::Int64},
    {"int", DType::Int32},
}};

DType own_dtype(const Value& self) { return self.as<DTypeObject>().dtype; }

Value new_finfo(const lang::Arguments& arguments) {
  const DType dtype = OpArguments(arguments).dtype(1).value_or(default_dtype());
  if (!runtime::is_floating(dtype))
    raise(Error::TypeError, "torch.finfo() requires a floating point input type. Use torch.iinfo to handle 'torch.{}'",
          name_of(dtype));
  const FloatRange range = float_range(dtype);
  return with_attributes(&arguments[0].as<lang::Class>(), {{"bits", size_of(dtype) * kByteBits},
                                                           {"eps", range.epsilon},
                                                           {"max", range.largest},
                                                           {"min", -range.largest},
                                                           {"tiny", range.smallest_normal},
                                                           {"smallest_normal", range.smallest_normal},
                                                           {"resolution", range.resolution},
                                                           {"dtype", lang::make_str(name_of(dtype))}});
}

Value new_iinfo(const lang::Arguments& arguments) {
  const std::optional<DType> dtype = OpArguments(arguments).dtype(1);
  if (!dtype || !runtime::is_integer(*dtype))
    raise(Error::TypeError, "torch.iinfo() requires an integer input type. Use torch.finfo for floats");
  const IntegerRange range = integer_range(*dtype);
  return with_attributes(&arguments[0].as<lang::Class>(), {{"bits", size_of(*dtype) * kByteBits},
                                                           {"max", range.largest},
                                                           {"min", range.lowest},
                                                           {"dtype", lang::make_str(name_of(*dtype))}});
}

std::string limits_repr(const Value& limits, const std::vector<const char*>& fields) {
  std::string text = lang::type_name(limits) + "(";
  for (const char* field : fields) {
    const Value number = lang::get_attribute(limits, field);
    text += fmt::format("{}={}, ", field, lang::format(number, number.is_float() ? "g" : ""));
  }
  return fmt::format("{}dtype={})", text, lang::str(lang::get_attribute(limits, "dtype")));
}

void define_limits(const OpTable& ops, const char* name, const char* signature, Value (*create)(const lang::Arguments&),
                   const std::vector<const char*>& shown) {
  lang::Class* type = define_attribute_class(name);
  lang::define_static_method(*type, signature, [type, create](const lang::Arguments& a) {
    if (!a[0].same_bits(type)) a.reject(0, type->name);
    return create(a);
  });
  lang::define_method(*type, "__repr__(self)",
                      [shown](const lang::Arguments& a) { return lang::make_str(limits_repr(a[0], shown)); });
  ops.library.weft.define(name, type);
}

Value set_default_dtype_op(const OpArguments& a) {
  const std::optional<DType> dtype = a.dtype(0);
  if (!dtype || !runtime::is_floating(*dtype))
    raise(Error::TypeError, "only floating-point types are supported as the default type");
  modes().set(Modes::kDefaultDtype, dtype_value(*dtype));
  return {};
}

}  // namespace

FloatRange float_range(DType dtype) {
  switch (dtype) {
    case DType::Float16:
      return {0x1.ffcp15, 0x1p-14, 0x1p-10, 1e-3};
    case DType::BFloat16:
      return {0x1.fep127, FLT_MIN, 0x1p-7, 1e-2};
    case DType::Float32:
      return {FLT_MAX, FLT_MIN, FLT_EPSILON, 1e-6};
    default:
      return {DBL_MAX, DBL_MIN, DBL_EPSILON, 1e-15};
  }
}

IntegerRange integer_range(DType dtype) {
  switch (dtype) {
    case DType::UInt8:
      return {0, UINT8_MAX};
    case DType::Int8:
      return {INT8_MIN, INT8_MAX};
    case DType::UInt16:
      return {0, UINT16_MAX};
    case DType::Int32:
      return {INT32_MIN, INT32_MAX};
    default:
      return {INT64_MIN, INT64_MAX};
  }
}

std::string_view tensor_type_name(DType dtype) {
  // In the order of DType.
  constexpr std::array<std::string_view, runtime::kDTypes.size()> kNames{
      "BoolTensor", "ByteTensor", "CharTensor",     "UInt16Tensor", "IntTensor",
      "LongTensor", "HalfTensor", "BFloat16Tensor", "FloatTensor",  "DoubleTensor"};
  return kNames[static_cast<size_t>(dtype)];
}

std::optional<DType> dtype_from(const Value& value) {
  if (value.same_bits(lang::classes.floating)) return DType::Float64;
  if (value.same_bits(lang::classes.integer)) return DType::Int64;
  if (value.same_bits(lang::classes.boolean)) return DType::Bool;
  return as_dtype(value);
}

void define_dtypes(const OpTable& ops) {
  lang::Module& weft = ops.library.weft;
  lang::Class& type = *dtype_class();
  weft.define("dtype", &type);
  for (const runtime::DTypeTraits& traits : runtime::kDTypes) weft.define(traits.name, dtype_value(traits.dtype));
  for (const auto& [name, dtype] : kAliases) weft.define(name, dtype_value(dtype));

  lang::define_method(type, "__repr__(self)",
                      [](const lang::Arguments& a) { return lang::make_str(fmt::format("torch.{}", name_of(own_dtype(a[0])))); });
  lang::define_property(type, "is_floating_point",
                        [](const Value& self) { return Value(runtime::is_floating(own_dtype(self))); });
  lang::define_property(type, "is_complex", [](const Value&) { return Value(false); });
  lang::define_property(type, "itemsize", [](const Value& self) { return Value(size_of(own_dtype(self))); });
  lang::define_property(type, "is_signed", [](const Value& self) {
    return Value(own_dtype(self) != DType::Bool &&
                 (runtime::is_floating(own_dtype(self)) || integer_range(own_dtype(self)).lowest < 0));
  });

  define_limits(ops, "finfo", "__new__(cls, type=None)", new_finfo,
                {"resolution", "min", "max", "eps", "smallest_normal", "tiny"});
  define_limits(ops, "iinfo", "__new__(cls, type)", new_iinfo, {"min", "max"});
  ops.add(kFunction, "get_default_dtype", "", [](const OpArguments&) { return dtype_value(default_dtype()); });
  ops.add(kFunction, "set_default_dtype", "d", set_default_dtype_op);
}

}  // namespace weft::frontend
