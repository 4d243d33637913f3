// Allocation, reuse, mapping and parts.
#include "runtime/core/memory.h"

#include <gtest/gtest.h>

#include <cstdio>
#include <cstring>
#include <system_error>
#include <vector>

namespace weft::runtime {
namespace {

TEST(Memory, BlocksAreAlignedApartAndCounted) {
  const size_t before = allocated_bytes();
  std::vector<Memory> blocks;
  size_t total = 0;
  for (size_t bytes = 0; bytes < (6 << 20); bytes = bytes * 5 / 4 + 1) {
    blocks.push_back(Memory::allocate(bytes));
    EXPECT_EQ(reinterpret_cast<uintptr_t>(blocks.back().data()) % 64, 0U);
    std::memset(blocks.back().data(), static_cast<int>(blocks.size()), bytes);
    total += bytes;
  }
  for (size_t i = 1; i < blocks.size(); ++i) {
    EXPECT_EQ(blocks[i].data()[0], static_cast<std::byte>(i + 1));
    EXPECT_EQ(blocks[i].data()[blocks[i].size() - 1], static_cast<std::byte>(i + 1));
  }
  EXPECT_EQ(allocated_bytes(), before + total);
  blocks.clear();
  EXPECT_EQ(allocated_bytes(), before);
}

TEST(Memory, FreedBlocksAreReused) {
  if (__has_feature(address_sanitizer)) GTEST_SKIP() << "the cache is off under AddressSanitizer";
  for (const size_t bytes : {100, 100000, 5000000}) {
    const std::byte* first = Memory::allocate(bytes).data();
    EXPECT_EQ(Memory::allocate(bytes - 1).data(), first);
  }
}

TEST(Memory, AbsurdSizesAreRefusedByNumber) {
  for (const size_t bytes : {size_t{1} << 50, ~size_t{0}}) {
    try {
      Memory::allocate(bytes);
      ADD_FAILURE() << bytes;
    } catch (const std::bad_alloc& error) {
      EXPECT_NE(std::string(error.what()).find(std::to_string(bytes)), std::string::npos);
    }
  }
}

TEST(Memory, APartKeepsItsWholeAlive) {
  const size_t before = allocated_bytes();
  Memory part = Memory::part_of(std::make_shared<Memory>(Memory::allocate(256)), 64, 32);
  EXPECT_FALSE(part.is_allocated());
  EXPECT_EQ(allocated_bytes(), before + 256);
  part = Memory();
  EXPECT_EQ(allocated_bytes(), before);
}

TEST(Memory, OnlySharedMappingsWriteToTheFile) {
  const std::string path = testing::TempDir() + "weft_mapping_" + std::to_string(getpid());
  std::FILE* file = std::fopen(path.c_str(), "w");
  ASSERT_NE(file, nullptr);
  EXPECT_EQ(Memory::map_file(path).size(), 0U);
  std::fputs("abc", file);
  std::fclose(file);

  Memory::map_file(path).data()[0] = std::byte{'x'};
  Memory::map_file(path, true).data()[1] = std::byte{'y'};
  const Memory mapped = Memory::map_file(path);
  EXPECT_EQ(std::string(reinterpret_cast<const char*>(mapped.data()), mapped.size()), "ayc");
  std::remove(path.c_str());
  EXPECT_THROW(Memory::map_file(path), std::system_error);
  EXPECT_THROW(Memory::map_file(testing::TempDir()), std::system_error);
}

}  // namespace
}  // namespace weft::runtime
