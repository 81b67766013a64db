// The compiler enables exactly these features, so the runtime can check every
// one that a library may use. They come from glibc, which knows what the kernel
// has enabled and honours `GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F`.

#include "halfulp/Runtime/LibraryFormat.h"

#if defined(__x86_64__)
// NOLINTNEXTLINE(bugprone-reserved-identifier): this C header needs the name.
#define _Bool bool
#include <sys/platform/x86.h>
#endif

std::vector<std::string> halfulp::runtime::getHostFeatures() {
  std::vector<std::string> features;
#if defined(__x86_64__)
  // LLVM lets a feature imply earlier ones, so the list ends at the first
  // generation that is incomplete.
  using Generation = std::vector<std::pair<const char *, unsigned>>;
  const Generation generations[] = {
      {{"sse3", x86_cpu_SSE3},
       {"ssse3", x86_cpu_SSSE3},
       {"sse4.1", x86_cpu_SSE4_1},
       {"sse4.2", x86_cpu_SSE4_2},
       {"popcnt", x86_cpu_POPCNT}},
      {{"avx", x86_cpu_AVX}},
      {{"avx2", x86_cpu_AVX2}, {"fma", x86_cpu_FMA}, {"f16c", x86_cpu_F16C}},
      {{"bmi", x86_cpu_BMI1}, {"bmi2", x86_cpu_BMI2}, {"lzcnt", x86_cpu_LZCNT}},
      {{"avx512f", x86_cpu_AVX512F},
       {"avx512cd", x86_cpu_AVX512CD},
       {"avx512bw", x86_cpu_AVX512BW},
       {"avx512dq", x86_cpu_AVX512DQ},
       {"avx512vl", x86_cpu_AVX512VL}},
      {{"avx512vbmi", x86_cpu_AVX512_VBMI},
       {"avx512vbmi2", x86_cpu_AVX512_VBMI2}}};
  for (const Generation &generation : generations) {
    for (auto [name, bit] : generation)
      if (!x86_cpu_active(bit))
        return features;
    for (auto [name, bit] : generation)
      features.emplace_back(name);
  }
#elif defined(__aarch64__)
  features.emplace_back("neon");
#endif
  return features;
}
