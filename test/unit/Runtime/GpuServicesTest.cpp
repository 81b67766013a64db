// The services of a GPU call, as an entry point written in C++ sees them.

#include "Runtime/Cuda/GpuProgram.h"
#include "SimulatedGpu.h"

namespace halfulp::runtime {

using testing::ElementsAre;
using testing::IsEmpty;

/// `store` writes a word to global memory, through shared memory at `offset`.
static constexpr const char *kPtx = R"(.version 8.0
.target sm_80
.address_size 64
.extern .shared .align 4 .b8 memory[];
.visible .entry store(.param .u64 to, .param .u32 offset) {
  .reg .b64 %to;
  .reg .b32 %r<3>;
  ld.param.u64 %to, [to];
  ld.param.u32 %r0, [offset];
  mov.u32 %r1, memory;
  add.u32 %r1, %r1, %r0;
  st.shared.u32 [%r1], 1;
  ld.shared.u32 %r2, [%r1];
  st.global.u32 [%to], %r2;
  ret;
})";

static std::function<void(abi::Context &)> body;

static std::unique_ptr<Program> makeProgram(const char *target = "sm_80",
                                            const char *ptx = kPtx) {
  abi::Entry entry = [](abi::Context *context, const abi::Argument *) {
    body(*context);
    return 0;
  };
  return cuda::createGpuProgram({{target, {}, {{"f", {}, {}}}},
                                 {nullptr, nullptr},
                                 {entry},
                                 {"the first check"},
                                 ptx},
                                HalfulpSimulator);
}

/// Uses the last word of `sharedBytes`.
static abi::Status store(abi::Context &context, void *to,
                         int32_t sharedBytes = 4, int64_t blocks = 1) {
  int32_t offset = sharedBytes - 4;
  void *parameters[] = {static_cast<void *>(&to), &offset};
  return context.launch(&context, "store", blocks, 1, sharedBytes, parameters);
}

namespace {
class GpuServices : public SimulatedGpu {
protected:
  /// On host memory, unless `onDevice`.
  MaybeError run(std::function<void(abi::Context &)> given,
                 bool onDevice = false) {
    body = std::move(given);
    return program->run(0, {}, onDevice ? options : HalfulpCallOptions{});
  }

  std::unique_ptr<Program> program = makeProgram();
};
} // namespace

TEST_F(GpuServices, OptsInToAsMuchSharedMemoryAsALaunchNeeds) {
  EXPECT_EQ(run([](abi::Context &context) {
              void *word = context.workspace(&context, 4);
              for (int32_t kibibytes : {1, 64, 50, 163})
                EXPECT_EQ(store(context, word, kibibytes << 10), abi::kSuccess);
            }),
            std::nullopt);
  EXPECT_EQ(getCount("launches"), 4u);
  EXPECT_THAT(run([](abi::Context &context) {
                EXPECT_EQ(store(context, context.fault, 164 << 10),
                          abi::kServiceFailed);
              }),
              isError(HalfulpErrorDevice, "167936 bytes of shared memory"));
}

TEST_F(GpuServices, ACapturedSearchTakesTheGuessAndKeepsNoWinner) {
  constexpr int64_t kCandidates = 5, kGuess = 3;
  auto begin = [](abi::Context &context) {
    return context.beginSearch(&context, 0, kCandidates, kGuess, 0, nullptr);
  };
  callDriver("cuStreamBeginCapture_v2", options.stream, /*global*/ 0);
  EXPECT_EQ(run(
                [&](abi::Context &context) {
                  EXPECT_EQ(begin(context), 1);
                  EXPECT_EQ(context.nextCandidate(&context), kGuess);
                },
                /*onDevice=*/true),
            std::nullopt);
  void *graph = nullptr;
  callDriver("cuStreamEndCapture", options.stream, &graph);
  EXPECT_EQ(run(
                [&](abi::Context &context) {
                  EXPECT_GT(begin(context), kCandidates);
                },
                /*onDevice=*/true),
            std::nullopt);
}

