// What scripts cannot see of values: the collector, native signatures, and what a recorder is told.
#include <gtest/gtest.h>

#include "lang/values/collector.h"
#include "lang/values/errors.h"
#include "lang/values/plain.h"
#include "lang/vm/modules.h"
#include "stdlib/embedded.h"
#include "tests/lang/silent_recorder.h"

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

// Notes each kind of access once, and every other call. Its one symbolic number stands for 1.
class NotingRecorder final : public SilentRecorder {
 public:
  Value unary(UnaryOperator /*op*/, const Value& /*operand*/) override { return answer("unary", Tag::SymbolicInt); }
  Value binary(BinaryOperator /*op*/, const Value& /*left*/, const Value& /*right*/) override {
    return answer("binary", Tag::SymbolicInt);
  }
  Value compare(Comparison /*op*/, const Value& /*left*/, const Value& /*right*/) override {
    return answer("compare", Tag::SymbolicBool);
  }
  Value apply(std::string_view function, std::span<const Value> arguments) override {
    return function == "len" ? Value(arguments[0].as<List>().size()) : answer(function, Tag::SymbolicInt);
  }
  Value specialize(const Value& symbolic, Use /*use*/) override {
    note("specialize");
    return symbolic.tag() == Tag::SymbolicBool ? Value(true) : Value(1);
  }

  // With a `subject`, accesses to other objects are left out.
  static std::string notes_of(const std::function<void()>& action, const Object* subject) {
    NotingRecorder recorder;
    recorder.subject_ = subject;
    ++current_epoch;
    action();
    ++current_epoch;
    return recorder.notes_;
  }

 private:
  void touch(std::string_view access, const Object& object) override {
    if ((subject_ == nullptr || subject_ == &object) && notes_.find(access) == std::string::npos) note(access);
  }
  void note(std::string_view call) { notes_ += (notes_.empty() ? "" : " ") + std::string(call); }
  Value answer(std::string_view call, Tag tag) {
    note(call);
    return Value::symbolic(tag, this);
  }

  std::string notes_;
  const Object* subject_ = nullptr;
};

std::string notes_of(const std::function<void()>& action) { return NotingRecorder::notes_of(action, nullptr); }

TEST_F(Values, ContainersReportOnlyWhatAnAccessReveals) {
  const Value list = make_list({1, 2});
  const Value dict = make<Dict>();
  EXPECT_EQ(notes_of([&] { length(list); }), "read_size");
  EXPECT_EQ(notes_of([&] { get_item(list, -1); }), "read_size read_item");
  EXPECT_EQ(notes_of([&] { binary_in_place(BinaryOperator::Add, list, tuple_of({3})); }), "append_item");
  EXPECT_EQ(notes_of([&] { set_item(dict, 1, 2); }), "write_key");
  EXPECT_EQ(notes_of([&] { delete_item(dict, 1); }), "read_key erase_key");
  EXPECT_EQ(notes_of([&] { length(make_list({1})); }), "");
}

// The kinds of access to `subject` that a statement reports, once its instructions have filled their caches.
std::string accesses(const std::string& setup, const std::string& statement) {
  const Ref<Module> module = make<Module>("__main__");
  run_source(fmt::format("class Thing:\n  def method(self): pass\ndef setup():\n  global subject, thing\n  thing = Thing()\n"
                         "  thing.a = 1\n  subject = {}\ndef step():\n  global subject\n  {}\nsetup()\nstep()\nsetup()",
                         setup, statement),
             "case.dsl", *module);
  const Value subject = get_attribute(module, "subject");
  const Value step = get_attribute(module, "step");
  return NotingRecorder::notes_of([&] { call(step, {}); }, subject.object());
}

TEST_F(Values, StatementsReportWhatTheyTouch) {
  constexpr const char* kList = "[1, 2]";
  constexpr const char* kDict = "{'a': 1}";
  const std::vector<std::array<const char*, 3>> cases = {
      {kList, "subject[0]", "read_size read_item"},
      {kList, "subject[0] = 3", "read_size write_all"},
      {kList, "subject.append(3); subject.extend([4]); subject += (5,)", "append_item"},
      {kList, "assert subject and len(subject)", "read_size"},
      {kList, "a, b = subject", "read_all"},
      {kList, "max(*subject)", "read_all"},
      {kList, "for item in subject: break", "read_size read_item"},
      {kList, "subject.reverse()", "write_all"},
      {kList, "f'{subject}'", "read_all"},
      {kDict, "subject['a']; subject.get('b'); 'c' in subject", "read_key"},
      {kDict, "subject['b'] = 2", "write_key"},
      {kDict, "subject.setdefault('b', 2)", "read_key write_key"},
      {kDict, "subject.pop('a')", "read_key erase_key"},
      {kDict, "dict(**subject); subject.copy(); [*subject.items()]", "read_all"},
      {"{1}", "subject.add(2)", "write_key"},
      {"vars(thing)", "thing.a", "read_key"},
      {"vars(thing)", "thing.method()", "read_key"},
      {"vars(thing)", "thing.a = 2", "write_key"},
      {"globals()", "len", "read_key"},
      {"iter(range(3))", "next(subject)", "read_field write_field"},
      {"(n for n in 'ab')", "next(subject)", "read_field write_field"},
  };
  for (const auto& [setup, statement, wanted] : cases) EXPECT_EQ(accesses(setup, statement), wanted) << statement;
}

TEST_F(Values, SymbolicNumbersAreSpecializedOnlyWhereNeeded) {
  const Value symbol = Value::symbolic(Tag::SymbolicInt, nullptr);
  const Value list = make_list();
  const Value dict = make<Dict>();
  const Value maximum = get_attribute(&builtins_module(), "max");
  EXPECT_EQ(notes_of([&] { call_method(list, "append", {symbol}); }), "append_item");
  EXPECT_EQ(notes_of([&] { binary(BinaryOperator::Multiply, 2, symbol); }), "binary");
  EXPECT_EQ(notes_of([&] { truth(symbol); }), "compare specialize");
  EXPECT_EQ(notes_of([&] { call(maximum, {0, symbol, 5}); }), "max max");
  EXPECT_EQ(notes_of([&] { set_item(dict, tuple_of({symbol}), 0); }), "specialize write_key");
  EXPECT_EQ(repr(dict), "{(1,): 0}");
}

}  // namespace
}  // namespace weft::lang
