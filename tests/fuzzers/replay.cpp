// Stands in for libFuzzer: runs a target once on each file that it is given.
#include <fstream>
#include <iterator>
#include <span>
#include <vector>

#include "tests/fuzzers/target.h"

int main(int count, char** words) {
  for (const char* path : std::span(words, count).subspan(1)) {
    std::ifstream file(path, std::ios::binary);
    weft::fuzzers::require(file.is_open(), "the input can be opened", path);
    const std::vector<uint8_t> input(std::istreambuf_iterator<char>(file), {});
    std::cerr << "Running: " << path << '\n';
    LLVMFuzzerTestOneInput(input.data(), input.size());
  }
}
