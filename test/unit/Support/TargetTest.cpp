#include "halfulp/Support/Target.h"

#include "llvm/ADT/SmallVector.h"

#include <gtest/gtest.h>

using namespace halfulp;

TEST(Target, EveryListedNameRoundTrips) {
  llvm::SmallVector<llvm::StringRef> names;
  kChipNames.split(names, ", ");
  for (llvm::StringRef name : names) {
    std::optional<Chip> chip = parseChip(name);
    ASSERT_TRUE(chip) << name.str();
    EXPECT_EQ(getChipName(*chip), name);
  }
  EXPECT_FALSE(parseChip("sm_70"));
}
