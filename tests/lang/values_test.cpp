// What scripts cannot see of values: the collector, native signatures, and what a recorder is told.
#include <gtest/gtest.h>

#include "lang/values/collector.h"
#include "lang/values/errors.h"
#include "lang/values/plain.h"
#include "lang/vm/modules.h"
#include "stdlib/embedded.h"

namespace weft::lang {
namespace {

class Values : public testing::Test {
 protected:
  static void SetUpTestSuite() { start_language(weft::standard_library()); }
};

TEST_F(Values, CollectorFreesOnlyUnreachableCycles) {
  Collector::collect();
  const Value payload = make_bytes("held by the cycle");
  Ref<List> list = make<List>();
  {
    const Ref<Dict> dict = make<Dict>();
    dict->set(1, tuple_of({list, payload}));
    list->append(dict);
  }
  EXPECT_EQ(Collector::collect(), 0U);
  EXPECT_EQ(list->size(), 1U);
  list = nullptr;
  EXPECT_EQ(payload.object()->reference_count(), 2U);
  EXPECT_EQ(Collector::collect(), 3U);
  EXPECT_EQ(payload.object()->reference_count(), 1U);
}

TEST_F(Values, DeepNestingIsFreedWithoutRecursion) {
  const Value payload = make_bytes("at the bottom");
  Value nested = payload;
  for (int i = 0; i < 1000000; ++i) nested = tuple_of({nested});
  nested = Value();
  EXPECT_EQ(payload.object()->reference_count(), 1U);
}

// The arguments that a native with this signature receives, or the class of its error.
std::string matched(const char* signature, std::initializer_list<Value> values, std::initializer_list<Value> keywords = {}) {
  const Value native = make_native(signature, [](const Arguments& a) {
    std::vector<Value> received;
    for (size_t i = 0; i < a.size(); ++i) received.push_back(a[i].is_unbound() ? Value::ellipsis() : a[i]);
    return make_list(received);
  });
  const Value names = tuple_of(keywords);
  try {
    return repr(native.as<Native>().invoke({{values.begin(), values.size()}, &names.as<Tuple>()}));
  } catch (const Raised& raised) {
    return raised.exception->type()->name;
  }
}

TEST_F(Values, NativesMatchArgumentsAsPythonDoes) {
  const char* signature = "f(x, /, dim|axis=-1, *rest, mode='a, b', scale=1e-2, out=?, **named)";
  EXPECT_EQ(matched(signature, {1}), "[1, -1, (), 'a, b', 0.01, Ellipsis, {}]");
  EXPECT_EQ(matched(signature, {1, 2, 3, 4}, {make_str("x")}), "[1, 2, (3,), 'a, b', 0.01, Ellipsis, {'x': 4}]");
  EXPECT_EQ(matched(signature, {1, 2}, {make_str("axis")}), "[1, 2, (), 'a, b', 0.01, Ellipsis, {}]");
  EXPECT_EQ(matched(signature, {1, 2, 3}, {make_str("axis"), make_str("dim")}), "TypeError");
  EXPECT_EQ(matched(signature, {}), "TypeError");
  EXPECT_EQ(matched("f(x, *, y=None)", {1, 2}), "TypeError");
  EXPECT_EQ(matched("f(x)", {1, 2}, {make_str("y")}), "TypeError");
}

// Notes each call. Its one symbolic number stands for 1.
class NotingRecorder final : public Recorder {
 public:
  void read_field(Record& /*record*/, uint32_t /*index*/) override { note("read_field"); }
  void write_field(Record& /*record*/, uint32_t /*index*/) override { note("write_field"); }
  void read_size(List& /*list*/) override { note("read_size"); }
  void read_item(List& /*list*/, size_t /*index*/) override { note("read_item"); }
  void read_all(List& /*list*/) override { note("read_all"); }
  void append_item(List& /*list*/) override { note("append_item"); }
  void write_all(List& /*list*/) override { note("write_all"); }
  void read_size(Dict& /*dict*/) override { note("read_size"); }
  void read_key(Dict& /*dict*/, const Value& /*key*/) override { note("read_key"); }
  void read_all(Dict& /*dict*/) override { note("read_all"); }
  void write_key(Dict& /*dict*/, const Value& /*key*/) override { note("write_key"); }
  void erase_key(Dict& /*dict*/, const Value& /*key*/) override { note("erase_key"); }
  void write_all(Dict& /*dict*/) override { note("write_all"); }
  Value unary(UnaryOperator /*op*/, const Value& /*operand*/) override { return answer("unary", Tag::SymbolicInt); }
  Value binary(BinaryOperator /*op*/, const Value& /*left*/, const Value& /*right*/) override {
    return answer("binary", Tag::SymbolicInt);
  }
  Value compare(Comparison /*op*/, const Value& /*left*/, const Value& /*right*/) override {
    return answer("compare", Tag::SymbolicBool);
  }
  Value apply(std::string_view function, std::span<const Value> /*arguments*/) override {
    return answer(function, Tag::SymbolicInt);
  }
  Value specialize(const Value& symbolic, Use /*use*/) override {
    note("specialize");
    return symbolic.tag() == Tag::SymbolicBool ? Value(true) : Value(1);
  }
  [[noreturn]] void break_for_effect(std::string_view /*function*/) override { throw std::logic_error("break"); }
  [[noreturn]] void restart_after(std::function<void()> /*action*/) override { throw std::logic_error("restart"); }

