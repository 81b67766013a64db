#include "halfulp/Numerics/Philox.h"

#include "halfulp/Numerics/Random.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "gtest/gtest.h"

using namespace mlir;

namespace halfulp::numerics {
namespace {

using Words = std::array<uint32_t, 4>;

// The known answers that Philox's authors publish with Random123.
TEST(Philox, GivesThePublishedAnswers) {
  EXPECT_EQ(philox<uint32_t>({0, 0, 0, 0}, {0, 0}),
            (Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(philox<uint32_t>({~0U, ~0U, ~0U, ~0U}, {~0U, ~0U}),
            (Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(philox<uint32_t>({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344},
                             {0xa4093822, 0x299f31d0}),
            (Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

constexpr uint64_t kSeed = 0xFEDCBA9876543210;
constexpr uint32_t kStream = 0x80000007;
constexpr uint64_t kFirstIndex = 4 * 0x500000009;

TEST(Philox, IsKeyedBySeedStreamAndIndex) {
  Words block = philox<uint32_t>({9, 5, kStream, 0}, {0x76543210, 0xFEDCBA98});
  for (uint64_t word = 0; word < block.size(); ++word)
    EXPECT_EQ(randomBits(kSeed, kStream, kFirstIndex + word), block[word]);
}

TEST(Philox, FoldsInIRToTheSameBits) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<arith::ArithDialect, func::FuncDialect>();
  OpBuilder builder(&context);
  Location location = builder.getUnknownLoc();
  auto createConstant = [&](uint64_t number) {
    return arith::ConstantIntOp::create(builder, location, number, 64);
  };

  for (uint64_t index = kFirstIndex; index < kFirstIndex + 5; ++index) {
    OwningOpRef<func::FuncOp> function = func::FuncOp::create(
        location, "bits", builder.getFunctionType({}, builder.getI32Type()));
    builder.setInsertionPointToEnd(function->addEntryBlock());
    auto end = func::ReturnOp::create(
        builder, location,
        buildRandomBits(builder, location, createConstant(kSeed), kStream,
                        createConstant(index)));
    ASSERT_TRUE(succeeded(applyPatternsGreedily(*function, {})));

    APInt bits;
    ASSERT_TRUE(matchPattern(end.getOperand(0), m_ConstantInt(&bits)));
    EXPECT_EQ(bits.getZExtValue(), randomBits(kSeed, kStream, index));
  }
}

} // namespace
} // namespace halfulp::numerics
