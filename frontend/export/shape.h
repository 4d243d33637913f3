// The fixed structure of a library's state. The script has ended, so its objects are rearranged until every change that an entry
// makes is a store into memory that stays where it is:
//   - a number that is written lives in a tensor of one element, and so is data to a trace;
//   - a tensor or container that is replaced gives way to a copy that no other location has;
//   - a `.grad` that comes and goes has one tensor for the times when it is there.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "frontend/export/location.h"

namespace weft::frontend {

// For each of StateShape::gradients, whether it is there.
using Phase = std::vector<bool>;

// Memory or a container that a location takes a copy of, where the script would have shared it.
struct Sharing {
  Ref<lang::Object> copy;
  Ref<lang::Object> source;
  // The elements of a storage that are concerned.
  int64_t begin = 0;
  int64_t end = INT64_MAX;
  lang::SourcePlace place = 0;

  static Sharing of(const Ref<Storage>& copy, const Geometry& source, lang::SourcePlace place);
};

// What a trace found that the shape does not provide for yet.
struct Needs {
  struct Number {
    Location location;
    DType dtype;
  };
  struct Write {
    Location location;
    lang::SourcePlace place;
  };

  std::vector<Number> numbers;
  std::vector<Write> copies;
  std::vector<Write> gradients;
  // Locations that are given a tensor with a gradient's history.
  std::vector<Write> histories;
  // Gradients that were not stored, since no trace had read them.
  std::vector<Ref<Storage>> unstored;
  std::vector<Ref<Storage>> read;
  bool runs_backward = false;
};

class StateShape {
 public:
  struct Number {
    Location location;
    Tensor tensor;
  };
  struct Gradient {
    Location location;
    Value tensor;
    lang::SourcePlace place;
  };

  // Whether that changed anything, in which case earlier traces no longer hold. Not during a trace.
  bool provide_for(const Needs& needs);

  const Number* find_number(const Location& location) const;
  std::optional<size_t> find_gradient(const lang::Object& tensor) const;
  bool is_private(const lang::Object& object) const { return private_.contains(&object); }
  bool is_read(const Storage& storage) const { return read_.contains(&storage); }
  // Where this tensor is given a history, or zero. It is a leaf here, so that a backward pass that reaches it shows.
  lang::SourcePlace history_place(const lang::Object& tensor) const;
  Phase first_phase() const;

  std::vector<Number> numbers;
  std::vector<Gradient> gradients;
  std::vector<Sharing> sharings;
  bool runs_backward = false;

 private:
  void add_number(const Needs::Number& need);
  void add_gradient(const Needs::Write& need);
  bool add_history(const Needs::Write& need);
  void make_private(const Needs::Write& need);
  Geometry copy_memory(TensorObject& tensor, lang::SourcePlace place);
  Value copy_container(lang::Object& object, lang::SourcePlace place);

  std::unordered_map<const lang::Object*, size_t> gradient_numbers_;
  std::unordered_map<const lang::Object*, lang::SourcePlace> histories_;
  std::unordered_set<const lang::Object*> private_;
  std::unordered_set<const lang::Object*> read_;
  std::unordered_set<const lang::Object*> unstored_;
  // What the addresses above point to.
  std::vector<Value> kept_;
};

// Bool, Int64 or Float64, for a number that may be symbolic.
DType dtype_of_number(const Value& number);

}  // namespace weft::frontend
