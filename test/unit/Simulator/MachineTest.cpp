// What threads do together: divergence, exchanges, barriers, checks and counts.

#include "Harness.h"

#include <gmock/gmock.h>

#include <bit>

namespace halfulp::simulator::testing {
namespace {

using ::testing::HasSubstr;

constexpr uint32_t kPoison = 0xFFFFFFFF;

/// Checks each thread's result, under several schedules.
void check(const std::string &body, uint32_t (*expected)(uint32_t thread),
           Options options = {}) {
  SCOPED_TRACE(body);
  for (options.seed = 0; options.seed < 4; ++options.seed) {
    Ran ran = runBody(body, options);
    ASSERT_EQ(ran.error, "");
    for (size_t thread = 0; thread < ran.results.size(); ++thread)
      ASSERT_EQ(ran.results[thread], expected(thread)) << "thread " << thread;
  }
}

/// Word `i` of the input is `i`.
Options withRamp(uint32_t threads = 32) {
  Options options{.block = {threads, 1, 1}};
  for (uint32_t i = 0; i < 1024; ++i)
    options.input.push_back(i);
  return options;
}

// clang-format off
TEST(SimulatorWarps, NumberAGridInThreeDimensions) {
  check("mad.lo.u32 r, bid, 30, tid; mad.lo.u32 r, %laneid, 1000, r;",
        [](uint32_t t) { return t + t % 30 * 1000; },
        {.grid = {2, 3, 2}, .block = {5, 2, 3}, .hostThreads = 2});
  check("mov.u32 r, %lanemask_lt;", [](uint32_t t) { return (1U << t) - 1; });
}

TEST(SimulatorWarps, Reconverge) {
  // Even when the join and the loop's exit stand before what leads to them.
  check(R"(setp.lt.u32 p0, tid, 5; @p0 bra cold;
           join: activemask.b32 r; bra end;
           cold: activemask.b32 r0; bra join;
           end: @p0 sub.u32 r, r, r0;)",
        [](uint32_t t) { return t < 5 ? ~31U : ~0U; });
  check(R"(mov.u32 r0, 0; bra loop;
           done: activemask.b32 r; add.u32 r, r, r0; bra end;
           loop: setp.eq.u32 p0, r0, tid; @p0 bra done;
           add.u32 r0, r0, 1; setp.lt.u32 p0, r0, 20; @p0 bra loop; bra done;
           end:)",
        [](uint32_t t) { return std::min(t, 20U) - 1; });
  check(R"(and.b32 r0, tid, 1; table: .branchtargets even, odd; brx.idx r0, table;
           odd: mov.u32 r, 4;
           even: activemask.b32 r0; add.u32 r, r, r0;)",
        [](uint32_t t) { return t % 2 * 4 - 1; });
}

TEST(SimulatorWarps, Exchange) {
  check("shfl.sync.bfly.b32 r, tid, 5, 31, -1;", [](uint32_t t) { return t ^ 5; });
  check("shfl.sync.idx.b32 r, tid, 10, 0x181F, -1;", [](uint32_t t) { return t / 8 * 8 + 2; });
  check("shfl.sync.up.b32 r, tid, 3, 0x1000, -1;", [](uint32_t t) { return t % 16 < 3 ? t : t - 3; });
  check("shfl.sync.down.b32 r0|p, tid, 3, 0x101F, -1;", [](uint32_t t) -> uint32_t { return t % 16 < 13; });
  check("shfl.sync.down.b32 r, tid, 4, 31, -1;",
        [](uint32_t t) { return t < 16 ? t + 4 : kPoison; }, {.block = {20, 1, 1}});
  check("setp.lt.u32 p0, tid, 4; vote.sync.ballot.b32 r, !p0, -1;", [](uint32_t) { return ~15U; });
  check("shr.u32 r0, tid, 2; match.any.sync.b32 r, r0, -1;", [](uint32_t t) { return 15U << t / 4 * 4; });
  check("sub.s32 r0, tid, 7; redux.sync.min.s32 r, r0, -1;", [](uint32_t) { return -7U; });

  std::string halves = "setp.lt.u32 p0, tid, 16; selp.b32 r1, 0xFFFF, 0xFFFF0000, p0;";
  check(halves + "redux.sync.add.u32 r, tid, r1;", [](uint32_t t) { return t < 16 ? 120U : 376U; });
  check(halves + "vote.sync.all.pred p, p0, r1;", [](uint32_t t) -> uint32_t { return t < 16; });
  check(halves + R"(@p0 bra low;
                    add.u32 r2, tid, 100; shfl.sync.bfly.b32 r, r2, 16, 31, -1; bra end;
                    low: shfl.sync.bfly.b32 r3, tid, 17, 31, -1; mov.u32 r, r3;
                    end:)",
        [](uint32_t t) { return t < 16 ? (t ^ 17) + 100 : t - 16; });
}

