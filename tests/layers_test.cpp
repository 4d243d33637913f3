// Keeps each folder's includes to the folders below it.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <string>

namespace {

// What each folder may include besides itself. Only jit/ may include LLVM, so that a built library does not need it.
const std::map<std::string, std::set<std::string>> kAllowed = {
    {"lang", {}},         {"runtime", {}},
    {"ir", {"runtime"}},  {"jit", {"ir", "runtime", "llvm", "llvm-c"}},
    {"stdlib", {"lang"}}, {"frontend", {"lang", "runtime", "ir", "jit", "stdlib"}},
};

// The first part of the path that a line includes, or nothing.
std::string included_folder(const std::string& line) {
  if (!line.starts_with("#include")) return {};
  const size_t start = line.find_first_of("\"<") + 1;
  const size_t slash = line.find('/', start);
  return slash < line.find_first_of("\">", start) ? line.substr(start, slash - start) : std::string();
}

bool is_allowed(const std::string& folder, const std::string& line) {
  const std::string target = included_folder(line);
  const bool is_layer = kAllowed.contains(target) || target.starts_with("llvm") || target == "tests" || target == "..";
  return !is_layer || target == folder || kAllowed.at(folder).contains(target);
}

TEST(Layers, TellsGoodIncludesFromBadOnes) {
  EXPECT_TRUE(is_allowed("ir", "#include \"runtime/core/view.h\""));
  EXPECT_TRUE(is_allowed("lang", "#include <fmt/core.h>"));
  EXPECT_TRUE(is_allowed("lang", "#include <vector>  // not jit/"));
  EXPECT_FALSE(is_allowed("runtime", "#include \"ir/graph/graph.h\""));
  EXPECT_FALSE(is_allowed("runtime", "#include \"../ir/graph/graph.h\""));
  EXPECT_FALSE(is_allowed("frontend", "#include <llvm/IR/Module.h>"));
}

TEST(Layers, NoIncludeGoesAgainstTheArrows) {
  for (const auto& [folder, allowed] : kAllowed) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(std::filesystem::path(WEFT_SOURCE_DIR) / folder)) {
      if (!entry.is_regular_file()) continue;
      std::ifstream file(entry.path());
      for (std::string line; std::getline(file, line);) {
        EXPECT_TRUE(is_allowed(folder, line)) << entry.path() << " has " << line;
      }
    }
  }
}

}  // namespace
