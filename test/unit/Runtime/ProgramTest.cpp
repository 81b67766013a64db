// The services, as an entry point that is written in C++ sees them.

#include "Matchers.h"
#include "Runtime/Threads.h"
#include "halfulp/Runtime/HostProgram.h"

#include <atomic>
#include <cfenv>
#include <functional>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void omp_set_num_threads(int threads);

namespace halfulp::runtime {

using testing::ElementsAre;

namespace {
using Body = std::function<MaybeError(abi::Context &, const abi::Argument *)>;

/// One function, `f(x: tensor<?x2xf32>) -> tensor<?xf32>`.
class Handwritten : public HostProgram {
public:
  explicit Handwritten(Body body)
      : HostProgram({"cpu",
                     {},
                     {{"f",
                       {{"x", HalfulpF32, false, {HALFULP_DYNAMIC_SIZE, 2}}},
                       {{"y", HalfulpF32, false, {HALFULP_DYNAMIC_SIZE}}}}}}),
        body(std::move(body)) {}

  MaybeError call(HalfulpTensor argument, int threads = 0) const {
    return errorOf(run(0, {&argument, 1}, threads));
  }

private:
  MaybeError compute(size_t, abi::Context &context,
                     const abi::Argument *arguments) const override {
    return body(context, arguments);
  }

  Body body;
};
} // namespace

static constexpr float kData[] = {1, 2, 3, 4};
static constexpr int64_t kSizes[] = {2, 2};
static constexpr HalfulpTensor kInput = {kData, HalfulpF32, 2, kSizes, nullptr};

/// Runs `body` as a function of `kInput`.
static MaybeError withContext(const std::function<void(abi::Context &)> &body,
                              int threads = 0) {
  return Handwritten([&](abi::Context &context, const abi::Argument *) {
           body(context);
           return std::nullopt;
         })
      .call(kInput, threads);
}

static void parallelFor(abi::Context &context, int64_t items,
                        int64_t scratchBytes,
                        const std::function<void(int64_t, void *)> &task) {
  auto call = [](const void *closure, int64_t item, void *scratch) {
    (*static_cast<decltype(&task)>(closure))(item, scratch);
  };
  context.parallelFor(&context, call, &task, items, scratchBytes);
}

TEST(Program, ChecksArguments) {
  Handwritten program([](abi::Context &, const abi::Argument *) {
    ADD_FAILURE() << "the function ran";
    return std::nullopt;
  });
  auto refusal = [](const char *text) {
    return isError(HalfulpErrorInvalidArgument, text);
  };
  int64_t wide[] = {1, 4}, negative[] = {-1, 2};
  EXPECT_THAT(program.call({kData, HalfulpF32, 2, wide, nullptr}),
              refusal("'x' of 'f' must have the type tensor<?x2xf32>, but is a "
                      "tensor<1x4xf32>"));
  EXPECT_THAT(program.call({kData, HalfulpI32, 2, kSizes, nullptr}),
              refusal("tensor<2x2xi32>"));
  EXPECT_THAT(program.call({kData, HalfulpF32, 1, kSizes, nullptr}),
              refusal("tensor<2xf32>"));
  EXPECT_THAT(program.call({kData, HalfulpF32, 2, negative, nullptr}),
              refusal("negative"));
  EXPECT_THAT(program.call({nullptr, HalfulpF32, 2, kSizes, nullptr}),
              refusal("no memory"));
  EXPECT_THAT(errorOf(program.run(0, {})), refusal("takes 1 arguments"));
  EXPECT_THAT(errorOf(program.run(1, {})), refusal("there is 'f'"));
  EXPECT_THAT(program.call(kInput, kMaxThreads + 1),
              isError(HalfulpErrorInvalidOption, "threads"));
}

TEST(Program, BoundsTheDefaultNumberOfThreads) {
  // OpenMP keeps the number for each thread.
  std::jthread([] {
    omp_set_num_threads(1 << 20);
    EXPECT_EQ(getDefaultThreads(), kMaxThreads);
  });
}

TEST(Program, AForkDoesNotInheritTheLockOfTheModules) {
  EXPECT_FALSE(takeFailedCheck());
  std::jthread asker([](const std::stop_token &token) {
    while (!token.stop_requested())
      std::ignore = takeFailedCheck();
  });
  for (int round = 0; round < 20; ++round) {
    pid_t child = fork();
    if (!child) {
      // The alarm only turns a hang into a failure.
      alarm(60);
      _exit(takeFailedCheck().has_value());
    }
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  }
}

TEST(Program, CopiesOnlyWhatItMust) {
  const float *address = nullptr;
  std::vector<float> seen;
  Handwritten program([&](abi::Context &, const abi::Argument *arguments) {
    address = static_cast<const float *>(arguments->data);
    seen.assign(address, address + 2 * arguments->sizes[0]);
    return std::nullopt;
  });
  int64_t oneRow[] = {1, 2}, anyRowStride[] = {77, 1}, transposed[] = {1, 2};
  EXPECT_FALSE(program.call({kData, HalfulpF32, 2, oneRow, anyRowStride}));
  EXPECT_EQ(address, kData);
  EXPECT_FALSE(program.call({kData, HalfulpF32, 2, kSizes, transposed}));
  EXPECT_THAT(seen, ElementsAre(1, 3, 2, 4));

  alignas(float) char bytes[1 + sizeof(kData)];
  std::memcpy(bytes + 1, kData, sizeof(kData));
  EXPECT_FALSE(program.call({bytes + 1, HalfulpF32, 2, kSizes, nullptr}));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(address) % alignof(float), 0u);
  EXPECT_THAT(seen, ElementsAre(1, 2, 3, 4));
}

