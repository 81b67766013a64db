// The C API that compiles MLIR text to a program, in `libhalfulp.so`.

#ifndef HALFULP_C_COMPILER_H
#define HALFULP_C_COMPILER_H

#include "halfulp-c/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/// How to compile. Several threads may share one, as long as none sets it.
typedef struct HalfulpOptions HalfulpOptions;

/// Options with their defaults; null if memory has run out.
HALFULP_API HalfulpOptions *halfulpOptionsCreate(void);

/// Does nothing for null.
HALFULP_API void halfulpOptionsDestroy(HalfulpOptions *options);

/// Sets one option. An unknown name or value changes nothing, and is an error
/// that lists the known ones.
///
///   target       cpu, sm_80, sm_89, sm_90a; by default the module's, else cpu
///   executor     native (default), reference, simulator
///   accumulator  default (the module's, else the target's), f64
///   check_finite false (default), true: a call fails at the first op that
///                makes an infinity or a NaN
///   measure      false (default), true: each function gets a last result,
///                `measurements`, with each op's error and range
///   fuse         true (default), false
///   tune         false (default), true: on sm_90a, a first call times several
///                kernels for each matrix product, and caches the winner
///   vector_bits  host (default), 0, 128, 256, 512
///   dump_dir     a folder for each stage's IR; empty (default) for none. The
///                files have fixed names, so give each module its own folder.
HALFULP_API HalfulpError *
halfulpOptionsSet(HalfulpOptions *options, const char *name, const char *value);

/// Compiles `length` bytes of MLIR, or takes the result from the disk cache.
/// `sourceName` stands for the text in messages. Null `options` are defaults.
HALFULP_API HalfulpError *halfulpCompile(const char *source, size_t length,
                                         const char *sourceName,
                                         const HalfulpOptions *options,
                                         HalfulpProgram **program);

typedef enum HalfulpReportFormat {
  HalfulpReportText = 0,
  /// UTF-8, in the format that docs/report.md describes.
  HalfulpReportJson = 1,
} HalfulpReportFormat;

/// Takes `length` bytes that last until it returns.
typedef void (*HalfulpWrite)(void *userData, const char *text, size_t length);

/// Makes the precision report of what `halfulpCompile` would compile, without
/// generating code. Unless that fails, it calls `write` once, with all of it.
HALFULP_API HalfulpError *halfulpReport(const char *source, size_t length,
                                        const char *sourceName,
                                        const HalfulpOptions *options,
                                        HalfulpReportFormat format,
                                        HalfulpWrite write, void *userData);

#ifdef __cplusplus
}
#endif

#endif // HALFULP_C_COMPILER_H
