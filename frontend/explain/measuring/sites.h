// From packed places to the sites that a profile holds.
#pragma once

#include <map>

#include "frontend/explain/profile.h"
#include "jit/fusion/fuse.h"
#include "lang/syntax/source.h"

namespace weft::explain {

// The place of the gradient of the op at `forward`. It is still a place in that file, so that a graph can carry it as a
// node's source. What marks it is an empty span, which no op has.
lang::SourcePlace backward_place(lang::SourcePlace forward);

class Sites {
 public:
  Site at(lang::SourcePlace place);
  // One for each line, the weightiest first.
  std::vector<Site> of(const jit::Step& step);

  // The text of each file that a site has named.
  std::map<std::string, std::string> sources() const;

 private:
  std::map<std::string, const lang::SourceFile*> files_;
};

// The text of the line at `place`, which is not zero: printable, and without its indentation.
std::string line_at(lang::SourcePlace place);

}  // namespace weft::explain
