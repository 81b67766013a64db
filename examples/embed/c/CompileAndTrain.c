// usage: compile-and-train step.mlir

#include "Train.h"
#include "halfulp-c/Compiler.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  static char text[1 << 16];
  FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (!file) {
    fprintf(stderr, "give the path of step.mlir\n");
    return EXIT_FAILURE;
  }
  size_t length = fread(text, 1, sizeof(text), file);
  fclose(file);

  HalfulpOptions *options = halfulpOptionsCreate();
  check(halfulpOptionsSet(options, "check_finite", "true"));
  HalfulpProgram *program = NULL;
  check(halfulpCompile(text, length, argv[1], options, &program));
  halfulpOptionsDestroy(options);
  train(program);
  return EXIT_SUCCESS;
}