TEST_F(GpuServices, LaunchesNoEmptyOrOversizedGrid) {
  EXPECT_EQ(run([](abi::Context &context) { store(context, nullptr, 4, 0); }),
            std::nullopt);
  EXPECT_THAT(run([](abi::Context &context) {
                store(context, nullptr, 4, (int64_t{1} << 32) + 1);
              }),
              isError(HalfulpErrorUnavailable, "needs 4294967297 blocks"));
}

TEST_F(GpuServices, ScratchOnlyGrows) {
  useOwnAllocator();
  auto ask = [&](abi::Context &context) {
    for (int64_t bytes : {0, 100, 50, 100, 300}) {
      EXPECT_NE(context.scratch(&context, bytes), nullptr);
      EXPECT_EQ(working.size(), bytes ? 1u : 0u);
    }
  };
  EXPECT_EQ(run(ask, /*onDevice=*/true), std::nullopt);
  EXPECT_THAT(requests, ElementsAre(100, 300));
  EXPECT_THAT(working, IsEmpty());
}

TEST_F(GpuServices, ReportsTheDriversLackOfMemory) {
  EXPECT_THAT(run([](abi::Context &context) {
                EXPECT_EQ(context.workspace(&context, int64_t{1} << 47),
                          nullptr);
              }),
              isError(HalfulpErrorOutOfMemory, "CUDA_ERROR_OUT_OF_MEMORY"));
}

TEST_F(GpuServices, AStagedCallReportsAtOnceAndSpoilsNoOther) {
  auto storeAt = [](int64_t offset) {
    return [offset](abi::Context &context) {
      void *buffer =
          context.carve(&context, context.workspace(&context, 64), 8);
      store(context, static_cast<char *>(buffer) + offset);
    };
  };
  EXPECT_EQ(run(storeAt(4)), std::nullopt);
  uint64_t allocations = getCount("live_allocations");
  EXPECT_THAT(run(storeAt(8)), isError(HalfulpErrorDevice, "st.global.u32"));
  EXPECT_THAT(
      run([](abi::Context &context) { store(context, context.fault); }),
      isError(HalfulpErrorFailedCheck, "the first check\nin a call of f"));
  EXPECT_EQ(run(storeAt(4)), std::nullopt);
  EXPECT_EQ(getCount("live_allocations"), allocations);
}

TEST_F(GpuServices, StagedCallsUnloadDestroyedPrograms) {
  EXPECT_EQ(run([](abi::Context &) {}), std::nullopt);
  uint64_t modules = getCount("live_modules");
  program = makeProgram();
  EXPECT_EQ(run([](abi::Context &) {}), std::nullopt);
  EXPECT_EQ(getCount("live_modules"), modules);
}

TEST_F(GpuServices, TheSimulatorStagesToTheTargetsOwnGpu) {
  for (auto [target, multiprocessors] :
       {std::pair("sm_80", 108), {"sm_89", 142}, {"sm_90a", 132}}) {
    program = makeProgram(target);
    int64_t threads = 0;
    EXPECT_EQ(run([&](abi::Context &context) { threads = context.threads; }),
              std::nullopt);
    EXPECT_EQ(threads, multiprocessors);
  }
}

TEST_F(GpuServices, SaysWhyPtxCannotBeLoaded) {
  program = makeProgram("sm_89");
  EXPECT_THAT(run({}, /*onDevice=*/true),
              isError(HalfulpErrorUnavailable,
                      "8.0) cannot run code for sm_89; compile for sm_80"));
  program = makeProgram("sm_80", ".version 8.0\n.target sm_80\n.nonsense\n");
  MaybeError error = run({});
  EXPECT_THAT(error, isError(HalfulpErrorDevice, "CUDA_ERROR_INVALID_PTX"));
  EXPECT_THAT(error, isError(HalfulpErrorDevice, ".nonsense"));
}

} // namespace halfulp::runtime
