// Kernels touch no byte outside their tensors. Each tensor here ends at a page
// that cannot be touched, and its sizes are not whole vectors.

#include "../Runtime/Matchers.h"
#include "Fenced.h"
#include "halfulp/Compiler/Compiler.h"

#include <deque>
#include <regex>

using namespace halfulp;

namespace {
struct Case {
  int64_t size;
  bool dynamic;
  std::optional<int> vectorBits;
};

using Bounds = testing::TestWithParam<Case>;
} // namespace

/// A kernel of each kind. `N` stands for a size.
static constexpr const char *kProgram = R"(
  !M = tensor<NxNxbf16>
  !V = tensor<Nxbf16>
  !H = tensor<1x1xNxNxbf16>
  func.func @main(%x: !M, %h: !H, %i: tensor<Nxi32>)
      -> (!M, !M, !M, !V, !M, !M, !H, !H, !H, tensor<NxNxi1>, tensor<Nx?xbf16>) {
    %turned = train.transpose %x [1, 0] : !M to !M
    %product = train.matmul %turned, %turned : (!M, !M) -> !M
    %softmax = train.softmax %x along 1 : (!M) -> !M
    %scan = train.cumsum %x along 0 : (!M) -> !M
    %sum = train.sum %x over [0] : (!M) -> !V
    %rows = train.embedding %i, %x : (tensor<Nxi32>, !M) -> !M
    %table = train.embedding_backward %i, %x, %x : (tensor<Nxi32>, !M, !M) -> !M
    %o, %lse = train.attention %h, %h, %h mask %x {scale = 1.0}
        : (!H, !H, !H, !M) -> (!H, tensor<1x1xNxf32>)
    %dh = train.gradient of(%o : !H) for(%h : !H) -> !H
    %less = train.compare lt %x, %turned : (!M, !M) -> tensor<NxNxi1>
    %two = arith.constant 2.0 : f32
    %twice = train.mul %o, %two : (!H, f32) -> !H
    %one = arith.constant 1.0 : f32
    %pad = train.pad %x, %one along 1 [16, 32] : (!M, f32) -> tensor<Nx?xbf16>
    return %product, %softmax, %scan, %sum, %rows, %table, %o, %dh, %twice, %less, %pad
        : !M, !M, !M, !V, !M, !M, !H, !H, !H, tensor<NxNxi1>, tensor<Nx?xbf16>
  })";

TEST_P(Bounds, NoKernelLeavesItsTensors) {
  auto [size, dynamic, vectorBits] = GetParam();
  std::string text = std::regex_replace(kProgram, std::regex("N"),
                                        dynamic ? "?" : std::to_string(size));
  Options options;
  options.vectorBits = vectorBits;
  auto program = compile({text, "bounds.mlir"}, options);
  ASSERT_EQ(errorOf(program), std::nullopt);

  std::deque<Fenced> memory;
  std::array<int64_t, 4> sizes = {1, 1, size, size};
  auto fence = [&](int64_t bytes) { return memory.emplace_back(bytes).data; };
  std::array<HalfulpTensor, 3> arguments = {{
      {fence(2 * size * size), HalfulpBF16, 2, &sizes[2], nullptr},
      {fence(2 * size * size), HalfulpBF16, 4, &sizes[0], nullptr},
      {fence(4 * size), HalfulpI32, 1, &sizes[3], nullptr},
  }};
  HalfulpCallOptions call = {};
  call.userData = &memory;
  call.allocateResult = [](void *all, size_t, const int64_t *,
                           size_t bytes) -> void * {
    return static_cast<std::deque<Fenced> *>(all)->emplace_back(bytes).data;
  };
  EXPECT_EQ((*program)->run(0, arguments, call), std::nullopt);

  // The padding ends at the fence, so a kernel that ran has written up to it.
  auto *padded = reinterpret_cast<uint16_t *>(memory.back().data);
  EXPECT_EQ(padded[size * (size + 48) - 1], 0x3F80);
}

INSTANTIATE_TEST_SUITE_P(Sizes, Bounds,
                         testing::Values(Case{1, false, {}},
                                         Case{17, false, {}},
                                         Case{65, false, 256},
                                         Case{79, false, {}}, Case{1, true, {}},
                                         Case{17, true, {}},
                                         Case{79, true, 128}));
