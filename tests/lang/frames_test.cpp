// What the tracer relies on: a run can stop at any step, works on symbolic numbers, and lets foreign exceptions through.
#include "lang/vm/frames.h"

#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <sstream>

#include "lang/values/errors.h"
#include "lang/values/iterators.h"
#include "lang/values/plain.h"
#include "lang/vm/modules.h"
#include "lang/vm/stack.h"
#include "lang/vm/traceback.h"
#include "stdlib/embedded.h"
#include "tests/lang/silent_recorder.h"

namespace weft::lang {
namespace {

const std::string kCases = WEFT_SOURCE_DIR "/tests/conformance";

struct Foreign {};

// Each of its symbolic numbers points at the number that it stands for.
class Disguiser final : public SilentRecorder {
 public:
  static Value disguise(const Value& value) {
    static std::map<std::pair<Tag, uint64_t>, Value> numbers;
    if (!value.is_number() || value.is_symbolic()) return value;
    const Tag tag = value.is_bool() ? Tag::SymbolicBool : value.is_int() ? Tag::SymbolicInt : Tag::SymbolicFloat;
    return Value::symbolic(tag, &numbers.try_emplace({value.tag(), value.bits()}, value).first->second);
  }

  Value specialize(const Value& symbolic, Use /*use*/) override { return *static_cast<const Value*>(symbolic.expression()); }
  Value unary(UnaryOperator op, const Value& operand) override { return disguise(number_unary(op, concrete(operand))); }
  Value binary(BinaryOperator op, const Value& left, const Value& right) override {
    return disguise(number_binary(op, concrete(left), concrete(right)));
  }
  Value compare(Comparison op, const Value& left, const Value& right) override {
    return disguise(number_compare(op, concrete(left), concrete(right)));
  }
  Value apply(std::string_view /*function*/, std::span<const Value> /*arguments*/) override { return Value::unbound(); }
};

std::string contents_of(const std::string& path) {
  std::stringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

void expect_same_lines(const std::string& got, const std::string& wanted) {
  const size_t differs = std::ranges::mismatch(got, wanted).in1 - got.begin();
  const size_t line = differs == 0 ? 0 : got.rfind('\n', differs - 1) + 1;
  constexpr size_t kShown = 300;
  EXPECT_TRUE(got == wanted) << "got:    " << got.substr(line, kShown) << "\nwanted: " << wanted.substr(line, kShown);
}

class Frames : public testing::TestWithParam<const char*> {
 protected:
  static void SetUpTestSuite() {
    start_language(weft::standard_library());
    import_path().append(make_str(kCases));
    Module& builtins = builtins_module();
    define_function(builtins, "print(*values, sep=' ', end=?)", collect_output, Tracing::KeepsSymbols);
    define_function(builtins, "can_suspend()", [](const Arguments&) { return call_stack.counts_steps; });
    define_function(builtins, "throw_foreign()", [](const Arguments&) -> Value { throw Foreign(); });
  }

  static Value collect_output(const Arguments& a) {
    std::string line;
    for (const Value& value : a[0].as<Tuple>().items()) line += (&value == &a[0].as<Tuple>()[0] ? "" : a.text(1)) + str(value);
    output += line + (a[2].is_unbound() ? "\n" : a.text(2));
    return {};
  }

  static FrameImages frames_for(const std::string& source, Module& module) {
    const Value body =
        make_record<Function>(classes.function, compile_module(SourceFile::add("case.dsl", source, false)), &module);
    return {frame_for_call(body.as<Function>(), {})};
  }

  // What the source prints when its frames become images again after every `steps` steps.
  static std::string run_in_pieces(const std::string& source, uint64_t steps) {
    output.clear();
    const Ref<Module> module = make<Module>("__main__");
    try {
      uint64_t taken = 0;
      for (FrameImages frames = frames_for(source, *module); !frames.empty();) {
        frames = run_frames(std::move(frames), steps, taken).suspended;
        if (active_recorder == nullptr) continue;
        for (FrameImage& frame : frames) std::ranges::transform(frame.slots, frame.slots.begin(), Disguiser::disguise);
      }
    } catch (const Raised& raised) {
      output += format_traceback(*raised.exception);
    }
    return output;
  }

  static inline std::string output;
};

TEST_P(Frames, ACaseIsSuspendedAtEveryStep) {
  const std::string stem = kCases + "/" + GetParam();
  expect_same_lines(run_in_pieces(contents_of(stem + ".dsl"), 1), contents_of(stem + ".out"));
  EXPECT_EQ(call_depth(), 0U);
}

TEST_P(Frames, ACaseRunsWithEveryNumberSymbolic) {
  const std::string stem = kCases + "/" + GetParam();
  const std::string source = contents_of(stem + ".dsl");
  run_in_pieces(source, UINT64_MAX);  // A recorder allows no first import.
  const Disguiser recorder;
  expect_same_lines(run_in_pieces(source, 1), contents_of(stem + ".out"));
}

INSTANTIATE_TEST_SUITE_P(Conformance, Frames,
                         testing::Values("language/arithmetic", "language/classes", "language/closures",
                                         "language/comprehensions", "language/containers", "language/control_flow",
                                         "language/draining", "language/exceptions", "language/functions", "language/generators",
                                         "language/special_methods", "language/strings", "language/syntax_corners",
                                         "language/text_corners", "language/unpacking", "modules/mathematics",
                                         "objects/attribute_corners", "objects/number_corners", "objects/sequence_corners",
                                         "objects/table_corners"));

constexpr const char* kProbes = R"(
import contextlib, functools, itertools, math
def probe(*ignored):
    print(can_suspend(), end="")
    return 1
def items(item=1):
    probe()
    yield item
class Thing:
    __call__ = __getitem__ = __setitem__ = __getattr__ = __setattr__ = __enter__ = __exit__ = probe
    value = property(probe)
    def __iter__(self):
        probe()
        return items()
class Made:
    def __new__(cls, *ignored):
        probe()
        return object.__new__(cls)
    def __init__(self, *ignored):
        probe()
class Counting:
    def __iter__(self): return self
    def __next__(self):
        probe()
        raise StopIteration
thing = Thing()
)";

TEST_F(Frames, WeftCodeRunsInFramesThatCanBeSuspended) {
  for (const char* statement : {"thing()",
                                "thing[0] = thing[0]",
                                "thing.a = thing.b",
                                "thing.value",
                                "with thing: pass",
                                "Made()",
                                "Made(*[1])",
                                "getattr(thing, 'a')",
                                "for _ in thing: pass",
                                "for _ in Counting(): pass",
                                "next(Counting(), 0)",
                                "next(items())",
                                "list(items())",
                                "tuple(thing)",
                                "set(items())",
                                "dict(items((1, 2)))",
                                "{}.update(items((1, 2)))",
                                "[].extend(items())",
                                "sum(items())",
                                "min(items(), key=probe)",
                                "max(items())",
                                "any(items())",
                                "all(items())",
                                "sorted(items())",
                                "''.join(items('a'))",
                                "math.prod(items())",
                                "[*items()]",
                                "a, = items()",
                                "a, *b = thing",
                                "probe(*items())",
                                "list(enumerate(items()))",
                                "list(zip([1], items()))",
                                "list(map(probe, [1]))",
                                "next(filter(probe, items()))",
                                "functools.partial(probe)()",
                                "list(itertools.islice(itertools.chain(items()), 1))",
                                "with contextlib.contextmanager(items)(): pass"}) {
    const std::string answers = run_in_pieces(kProbes + std::string(statement), 1);
    EXPECT_TRUE(answers.starts_with("True") && answers.find_first_not_of("True") == std::string::npos)
        << statement << ": " << answers;
  }
  EXPECT_EQ(run_in_pieces(kProbes + std::string("sorted([1], key=probe)"), 1), "False");
}

TEST_F(Frames, ASuspendedSumCarriesItsRoundingError) {
  EXPECT_EQ(run_in_pieces("print(sum(x for x in [0.1, 0.2, 0.3, 1e100, 1.0, -1e100]))", 1), "1.6\n");
}

TEST_F(Frames, AForeignExceptionRunsNoHandlerAndKeepsNothing) {
  constexpr const char* kSource = R"(
class Holder:
    def __init__(self, held):
        self.held = held
        sorted([held], key=lambda item: throw_foreign())
def items(held):
    try:
        yield [held, type("Heir", (Holder,), {})(*[held])]
    except BaseException:
        print("handled")
    finally:
        print("finally")
sum(items(payload))
)";
  const Value payload = make_bytes("held by every frame");
  const Ref<Module> module = make<Module>("__main__");
  module->define("payload", payload);
  output.clear();
  uint64_t taken = 0;
  EXPECT_THROW(run_frames(frames_for(kSource, *module), UINT64_MAX, taken), Foreign);
  EXPECT_EQ(output, "");
  EXPECT_EQ(call_depth(), 0U);
  EXPECT_FALSE(call_stack.counts_steps);
  EXPECT_EQ(payload.object()->reference_count(), 2U);
}

}  // namespace
}  // namespace weft::lang
