#include "Matchers.h"
#include "halfulp/Runtime/LibraryFormat.h"

using namespace halfulp;
using namespace halfulp::runtime;

static Signature makeSignature() {
  ValueSignature saved{"a \"name\"\n",
                       HalfulpBF16,
                       false,
                       {HALFULP_DYNAMIC_SIZE, 0, int64_t{1} << 40},
                       HalfulpSavedResult,
                       3};
  ValueSignature scalar{"result0", HalfulpF64, true, {}};
  return {"sm_80", {"avx2", "fma"}, {{"f", {saved}, {scalar}}, {"g", {}, {}}}};
}

TEST(Signature, RoundTrips) {
  Result<Signature> decoded = decodeSignature(encodeSignature(makeSignature()));
  ASSERT_TRUE(decoded);
  EXPECT_EQ(*decoded, makeSignature());
}

TEST(Signature, RefusesEveryOtherLength) {
  std::string bytes = encodeSignature(makeSignature());
  for (size_t length = 0; length < bytes.size(); ++length)
    EXPECT_THAT(errorOf(decodeSignature(bytes.substr(0, length))),
                isError(HalfulpErrorFile, "damaged"));
  EXPECT_THAT(errorOf(decodeSignature(bytes + "x")),
              isError(HalfulpErrorFile, "damaged"));
}

TEST(Signature, RefusesOtherVersions) {
  for (size_t versionOffset : {0, 8}) {
    std::string bytes = encodeSignature(makeSignature());
    bytes[versionOffset] += 1;
    EXPECT_THAT(errorOf(decodeSignature(bytes)),
                isError(HalfulpErrorUnavailable, "a newer Halfulp"));
    bytes[versionOffset] -= 2;
    EXPECT_THAT(errorOf(decodeSignature(bytes)),
                isError(HalfulpErrorUnavailable, "an older Halfulp"));
  }
}