TEST(Program, AFailedCheckShowsTheShapes) {
  Handwritten program([](abi::Context &, const abi::Argument *) {
    return Error{HalfulpErrorFailedCheck, "sizes differ"};
  });
  EXPECT_THAT(program.call(kInput),
              isError(HalfulpErrorFailedCheck,
                      "sizes differ\nin a call of f(x: tensor<2x2xf32>)"));
}

TEST(Program, ReportsFailedServices) {
  constexpr int64_t kHuge = int64_t{1} << 60;
  EXPECT_THAT(withContext([](abi::Context &context) {
                EXPECT_EQ(context.workspace(&context, kHuge), nullptr);
              }),
              isError(HalfulpErrorOutOfMemory, "intermediate values"));
  EXPECT_THAT(withContext([](abi::Context &context) {
                parallelFor(context, 1, kHuge,
                            [](int64_t, void *) { ADD_FAILURE(); });
              }),
              isError(HalfulpErrorOutOfMemory, "scratch"));
  EXPECT_THAT(withContext([](abi::Context &context) {
                int64_t size = 4 * kHuge;
                EXPECT_EQ(context.allocateResult(&context, 0, &size), nullptr);
              }),
              isError(HalfulpErrorOutOfMemory, "'y' of 'f'"));
}

TEST(Program, AnEmptyResultNeedsNoMemory) {
  Handwritten program([](abi::Context &context, const abi::Argument *) {
    int64_t size = 0;
    EXPECT_NE(context.allocateResult(&context, 0, &size), nullptr);
    EXPECT_NE(context.workspace(&context, 0), nullptr);
    return std::nullopt;
  });
  HalfulpCallOptions options{};
  options.allocateResult = [](void *, size_t, const int64_t *,
                              size_t) -> void * { return nullptr; };
  EXPECT_FALSE(program.run(0, {&kInput, 1}, options));
}

TEST(Program, KeepsTheWorkspaceBetweenCalls) {
  auto exchange = [](char value) {
    EXPECT_FALSE(withContext([&](abi::Context &context) {
      std::swap(value, *static_cast<char *>(context.workspace(&context, 100)));
    }));
    return value;
  };
  exchange('a');
  EXPECT_EQ(exchange('b'), 'a');
  releaseCachedMemory();
  EXPECT_EQ(exchange('c'), '\0');
}

TEST(Program, ConcurrentCallsAndTheirThreadsShareNoMemory) {
  auto step = [](abi::Context &context) {
    constexpr int64_t kItems = 50;
    auto *runs =
        static_cast<int64_t *>(context.workspace(&context, 8 * kItems));
    std::fill_n(runs, kItems, 0);
    parallelFor(context, kItems, 8, [&](int64_t item, void *scratch) {
      EXPECT_EQ(reinterpret_cast<uintptr_t>(scratch) % abi::kAlignment, 0u);
      int64_t *volatile &mine = *static_cast<int64_t **>(scratch);
      mine = &runs[item];
      std::this_thread::yield();
      ++*mine;
    });
    EXPECT_EQ(std::count(runs, runs + kItems, 1), kItems);
  };
  std::vector<std::jthread> callers;
  for (int threads : {1, 2, 3})
    callers.emplace_back([&, threads] {
      for (int call = 0; call < 5; ++call)
        EXPECT_FALSE(withContext(step, threads));
    });
}

TEST(Program, EachKernelEndsBeforeTheNextStarts) {
  auto step = [](abi::Context &context) {
    std::vector<int> runs(7);
    for (int kernel = 1; kernel <= 3000; ++kernel) {
      // Now and then the other threads, or the caller, wait so long that they
      // sleep.
      auto dawdle = [&](int when) {
        if (kernel % 500 == when)
          std::this_thread::sleep_for(std::chrono::milliseconds(3));
      };
      dawdle(0);
      parallelFor(context, runs.size(), 0, [&](int64_t item, void *) {
        dawdle(item);
        ++runs[item];
      });
      ASSERT_THAT(runs, testing::Each(kernel));
    }
  };
  for (int threads : {2, 5})
    EXPECT_FALSE(withContext(step, threads));
}

TEST(Program, ItemsRunAtTheSameTime) {
  auto step = [](abi::Context &context) {
    for (int kernel = 0; kernel < 2; ++kernel) {
      std::atomic<int> arrived = 0;
      parallelFor(context, 2, 0, [&](int64_t, void *) {
        // The deadline only turns a hang into a failure.
        auto deadline =
            std::chrono::steady_clock::now() + std::chrono::minutes(1);
        for (++arrived; arrived < 2; std::this_thread::yield())
          ASSERT_LT(std::chrono::steady_clock::now(), deadline);
      });
      // The second kernel has to wake the other thread.
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  };
  EXPECT_FALSE(withContext(step, 2));
}

TEST(Program, TasksIgnoreTheCallersFloatingPointModes) {
  // A new thread has a new OpenMP team, which inherits its modes.
  std::jthread([] {
    std::fesetround(FE_UPWARD);
#ifdef __x86_64__
    constexpr unsigned kFlushSubnormals = 0x8040;
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | kFlushSubnormals);
#endif
    auto task = [](int64_t, void *) {
      volatile float one = 1, tiny = 0x1p-140f;
      EXPECT_EQ(std::bit_cast<uint32_t>(one + tiny), 0x3F800000u);
      EXPECT_EQ(std::bit_cast<uint32_t>(one * tiny), 0x200u);
      std::this_thread::yield();
    };
    for (int64_t items : {1, 200})
      EXPECT_FALSE(withContext(
          [&](abi::Context &context) { parallelFor(context, items, 0, task); },
          2));
    EXPECT_EQ(std::fegetround(), FE_UPWARD);
  });
}

} // namespace halfulp::runtime
