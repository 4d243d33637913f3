// The 16-byte value that the interpreter moves, and the counted objects that it can point to.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace weft::lang {

class Class;
class Object;
class Recorder;
class Value;

// Set for the length of a trace. This is the one flag that says whether we are tracing.
inline Recorder* active_recorder = nullptr;

// Stamped on each new object, so that a trace can tell its own objects from older ones. Odd only during a trace.
inline uint64_t current_epoch = 0;

// The C++ layout of an object. Its class in the language is `Object::type()`.
enum class Kind : uint8_t {
  // Immutable, and compared by content.
  Str,
  Bytes,
  Tuple,
  // Mutable containers.
  List,
  Dict,
  Set,
  // A trace relies on these by identity.
  Class,
  Module,
  Native,
  Code,
  Opaque,
  // From here on, every kind is a Record.
  Instance,
  Exception,
  Cell,
  Function,
  BoundMethod,
  Generator,
  Iterator,
  Range,
  Slice,
  OtherRecord,
  FirstHostRecord,
};

// The kind of a record that the program embedding the language defines.
constexpr Kind host_kind(int number) { return static_cast<Kind>(static_cast<int>(Kind::FirstHostRecord) + number); }

// Walks the references that an object owns, for the cycle collector.
class ReferenceVisitor {
 public:
  virtual void visit(Object* object) = 0;

 protected:
  ~ReferenceVisitor() = default;
};

class Object {
 public:
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object();

  // Small objects come from free lists.
  static void* operator new(size_t size);
  static void operator delete(void* memory, size_t size);

  Kind kind() const { return kind_; }
  Class* type() const { return type_; }
  bool is_record() const { return kind_ >= Kind::Instance; }
  uint64_t birth() const { return birth_; }
  bool born_in_trace() const { return (birth_ & 1) != 0; }

  // True where an access must be reported to the recorder: a trace is under way, and this object is older.
  bool watched() const { return active_recorder != nullptr && birth_ != current_epoch; }

  uint32_t reference_count() const { return references_; }
  void retain() { ++references_; }
  void release() {
    if (--references_ == 0) destroy(this);
  }

  virtual void visit_references(ReferenceVisitor& /*visitor*/) {}
  // Lets go of owned references, to break a cycle that nothing else reaches.
  virtual void drop_references() {}

  // Scratch space for the guards, which stamp each object that they match to notice aliasing.
  uint64_t guard_stamp = 0;

 protected:
  // Retains `type`. Kinds that can be part of a cycle are registered with the collector.
  Object(Kind kind, Class* type);

 private:
  friend class Collector;
  friend void create_builtin_classes();

  // Deletes without unbounded recursion, however deeply objects nest.
  static void destroy(Object* object);

  Class* type_;
  uint64_t birth_ = current_epoch;
  uint32_t references_ = 0;
  uint32_t collector_index_ = 0;
  Kind kind_;
};

// An owning pointer to an object.
template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(std::nullptr_t) {}
  Ref(T* object) : object_(object) {
    if (object_ != nullptr) object_->retain();
  }
  Ref(const Ref& other) : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  template <std::derived_from<T> U>
  Ref(const Ref<U>& other) : Ref(other.get()) {}
  ~Ref() {
    if (object_ != nullptr) object_->release();
  }
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }
  friend bool operator==(const Ref& a, const Ref& b) { return a.object_ == b.object_; }

 private:
  T* object_ = nullptr;
};

template <class T, class... Parameters>
Ref<T> make(Parameters&&... parameters) {
  return Ref<T>(new T(std::forward<Parameters>(parameters)...));
}

enum class Tag : uint8_t {
  Unbound,  // an empty slot or a missing argument; programs never see it
  None,
  Ellipsis,
  NotImplemented,
  Bool,
  Int,
  Float,
  // Numbers that are known only when a graph runs. They exist only during a trace, and only the recorder reads the payload.
  SymbolicBool,
  SymbolicInt,
  SymbolicFloat,
  Object,
};

class Value {
 public:
  Value() = default;
  template <std::same_as<bool> T>
  Value(T flag) : tag_(Tag::Bool), bits_(flag ? 1 : 0) {}
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  Value(T number) : tag_(Tag::Int), bits_(static_cast<uint64_t>(number)) {}
  Value(double number) : tag_(Tag::Float), bits_(std::bit_cast<uint64_t>(number)) {}
  // A null pointer becomes None.
  Value(Object* object) : tag_(object != nullptr ? Tag::Object : Tag::None), bits_(std::bit_cast<uint64_t>(object)) {
    if (object != nullptr) object->retain();
  }
  template <class T>
  Value(const Ref<T>& object) : Value(static_cast<Object*>(object.get())) {}

  Value(const Value& other) : tag_(other.tag_), bits_(other.bits_) {
    if (is_object()) object()->retain();
  }
  Value(Value&& other) noexcept : tag_(std::exchange(other.tag_, Tag::Unbound)), bits_(std::exchange(other.bits_, 0)) {}
  ~Value() {
    if (is_object()) object()->release();
  }
  Value& operator=(Value other) noexcept {
    std::swap(tag_, other.tag_);
    std::swap(bits_, other.bits_);
    return *this;
  }

  static Value unbound() { return {Tag::Unbound, 0}; }
  static Value ellipsis() { return {Tag::Ellipsis, 0}; }
  static Value not_implemented() { return {Tag::NotImplemented, 0}; }
  static Value symbolic(Tag tag, const void* expression) { return {tag, std::bit_cast<uint64_t>(expression)}; }

  Tag tag() const { return tag_; }
  uint64_t bits() const { return bits_; }
  bool is_unbound() const { return tag_ == Tag::Unbound; }
  bool is_none() const { return tag_ == Tag::None; }
  bool is_not_implemented() const { return tag_ == Tag::NotImplemented; }
  bool is_object() const { return tag_ == Tag::Object; }
  // These three are false for symbolic numbers.
  bool is_bool() const { return tag_ == Tag::Bool; }
  bool is_int() const { return tag_ == Tag::Int; }
  bool is_float() const { return tag_ == Tag::Float; }
  bool is_symbolic() const { return tag_ >= Tag::SymbolicBool && tag_ <= Tag::SymbolicFloat; }
  // A bool, an int or a float, symbolic or not.
  bool is_number() const { return tag_ >= Tag::Bool && tag_ <= Tag::SymbolicFloat; }

  // Unchecked. Code that has not tested the tag uses `to_int` and its kin, in protocols.h.
  bool as_bool() const { return bits_ != 0; }
  int64_t as_int() const { return static_cast<int64_t>(bits_); }
  double as_float() const { return std::bit_cast<double>(bits_); }
  const void* expression() const { return std::bit_cast<const void*>(bits_); }
  Object* object() const { return std::bit_cast<Object*>(bits_); }
  template <class T>
  T& as() const {
    return *static_cast<T*>(object());
  }

  // T names its layout as `T::kKind`.
  template <class T>
  bool is() const {
    return is_object() && object()->kind() == T::kKind;
  }
  template <class T>
  T* as_if() const {
    return is<T>() ? static_cast<T*>(object()) : nullptr;
  }

  // The same tag and payload. The `is` operator also looks through symbolic numbers: see `identical`.
  bool same_bits(const Value& other) const { return tag_ == other.tag_ && bits_ == other.bits_; }

 private:
  Value(Tag tag, uint64_t bits) : tag_(tag), bits_(bits) {}

  Tag tag_ = Tag::None;
  uint64_t bits_ = 0;
};

static_assert(sizeof(Value) == 16);

}  // namespace weft::lang