  static std::string notes_of(const std::function<void()>& action) {
    NotingRecorder recorder;
    active_recorder = &recorder;
    ++current_epoch;
    action();
    ++current_epoch;
    active_recorder = nullptr;
    return recorder.notes_;
  }

 private:
  void note(std::string_view call) { notes_ += (notes_.empty() ? "" : " ") + std::string(call); }
  Value answer(std::string_view call, Tag tag) {
    note(call);
    return Value::symbolic(tag, this);
  }

  std::string notes_;
};

constexpr auto kNotes = NotingRecorder::notes_of;

TEST_F(Values, ContainersReportOnlyWhatAnAccessReveals) {
  const Value list = make_list({1, 2});
  const Value dict = make<Dict>();
  EXPECT_EQ(kNotes([&] { length(list); }), "read_size");
  EXPECT_EQ(kNotes([&] { get_item(list, -1); }), "read_size read_item");
  EXPECT_EQ(kNotes([&] { binary_in_place(BinaryOperator::Add, list, tuple_of({3})); }), "append_item");
  EXPECT_EQ(kNotes([&] { set_item(dict, 1, 2); }), "write_key");
  EXPECT_EQ(kNotes([&] { delete_item(dict, 1); }), "read_key erase_key");
  EXPECT_EQ(kNotes([&] { length(make_list({1})); }), "");
}

TEST_F(Values, SymbolicNumbersAreSpecializedOnlyWhereNeeded) {
  const Value symbol = Value::symbolic(Tag::SymbolicInt, nullptr);
  const Value list = make_list();
  const Value dict = make<Dict>();
  const Value maximum = get_attribute(&builtins_module(), "max");
  EXPECT_EQ(kNotes([&] { call_method(list, "append", {symbol}); }), "append_item");
  EXPECT_EQ(kNotes([&] { binary(BinaryOperator::Multiply, 2, symbol); }), "binary");
  EXPECT_EQ(kNotes([&] { truth(symbol); }), "compare specialize");
  EXPECT_EQ(kNotes([&] { call(maximum, {0, symbol, 5}); }), "max max");
  EXPECT_EQ(kNotes([&] { set_item(dict, tuple_of({symbol}), 0); }), "specialize write_key");
  EXPECT_EQ(repr(dict), "{(1,): 0}");
}

}  // namespace
}  // namespace weft::lang
