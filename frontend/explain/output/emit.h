// `--emit`: writes each graph, and its kernels for both targets, as it is compiled.
#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "frontend/explain/profile.h"
#include "jit/fusion/fuse.h"

namespace weft::explain {

class Emitter {
 public:
  // Every file's name starts with `prefix`.
  Emitter(std::filesystem::path folder, std::string prefix);

  // Throws nothing: the script must not see a full disk that is none of its business.
  void emit(ActivityId function, const std::string& name, int number, const ir::Graph& graph, std::span<const jit::Step> steps);
  // What first went wrong, or nothing.
  const std::string& error() const { return error_; }

 private:
  const std::string& stem_of(ActivityId function, const std::string& name);
  void write(const std::string& name, std::string_view text);

  std::filesystem::path folder_;
  std::string prefix_;
  std::map<ActivityId, std::string> stems_;
  std::set<std::string> taken_stems_;
  std::string error_;
};

}  // namespace weft::explain
