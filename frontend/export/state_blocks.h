// The memory that a library carries: what its entries touch of each storage, and the names under which that is saved.
#pragma once

#include "frontend/export/survey.h"

namespace weft::frontend {

class StateBlocks {
 public:
  explicit StateBlocks(Survey& survey);

  runtime::library::Input place_of(const TracedEntry::Input& input) const;

  std::vector<runtime::library::StateBlock> blocks;
  std::vector<runtime::View> contents;

 private:
  struct Part {
    Ref<Storage> storage;
    Tensors tensors;
    bool is_written = false;
    size_t start = 0;  // in bytes, within the storage
  };

  void add_block(Part& part);
  std::string unique_name(const Tensor& tensor);

  Survey& survey_;
  std::vector<Part> parts_;
  std::unordered_map<const Storage*, size_t> numbers_;
  std::set<std::string> names_{"__metadata__"};
};

}  // namespace weft::frontend
