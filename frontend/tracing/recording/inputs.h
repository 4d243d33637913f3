// Takes older values into a trace. Each becomes a guard, and a number that changes between calls becomes a symbol as well.
#pragma once

#include <optional>
#include <unordered_map>

#include "frontend/tracing/pieces/guards.h"
#include "frontend/tracing/recording/history.h"
#include "ir/graph/graph.h"
#include "ir/symbolic/scalar_compiler.h"
#include "lang/values/sequences.h"

namespace weft::frontend {

// How the guards reach an older object.
struct Origin {
  Ref<lang::Object> object;
  uint32_t register_number = 0;
  PathName name;

  Access access(Access::Way way, size_t index = 0) const { return {way, register_number, static_cast<uint32_t>(index)}; }
};

struct DeferredText {
  lang::TextMaker maker = nullptr;
  std::vector<Value> operands;
};

// When a number becomes a symbol, or a text provisional.
enum class Variation : uint8_t { Never, OnChange, Always };

class Inputs {
 public:
  // `dynamic` is the option of `weft.compile`.
  Inputs(ir::Graph& graph, History& history, std::optional<bool> dynamic) : graph_(graph), history_(history), dynamic_(dynamic) {}

  // What the trace is to see in place of `value`. It differs where that is a symbol, or a tuple that holds one.
  Value adopt(const Value& value, const Access& access, PathName name, Variation variation = Variation::OnChange);
  void require(const Access& access, Value expected);
  void require_born_in_call(const Origin& origin);
  uint32_t add_constant(Value constant);

  // An object that no guard has led to was reached from native code, and so is the same one in every call.
  const Origin& origin_of(lang::Object& object);
  const Origin* find_origin(const lang::Object& object) const;

  // The layout that the trace is to see. The first tensor in a storage makes that storage an input of the graph.
  // These two are in tensor_inputs.cpp.
  Layout adopt_geometry(TensorObject& tensor);
  // False where `dynamic=False` overrules it.
  bool mark_dynamic(TensorObject& tensor, int dim);

  // These three are in text_inputs.cpp, and serve the functions of lang::Recorder.
  Value defer_text(lang::TextMaker maker, std::span<const Value> operands);
  void read_text(const lang::Str& text);
  // How a provisional text was made. Null for an older one.
  const DeferredText* recipe_of(const lang::Str& text) const;

  void add_condition(const Condition& condition);
  // For a number that no tensor's data decides.
  uint32_t slot_of(const Scalar& scalar) { return scalars_.compile(scalar, guards_.scalar_code); }
  // For one that the graph will give.
  uint32_t reserve_slot(const Scalar& scalar) { return scalars_.declare(scalar.expression()); }

  // Makes storages and texts forget the trace.
  void release();
  Gathered make_room() const;
  Guards take_guards() { return std::move(guards_); }

 private:
  Value adopt_number(const Value& number, const Access& access, PathName name, Variation variation);
  Value adopt_tuple(lang::Tuple& tuple, const Access& access, PathName name, Variation variation);
  Value adopt_text(const Value& text, const Access& access, PathName name, Variation variation);
  Ref<lang::Str> make_provisional(std::string text);
  void adopt_mutable(lang::Object& object, const Access& access, PathName name);
  void pin(lang::Object& object);
  uint32_t add_register(lang::Object& object, const Access& access, Guard::Test test);
  Scalar new_symbol(char prefix, const Scalar& hint, ir::Interval range = {});

  Size adopt_extent(int64_t value, bool is_symbolic, ir::Interval range, Extent& extent);
  void adopt_strides(const Layout& actual, PathName name, Layout& seen, GeometryGuard& guard);
  void adopt_offset(const Geometry& actual, PathName name, Layout& seen, GeometryGuard& guard);

  ir::Graph& graph_;
  History& history_;
  std::optional<bool> dynamic_;
  Guards guards_;
  ir::ScalarCompiler scalars_;
  uint32_t register_count_ = 0;
  uint32_t symbol_count_ = 0;
  std::unordered_map<const lang::Object*, Origin> origins_;
  // For each older tuple whose identity counts, what the trace sees in its place.
  std::unordered_map<const lang::Object*, Value> stand_ins_;
  std::vector<Ref<Storage>> storages_;
  std::vector<Ref<lang::Str>> provisional_texts_;
  std::unordered_map<const lang::Str*, DeferredText> deferred_texts_;
};

// Whether a trace relies on such an object by identity.
inline bool is_pinned_kind(const lang::Object& object) { return object.kind() >= lang::Kind::Class && !object.is_record(); }
// Whether the trace under way defined it.
bool is_new_class(const lang::Object& object);
inline bool has_fixed_address(const lang::Object& object) { return is_pinned_kind(object) && !is_new_class(object); }
// Whether it is a number, a text, a pinned object or a tuple of these: nothing can tell it from an equal copy.
bool is_frozen(const Value& value);

}  // namespace weft::frontend
