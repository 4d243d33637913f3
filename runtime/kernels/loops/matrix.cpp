// Copies matrices. Moving elements and converting them are separate steps, so that neither needs many loops.
#include "runtime/kernels/loops/matrix.h"

#include <immintrin.h>

#include <algorithm>
#include <cstring>

#include "runtime/core/element.h"
#include "runtime/kernels/loops/target.h"

WEFT_BEGIN_AVX2
namespace weft::runtime {
namespace {

constexpr int64_t kStagedElements = 1024;
constexpr int64_t kSquare = 8;

using Converter = void (*)(const Matrix& to, const Matrix& from, int64_t rows, int64_t columns);

template <typename To, typename From>
void convert_dense_rows(const Matrix& to, const Matrix& from, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row) {
    To* out = to.elements<To>() + row * to.row_stride;
    const From* in = from.elements<From>() + row * from.row_stride;
    WEFT_INDEPENDENT
    for (int64_t i = 0; i < columns; ++i) out[i] = convert_element<To>(in[i]);
  }
}

// float32 holds every value of the narrower dtypes, so a conversion between two of those goes through it.
template <typename T>
constexpr bool kIsWide = sizeof(T) >= 4;

Converter direct_converter(DType to, DType from) {
  return visit_dtype(to, [&]<typename To>(To) {
    return visit_dtype(from, []<typename From>(From) -> Converter {
      if constexpr ((kIsWide<To> || kIsWide<From>) && !std::is_same_v<To, From>) return convert_dense_rows<To, From>;
      return nullptr;
    });
  });
}

// Loading halves of two rows into one vector leaves only shuffles within 128-bit lanes, which are the cheap ones.
void transpose_square(float* to, int64_t to_stride, const float* from, int64_t from_stride) {
#pragma unroll
  for (int64_t half = 0; half < kSquare; half += 4) {
    __m256 in[4];
#pragma unroll
    for (int64_t i = 0; i < 4; ++i)
      in[i] = _mm256_loadu2_m128(from + (i + 4) * from_stride + half, from + i * from_stride + half);
    const __m256 low01 = _mm256_unpacklo_ps(in[0], in[1]), high01 = _mm256_unpackhi_ps(in[0], in[1]);
    const __m256 low23 = _mm256_unpacklo_ps(in[2], in[3]), high23 = _mm256_unpackhi_ps(in[2], in[3]);
    _mm256_storeu_ps(to + half * to_stride, _mm256_shuffle_ps(low01, low23, 0x44));
    _mm256_storeu_ps(to + (half + 1) * to_stride, _mm256_shuffle_ps(low01, low23, 0xee));
    _mm256_storeu_ps(to + (half + 2) * to_stride, _mm256_shuffle_ps(high01, high23, 0x44));
    _mm256_storeu_ps(to + (half + 3) * to_stride, _mm256_shuffle_ps(high01, high23, 0xee));
  }
}

template <typename Word>
void move_strided(const Matrix to, const Matrix from, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row) {
    auto* out = reinterpret_cast<std::byte*>(to.elements<Word>() + row * to.row_stride);
    const auto* in = reinterpret_cast<const std::byte*>(from.elements<Word>() + row * from.row_stride);
#pragma clang loop vectorize(disable) unroll_count(4)
    for (int64_t i = 0; i < columns; ++i) {
      std::memcpy(out + i * to.column_stride * sizeof(Word), in + i * from.column_stride * sizeof(Word), sizeof(Word));
    }
  }
}

// The inner loop runs along the longer side.
template <typename Word>
void move_elements(const Matrix& to, const Matrix& from, int64_t rows, int64_t columns) {
  if (columns < kSquare && rows > columns) return move_strided<Word>(to.transposed(), from.transposed(), columns, rows);
  move_strided<Word>(to, from, rows, columns);
}

void transpose_words(const Matrix to, const Matrix from, int64_t rows, int64_t columns) {
  const int64_t whole_rows = rows / kSquare * kSquare;
  const int64_t whole_columns = columns / kSquare * kSquare;
  // Two squares side by side fill whole cache lines of `to`, and the lines of `from` are read in order.
  for (int64_t first = 0; first < whole_columns; first += 2 * kSquare) {
    const int64_t end = std::min(first + 2 * kSquare, whole_columns);
    for (int64_t row = 0; row < whole_rows; row += kSquare) {
      for (int64_t column = first; column < end; column += kSquare) {
        transpose_square(to.elements<float>() + row * to.row_stride + column, to.row_stride,
                         from.elements<float>() + column * from.column_stride + row, from.column_stride);
      }
    }
  }
  if (whole_columns < columns) {
    move_elements<uint32_t>(to.from(0, whole_columns), from.from(0, whole_columns), whole_rows, columns - whole_columns);
  }
  if (whole_rows < rows) move_elements<uint32_t>(to.from(whole_rows, 0), from.from(whole_rows, 0), rows - whole_rows, columns);
}

