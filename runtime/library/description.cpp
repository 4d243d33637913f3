// Encodes a description field by field. The fields are found by the compiler, so a new one cannot be forgotten.
#include "runtime/library/description.h"

#include <cstring>
#include <type_traits>
#include <utility>

namespace weft::runtime::library {
namespace {

struct AnyField {
  template <class T>
  operator T() const;
};

template <class Struct, class... Fields>
constexpr size_t field_count() {
  if constexpr (requires { Struct{Fields()..., AnyField()}; }) {
    return field_count<Struct, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}

template <class Struct, class Coder>
void code_fields(Struct& whole, Coder& coder) {
  constexpr size_t kCount = field_count<Struct>();
  const auto each = [&](auto&... fields) { (coder.code(fields), ...); };
  static_assert(kCount <= 14);
  // clang-format off
#define WEFT_WITH(count, ...) if constexpr (kCount == (count)) { auto& [__VA_ARGS__] = whole; each(__VA_ARGS__); }
  WEFT_WITH(1, a) WEFT_WITH(2, a, b) WEFT_WITH(3, a, b, c) WEFT_WITH(4, a, b, c, d) WEFT_WITH(5, a, b, c, d, e)
  WEFT_WITH(6, a, b, c, d, e, f) WEFT_WITH(7, a, b, c, d, e, f, g) WEFT_WITH(8, a, b, c, d, e, f, g, h)
  WEFT_WITH(9, a, b, c, d, e, f, g, h, i) WEFT_WITH(10, a, b, c, d, e, f, g, h, i, j)
  WEFT_WITH(11, a, b, c, d, e, f, g, h, i, j, k) WEFT_WITH(12, a, b, c, d, e, f, g, h, i, j, k, l)
  WEFT_WITH(13, a, b, c, d, e, f, g, h, i, j, k, l, m) WEFT_WITH(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
#undef WEFT_WITH
  // clang-format on
}

// Writes values to a text, or reads them from one. Both ways take the same steps, and so cannot disagree.
class Coder {
 public:
  explicit Coder(std::string& output) : output_(&output) {}
  explicit Coder(const char* input) : input_(input) {}

  template <class T>
  void code(T& value) {
    if constexpr (std::is_scalar_v<T> || std::is_union_v<T>) {
      code_bytes(&value, sizeof value);
    } else {
      code_fields(value, *this);
    }
  }

  void code(ScalarInstruction& instruction) {
    code(instruction.op);
    code(instruction.result);
    for (uint32_t& operand : instruction.operands) code(operand);
  }

  void code(std::string& text) {
    code_length(text);
    code_bytes(text.data(), text.size());
  }

  void code(std::shared_ptr<const std::string>& pointer) {
    bool is_set = pointer != nullptr;
    code(is_set);
    if (!is_set) return;
    std::string text = pointer ? *pointer : "";
    code(text);
    pointer = std::make_shared<const std::string>(std::move(text));
  }

  template <class T>
  void code(std::vector<T>& items) {
    code_length(items);
    for (T& item : items) code(item);
  }

  template <class... Choices>
  void code(std::variant<Choices...>& choice) {
    size_t index = choice.index();
    code(index);
    size_t position = 0;
    if (index != choice.index()) ((position++ == index ? void(choice = Choices{}) : void()), ...);
    std::visit([this](auto& chosen) { this->code(chosen); }, choice);
  }

 private:
  void code_length(auto& container) {
    size_t length = container.size();
    code(length);
    container.resize(length);
  }

  void code_bytes(void* data, size_t bytes) {
    if (output_ != nullptr) {
      output_->append(static_cast<const char*>(data), bytes);
    } else {
      std::memcpy(data, std::exchange(input_, input_ + bytes), bytes);
    }
  }

  std::string* output_ = nullptr;
  const char* input_ = nullptr;
};

}  // namespace

std::string encode(const Description& description) {
  std::string bytes;
  Description copy = description;
  Coder(bytes).code(copy);
  return bytes;
}

Description decode(std::string_view bytes) {
  Description description;
  Coder(bytes.data()).code(description);
  return description;
}

}  // namespace weft::runtime::library
