// usage: load-and-train step.so

#include "Train.h"

#include <stdlib.h>

int main(int argc, char **argv) {
  HalfulpProgram *program = NULL;
  check(halfulpProgramLoad(argc == 2 ? argv[1] : "step.so", HalfulpNative,
                           &program));
  train(program);
  return EXIT_SUCCESS;
}