TEST(SimulatorWarps, TakeTurnsAtALock) {
  check(R"(spin: atom.global.cas.b32 r0, [input], 0, 1; setp.ne.u32 p0, r0, 0; @p0 bra spin;
           membar.gl; ld.global.u32 r0, [input+4]; add.u32 r0, r0, 1; st.global.u32 [input+4], r0;
           membar.gl; atom.global.exch.b32 r0, [input], 0;
           bar.sync 0; ld.global.u32 r, [input+4];)",
        [](uint32_t) { return 4U; }, {.block = {4, 1, 1}});
}

TEST(SimulatorBlocks, MeetAtBarriers) {
  Options options{.block = {96, 1, 1}};
  check("setp.lt.u32 p0, tid, 70; bar.red.popc.u32 r, 0, p0;", [](uint32_t) { return 70U; }, options);
  check("setp.lt.u32 p0, tid, 95; bar.red.and.pred p, 0, p0;", [](uint32_t) { return 0U; }, options);
  check("setp.ge.u32 p0, tid, 40; @p0 exit; bar.red.and.pred p, 0, !p0;",
        [](uint32_t t) -> uint32_t { return t < 40; }, options);
  // The first warp hands the last its numbers.
  check(R"(mad.lo.u32 r0, %laneid, 4, tile; setp.lt.u32 p0, tid, 32; setp.ge.u32 p1, tid, 64;
           @p0 st.shared.u32 [r0], tid; @p0 bar.arrive 3, 64;
           @p1 bar.sync 3, 64; @p1 ld.shared.u32 r, [r0];)",
        [](uint32_t t) { return t >= 64 ? t - 64 : 0; }, options);
  check(R"(st.shared.u32 [tile], 0; bar.sync 0; atom.shared.inc.u32 r0, [tile], 9;
           red.global.max.s32 [input], tid; bar.sync 0;
           ld.shared.u32 r0, [tile]; ld.global.u32 r1, [input]; mad.lo.u32 r, r1, 10, r0;)",
        [](uint32_t) { return 956U; }, options);
}

/// The start of a copy of each thread's own 16 bytes, to `r0`.
std::string copyOwn() {
  return R"(mad.lo.u32 r0, tid, 16, tile; mad.wide.u32 d0, tid, 16, input;
            cp.async.cg.shared.global [r0], [d0], 16)";
}

TEST(SimulatorBlocks, CopyAsynchronously) {
  check(copyOwn() + ", 5; cp.async.wait_all; ld.shared.u32 r, [r0+4];",
        [](uint32_t t) { return 4 * t + 1; }, withRamp());
  check(copyOwn() + ", 4; cp.async.wait_all; ld.shared.u32 r, [r0+4];",
        [](uint32_t) { return 0U; }, withRamp());
  check("setp.lt.u32 p0, tid, 9;" + copyOwn() + R"(, p0; cp.async.commit_group; cp.async.commit_group;
        cp.async.wait_group 1; ld.shared.u32 r, [r0];)",
        [](uint32_t t) { return t < 9 ? 0 : 4 * t; }, withRamp());
  // It reads its source only when it lands.
  check(copyOwn() + "; st.global.u32 [d0], 77; cp.async.wait_all; ld.shared.u32 r, [r0];",
        [](uint32_t) { return 77U; }, withRamp());
}

