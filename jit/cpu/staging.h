// Serves arrays that lie across a kernel's rows, as a transposed operand does, without gathers and scatters. The elements of
// several neighbouring rows pass through scratch memory, and are transposed on the way, a square at a time.
#pragma once

#include "jit/cpu/evaluator.h"

namespace weft::jit {

// Gives a kernel that has no rows such rows as can be staged, if it has a transposed array.
void prefer_staged_rows(Kernel& kernel);

class Staging {
 public:
  // Takes the start of scratch memory.
  Staging(const Kernel& kernel, Code& code, Evaluator& values, int lanes);

  const Size& scratch_bytes() const { return scratch_bytes_; }

  // Around the work on each row. A call of the kernel takes the rows from `begin` to `end`.
  void enter_row(const Term& row, const Term& begin);
  void leave_row(const Term& row, const Term& begin, const Term& end);

  // At the position of the open loops.
  void define_loads();
  std::optional<Place> place_of(const Store& store);

 private:
  struct Array {
    const ir::Buffer* memory;
    const Index* index;
    Size offset;  // in scratch memory, in bytes
  };

  Array add(const ir::Buffer* memory, const Index& index);
  Term row_in_group();
  Place staged(const Array& array, const Term& row, const Term& column, int lanes);
  Place column_in_memory(const Array& array, const Term& column, const Term& mask);
  Term rows_below(const Term& count);
  void for_each_square(const Term& condition, absl::FunctionRef<void(const Term& column)> body);

  const Kernel& kernel_;
  Code& code_;
  Evaluator& values_;
  int lanes_;
  int side_;  // of a square, which is also the count of rows in a group
  Size pitch_;
  Size scratch_bytes_;
  std::vector<std::pair<ValueId, Array>> loads_;
  std::vector<Array> stores_;
};

}  // namespace weft::jit
