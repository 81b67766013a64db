// Uses the C API from C, and prints what it sees for client.mlir to check.

#include "halfulp-c/Compiler.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void report(HalfulpError *error) {
  if (error)
    printf("error %d: %s\n", halfulpErrorGetKind(error),
           halfulpErrorGetMessage(error));
  halfulpErrorDestroy(error);
}

#ifdef WITH_COMPILER
static void writeText(void *file, const char *text, size_t length) {
  fwrite(text, 1, length, file);
}

/// `arguments` are a .mlir file and an executor.
static HalfulpProgram *getProgram(char **arguments) {
  static char text[1 << 14];
  FILE *file = fopen(arguments[0], "r");
  if (!file)
    return NULL;
  size_t length = fread(text, 1, sizeof(text), file);
  fclose(file);

  HalfulpProgram *program = NULL;
  HalfulpOptions *options = halfulpOptionsCreate();
  report(halfulpOptionsSet(options, "executor", arguments[1]));
  report(halfulpOptionsSet(options, "speed", "11"));
  report(halfulpOptionsSet(options, "executor", "quick"));
  report(halfulpCompile("func.func", 9, "cut.mlir", NULL, &program));
  report(halfulpReport("func.func", 9, "cut.mlir", NULL, HalfulpReportJson,
                       writeText, stdout));
  report(halfulpReport(text, length, "client.mlir", options, HalfulpReportText,
                       writeText, stdout));
  report(halfulpCompile(text, length, "client.mlir", options, &program));
  halfulpOptionsDestroy(options);
  return program;
}
#else
/// `arguments` are a library.
static HalfulpProgram *getProgram(char **arguments) {
  HalfulpProgram *program = NULL;
  report(halfulpProgramLoad(arguments[0], HalfulpNative, &program));
  return program;
}
#endif

static void describe(const HalfulpValueInfo *const *values, size_t count) {
  for (size_t index = 0; index < count; ++index) {
    const HalfulpValueInfo *value = values[index];
    printf("  %s: type %d%s", value->name, value->elementType,
           value->isScalar ? ", scalar" : "");
    for (size_t axis = 0; axis < value->rank; ++axis)
      printf(", %" PRId64, value->sizes[axis]);
    if (value->savedFrom != HalfulpNotSaved)
      printf(", saved %s %zu",
             value->savedFrom == HalfulpSavedResult ? "result" : "argument",
             value->savedIndex);
    printf("\n");
  }
}

static float result[4];

static void *allocate(void *userData, size_t index, const int64_t *sizes,
                      size_t bytes) {
  printf("result %zu has %" PRId64 " rows\n", index, sizes[0]);
  return bytes <= sizeof(result) ? userData : NULL;
}

/// Looks up `count` rows, all `row`, of a table that is stored transposed.
static void lookUp(const HalfulpProgram *program, int64_t row, int64_t count) {
  static const float table[] = {1, 2, 3, 10, 20, 30};
  const int64_t tableSizes[] = {3, 2}, tableStrides[] = {1, 3}, repeat = 0;
  const double scale = 0.5;
  const HalfulpTensor arguments[] = {
      {&row, HalfulpI64, 1, &count, &repeat},
      {table, HalfulpF32, 2, tableSizes, tableStrides},
      {&scale, HalfulpF64, 0, NULL, NULL}};
  const HalfulpCallOptions options = {.structSize = sizeof(options),
                                      .allocateResult = allocate,
                                      .userData = result};
  HalfulpError *error = halfulpProgramRun(program, 0, arguments, 3, &options);
  if (!error)
    printf("rows: %g %g %g %g\n", result[0], result[1], result[2], result[3]);
  report(error);
}

int main(int argc, char **argv) {
  HalfulpProgram *program = argc > 1 ? getProgram(argv + 1) : NULL;
  if (!program)
    return EXIT_FAILURE;
  for (size_t index = 0; index < halfulpProgramGetFunctionCount(program);
       ++index) {
    const HalfulpFunctionInfo *function =
        halfulpProgramGetFunction(program, index);
    printf("%s\n", function->name);
    describe(function->arguments, function->argumentCount);
    describe(function->results, function->resultCount);
  }
  lookUp(program, 2, 2);
  lookUp(program, 3, 2);
  lookUp(program, 2, 3);
  halfulpReleaseCachedMemory();
  lookUp(program, 0, 2);
  report(halfulpProgramRun(program, 0, NULL, 0, NULL));
  const HalfulpCallOptions unsized = {.allocateResult = allocate};
  report(halfulpProgramRun(program, 0, NULL, 0, &unsized));
  halfulpProgramDestroy(program);
  return EXIT_SUCCESS;
}
