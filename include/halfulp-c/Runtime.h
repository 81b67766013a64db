// The C API that loads and runs compiled programs. `libhalfulp-runtime.so`
// holds it alone, without LLVM; `libhalfulp.so` holds it and Compiler.h.
//
// No exception crosses this API. Every function may be called from any thread,
// and several threads may run one program at once.
//
// Later versions may add values to each enumeration, and members to the end of
// each struct but `HalfulpTensor`. A compiled caller keeps working with them.

#ifndef HALFULP_C_RUNTIME_H
#define HALFULP_C_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HALFULP_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

//===----------------------------------------------------------------------===//
// Errors
//===----------------------------------------------------------------------===//

/// Why a call failed. A function that returns one returns null on success; the
/// caller destroys any other.
typedef struct HalfulpError HalfulpError;

typedef enum HalfulpErrorKind {
  /// An unknown option or value, or options that exclude each other.
  HalfulpErrorInvalidOption = 1,
  /// IR that does not parse or verify, or that Halfulp cannot compile.
  HalfulpErrorInvalidProgram = 2,
  /// Arguments that do not fit the function's signature.
  HalfulpErrorInvalidArgument = 3,
  /// A check failed while the function ran: an index out of range, or dynamic
  /// sizes that do not agree.
  HalfulpErrorFailedCheck = 4,
  /// An allocation failed, the caller's allocator included.
  HalfulpErrorOutOfMemory = 5,
  /// A file cannot be read or written, or does not hold what it should.
  HalfulpErrorFile = 6,
  /// This machine or this version of Halfulp cannot do what was asked.
  HalfulpErrorUnavailable = 7,
  /// A fault of Halfulp's own.
  HalfulpErrorInternal = 8,
  /// The CUDA driver refused something, or a kernel crashed.
  HalfulpErrorDevice = 9,
  /// A check failed in a kernel that an earlier call enqueued. The call that
  /// reports it has done nothing.
  HalfulpErrorEarlierCheck = 10,
} HalfulpErrorKind;

HALFULP_API HalfulpErrorKind halfulpErrorGetKind(const HalfulpError *error);

/// What failed, where, and what to do. It lasts as long as `error`.
HALFULP_API const char *halfulpErrorGetMessage(const HalfulpError *error);

/// Does nothing for null.
HALFULP_API void halfulpErrorDestroy(HalfulpError *error);

//===----------------------------------------------------------------------===//
// Signatures
//===----------------------------------------------------------------------===//

/// No function takes or returns U8. FP4 numbers are two to an I8.
typedef enum HalfulpElementType {
  /// MLIR's i1: one byte that holds 0 or 1.
  HalfulpBool = 0,
  HalfulpU8 = 1,
  HalfulpI8 = 2,
  HalfulpI16 = 3,
  HalfulpI32 = 4,
  /// MLIR's i64 and index.
  HalfulpI64 = 5,
  HalfulpF8E4M3FN = 6,
  HalfulpF8E5M2 = 7,
  HalfulpBF16 = 8,
  HalfulpF16 = 9,
  HalfulpF32 = 10,
  HalfulpF64 = 11,
  HalfulpF8E8M0FNU = 12,
} HalfulpElementType;

/// The size of a dimension that is known only when the function is called.
#define HALFULP_DYNAMIC_SIZE (-1)

/// Where an argument of a backward function comes from.
typedef enum HalfulpSavedFrom {
  /// It is not a saved value.
  HalfulpNotSaved = 0,
  HalfulpSavedArgument = 1,
  HalfulpSavedResult = 2,
} HalfulpSavedFrom;

/// An argument or a result, as its function declares it.
typedef struct HalfulpValueInfo {
  /// Its `halfulp.name` attribute, else `arg0`, ... or `result0`, ...
  const char *name;
  HalfulpElementType elementType;
  /// Whether it is a plain index, i64, f64, ... and not a tensor. A scalar is
  /// passed like a tensor of rank 0, but always in host memory.
  bool isScalar;
  size_t rank;
  /// Each is a size or HALFULP_DYNAMIC_SIZE.
  const int64_t *sizes;
  /// A saved value is the forward function's argument or result `savedIndex`.
  HalfulpSavedFrom savedFrom;
  size_t savedIndex;
} HalfulpValueInfo;

/// A public function of a program.
typedef struct HalfulpFunctionInfo {
  const char *name;
  size_t argumentCount;
  const HalfulpValueInfo *const *arguments;
  size_t resultCount;
  const HalfulpValueInfo *const *results;
} HalfulpFunctionInfo;

//===----------------------------------------------------------------------===//
// Programs
//===----------------------------------------------------------------------===//

/// The public functions of one module, ready to run.
typedef struct HalfulpProgram HalfulpProgram;