template <typename Word>
void fill_rows(const Matrix to, const Matrix from, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row) {
    Word value;
    std::memcpy(&value, from.elements<Word>() + row * from.row_stride, sizeof value);
    Word* out = to.elements<Word>() + row * to.row_stride;
    WEFT_INDEPENDENT
    for (int64_t i = 0; i < columns; ++i) std::memcpy(out + i, &value, sizeof value);
  }
}

// Rows of at least one vector. A short row is done before a call to memmove would have chosen its method.
void move_dense_rows(std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride, int64_t rows, int64_t bytes) {
  constexpr int64_t kStep = sizeof(__m256);
  constexpr int64_t kLongRow = 512;
  for (int64_t row = 0; row < rows; ++row, to += to_stride, from += from_stride) {
    if (bytes > kLongRow) {
      std::memmove(to, from, bytes);
      continue;
    }
#pragma clang loop vectorize(disable) unroll(disable)
    for (int64_t i = 0; i + kStep < bytes; i += kStep) std::memmove(to + i, from + i, kStep);
    std::memmove(to + bytes - kStep, from + bytes - kStep, kStep);
  }
}

template <typename Word>
void move_words(const Matrix& to, const Matrix& from, int64_t rows, int64_t columns) {
  constexpr int64_t kSize = sizeof(Word);
  if (to.column_stride == 1 && columns * kSize >= static_cast<int64_t>(sizeof(__m256))) {
    if (from.column_stride == 0) return fill_rows<Word>(to, from, rows, columns);
    if (from.column_stride == 1) {
      return move_dense_rows(to.elements<std::byte>(), to.row_stride * kSize, from.elements<std::byte>(), from.row_stride * kSize,
                             rows, columns * kSize);
    }
    if (kSize == sizeof(float) && from.row_stride == 1) return transpose_words(to, from, rows, columns);
  }
  move_elements<Word>(to, from, rows, columns);
}

void move(const Matrix& to, const Matrix& from, int64_t rows, int64_t columns) {
  switch (size_of(to.dtype)) {
    case 1:
      return move_words<uint8_t>(to, from, rows, columns);
    case 2:
      return move_words<uint16_t>(to, from, rows, columns);
    case 4:
      return move_words<uint32_t>(to, from, rows, columns);
    default:
      return move_words<uint64_t>(to, from, rows, columns);
  }
}

// Copies by way of a small buffer of `dtype`, whose rows are dense.
void copy_through(DType dtype, const Matrix& to, const Matrix& from, int64_t rows, int64_t columns) {
  alignas(64) std::byte buffer[kStagedElements * sizeof(double)];
  const int64_t width = std::min(columns, kStagedElements / std::min(rows, 2 * kSquare));
  const int64_t height = kStagedElements / width;
  for (int64_t row = 0; row < rows; row += height) {
    for (int64_t column = 0; column < columns; column += width) {
      const int64_t piece_rows = std::min(height, rows - row);
      const int64_t piece_columns = std::min(width, columns - column);
      const Matrix staged{buffer, dtype, piece_columns};
      copy_matrix(staged, from.from(row, column), piece_rows, piece_columns);
      copy_matrix(to.from(row, column), staged, piece_rows, piece_columns);
    }
  }
}

void convert(const Matrix& to, const Matrix& from, int64_t rows, int64_t columns) {
  const Converter converter = direct_converter(to.dtype, from.dtype);
  if (converter == nullptr) return copy_through(DType::Float32, to, from, rows, columns);
  if (columns == 1 || (to.column_stride == 1 && from.column_stride == 1)) return converter(to, from, rows, columns);
  if (from.column_stride == 1) return copy_through(to.dtype, to, from, rows, columns);
  // Converting first leaves the transposition to float32, for which it is fast.
  if (from.row_stride == 1 && rows >= kSquare) return copy_through(to.dtype, to.transposed(), from.transposed(), columns, rows);
  copy_through(from.dtype, to, from, rows, columns);
}

}  // namespace

void copy_matrix(const Matrix& to, const Matrix& from, int64_t rows, int64_t columns) {
  if (rows <= 0 || columns <= 0) return;
  if (rows > 1) {
    const bool by_columns = columns == 1 || (to.row_stride == 1 && to.column_stride != 1 && to.dtype == from.dtype);
    if (by_columns && (columns == 1 || rows >= kSquare)) return copy_matrix(to.transposed(), from.transposed(), columns, rows);
    const bool one_run = to.row_stride == columns * to.column_stride && from.row_stride == columns * from.column_stride;
    if (one_run) return copy_matrix(to, from, 1, rows * columns);
  }
  if (to.dtype == from.dtype) return move(to, from, rows, columns);
  convert(to, from, rows, columns);
}

void zero_matrix(const Matrix& to, int64_t rows, int64_t columns) {
  uint64_t zero = 0;
  copy_matrix(to, {&zero, to.dtype, 0, 0}, rows, columns);
}

}  // namespace weft::runtime
WEFT_END_TARGET
