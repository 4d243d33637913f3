// What an entry did to the objects that are older than it, as stores into the state.
#pragma once

#include "frontend/export/shape.h"

namespace weft::frontend {

class Journal;

struct Changes {
  struct Store {
    Geometry target;
    Tensor source;
  };
  // A change that the state has no form for. It is harmless as long as no entry reads the location.
  struct Fault {
    Location location;
    lang::SourcePlace place;
    std::string cause;  // follows the location's name
    bool is_certain = false;
  };

  Needs needs;
  std::vector<Store> stores;
  std::vector<Fault> faults;
  std::vector<Sharing> sharings;
  std::vector<Location> written;
  // Containers that were changed in place, and the containers, tensors and storages whose location now holds another.
  std::vector<Ref<lang::Object>> edited;
  std::unordered_set<const lang::Object*> replaced;
  Phase next_phase;
};

// Comes at the end of a trace that started in `phase`, and adds nothing to its graph.
Changes find_changes(const Journal& journal, const StateShape& shape, const Phase& phase, const Tensors& arguments);

}  // namespace weft::frontend
