#include "halfulp/Runtime/Tensor.h"
#include "gtest/gtest.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>

using namespace halfulp::runtime;

/// Copies a view of random bytes, and compares it one element at a time.
static void checkCopy(HalfulpElementType type,
                      const std::vector<int64_t> &sizes,
                      const std::vector<int64_t> &strides, int misalignment) {
  int64_t width = getElementBytes(type), lowest = 0, highest = 0, count = 1;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    int64_t reach = std::max<int64_t>(sizes[axis] - 1, 0) * strides[axis];
    (reach < 0 ? lowest : highest) += reach;
    count *= sizes[axis];
  }
  std::vector<char> memory((highest - lowest + 1) * width + misalignment);
  std::minstd_rand random(count);
  std::ranges::generate(memory, random);
  const char *data = memory.data() - lowest * width + misalignment;

  auto copy =
      Tensor::copy({data, type, sizes.size(), sizes.data(), strides.data()});
  ASSERT_TRUE(copy);
  ASSERT_EQ(copy->getBytes().size(), size_t(count * width));
  for (int64_t element = 0; element < count; ++element) {
    int64_t offset = 0, rest = element;
    for (size_t axis = sizes.size(); axis-- > 0; rest /= sizes[axis])
      offset += rest % sizes[axis] * strides[axis];
    ASSERT_EQ(std::memcmp(&copy->getBytes()[element * width],
                          data + offset * width, width),
              0)
        << "element " << element << " of " << testing::PrintToString(sizes)
        << " with strides " << testing::PrintToString(strides);
  }
}

TEST(Copy, RandomViews) {
  for (int trial = 0; trial < 2000; ++trial) {
    std::mt19937 random(trial);
    size_t rank = random() % 5;
    std::vector<int64_t> sizes(rank), strides(rank), order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
    int64_t stride = 1;
    for (int64_t axis : order) {
      constexpr int64_t kSteps[] = {1, 1, 1, 1, 0, -1, 2};
      int64_t step = kSteps[random() % std::size(kSteps)];
      sizes[axis] = random() % 7;
      strides[axis] = stride * step;
      stride *= std::max<int64_t>(sizes[axis] * std::abs(step), 1);
    }
    checkCopy(HalfulpElementType(random() % kElementTypeCount), sizes, strides,
              random() % 2);
  }
}

TEST(Copy, ViewsOfManyWorkItems) {
  checkCopy(HalfulpF32, {100003}, {1}, 1);
  checkCopy(HalfulpBF16, {301, 1207}, {1, 301}, 0);
  checkCopy(HalfulpF64, {3, 70, 1100}, {1, 3, 210}, 0);
  checkCopy(HalfulpI8, {40001, 3}, {5, 1}, 0);
  checkCopy(HalfulpF32, {2, 50000}, {0, 0}, 0);
}

TEST(Tensor, RefusesSizesThatOverflow) {
  int64_t sizes[] = {int64_t{1} << 40, int64_t{1} << 40};
  auto tensor = Tensor::allocate(HalfulpF32, sizes);
  ASSERT_FALSE(tensor);
  EXPECT_EQ(tensor.getError().kind, HalfulpErrorOutOfMemory);
}
