// Gives each test an empty cache, and keeps it out of the user's.

#include "llvm/Support/FileSystem.h"

#include <gtest/gtest.h>

namespace {
class EmptyCache : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo &) override {
    ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("halfulp-test", folder));
    setenv("HALFULP_CACHE_DIR", folder.c_str(), /*replace=*/1);
  }
  void OnTestEnd(const testing::TestInfo &) override {
    std::ignore = llvm::sys::fs::remove_directories(folder);
  }

  llvm::SmallString<128> folder;
};
} // namespace

int main(int argc, char **argv) {
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new EmptyCache);
  return RUN_ALL_TESTS();
}
