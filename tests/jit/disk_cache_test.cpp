// The cache on disk: its format, and what it refuses.
#include "jit/cache/disk_cache.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

namespace weft::jit {
namespace {

namespace fs = std::filesystem;

class DiskCacheTest : public ::testing::Test {
 protected:
  void TearDown() override { fs::remove_all(root_); }
  void put(const std::string& key, const std::string& contents) const { std::ofstream(folder_ / key) << contents; }

  const fs::path root_ = fs::path(::testing::TempDir()) / ("weft-cache-" + std::to_string(getpid()));
  const fs::path folder_ = root_ / "kernels-1";
  const DiskCache cache_{root_};
};

TEST_F(DiskCacheTest, ReturnsWhatItWasGivenAndLeavesNoDraft) {
  const std::string object("a\n\0b", 4);
  EXPECT_EQ(cache_.read("key"), std::nullopt);
  cache_.write("key", object);
  EXPECT_EQ(DiskCache(root_).read("key"), object);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_), {}), 2);  // with the count of growth
  EXPECT_EQ(fs::status(folder_).permissions(), fs::perms::owner_all);
}

TEST_F(DiskCacheTest, ReadsVersionOne) {
  put("key", "weft-kernel 1 key 06b05ab6733a618578af5f94892f3950\nabc");
  EXPECT_EQ(cache_.read("key"), "abc");
}

TEST_F(DiskCacheTest, MissesOnADamagedOrMisplacedFile) {
  const std::string digest = digest_of("abc");
  for (const std::string& contents :
       {"weft-kernel 1 key " + digest + "\nabd", "weft-kernel 1 key " + digest + "\nab",
        "weft-kernel 1 other " + digest + "\nabc", "weft-kernel 2 key " + digest + "\nabc", std::string()}) {
    put("key", contents);
    EXPECT_EQ(cache_.read("key"), std::nullopt) << contents;
  }
}

TEST_F(DiskCacheTest, IgnoresAFolderThatOthersMayWriteTo) {
  cache_.write("key", "abc");
  fs::permissions(folder_, fs::perms::others_write, fs::perm_options::add);
  EXPECT_EQ(DiskCache(root_).read("key"), std::nullopt);
}

TEST_F(DiskCacheTest, EvictsTheLeastRecentlyUsed) {
  constexpr int kFilesThatFit = 32;
  const std::string object(3000, 'x');
  const DiskCache cache(root_, uint64_t{4096} * kFilesThatFit);
  cache.write("favourite", object);
  for (int i = 0; i < 100; ++i) {
    // The clock of files is too coarse to tell these apart.
    for (const auto& file : fs::directory_iterator(folder_))
      fs::last_write_time(file, file.last_write_time() - std::chrono::seconds(1));
    ASSERT_EQ(cache.read("favourite"), object);
    cache.write(std::to_string(i), object);
    ASSERT_LE(std::distance(fs::directory_iterator(folder_), {}), kFilesThatFit);
  }
  for (int i = 0; i < 100 - kFilesThatFit; ++i) EXPECT_EQ(cache.read(std::to_string(i)), std::nullopt);
  for (int i = 75; i < 100; ++i) EXPECT_EQ(cache.read(std::to_string(i)), object);
}

TEST_F(DiskCacheTest, DoesWithoutARootThatCannotBeMade) {
  put("file", "");
  const DiskCache cache(folder_ / "file" / "below");
  cache.write("key", "abc");
  EXPECT_EQ(cache.read("key"), std::nullopt);
}

}  // namespace
}  // namespace weft::jit