TEST(SimulatorMatrices, LoadRowsAndColumns) {
  // Each 16-bit element of shared memory holds its own index.
  std::string fill = R"(mov.u32 r1, tid;
      fill: mad.lo.u32 r0, r1, 2, tile; st.shared.u16 [r0], r1;
      add.u32 r1, r1, 32; setp.lt.u32 p0, r1, 512; @p0 bra fill;
      bar.sync 0; mad.lo.u32 r0, tid, 32, tile;)";
  check(fill + "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {r1, r2, r, r3}, [r0];",
        [](uint32_t t) { return ((16 + t / 4) * 16 + t % 4 * 2) * 0x10001 + 0x10000; });
  check(fill + "ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {r1, r}, [r0];",
        [](uint32_t t) { return ((8 + t % 4 * 2) * 16 + t / 4) * 0x10001 + 0x100000; });
}
// clang-format on

/// Small integers, which every format holds. The indices are the manual's.
void checkProduct(const std::string &instruction, int terms, int factorBits,
                  uint32_t (*encode)(int)) {
  auto lhs = [](int row, int term) { return (row * 5 + term * term) % 7 + 1; };
  auto rhs = [](int term, int column) { return (term * (column + 2)) % 5 + 1; };
  int perWord = 32 / factorBits;
  Options options;
  options.input.resize(size_t{32} * 8);
  for (int lane = 0; lane < 32; ++lane) {
    for (int i = 0; i < 4 * perWord; ++i) {
      int word = i / perWord, shift = i % perWord * factorBits;
      int term = lane % 4 * perWord + i % perWord;
      options.input[8 * lane + word] |=
          encode(lhs(lane / 4 + word % 2 * 8, term + word / 2 * 4 * perWord))
          << shift;
      options.input[8 * lane + 4 + word] |=
          encode(rhs(term + word * 4 * perWord, lane / 4)) << shift;
    }
  }
  for (int i = 0; i < 4; ++i) {
    Ran ran = runBody("mad.wide.u32 d0, tid, 32, input;"
                      "ld.global.v4.b32 {r0, r1, r2, r3}, [d0];"
                      "ld.global.v2.b32 {r4, r5}, [d0+16];"
                      "mma.sync.aligned." +
                          instruction +
                          ", {0.0, 1.0, 2.0, 3.0};"
                          "cvt.rni.u32.f32 r, r" +
                          std::to_string(10 + i) + ";",
                      options);
    ASSERT_EQ(ran.error, "");
    EXPECT_EQ(ran.all.tensorCoreInstructions, 1U);
    for (int lane = 0; lane < 32; ++lane) {
      uint64_t sum = i;
      for (int term = 0; term < terms; ++term)
        sum += static_cast<uint64_t>(lhs(lane / 4 + i / 2 * 8, term)) *
               rhs(term, lane % 4 * 2 + i % 2);
      ASSERT_EQ(ran.results[lane], sum) << instruction;
    }
  }
}

// clang-format off
TEST(SimulatorMatrices, Multiply) {
  static constexpr auto bits = [](int value) { return std::bit_cast<uint32_t>(1.0F * value); };
  std::string sums = ".f32 {r10, r11, r12, r13}, ", factors = "{r0, r1, r2, r3}, {r4, r5}";
  checkProduct("m16n8k16.row.col.f32.bf16.bf16" + sums + factors, 16, 16,
               [](int value) { return bits(value) >> 16; });
  checkProduct("m16n8k8.row.col.f32.f16.f16" + sums + "{r0, r1}, {r4}", 8, 16,
               [](int value) { return (bits(value) >> 13) - (112 << 10); });
  checkProduct("m16n8k32.row.col.f32.e4m3.e4m3" + sums + factors, 32, 8,
               [](int value) { return (bits(value) >> 20) - (120 << 3); });
}

std::string findOwnWord() { return "mad.lo.u32 r0, tid, 4, tile;"; }