/// What runs a library's kernels.
typedef enum HalfulpExecutor {
  /// The CPU, or a GPU through `libcuda.so.1`.
  HalfulpNative = 0,
  /// For a GPU's library: `libhalfulp-simulator.so` in place of the driver.
  HalfulpSimulator = 1,
} HalfulpExecutor;

/// Loads a library that `halfulp-compile` wrote. A library is native code: load
/// only one that you trust. One for a GPU needs no driver until it is run.
HALFULP_API HalfulpError *halfulpProgramLoad(const char *path,
                                             HalfulpExecutor executor,
                                             HalfulpProgram **program);

/// No call may be running on `program`, but kernels that it has enqueued may
/// be. Does nothing for null.
HALFULP_API void halfulpProgramDestroy(HalfulpProgram *program);

HALFULP_API size_t
halfulpProgramGetFunctionCount(const HalfulpProgram *program);

/// Functions are counted in the module's order. The answer lasts as long as
/// `program`, and is null if there is no such function.
HALFULP_API const HalfulpFunctionInfo *
halfulpProgramGetFunction(const HalfulpProgram *program, size_t function);

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

/// The caller's tensor, which a call only reads. A dense row-major one that is
/// aligned to its element, or on a GPU to 16 bytes, is used in place; any other
/// is copied first.
typedef struct HalfulpTensor {
  /// Element 0. It may be null if there are no elements.
  const void *data;
  HalfulpElementType elementType;
  size_t rank;
  const int64_t *sizes;
  /// In elements; each may be zero or negative. Null means dense row-major.
  const int64_t *strides;
} HalfulpTensor;

/// Gives memory for result `index`, whose type and rank are in the signature:
/// `bytes` bytes, to be dense and row-major, aligned at least to the element
/// (64 bytes is faster), and in device memory to 16 bytes. Null means failure,
/// unless `bytes` is 0.
///
/// It is called on the caller's thread, perhaps in an OpenMP parallel region,
/// once for each result, in any order, and must not throw. The memory is the
/// caller's, also if the call then fails.
typedef void *(*HalfulpAllocateResult)(void *userData, size_t index,
                                       const int64_t *sizes, size_t bytes);

/// Where a call's tensors are. Scalars are always in host memory.
typedef enum HalfulpMemory {
  /// A program for a GPU copies them there and back.
  HalfulpHostMemory = 0,
  HalfulpDeviceMemory = 1,
} HalfulpMemory;

/// What a call takes from its caller. Zero it, then set `structSize` and what
/// else you need.
typedef struct HalfulpCallOptions {
  /// `sizeof(HalfulpCallOptions)`, which tells the members that the caller has.
  size_t structSize;
  HalfulpAllocateResult allocateResult;
  void *userData;
  /// How many threads to use; 0 for OpenMP's default. It never changes a bit.
  int32_t threads;
  HalfulpMemory memory;
  /// The GPU's ordinal. For host memory, the simulator takes the target's GPU.
  int32_t device;

  // The rest is only for device memory.

  /// The `CUstream` that gets the work, in that stream's context. A default
  /// stream is that of the current context if that is on `device`, and else
  /// that of the device's primary context.
  void *stream;
  /// Gives device memory for the call's own use, aligned to 256 bytes, or null.
  /// If neither this nor `freeWorking` is set, `cuMemAllocAsync` does.
  void *(*allocateWorking)(void *userData, size_t bytes);
  /// Takes that memory back before the call returns, while its kernels are
  /// still queued: only work that comes after them on `stream` may reuse it.
  void (*freeWorking)(void *userData, void *memory);
} HalfulpCallOptions;

/// Runs a function. On host memory it waits for the results. On device memory
/// it only enqueues kernels, and may be captured in a CUDA graph. No result
/// aliases an argument or another result.
HALFULP_API HalfulpError *halfulpProgramRun(const HalfulpProgram *program,
                                            size_t function,
                                            const HalfulpTensor *arguments,
                                            size_t argumentCount,
                                            const HalfulpCallOptions *options);

/// Frees the working memory that finished calls have left for later ones. If
/// the current CUDA context holds the kernels of destroyed programs, this waits
/// for it and unloads them; no CUDA graph may launch them afterwards.
HALFULP_API void halfulpReleaseCachedMemory(void);

//===----------------------------------------------------------------------===//
// GPUs
//===----------------------------------------------------------------------===//

/// Reports a check that has failed in an enqueued kernel of any program, as the
/// next call in that context would. It does not wait: to learn about a call,
/// synchronize its stream first.
HALFULP_API HalfulpError *halfulpTakeFailedCheck(void);

/// The best target for a GPU of this compute capability; null if it is too old.
HALFULP_API const char *halfulpGetGpuTarget(int major, int minor);

#ifdef __cplusplus
}
#endif

#endif // HALFULP_C_RUNTIME_H
