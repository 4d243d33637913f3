#include "tests/cuda/doubles/blas/product.h"

#include <cstring>
#include <vector>

#include "runtime/core/element.h"

namespace weft::doubles::blas {
namespace {

using runtime::convert_element;

// The sums are made a tile at a time, and matrices are padded to whole tiles.
constexpr size_t kTileRows = 16;
constexpr size_t kTileColumns = 4;

// In column-major order.
template <typename Number>
struct Matrix {
  Matrix(size_t rows, size_t columns)
      : height((rows + kTileRows - 1) / kTileRows * kTileRows),
        width((columns + kTileColumns - 1) / kTileColumns * kTileColumns),
        values(height * width) {}

  Number& at(size_t row, size_t column) { return values[(column * height) + row]; }
  // Along a line of the layout that it came from or goes to.
  Number& along(bool are_lines_columns, size_t line, size_t i) { return are_lines_columns ? at(i, line) : at(line, i); }

  size_t height;
  size_t width;
  std::vector<Number> values;
};

template <typename Visitor>
void visit_type(uint32_t type, Visitor visitor) {
  if (type == CUDA_R_16F) visitor(runtime::Float16{});
  if (type == CUDA_R_16BF) visitor(runtime::BFloat16{});
  if (type == CUDA_R_32F) visitor(float{});
  if (type == CUDA_R_64F) visitor(double{});
}

template <typename Number>
Matrix<Number> load(const Layout& layout, uint64_t address, int64_t batch, bool is_transposed, services::DeviceMemory& memory) {
  Matrix<Number> matrix(is_transposed ? layout.columns : layout.rows, is_transposed ? layout.rows : layout.columns);
  const bool are_lines_columns = (layout.order == CUBLASLT_ORDER_COL) != is_transposed;
  visit_type(layout.type, [&]<typename Stored>(Stored) {
    for (size_t line = 0; line < layout.lines(); ++line) {
      const std::byte* bytes = memory.read(line_address(layout, address, batch, line), layout.length() * sizeof(Stored));
      for (size_t i = 0; i < layout.length(); ++i) {
        matrix.along(are_lines_columns, line, i) = convert_element<Number>(reinterpret_cast<const Stored*>(bytes)[i]);
      }
    }
  });
  return matrix;
}

template <typename Number>
void store(Matrix<Number>& matrix, const Layout& layout, uint64_t address, int64_t batch, services::DeviceMemory& memory) {
  visit_type(layout.type, [&]<typename Stored>(Stored) {
    for (size_t line = 0; line < layout.lines(); ++line) {
      std::byte* bytes = memory.write(line_address(layout, address, batch, line), layout.length() * sizeof(Stored));
      for (size_t i = 0; i < layout.length(); ++i) {
        reinterpret_cast<Stored*>(bytes)[i] = convert_element<Stored>(matrix.along(layout.order == CUBLASLT_ORDER_COL, line, i));
      }
    }
  });
}

// Keeps ten bits of the fraction, and rounds ties away from zero.
void round_to_tf32(Matrix<float>& matrix) {
  for (float& value : matrix.values) {
    if (value == value) value = std::bit_cast<float>((std::bit_cast<uint32_t>(value) + 0x1000) & ~uint32_t{0x1FFF});
  }
}

template <typename Number>
void sum_tile(Matrix<Number>& a, Matrix<Number>& b, size_t depth, size_t row, size_t column, Matrix<Number>& sums) {
  using Column = Number __attribute__((ext_vector_type(kTileRows)));
  std::array<Column, kTileColumns> tile{};
  for (size_t k = 0; k < depth; ++k) {
    Column left;
    std::memcpy(&left, &a.at(row, k), sizeof left);
    for (size_t j = 0; j < kTileColumns; ++j) tile[j] += left * b.at(k, column + j);
  }
  for (size_t j = 0; j < kTileColumns; ++j) std::memcpy(&sums.at(row, column + j), &tile[j], sizeof(Column));
}

template <typename Number>
Matrix<Number> sums_of(const Product& product, int64_t batch, services::DeviceMemory& memory) {
  auto a = load<Number>(product.a, product.addresses[0], batch, product.operation.transform_a != CUBLAS_OP_N, memory);
  auto b = load<Number>(product.b, product.addresses[1], batch, product.operation.transform_b != CUBLAS_OP_N, memory);
  if constexpr (std::is_same_v<Number, float>) {
    if (product.operation.compute_type == CUBLAS_COMPUTE_32F_FAST_TF32) {
      round_to_tf32(a);
      round_to_tf32(b);
    }
  }
  Matrix<Number> sums(product.d.rows, product.d.columns);
  for (size_t row = 0; row < sums.height; row += kTileRows) {
    for (size_t column = 0; column < sums.width; column += kTileColumns) sum_tile(a, b, product.depth(), row, column, sums);
  }
  return sums;
}

template <typename Number>
void multiply_one(const Product& product, int64_t batch, services::DeviceMemory& memory) {
  Matrix<Number> result = sums_of<Number>(product, batch, memory);
  for (Number& value : result.values) value *= static_cast<Number>(product.alpha);
  if (product.beta != 0) {
    const auto c = load<Number>(product.c, product.addresses[2], batch, false, memory);
    for (size_t i = 0; i < c.values.size(); ++i) result.values[i] += static_cast<Number>(product.beta) * c.values[i];
  }
  if (product.has_bias()) {
    const Layout vector{
        .type = product.d.type, .rows = product.d.rows, .columns = 1, .batch_stride = product.operation.bias_batch_stride};
    auto bias = load<Number>(vector, address_of(product.operation.bias), batch, false, memory);
    for (size_t column = 0; column < result.width; ++column) {
      for (size_t row = 0; row < result.height; ++row) result.at(row, column) += bias.at(row, 0);
    }
  }
  store(result, product.d, product.addresses[3], batch, memory);
}

}  // namespace

void multiply(const Product& product, services::DeviceMemory& memory) {
  for (int64_t batch = 0; batch < product.d.batch_count; ++batch) {
    (product.d.type == CUDA_R_64F ? multiply_one<double> : multiply_one<float>)(product, batch, memory);
  }
}

}  // namespace weft::doubles::blas