TEST(SimulatorChecks, StopUnderEverySchedule) {
  std::string ends = "setp.eq.u32 p0, tid, 0; setp.eq.u32 p1, tid, 63;";
  const std::pair<std::string, const char *> cases[] = {
      {"ld.global.u32 r, [input+2];", "is not a multiple of 4"},
      {"ld.global.u8 r, [input+-1];", "1 bytes at offset -1 are outside their buffer"},
      {"mad.wide.u32 d0, tid, 4, input; st.global.u32 [d0+3844], 0;",
       "thread (63, 0, 0): 4 bytes at offset 4096 are outside"},
      {".pragma \"used_bytes_mask 0xf0f\"; ld.global.v4.u32 {r1, r2, r3, r4}, [input+4096];",
       "12 bytes at offset 4096 are outside"},
      {"ld.u32 r, [d];", "0x0 is in no buffer"},
      {".shared .b32 next; st.shared.u32 [next], 0; ld.shared.u32 r, [tile+4096];",
       "outside shared memory 'memory'"},
      {"ld.shared.u32 r, [tile+-4];", "at offset -4 are outside shared memory"},
      {".local .b32 x; st.local.u32 [x+4], 0;", "outside local memory 'x'"},
      {"ld.param.u32 r, [in+8];", "outside parameter memory 'in'"},
      {"st.shared.u32 [tile], tid;", "wrote with no barrier"},
      {ends + "@p0 st.shared.u8 [tile+3], 1; @p1 ld.shared.v4.u32 {r1, r2, r3, r4}, [tile];", "race"},
      {findOwnWord() + "st.shared.u32 [r0], 0; xor.b32 r0, r0, 4; ld.shared.u32 r, [r0];", "race"},
      {findOwnWord() + "st.shared.u32 [r0], 0; bar.warp.sync -1; xor.b32 r0, r0, 128; ld.shared.u32 r, [r0];", "race"},
      // The last to read is the one that writes.
      {ends + "ld.shared.u32 r, [tile]; bar.warp.sync -1; @p1 st.shared.u32 [tile], 0;", "race"},
      {ends + "st.shared.u32 [tile], 1; bar.warp.sync -1; @p1 st.shared.u32 [tile], 2;", "race"},
      {ends + "@p0 st.shared.u32 [tile], 1; @p1 red.shared.add.u32 [tile], 1;", "race"},
      {copyOwn() + "; cp.async.wait_group 0; ld.shared.u32 r, [r0];", "has not been waited for"},
      {copyOwn() + "; bar.sync 0; st.shared.u32 [r0], 1;", "has not been waited for"},
      {copyOwn() + "; cp.async.wait_all; xor.b32 r0, r0, 16; ld.shared.u32 r, [r0];", "since that thread waited"},
      {copyOwn() + ";" + copyOwn() + ", 0;", "has not been waited for"},
      {copyOwn() + ", 17;", "a source size of 17"},
      {ends + "@p0 st.global.u8 [input+1], 1; @p1 ld.global.u32 r, [input];", "it reads global memory"},
      {"mad.wide.u32 d0, bid, 4, input; st.global.u32 [d0], 1; bar.sync 0; ld.global.nc.u32 r, [d0];",
       "need not see"},
      {"st.global.u32 [input], bid;", "gives another value"},
      {"bar.sync %warpid;", "only 1 of 2 warps reach barrier 0"},
      {"bar.sync 0, 96;", "only 2 of 3 warps"},
      {ends + "@p0 bar.sync 0; @!p0 bar.sync 0;", "wait elsewhere"},
      {ends + "@!p0 shfl.sync.idx.b32 r, r, 0, 31, -1; bar.sync 0;", "wait elsewhere"},
      {"bar.warp.sync 0xFFFF;", "its own lane is not in the mask"},
      {ends + "@p1 exit; ldmatrix.sync.aligned.m8n8.x1.shared.b16 {r}, [tile];", "needs all 32 lanes"},
      {"spin: ld.volatile.global.u32 r, [input]; setp.eq.u32 p, r, 0; @p bra spin;", "nothing can end"},
      {"count: add.u32 r, r, 1; bra count;", "still in a loop"},
      {ends + "@p1 trap;", "trap in kernel 'test'"}};
  for (const auto &[body, message] : cases) {
    for (uint64_t seed = 0; seed < 4; ++seed) {
      Options options{.grid = {3, 1, 1}, .block = {64, 1, 1}, .seed = seed, .input = {0, 1}};
      std::string error = runBody(body, options).error;
      EXPECT_THAT(error, HasSubstr(message)) << body;
      options.hostThreads = 3;
      EXPECT_EQ(runBody(body, options).error, error);
    }
  }
}

