// Reads and writes single elements of any dtype.
#include "runtime/core/view.h"

#include <cstring>

#include "runtime/core/element.h"

namespace weft::runtime {
namespace {

template <typename Result>
Result load(const void* element, DType dtype) {
  return visit_dtype(dtype, [&](auto stored) {
    std::memcpy(&stored, element, sizeof stored);
    return convert_element<Result>(stored);
  });
}

template <typename Value>
void store(void* element, DType dtype, Value value) {
  visit_dtype(dtype, [&](auto stored) {
    stored = convert_element<decltype(stored)>(value);
    std::memcpy(element, &stored, sizeof stored);
  });
}

}  // namespace

double load_float(const void* element, DType dtype) { return load<double>(element, dtype); }
int64_t load_int(const void* element, DType dtype) { return load<int64_t>(element, dtype); }
void store_float(void* element, DType dtype, double value) { store(element, dtype, value); }
void store_int(void* element, DType dtype, int64_t value) { store(element, dtype, value); }

}  // namespace weft::runtime
