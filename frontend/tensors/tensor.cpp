#include "frontend/tensors/tensor.h"

#include "frontend/tensors/modes.h"
#include "frontend/tensors/tensor_recorder.h"
#include "lang/values/class.h"
#include "lang/values/errors.h"
#include "lang/values/protocols.h"

namespace weft::frontend {

Ref<Storage> Storage::create(Device device, runtime::Memory memory) {
  static lang::Class* const type = lang::define_class("Storage", "torch");
  Ref<Storage> storage = lang::make<Storage>(type);
  storage->raw_fields()[kVersion] = 0;
  storage->device = device;
  storage->memory = std::move(memory);
  return storage;
}

void TensorObject::report_read() { tensor_recorder->read_geometry(*this); }

void TensorObject::set_geometry(Geometry geometry) {
  if (watched()) tensor_recorder->write_geometry(*this);
  raw_geometry = std::move(geometry);
}

void TensorObject::visit_references(lang::ReferenceVisitor& visitor) {
  Record::visit_references(visitor);
  if (raw_geometry.storage) visitor.visit(raw_geometry.storage.get());
}

Tensor Tensor::with_geometry(Geometry geometry, lang::Class* type) {
  if (geometry.layout.rank() > kMaxRank) {
    lang::raise(lang::Error::RuntimeError, "a tensor has at most {} dimensions, and this one would have {}", kMaxRank,
                geometry.layout.rank());
  }
  Ref<TensorObject> object = lang::make<TensorObject>(type != nullptr ? type : tensor_class());
  object->raw_geometry = std::move(geometry);
  return Tensor(std::move(object));
}

Tensor Tensor::wrap(const Scalar& number) {
  Ref<TensorObject> object = lang::make<TensorObject>(tensor_class());
  const DType whole = number.type() == ir::ScalarType::Bool ? DType::Bool : DType::Int64;
  object->raw_geometry.dtype = number.is_float() ? DType::Float64 : whole;
  object->number = number;
  return Tensor(std::move(object));
}

Tensor Tensor::from(const Value& value) {
  if (auto* object = value.as_if<TensorObject>()) return Tensor(Ref(object));
  if (value.is_number()) return wrap(to_scalar(value));
  if (value.is_none() || value.is_unbound()) return {};
  lang::raise(lang::Error::TypeError, "expected a Tensor, not {}", lang::type_name(value));
}

Value Tensor::value() const {
  if (!defined()) return {};
  return object_->raw_geometry.storage ? Value(object_) : to_value(number());
}

bool Tensor::has_trait(TensorObject::Trait trait) const {
  const Value& traits = object_->get(TensorObject::kTraits);
  return !traits.is_none() && (lang::to_int(traits) & trait) != 0;
}

void Tensor::add_trait(TensorObject::Trait trait) const {
  const Value& traits = object_->get(TensorObject::kTraits);
  object_->set(TensorObject::kTraits, (traits.is_none() ? 0 : lang::to_int(traits)) | trait);
}

lang::Class* tensor_class() {
  static lang::Class* const type = [] {
    lang::Class* made = lang::define_class("Tensor", "torch");
    made->attribute_field = TensorObject::kAttributes;
    made->subclassing = lang::Class::Subclassing::Allowed;
    made->sealed = false;
    return made;
  }();
  return type;
}

lang::Class* parameter_class() {
  static lang::Class* const type = lang::define_class("Parameter", "torch.nn.parameter", tensor_class());
  return type;
}

Scalar to_scalar(const Value& number) {
  if (number.is_symbolic()) return Scalar(static_cast<const ir::Expression*>(number.expression()));
  if (number.is_float()) return number.as_float();
  return number.is_bool() ? Scalar(number.as_bool()) : Scalar(lang::to_int(number));
}

Value to_value(const Scalar& scalar) {
  using lang::Tag;
  switch (scalar.type()) {
    case ir::ScalarType::Bool:
      return scalar.is_constant() ? Value(!scalar.is(0)) : Value::symbolic(Tag::SymbolicBool, scalar.expression());
    case ir::ScalarType::Int:
      return scalar.is_constant() ? Value(scalar.slot().integer) : Value::symbolic(Tag::SymbolicInt, scalar.expression());
    case ir::ScalarType::Float:
      return scalar.is_constant() ? Value(scalar.as_double()) : Value::symbolic(Tag::SymbolicFloat, scalar.expression());
  }
  return {};
}

Value to_tuple(const Sizes& sizes) {
  const Ref<lang::Tuple> tuple = lang::Tuple::with_size(sizes.size());
  for (size_t i = 0; i < sizes.size(); ++i) tuple->raw_items()[i] = to_value(sizes[i]);
  return tuple;
}

Sizes to_sizes(const Value& tuple) {
  Sizes sizes;
  for (const Value& item : tuple.as<lang::Tuple>().items()) sizes.push_back(to_scalar(item).as_size());
  return sizes;
}

int wrap_dim(int64_t dim, int rank) {
  const int span = std::max(rank, 1);
  if (dim < -span || dim >= span) {
    lang::raise(lang::Error::IndexError, "Dimension out of range (expected to be in range of [{}, {}], but got {})", -span,
                span - 1, dim);
  }
  return static_cast<int>(dim < 0 ? dim + span : dim);
}

}  // namespace weft::frontend
