// A GPU runs its checks while the host goes on. This decides where the host has to learn how they went.
#pragma once

#include "jit/fusion/fuse.h"

namespace weft::jit {

class Confirmation {
 public:
  // Whether earlier checks must be confirmed before a step. `is_final` says that it stores into an input with no backup.
  bool is_due_before(const Step& step, bool is_final) const;
  bool is_outstanding() const { return is_outstanding_; }

  void note(const Step& step);
  void settle() { *this = {}; }

 private:
  bool is_outstanding_ = false;
  // Should one of those checks fail, an index after it may be out of bounds.
  bool guards_indices_ = false;
};

}  // namespace weft::jit
