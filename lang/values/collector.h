// Frees cycles, which reference counts cannot.
#pragma once

#include "lang/values/value.h"

namespace weft::lang {

class Collector {
 public:
  // True once enough containers have been made since the last collection. The interpreter polls it at calls and loops.
  static bool is_due() { return due_; }
  // Makes a collection due. For owners of large memory, which a few objects in a cycle can hold.
  static void request() { due_ = true; }
  // Returns the number of objects freed. Does nothing during a trace.
  static size_t collect();

 private:
  friend class Object;

  static void track(Object& object);
  static void untrack(Object& object);

  static inline bool due_ = false;
};

}  // namespace weft::lang
