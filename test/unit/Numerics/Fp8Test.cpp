#include "Harness.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/STLExtras.h"
#include "gtest/gtest.h"

#include <numeric>

using llvm::APFloat;
using llvm::APInt;

namespace halfulp::numerics::test {
namespace {

struct Format {
  const char *name;
  const llvm::fltSemantics &(*getSemantics)();
};

/// The parameters are the 8-bit type, and whether the machine widens f16.
class Fp8Cast : public testing::TestWithParam<std::tuple<Format, bool>> {
protected:
  template <typename Bits>
  void checkEveryCode(Format wide) {
    Format narrow = std::get<Format>(GetParam());
    auto widen = [&](mlir::OpBuilder &builder, mlir::Value bits, mlir::Value) {
      auto getLanes = [&](Format format) {
        return mlir::VectorType::get(
            8, mlir::parseType(format.name, builder.getContext()));
      };
      mlir::Value number = mlir::arith::BitcastOp::create(
          builder, bits.getLoc(), getLanes(narrow), bits);
      return mlir::arith::ExtFOp::create(builder, bits.getLoc(), getLanes(wide),
                                         number);
    };
    Kernel kernel(widen, "i8", wide.name, 8, std::get<bool>(GetParam()));
    std::vector<uint8_t> codes(256);
    std::iota(codes.begin(), codes.end(), 0);
    for (auto [code, bits] : llvm::zip_equal(codes, kernel.run<Bits>(codes))) {
      APFloat expected(narrow.getSemantics(), APInt(8, code));
      APFloat found(wide.getSemantics(), APInt(8 * sizeof(Bits), bits));
      if (expected.isNaN()) {
        EXPECT_TRUE(found.isNaN()) << +code << " as " << wide.name;
        continue;
      }
      // f64 holds all of them. f16 lacks the range of E8M0, and rounds those.
      expected = APFloat(expected.convertToDouble());
      bool isInexact = false;
      expected.convert(wide.getSemantics(), APFloat::rmNearestTiesToEven,
                       &isInexact);
      EXPECT_TRUE(found.bitwiseIsEqual(expected))
          << +code << " as " << wide.name;
    }
  }
};

TEST_P(Fp8Cast, WidensEveryCode) {
  checkEveryCode<uint16_t>({"f16", APFloat::IEEEhalf});
  checkEveryCode<uint16_t>({"bf16", APFloat::BFloat});
  checkEveryCode<uint32_t>({"f32", APFloat::IEEEsingle});
  checkEveryCode<uint64_t>({"f64", APFloat::IEEEdouble});
}

INSTANTIATE_TEST_SUITE_P(
    Formats, Fp8Cast,
    testing::Combine(testing::Values(Format{"f8E4M3FN", APFloat::Float8E4M3FN},
                                     Format{"f8E5M2", APFloat::Float8E5M2},
                                     Format{"f8E8M0FNU",
                                            APFloat::Float8E8M0FNU}),
                     testing::Bool()),
    [](const auto &info) {
      return std::string(std::get<0>(info.param).name) +
             (std::get<1>(info.param) ? "_NativeF16" : "");
    });

} // namespace
} // namespace halfulp::numerics::test
