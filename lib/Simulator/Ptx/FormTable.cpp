// Every form of every instruction. The first that fits is taken.

#include "Forms.h"

namespace halfulp::simulator {

// Macros, so that the strings join.
#define SIGNED "s16|s32|s64"
#define UNSIGNED "u16|u32|u64"
#define INTEGER SIGNED "|" UNSIGNED
#define ANY_INTEGER "s8|u8|" INTEGER
#define BITS "b16|b32|b64"
#define WORDS "u32|s32|u64|s64"
#define ROUND "rn|rz|rm|rp"
#define ROUND_INTEGRAL "rni|rzi|rmi|rpi"
#define ORDER "eq|ne|lt|le|gt|ge"
#define FLOAT_ORDER ORDER "|equ|neu|ltu|leu|gtu|geu|num|nan"
#define JOIN " and|or|xor? "
#define SHARED "shared|shared::cta"
#define SCOPE "cta|gpu|sys"
#define NARROW_DATA "b8|u8|s8|b16|u16|s16|b32|u32|s32|f32"
#define WIDE_DATA "b64|u64|s64|f64"
#define EVICT                                                                  \
  "L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|"       \
  "L1::no_allocate"
#define PREFETCH " L2::64B|L2::128B|L2::256B? "
#define LOAD                                                                   \
  "ld weak? global? ca|cg|cs|lu|cv|" EVICT "? L2::cache_hint?" PREFETCH
#define LOAD_READ_ONLY                                                         \
  "ld global nc ca|cg|cs|" EVICT "? L2::cache_hint?" PREFETCH
#define LOAD_NEAR "ld weak? const|local|param|" SHARED " ca|cg|cs|lu|cv? "
#define STORE "st weak? global? wb|cg|cs|wt|" EVICT "? L2::cache_hint? "
#define STORE_NEAR "st weak? local|" SHARED " wb|cg|cs|wt? "
#define VISIBLE " global|" SHARED "? "
#define ATOM "atom relaxed|acquire|release|acq_rel? " SCOPE "?" VISIBLE
#define RED "red relaxed|release? " SCOPE "?" VISIBLE
#define COPY "cp async ca|cg " SHARED " global L2::64B|L2::128B|L2::256B?"
#define MMA "mma sync aligned row col "
#define ANY_SHARED SHARED "|shared::cluster"
#define TENSOR                                                                 \
  "cp async bulk tensor 1d|2d|3d|4d|5d tile? L2::cache_hint? global "
#define TENSOR_LOAD TENSOR "mbarrier::complete_tx::bytes "
#define WGMMA "wgmma mma_async sync aligned "
#define FP8 "e4m3|e5m2"

using enum Opcode;

// clang-format off
static constexpr Form kForms[] = {
    // Integers.
    {Add, "add " INTEGER, "=t t t"},
    {Add, "add sat s32", "=t t t"},
    {Sub, "sub " INTEGER, "=t t t"},
    {Sub, "sub sat s32", "=t t t"},
    {AddCarry, "add cc " WORDS, "=t t t"},
    {AddCarry, "addc cc? " WORDS, "=t t t"},
    {SubCarry, "sub cc " WORDS, "=t t t"},
    {SubCarry, "subc cc? " WORDS, "=t t t"},
    {Mul, "mul lo|hi " INTEGER, "=t t t"},
    {Mul, "mul wide s16|u16|s32|u32", "=w t t"},
    {Mad, "mad lo|hi " INTEGER, "=t t t t"},
    {Mad, "mad wide s16|u16|s32|u32", "=w t t w"},
    {Div, "div " INTEGER, "=t t t"},
    {Rem, "rem " INTEGER, "=t t t"},
    {Abs, "abs " SIGNED, "=t t"},
    {Neg, "neg " SIGNED, "=t t"},
    {Min, "min " INTEGER, "=t t t"},
    {Max, "max " INTEGER, "=t t t"},
    {Add, "add s16x2|u16x2", "=t t t", 90, 80},
    {Min, "min s16x2|u16x2", "=t t t", 90, 80},
    {Max, "max s16x2|u16x2", "=t t t", 90, 80},
    {Min, "min relu s32|s16x2", "=t t t", 90, 80},
    {Max, "max relu s32|s16x2", "=t t t", 90, 80},

    // Bits.
    {And, "and pred|" BITS, "=t t t"},
    {Or, "or pred|" BITS, "=t t t"},
    {Xor, "xor pred|" BITS, "=t t t"},
    {Not, "not pred|" BITS, "=t t"},
    {CNot, "cnot " BITS, "=t t"},
    {Lop3, "lop3 b32", "=t t t t #"},
    {Shl, "shl " BITS, "=t t u32"},
    {Shr, "shr " BITS "|" INTEGER, "=t t u32"},
    {FunnelLeft, "shf l clamp|wrap b32", "=t t t u32"},
    {FunnelRight, "shf r clamp|wrap b32", "=t t t u32"},
    {Popc, "popc b32|b64", "=u32 t"},
    {Clz, "clz b32|b64", "=u32 t"},
    {Bfind, "bfind shiftamt? " WORDS, "=u32 t"},
    {Brev, "brev b32|b64", "=t t"},
    {Bfe, "bfe " WORDS, "=t t u32 u32"},
    {Bfi, "bfi b32|b64", "=t t t u32 u32"},
    {Bmsk, "bmsk clamp|wrap b32", "=t t t", 70, 76},
    {Prmt, "prmt b32 f4e|b4e|rc8|ecl|ecr|rc16?", "=t t t t"},

    // Floating point.
    {FAdd, "add " ROUND "? ftz? sat? f32", "=t t t"},
    {FAdd, "add " ROUND "? f64", "=t t t"},
    {FAdd, "add rn? ftz? sat? f16|f16x2", "=t t t"},
    {FAdd, "add rn? bf16|bf16x2", "=t t t", 90, 78},
    {FSub, "sub " ROUND "? ftz? sat? f32", "=t t t"},
    {FSub, "sub " ROUND "? f64", "=t t t"},
    {FSub, "sub rn? ftz? sat? f16|f16x2", "=t t t"},
    {FSub, "sub rn? bf16|bf16x2", "=t t t", 90, 78},
    {FMul, "mul " ROUND "? ftz? sat? f32", "=t t t"},
    {FMul, "mul " ROUND "? f64", "=t t t"},
    {FMul, "mul rn? ftz? sat? f16|f16x2", "=t t t"},
    {FMul, "mul rn? bf16|bf16x2", "=t t t", 90, 78},
    {Fma, "fma|mad " ROUND " ftz? sat? f32", "=t t t t"},
    {Fma, "fma|mad " ROUND " f64", "=t t t t"},
    {Fma, "fma rn ftz? sat? f16|f16x2", "=t t t t"},
    {Fma, "fma rn ftz? relu f16|f16x2", "=t t t t", 80},
    {Fma, "fma rn relu? bf16|bf16x2", "=t t t t", 80},
    {FDiv, "div approx|full|" ROUND " ftz? f32", "=t t t"},
    {FDiv, "div " ROUND " f64", "=t t t"},
    {FAbs, "abs ftz? f32|f16|f16x2", "=t t"},
    {FAbs, "abs f64", "=t t"},
    {FAbs, "abs bf16|bf16x2", "=t t", 80},
    {FNeg, "neg ftz? f32|f16|f16x2", "=t t"},
    {FNeg, "neg f64", "=t t"},
    {FNeg, "neg bf16|bf16x2", "=t t", 80},
    {FMin, "min ftz? f32", "=t t t"},
    {FMin, "min f64", "=t t t"},
    {FMin, "min ftz? NaN? f32|f16|f16x2", "=t t t", 80},
    {FMin, "min NaN? bf16|bf16x2", "=t t t", 80},
    {FMax, "max ftz? f32", "=t t t"},
    {FMax, "max f64", "=t t t"},
    {FMax, "max ftz? NaN? f32|f16|f16x2", "=t t t", 80},
    {FMax, "max NaN? bf16|bf16x2", "=t t t", 80},
    {CopySign, "copysign f32|f64", "=t t t"},
    {Rcp, "rcp approx|" ROUND " ftz? f32", "=t t"},
    {Rcp, "rcp " ROUND " f64", "=t t"},
    {Rcp, "rcp approx ftz f64", "=t t"},
    {Sqrt, "sqrt approx|" ROUND " ftz? f32", "=t t"},
    {Sqrt, "sqrt " ROUND " f64", "=t t"},
    {Rsqrt, "rsqrt approx ftz? f32|f64", "=t t"},
    {Sin, "sin approx ftz? f32", "=t t"},
    {Cos, "cos approx ftz? f32", "=t t"},
    {Lg2, "lg2 approx ftz? f32", "=t t"},
    {Ex2, "ex2 approx ftz? f32", "=t t"},
    {Ex2, "ex2 approx f16|f16x2", "=t t", 75, 70},
    {Ex2, "ex2 approx ftz bf16|bf16x2", "=t t", 90, 78},
    {Tanh, "tanh approx f32|f16|f16x2", "=t t", 75, 70},
    {Tanh, "tanh approx bf16|bf16x2", "=t t", 90, 78},

    // Comparisons.
    {Setp, "setp eq|ne" JOIN BITS, "=pred |pred t t pred?"},
    {Setp, "setp " ORDER JOIN INTEGER, "=pred |pred t t pred?"},
    {Setp, "setp lo|ls|hi|hs" JOIN UNSIGNED, "=pred |pred t t pred?"},
    {Setp, "setp " FLOAT_ORDER JOIN "ftz? f32|f16|f16x2", "=pred |pred t t pred?"},
    {Setp, "setp " FLOAT_ORDER JOIN "f64", "=pred |pred t t pred?"},
    {Setp, "setp " FLOAT_ORDER JOIN "bf16|bf16x2", "=pred |pred t t pred?", 90, 78},
    {Set, "set eq|ne" JOIN "u32|s32|f32 " BITS, "=t u u pred?"},
    {Set, "set " ORDER JOIN "u32|s32|f32 " INTEGER, "=t u u pred?"},
    {Set, "set lo|ls|hi|hs" JOIN "u32|s32|f32 " UNSIGNED, "=t u u pred?"},
    {Set, "set " FLOAT_ORDER JOIN "ftz? u32|s32|f32 f32", "=t u u pred?"},
    {Set, "set " FLOAT_ORDER JOIN "u32|s32|f32 f64", "=t u u pred?"},
    {Testp, "testp finite|infinite|number|notanumber|normal|subnormal f32|f64", "=pred t"},
    {Selp, "selp f32|f64|" BITS "|" INTEGER, "=t t t pred"},

    // Moves.
    {Mov, "mov pred|f32|f64|" BITS "|" INTEGER, "=t t"},
    {Pack, "mov b16", "=t b8*2"},
    {Pack, "mov b32", "=t b16*2"},
    {Pack, "mov b32", "=t b8*4"},
    {Pack, "mov b64", "=t b32*2"},
    {Pack, "mov b64", "=t b16*4"},
    {Unpack, "mov b16", "=b8*2 t"},
    {Unpack, "mov b32", "=b16*2 t"},
    {Unpack, "mov b32", "=b8*4 t"},
    {Unpack, "mov b64", "=b32*2 t"},
    {Unpack, "mov b64", "=b16*4 t"},
    {Cvta, "cvta to? global|const|local|" SHARED " u64", "=t t"},
    {Cvta, "cvta to? param u64", "=t t", 70, 77},
    {IsSpace, "isspacep global|local|" SHARED, "=pred u64"},

    // Conversions.
    {Cvt, "cvt sat? " ANY_INTEGER " " ANY_INTEGER, "=~t ~u"},
    {Cvt, "cvt " ROUND " ftz? sat? f32 f64|" ANY_INTEGER, "=~t ~u"},
    {Cvt, "cvt " ROUND " sat? f16|f64 " ANY_INTEGER, "=~t ~u"},
    {Cvt, "cvt " ROUND_INTEGRAL " ftz? sat? f32|" ANY_INTEGER " f32", "=~t ~u"},
    {Cvt, "cvt " ROUND_INTEGRAL " sat? f16|" ANY_INTEGER " f16", "=~t ~u"},
    {Cvt, "cvt " ROUND_INTEGRAL " sat? f64|" ANY_INTEGER " f64", "=~t ~u"},
    {Cvt, "cvt ftz? sat? f32 f16|f32", "=~t ~u"},
    {Cvt, "cvt ftz? sat? f64 f32", "=~t ~u"},
    {Cvt, "cvt sat? f64 f16|f64", "=~t ~u"},
    {Cvt, "cvt " ROUND " ftz? sat? f16 f32", "=~t ~u"},
    {Cvt, "cvt " ROUND " sat? f16 f64", "=~t ~u"},
    {Cvt, "cvt f32 bf16", "=t u", 80, 71},
    {Cvt, "cvt rn|rz relu? f16|bf16 f32", "=t u", 80},
    {Cvt, "cvt rn|rz relu? satfinite f16|bf16 f32", "=t u", 80, 81},
    {Cvt, "cvt rn|rz relu? f16x2|bf16x2 f32", "=t u u", 80},
    {Cvt, "cvt rn|rz relu? satfinite f16x2|bf16x2 f32", "=t u u", 80, 81},
    {Cvt, "cvt rna tf32 f32", "=t u", 80},
    {Cvt, "cvt rna satfinite tf32 f32", "=t u", 80, 81},
    {Cvt, "cvt rn|rz relu? tf32 f32", "=t u", 90, 78},
    {Cvt, "cvt " ROUND " ftz? bf16 f32", "=t u", 90, 78},
    {Cvt, "cvt " ROUND " bf16 f64|" INTEGER, "=t u", 90, 78},
    {Cvt, "cvt " ROUND "? bf16 f16", "=t u", 90, 78},
    {Cvt, "cvt " ROUND "? f16 bf16", "=t u", 90, 78},
    {Cvt, "cvt ftz f32 bf16", "=t u", 90, 78},
    {Cvt, "cvt f64 bf16", "=t u", 90, 78},
    {Cvt, "cvt " ROUND_INTEGRAL " bf16|" INTEGER " bf16", "=t u", 90, 78},
    {Cvt, "cvt rn satfinite relu? e4m3x2|e5m2x2 f32", "=t u u", 89, 81},
    {Cvt, "cvt rn satfinite relu? e4m3x2|e5m2x2 f32", "=t u u", 90, 78},
    {Cvt, "cvt rn satfinite relu? e4m3x2|e5m2x2 f16x2", "=t u", 89, 81},
    {Cvt, "cvt rn satfinite relu? e4m3x2|e5m2x2 f16x2", "=t u", 90, 78},
    {Cvt, "cvt rn relu? f16x2 e4m3x2|e5m2x2", "=t u", 89, 81},
    {Cvt, "cvt rn relu? f16x2 e4m3x2|e5m2x2", "=t u", 90, 78},

    // Memory. A last optional b64 is a cache policy.
    {Load, LOAD "v2|v4? " NARROW_DATA, "=~t*n [] b64?"},
    {Load, LOAD "v2? " WIDE_DATA, "=~t*n [] b64?"},
    {Load, LOAD_READ_ONLY "v2|v4? " NARROW_DATA, "=~t*n [] b64?"},
    {Load, LOAD_READ_ONLY "v2? " WIDE_DATA, "=~t*n [] b64?"},
    {Load, LOAD_NEAR "v2|v4? " NARROW_DATA, "=~t*n []"},
    {Load, LOAD_NEAR "v2? " WIDE_DATA, "=~t*n []"},
    {Load, "ld volatile" VISIBLE "v2|v4? " NARROW_DATA, "=~t*n []"},
    {Load, "ld volatile" VISIBLE "v2? " WIDE_DATA, "=~t*n []"},
    {Load, "ld relaxed|acquire " SCOPE VISIBLE "v2|v4? " NARROW_DATA, "=~t*n []", 70},
    {Load, "ld relaxed|acquire " SCOPE VISIBLE "v2? " WIDE_DATA, "=~t*n []", 70},
    {Store, STORE "v2|v4? " NARROW_DATA, "[] ~t*n b64?"},
    {Store, STORE "v2? " WIDE_DATA, "[] ~t*n b64?"},
    {Store, STORE_NEAR "v2|v4? " NARROW_DATA, "[] ~t*n"},
    {Store, STORE_NEAR "v2? " WIDE_DATA, "[] ~t*n"},
    {Store, "st volatile" VISIBLE "v2|v4? " NARROW_DATA, "[] ~t*n"},
    {Store, "st volatile" VISIBLE "v2? " WIDE_DATA, "[] ~t*n"},
    {Store, "st relaxed|release " SCOPE VISIBLE "v2|v4? " NARROW_DATA, "[] ~t*n", 70},
    {Store, "st relaxed|release " SCOPE VISIBLE "v2? " WIDE_DATA, "[] ~t*n", 70},
    {Atomic, ATOM "and|or|xor|exch b32|b64", "=t [] t"},
    {Atomic, ATOM "cas b32|b64", "=t [] t t"},
    {Atomic, ATOM "add u32|s32|u64|f32|f64", "=t [] t"},
    {Atomic, ATOM "inc|dec u32", "=t [] t"},
    {Atomic, ATOM "min|max " WORDS, "=t [] t"},
    {Atomic, RED "and|or|xor b32|b64", "|t [] t"},
    {Atomic, RED "add u32|s32|u64|f32|f64", "|t [] t"},
    {Atomic, RED "inc|dec u32", "|t [] t"},
    {Atomic, RED "min|max " WORDS, "|t [] t"},
    {Fence, "membar cta|gl|sys", ""},
    {Fence, "fence sc|acq_rel? " SCOPE, "", 70},
    {AsyncCopy, COPY " L2::cache_hint", "[shared] [global] # any? b64", 80, 74},
    {AsyncCopy, COPY, "[shared] [global] # any?", 80},
    {AsyncCommit, "cp async commit_group", "", 80},
    {AsyncWait, "cp async wait_group", "#", 80},
    {AsyncWaitAll, "cp async wait_all", "", 80},
    {Nothing, "prefetch global|local? L1|L2", "[]"},
    {Nothing, "createpolicy fractional L2::evict_last|L2::evict_normal|"
              "L2::evict_first|L2::evict_unchanged b64", "=t f32?", 80, 74},

    // Several lanes together. Those that name their lanes do so last.
    {Shuffle, "shfl sync up|down|bfly|idx b32", "=t |pred t t t b32"},
    {Vote, "vote sync all|any|uni pred", "=t pred b32"},
    {Vote, "vote sync ballot b32", "=t pred b32"},
    {Match, "match any|all sync b32|b64", "=b32 |pred t b32", 70},
    {Redux, "redux sync add|min|max u32|s32", "=t t b32", 80},
    {Redux, "redux sync and|or|xor b32", "=t t b32", 80},
    {Elect, "elect sync", "=b32 |pred b32", 90, 80},
    {WarpBarrier, "bar warp sync", "b32"},
    {ActiveMask, "activemask b32", "=t"},
    {LoadMatrix, "ldmatrix sync aligned m8n8 x1|x2|x4 trans? " SHARED "? b16", "=b32*n []", 75},
    {StoreMatrix, "stmatrix sync aligned m8n8 x1|x2|x4 trans? " SHARED "? b16", "[] b32*n", 90, 78},
    {MoveMatrix, "movmatrix sync aligned m8n8 trans b16", "=b32 b32", 75, 78},
    {Mma, MMA "m16n8k8 f32 f16 f16 f32", "=t*4 b32*2 b32*1 t*4", 75},
    {Mma, MMA "m16n8k8 f32 bf16 bf16 f32", "=t*4 b32*2 b32*1 t*4", 80},
    {Mma, MMA "m16n8k16 f32 f16 f16 f32", "=t*4 b32*4 b32*2 t*4", 80},
    {Mma, MMA "m16n8k16 f32 bf16 bf16 f32", "=t*4 b32*4 b32*2 t*4", 80},
    {Mma, MMA "m16n8k16 f32 e4m3|e5m2 e4m3|e5m2 f32", "=t*4 b32*2 b32*1 t*4", 89, 87},
    {Mma, MMA "m16n8k32 f32 e4m3|e5m2 e4m3|e5m2 f32", "=t*4 b32*4 b32*2 t*4", 89, 84},

    // Hopper's. A wgmma's constants negate and then transpose its factors.
    {MbarrierInit, "mbarrier init " SHARED " b64", "[] u32", 80},
    {MbarrierInvalidate, "mbarrier inval " SHARED " b64", "[]", 80},
    {MbarrierArrive, "mbarrier arrive release? cta|cluster? " ANY_SHARED " b64", "=t [] u32?", 90, 80},
    {MbarrierArrive, "mbarrier arrive expect_tx release? cta|cluster? " ANY_SHARED " b64", "=t [] u32", 90, 80},
    {MbarrierWait, "mbarrier try_wait|test_wait parity acquire? cta|cluster? " SHARED " b64", "=pred [] u32 u32?", 90, 78},
    {TensorLoad, TENSOR_LOAD "shared::cluster", "[shared] [generic] s32*n [shared] b64?", 90, 80},
    {TensorLoad, TENSOR_LOAD "shared::cluster multicast::cluster", "[shared] [generic] s32*n [shared] b16 b64?", 90, 80},
    {TensorLoad, TENSOR_LOAD "shared::cta", "[shared] [generic] s32*n [shared] b64?", 90, 86},
    {TensorStore, TENSOR "shared::cta bulk_group", "[generic] s32*n [shared] b64?", 90, 80},
    {BulkCommit, "cp async bulk commit_group", "", 90, 80},
    {BulkWait, "cp async bulk wait_group read?", "#", 90, 80},
    {ProxyFence, "fence proxy async shared::cta|shared::cluster?", "", 90, 80},
    {Nothing, "fence mbarrier_init release cluster", "", 90, 80},
    {Nothing, "prefetch const|param? tensormap", "[]", 90, 80},
    {GroupMma, WGMMA "m64n*k16 f32 bf16 bf16", "+t*n b64 b64 pred # # # #", 90, 80},
    {GroupMma, WGMMA "m64n*k16 f32 bf16 bf16", "+t*n b32*4 b64 pred # # #", 90, 80},
    {GroupMma, WGMMA "m64n*k16 f32 f16 f16", "+t*n b64 b64 pred # # # #", 90, 80},
    {GroupMma, WGMMA "m64n*k16 f32 f16 f16", "+t*n b32*4 b64 pred # # #", 90, 80},
    {GroupMma, WGMMA "m64n*k32 f32 " FP8 " " FP8, "+t*n b64 b64 pred # #", 90, 80},
    {GroupMma, WGMMA "m64n*k32 f32 " FP8 " " FP8, "+t*n b32*4 b64 pred # #", 90, 80},
    {GroupFence, "wgmma fence sync aligned", "", 90, 80},
    {GroupCommit, "wgmma commit_group sync aligned", "", 90, 80},
    {GroupWait, "wgmma wait_group sync aligned", "#", 90, 80},
    {ClusterArrive, "barrier cluster arrive release|relaxed? aligned?", "", 90, 78},
    {ClusterWait, "barrier cluster wait acquire? aligned?", "", 90, 78},
    {MapAddress, "mapa shared::cluster u32|u64", "=t t u32", 90, 78},
    {SetRegisters, "setmaxnreg inc|dec sync aligned u32", "#", 90, 80},

    // Control. A barrier has a result, a number, a count and a predicate.
    {Branch, "bra uni?", "label"},
    {BranchIndexed, "brx idx uni?", "u32 label"},
    {Exit, "ret uni?", ""},
    {Exit, "exit", ""},
    {Trap, "trap", ""},
    {Barrier, "bar cta? sync", "|u32 u32 u32?"},
    {Barrier, "bar cta? arrive", "|u32 u32 u32"},
    {Barrier, "bar cta? red popc u32", "=t u32 u32? pred"},
    {Barrier, "bar cta? red and|or pred", "=t u32 u32? pred"},
    {Barrier, "barrier cta? sync aligned?", "|u32 u32 u32?"},
    {Barrier, "barrier cta? arrive aligned?", "|u32 u32 u32"},
    {Barrier, "barrier cta? red popc aligned? u32", "=t u32 u32? pred"},
    {Barrier, "barrier cta? red and|or aligned? pred", "=t u32 u32? pred"},
    {Nothing, "nanosleep u32", "t", 70},
};
// clang-format on

std::span<const Form> getForms() { return kForms; }

} // namespace halfulp::simulator
