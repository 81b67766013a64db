// CUTLASS's persistent, warp-specialized GEMMs for sm_90a: d = a bᵀ.

#include "cutlass/epilogue/collective/collective_builder.hpp"
#include "cutlass/gemm/collective/collective_builder.hpp"
#include "cutlass/gemm/kernel/gemm_universal.hpp"

using namespace cutlass;
using layout::ColumnMajor;
using layout::RowMajor;

template <int... Each>
using Sizes = cute::Shape<cute::Int<Each>...>;

template <typename Factor, typename Result, typename BlockTile,
          typename Cluster, typename Storing>
struct Build {
  using Epilogue = typename epilogue::collective::CollectiveBuilder<
      arch::Sm90, arch::OpClassTensorOp, BlockTile, Cluster,
      epilogue::collective::EpilogueTileAuto, float, float, void, RowMajor, 8,
      Result, RowMajor, 16 / sizeof(Result), Storing>::CollectiveOp;
  using MainLoop = typename gemm::collective::CollectiveBuilder<
      arch::Sm90, arch::OpClassTensorOp, Factor, RowMajor, 16 / sizeof(Factor),
      Factor, ColumnMajor, 16 / sizeof(Factor), float, BlockTile, Cluster,
      gemm::collective::StageCountAutoCarveout<sizeof(
          typename Epilogue::SharedStorage)>,
      gemm::KernelTmaWarpSpecializedCooperative>::CollectiveOp;
  using Gemm = gemm::kernel::GemmUniversal<cute::Shape<int, int, int>, MainLoop,
                                           Epilogue>;
};

using Bf16 = Build<bfloat16_t, bfloat16_t, Sizes<128, 256, 64>, Sizes<2, 1, 1>,
                   epilogue::TmaWarpSpecializedCooperative>::Gemm;
// It adds each 128 terms in true f32.
using E4m3 = Build<float_e4m3_t, float, Sizes<128, 128, 128>, Sizes<2, 1, 1>,
                   epilogue::NoSmemWarpSpecialized>::Gemm;

extern __shared__ __align__(1024) char memory[];

extern "C" __global__ void __launch_bounds__(384, 1) __cluster_dims__(2, 1, 1)
    bf16(const __grid_constant__ Bf16::Params parameters) {
  Bf16()(parameters, memory);
}

extern "C" __global__ void __launch_bounds__(384, 1) __cluster_dims__(2, 1, 1)
    e4m3(const __grid_constant__ E4m3::Params parameters) {
  E4m3()(parameters, memory);
}

struct Problem {
  void *a, *b, *d;
  int m, n, k, multiprocessors;
};

struct Launch {
  unsigned grid[3], sharedBytes, parameterBytes;
  char parameter[4096];
};

template <typename Gemm>
static void prepare(const Problem &problem, Launch &launch) {
  using Factor = typename Gemm::ElementA;
  auto [a, b, d, m, n, k, multiprocessors] = problem;
  auto rowsOf = [](int64_t length) {
    return cute::make_stride(length, cute::_1(), int64_t{0});
  };
  typename Gemm::Arguments arguments{gemm::GemmUniversalMode::kGemm,
                                     {m, n, k},
                                     {static_cast<Factor *>(a), rowsOf(k),
                                      static_cast<Factor *>(b), rowsOf(k)},
                                     {{},
                                      nullptr,
                                      rowsOf(n),
                                      static_cast<typename Gemm::ElementD *>(d),
                                      rowsOf(n)}};
  arguments.hw_info.sm_count = multiprocessors;
  auto parameters = Gemm::to_underlying_arguments(arguments, nullptr);
  dim3 grid = Gemm::get_grid_shape(parameters);
  launch = {{grid.x, grid.y, grid.z},
            Gemm::SharedStorageSize,
            sizeof(parameters),
            {}};
  memcpy(launch.parameter, &parameters, sizeof(parameters));
}

extern "C" void prepare(bool isFp8, const Problem *problem, Launch *launch) {
  (isFp8 ? prepare<E4m3> : prepare<Bf16>)(*problem, *launch);
}
