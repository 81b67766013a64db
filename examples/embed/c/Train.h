// What the two programs share: a loop over the step of step.mlir.

#ifndef TRAIN_H
#define TRAIN_H

#include "halfulp-c/Runtime.h"

/// Prints `error` and exits, unless it is null.
void check(HalfulpError *error);

/// Fits y = 3 a - 2 b, prints the weights, and destroys `program`.
void train(HalfulpProgram *program);

#endif // TRAIN_H