TEST(SimulatorChecks, AllowWhatIsNoRace) {
  Options options{.grid = {2, 1, 1}, .block = {64, 1, 1}};
  for (const std::string &body : std::vector<std::string>{
           "st.shared.u32 [tile], 7; st.global.u32 [input], 7;",
           "st.volatile.global.u32 [input], tid;",
           "add.u32 r0, tile, tid; st.shared.u8 [r0], tid; ld.shared.u8 r1, [r0];",
           "cp.async.ca.shared.global [tile], [input], 8; cp.async.wait_all;",
           copyOwn() + ";",
           findOwnWord() + R"(st.shared.u32 [r0], tid; and.b32 r1, tid, 30; shl.b32 r1, 3, r1;
                         bar.warp.sync r1; xor.b32 r0, r0, 4; ld.shared.u32 r1, [r0];)"})
    check(body, [](uint32_t) { return 0U; }, options);
}

TEST(SimulatorChecks, NameBothLines) {
  EXPECT_EQ(runBody("st.shared.u32  [tile], 1;\n\tld.shared.u32 r, [tile];").error,
            "race in kernel 'test', block (0, 0, 0), thread (0, 0, 0): it reads shared memory at "
            "offset 0, which thread (31, 0, 0) wrote with no barrier in between\n"
            "  PTX line 18: ld.shared.u32 r, [tile];\n"
            "  the other is at PTX line 17: st.shared.u32 [tile], 1;");
}

TEST(SimulatorCounts, Banks) {
  struct Case { const char *access; int stride; uint64_t wavefronts, conflicts; };
  const char *word = "ld.shared.u32 r, [r0];", *pair = "ld.shared.u64 d, [r0];";
  const char *quad = "st.shared.v4.u32 [r0], {0, 0, 0, 0};";
  const char *matrices = "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {r1, r2, r3, r4}, [r0];";
  const char *copy = "cp.async.cg.shared.global [r0], [input], 16;";
  for (Case each : std::initializer_list<Case>{
           {word, 0, 1, 0}, {word, 4, 1, 0}, {word, 8, 2, 1}, {word, 12, 1, 0}, {word, 128, 32, 31},
           {"ld.shared.u8 r, [r0];", 1, 1, 0},
           {pair, 0, 1, 0}, {pair, 8, 2, 0}, {pair, 16, 4, 2},
           {quad, 16, 4, 0}, {quad, 32, 8, 4},
           {matrices, 80, 4, 0}, {matrices, 128, 32, 28}, {copy, 16, 4, 0}, {copy, 64, 16, 12}}) {
    Counters counters =
        runBody("mad.lo.u32 r0, tid, " + std::to_string(each.stride) + ", tile;" + each.access).all;
    EXPECT_EQ(std::pair(counters.sharedWavefronts, counters.bankConflicts),
              std::pair(each.wavefronts, each.conflicts)) << each.access << each.stride;
  }
}

TEST(SimulatorCounts, SectorsAndMainLoops) {
  Ran ran = runBody(R"(mad.wide.u32 d0, tid, 4, input; ld.global.u32 r0, [d0+4];
                       ld.global.u16 r0, [input];
                       and.b32 r0, tid, 3; mad.wide.u32 d0, r0, 64, input; st.global.u8 [d0], 0;)");
  EXPECT_EQ(ran.all.warpInstructions, 6U);
  EXPECT_EQ(ran.all.globalBytesRead, 128U + 64);
  EXPECT_EQ(ran.all.globalSectorsRead, 5U + 1);
  EXPECT_EQ(ran.all.globalBytesWritten, 32U);
  EXPECT_EQ(ran.all.globalSectorsWritten, 4U);

  ran = runBody(R"(mov.u32 r0, 0;
      tiles: mov.u32 r1, 0;
      terms: ld.global.u32 r2, [input];
      mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {r3, r4, r5, r6}, {r2, r2}, {r2}, {r2, r2, r2, r2};
      add.u32 r1, r1, 1; setp.lt.u32 p0, r1, 3; @p0 bra terms;
      add.u32 r0, r0, 1; setp.lt.u32 p0, r0, 2; @p0 bra tiles;)");
  EXPECT_EQ(ran.inMainLoops.warpInstructions, 2U * 3 * 5);
  EXPECT_EQ(ran.inMainLoops.tensorCoreInstructions, 2U * 3);
}
// clang-format on

} // namespace
} // namespace halfulp::simulator::testing
