#include "Train.h"

#include <stdio.h>
#include <stdlib.h>

enum { kSteps = 40, kRows = 4 };

typedef struct State {
  float weights[2], loss;
} State;

void check(HalfulpError *error) {
  if (!error)
    return;
  fprintf(stderr, "%s\n", halfulpErrorGetMessage(error));
  halfulpErrorDestroy(error);
  exit(EXIT_FAILURE);
}

/// The caller owns all memory, so it says where each result goes.
static void *place(void *userData, size_t index, const int64_t *sizes,
                   size_t bytes) {
  (void)sizes; // They are static here.
  State *state = userData;
  if (index == 0)
    return bytes == sizeof(state->weights) ? state->weights : NULL;
  return bytes == sizeof(state->loss) ? &state->loss : NULL;
}

void train(HalfulpProgram *program) {
  const float x[kRows][2] = {{1, 0}, {0, 1}, {1, 1}, {1, -1}};
  const float y[kRows] = {3, -2, 1, 5};
  State state = {{0, 0}, 0};
  for (int step = 0; step < kSteps; ++step) {
    // A result must not overlap an argument.
    State next;
    const HalfulpTensor arguments[] = {
        {state.weights, HalfulpF32, 2, (int64_t[]){1, 2}, NULL},
        {x, HalfulpF32, 2, (int64_t[]){kRows, 2}, NULL},
        {y, HalfulpF32, 2, (int64_t[]){kRows, 1}, NULL}};
    const HalfulpCallOptions options = {.structSize = sizeof(options),
                                        .allocateResult = place,
                                        .userData = &next};
    check(halfulpProgramRun(program, 0, arguments, 3, &options));
    state = next;
  }
  printf("weights %.1f %.1f, loss %g\n", state.weights[0], state.weights[1],
         state.loss);
  halfulpProgramDestroy(program);
}
