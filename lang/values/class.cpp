// Member lookup, modules, and the birth of the language's own classes.
#include "lang/values/class.h"

#include <array>

#include "lang/values/errors.h"
#include "lang/values/function.h"
#include "lang/values/iterators.h"
#include "lang/values/sequences.h"
#include "lang/values/special_names.h"

namespace weft::lang {
namespace {

// One table serves all classes. It owns each name, so that no other string can come to have that address.
struct CachedLookup {
  uint64_t version = 0;
  const Class* type = nullptr;
  Ref<Str> name;
  const Value* member = nullptr;
};

[[clang::no_destroy]] constinit std::array<CachedLookup, 2048> cached_lookups{};

CachedLookup& cache_line_for(const Class* type, const Str* name) {
  const uint64_t mixed = (std::bit_cast<uint64_t>(type) * 31 + std::bit_cast<uint64_t>(name)) * 0x9E3779B97F4A7C15;
  return cached_lookups[mixed >> (64 - std::countr_zero(cached_lookups.size()))];
}

Class* make_native_class(std::string name, Class* base) {
  auto* type = new Class(std::move(name), base);
  type->retain();
  type->native = true;
  if (base == classes.object) {
    type->attribute_field = -1;
    type->subclassing = Class::Subclassing::Refused;
  }
  return type;
}

constinit std::array<Class*, 64> error_classes{};

Class* define_error_class(const char* name, Error base) {
  Class* type = define_sealed_class(name, error_class(base));
  type->attribute_field = Exception::kAttributes;
  type->subclassing = Class::Subclassing::Allowed;
  return type;
}

void create_error_classes() {
#define WEFT_CREATE(name, base) error_classes.at(static_cast<size_t>(Error::name)) = define_error_class(#name, Error::base);
  WEFT_ERROR_CLASSES(WEFT_CREATE)
#undef WEFT_CREATE
}

void create_remaining_classes() {
  classes.none = define_sealed_class("NoneType");
  classes.ellipsis = define_sealed_class("ellipsis");
  classes.not_implemented = define_sealed_class("NotImplementedType");
  classes.integer = define_sealed_class("int");
  classes.boolean = define_sealed_class("bool", classes.integer);
  classes.floating = define_sealed_class("float");
  classes.bytes = define_sealed_class("bytes");
  classes.tuple = define_sealed_class("tuple");
  classes.list = define_sealed_class("list");
  classes.set = define_sealed_class("set");
  classes.frozenset = define_sealed_class("frozenset");
  classes.range = define_sealed_class("range");
  classes.slice = define_sealed_class("slice");
  classes.module = define_sealed_class("module");
  classes.native = define_sealed_class("builtin_function_or_method");
  classes.code = define_sealed_class("code");
  classes.cell = define_sealed_class("cell");
  classes.function = define_sealed_class("function");
  classes.bound_method = define_sealed_class("method");
  classes.generator = define_sealed_class("generator");
  classes.property = define_sealed_class("property");
  classes.static_method = define_sealed_class("staticmethod");
  classes.class_method = define_sealed_class("classmethod");
  classes.super = define_sealed_class("super");

  classes.object->subclassing = Class::Subclassing::Allowed;
  classes.dict->subclassing = Class::Subclassing::StandardLibraryOnly;
  classes.tuple->subclassing = Class::Subclassing::StandardLibraryOnly;
  classes.function->attribute_field = Function::kAttributes;
}

}  // namespace

constinit BuiltinClasses classes{};

Class::Class(std::string name, Class* base)
    : Object(kKind, classes.type), name(std::move(name)), qualified_name(this->name), base_(base), members_(make<Dict>()) {
  members_->holds_class_members_ = true;
  forget_cached_lookups();  // A dead class may have had this address.
  if (base == nullptr) return;
  attribute_field = base == classes.object ? static_cast<int>(Instance::kAttributes) : base->attribute_field;
  subclassing = base->subclassing;
}

bool Class::derives_from(const Class* ancestor) const {
  for (const Class* type = this; type != nullptr; type = type->base()) {
    if (type == ancestor) return true;
  }
  return false;
}

const Value* Class::lookup(Str* name) {
  if (active_recorder == nullptr) [[likely]] {
    const CachedLookup& line = cache_line_for(this, name);
    if (line.version == lookup_version_ && line.type == this && line.name.get() == name) [[likely]] {
      return line.member;
    }
  }
  return search(name);
}

[[gnu::noinline]] const Value* Class::search(Str* name) {
  const Value* member = nullptr;
  for (Class* type = this; type != nullptr && member == nullptr; type = type->base()) {
    member = type->sealed ? type->members_->raw_find(name) : type->members_->find_name(name);
  }
  if (active_recorder == nullptr) cache_line_for(this, name) = {lookup_version_, this, name, member};
  return member;
}

// The table of members forgets the cached lookups itself, whenever its entries move.
void Class::set_member(Str* name, Value value) {
  if (name == special.getattribute && !native) {
    raise(Error::NotImplementedError, "defining __getattribute__ is not supported; use __getattr__ or a property");
  }
  if (name->text() == "__del__") {
    raise(Error::NotImplementedError, "defining __del__ is not supported; use `with` or a method such as close()");
  }
  if (value.is_unbound()) {
    members_->erase(name);
  } else {
    members_->set(name, std::move(value));
  }
}

void Class::visit_references(ReferenceVisitor& visitor) {
  if (base_) visitor.visit(base_.get());
  visitor.visit(members_.get());
}

Class* define_class(std::string name, std::string_view module, Class* base) {
  Class* type = make_native_class(std::move(name), base != nullptr ? base : classes.object);
  type->set_member(special.module, intern(module));
  return type;
}

Class* define_sealed_class(std::string name, Class* base) {
  Class* type = define_class(std::move(name), "builtins", base);
  type->sealed = true;
  return type;
}

Module::Module(std::string_view name) : Object(kKind, classes.module), globals_(make<Dict>()) {
  globals_->set(special.name, make_str(name));
  globals_->set(special.doc, Value());
}

void Module::define(std::string_view name, Value value) { globals_->set(intern(name), std::move(value)); }

void Module::visit_references(ReferenceVisitor& visitor) { visitor.visit(globals_.get()); }

void create_builtin_classes() {
  if (classes.object != nullptr) return;
  // A class is a `type` that holds a `dict` keyed by `str`, so these four are made first and completed afterwards.
  classes.object = make_native_class("object", nullptr);
  classes.type = make_native_class("type", classes.object);
  classes.dict = make_native_class("dict", classes.object);
  classes.str = make_native_class("str", classes.object);
  intern_special_names();
  const auto complete_type = [](Object& object, Class* type) {
    if (std::exchange(object.type_, type) == nullptr) type->retain();
  };
  for (Class* type : {classes.object, classes.type, classes.dict, classes.str}) {
    complete_type(*type, classes.type);
    complete_type(type->members(), classes.dict);
    type->set_member(special.module, intern("builtins"));
    type->sealed = true;
  }
  create_remaining_classes();
  create_error_classes();
  create_iterator_classes();
  Tuple::with_size(0);  // The shared empty tuple must be older than any trace.
}

Class* error_class(Error error) { return error_classes[static_cast<size_t>(error)]; }

Class* type_of(const Value& value) {
  if (value.is_object()) [[likely]] {
    return value.object()->type();
  }
  switch (value.tag()) {
    case Tag::Bool:
    case Tag::SymbolicBool:
      return classes.boolean;
    case Tag::Int:
    case Tag::SymbolicInt:
      return classes.integer;
    case Tag::Float:
    case Tag::SymbolicFloat:
      return classes.floating;
    case Tag::Ellipsis:
      return classes.ellipsis;
    case Tag::NotImplemented:
      return classes.not_implemented;
    default:
      return classes.none;
  }
}

bool is_instance(const Value& value, const Class* type) { return type_of(value)->derives_from(type); }

const std::string& type_name(const Value& value) { return type_of(value)->name; }

Value make_bound_method(Value function, Value self) {
  const Ref<BoundMethod> method = make<BoundMethod>(classes.bound_method);
  method->raw_fields()[BoundMethod::kFunction] = std::move(function);
  method->raw_fields()[BoundMethod::kSelf] = std::move(self);
  return method;
}

}  // namespace weft::lang
