// Prints the f32 GFLOP/s of independent FMA chains in registers, which no
// matrix product can beat. Usage: fma_peak THREADS ITERATIONS

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#if defined(__AVX512F__)
enum { kLanes = 16 };
#elif defined(__AVX__)
enum { kLanes = 8 };
#else
enum { kLanes = 4 };
#endif

// Enough to cover the latency of two FMA units, and few enough for 16
// registers.
enum { kChains = 12, kMaxThreads = 1024 };

typedef float Vector __attribute__((vector_size(kLanes * sizeof(float))));

static long iterations;

// Without the attribute, clang splits 512-bit vectors on some processors.
__attribute__((min_vector_width(kLanes * 32))) static void *run(void *unused) {
  // Volatile, so that the chains can be neither folded, merged nor dropped.
  volatile Vector opaque = {0};
  const Vector factor = opaque + 0.5F;
  const Vector term = opaque + 1.0F;
  Vector chains[kChains];
  for (int chain = 0; chain < kChains; ++chain)
    chains[chain] = opaque;
  for (long i = 0; i < iterations; ++i) {
#pragma clang loop unroll(full)
    for (int chain = 0; chain < kChains; ++chain)
      chains[chain] = __builtin_elementwise_fma(chains[chain], factor, term);
  }
  for (int chain = 0; chain < kChains; ++chain)
    opaque = chains[chain];
  return unused;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int argc, char **argv) {
  const long count = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
  iterations = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
  if (count < 1 || count > kMaxThreads || iterations < 1) {
    fputs("usage: fma_peak THREADS ITERATIONS\n", stderr);
    return 1;
  }
  pthread_t threads[kMaxThreads];
  const double start = now();
  for (long i = 0; i < count; ++i) {
    if (pthread_create(&threads[i], NULL, run, NULL)) {
      fputs("fma_peak: cannot start a thread\n", stderr);
      return 1;
    }
  }
  for (long i = 0; i < count; ++i)
    pthread_join(threads[i], NULL);
  const double operations = 2.0 * kLanes * kChains * iterations * count;
  printf("%f\n", operations / (now() - start) / 1e9);
  return 0;
}
