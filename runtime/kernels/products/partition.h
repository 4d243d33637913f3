// Chooses how a product is computed, and cuts it into parts for threads.
#pragma once

#include "runtime/kernels/products/product.h"

namespace weft::runtime {

// Serves every product with the sizes and strides of the one it was made for.
class Partition {
 public:
  // `copies` such products are to keep up to `threads` threads busy.
  Partition(const Microkernels& microkernels, const Product& product, int64_t copies, int64_t threads);

  int64_t part_count() const { return down_ * across_; }
  // Whether all the copies together are worth waking a thread for.
  bool is_parallel() const { return parallel_; }
  // How many parts make a task that is worth handing to a thread.
  int64_t grain() const { return grain_; }

  // A piece may come out transposed, and is for `multiply` alone.
  Product piece(const Product& product, int64_t part) const;
  // The piece between two fractions of the product, whatever the parts are. It may be empty.
  Product piece(const Product& product, double from, double to) const;
  // `following` is the piece that this thread is likely to take next, if that is known.
  void multiply(const Product& piece, const Product& following = {}) const;

 private:
  void cut_tiles(const Product& product, int64_t copies, int64_t threads);

  const ProductKernels* kernels_;
  bool transposed_ = false;
  bool in_strips_ = false;
  bool by_columns_ = false;
  bool parallel_ = false;
  int64_t pass_depth_ = 0;
  int64_t grain_ = 1;
  int64_t down_ = 1;
  int64_t across_ = 1;
  int64_t height_ = 0;
  int64_t width_ = 0;
};

}  // namespace weft::runtime
