// What the kernels of products are given. The host includes this too.
#pragma once

namespace weft::runtime::cuda {

// Strides are in elements.
struct Matrices {
  void* data;
  long long batch_stride;
  long long row_stride;
  long long column_stride;
};

// What `ends` cuts into groups.
enum class Grouping : int {
  None,   // Matmul
  Rows,   // GroupedMatmul
  Depth,  // GroupedOuter
};

// out[rows, columns] = a[rows, depth] b[depth, columns] + addend, for each of `count` matrices or groups.
struct ProductArguments {
  Matrices a;
  Matrices b;
  Matrices addend;  // its data may be null
  Matrices out;
  long long rows;
  long long columns;
  long long depth;
  long long count;
  Grouping grouping;
  const int* ends;
  long long ends_stride;
};

}  // namespace weft::runtime::cuda
