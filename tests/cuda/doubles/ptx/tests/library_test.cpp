// libdevice's functions are long runs of many kinds of instruction, so agreeing with the host's functions tests those well.
#include <cmath>
#include <limits>
#include <random>

#include "tests/cuda/doubles/ptx/tests/harness.h"

namespace weft::ptx {
namespace {

constexpr int kBlocks = 16;
constexpr int kCount = kBlocks * 256;

// The special values in all pairs, then moderate ones, then any bits at all.
template <typename T>
std::vector<T> inputs(int stride) {
  using Limits = std::numeric_limits<T>;
  const T specials[] = {0,
                        -T{0},
                        1,
                        -1,
                        0.5,
                        2.5,
                        -3,
                        Limits::infinity(),
                        -Limits::infinity(),
                        Limits::quiet_NaN(),
                        Limits::denorm_min(),
                        Limits::max()};
  std::mt19937_64 random(stride);
  std::vector<T> values(kCount);
  for (int i = 0; i < kCount; ++i) {
    const uint64_t bits = random();
    std::memcpy(&values[i], &bits, sizeof(T));
    if (i < kCount / 2) values[i] = std::ldexp(std::uniform_real_distribution<T>(-1, 1)(random), i % 12 - 3);
    if (i < 144) values[i] = specials[i / stride % 12];
  }
  return values;
}

struct Function {
  const char* call;
  long double (*exact)(long double, long double);
  int most_error;  // in units of the last place, as the CUDA programming guide gives them for the worse of the two types
};

#define FUNCTION(call, most_error)                     \
  {#call,                                              \
   [](long double a, [[maybe_unused]] long double b) { \
     using namespace std;                              \
     return call;                                      \
   },                                                  \
   most_error}

const Function kFunctions[] = {
    FUNCTION(a / b, 0),    FUNCTION(sqrt(a), 0),        FUNCTION(fmod(a, b), 0), FUNCTION(remainder(a, b), 0),
    FUNCTION(floor(a), 0), FUNCTION(ceil(a), 0),        FUNCTION(rint(a), 0),    FUNCTION(round(a), 0),
    FUNCTION(trunc(a), 0), FUNCTION(copysign(a, b), 0), FUNCTION(exp(a), 2),     FUNCTION(exp2(a), 2),
    FUNCTION(expm1(a), 1), FUNCTION(log(a), 1),         FUNCTION(log2(a), 1),    FUNCTION(log1p(a), 1),
    FUNCTION(sin(a), 2),   FUNCTION(cos(a), 2),         FUNCTION(tan(a), 4),     FUNCTION(tanh(a), 2),
    FUNCTION(erf(a), 2),   FUNCTION(erfc(a), 5),        FUNCTION(pow(a, b), 4),  FUNCTION(atan2(a, b), 3),
    FUNCTION(asin(a), 2),  FUNCTION(cbrt(a), 1),        FUNCTION(sinh(a), 3),    FUNCTION(hypot(a, b), 3),
    FUNCTION(acosh(a), 4), FUNCTION(logb(a), 0)};

template <typename T>
bool is_near(T actual, T expected, int steps) {
  if (std::isnan(expected)) return std::isnan(actual);
  for (; steps > 0; --steps) actual = std::nextafter(actual, expected);
  return actual == expected && std::signbit(actual) == std::signbit(expected);
}

template <typename T>
void compare_with_host(const std::string& type) {
  std::string source = "using T = " + type + "; KERNEL k(const T* as, const T* bs, T* out) {";
  source += "const int i = blockIdx.x * 256 + t; const T a = as[i], b = bs[i]; out += i;";
  for (const Function& function : kFunctions) source += std::string("*out = ") + function.call + "; out += gridDim.x * 256;";
  std::vector<T> a = inputs<T>(1);
  std::vector<T> b = inputs<T>(12);
  std::vector<T> out(std::size(kFunctions) * kCount);
  run(source + "}", shape(kBlocks, 256), a, b, out);
  for (const Function& function : kFunctions) {
    for (int i = 0; i < kCount; ++i) {
      const T actual = out[(&function - kFunctions) * kCount + i];
      const auto expected = static_cast<T>(function.exact(a[i], b[i]));
      // The host's own result is rounded twice.
      if (is_near(actual, expected, function.most_error + int{sizeof(T) == 8 && &function < kFunctions + 2})) continue;
      ADD_FAILURE() << function.call << " of " << a[i] << " and " << b[i] << " is " << actual << ", not " << expected;
      break;
    }
  }
}

TEST(Library, AgreesWithTheHostOnFloats) { compare_with_host<float>("float"); }
TEST(Library, AgreesWithTheHostOnDoubles) { compare_with_host<double>("double"); }

}  // namespace
}  // namespace weft::ptx
