// Ops that draw counted random numbers.

#ifndef HALFULP_DIALECT_TRAIN_RANDOM_H
#define HALFULP_DIALECT_TRAIN_RANDOM_H

#include "halfulp/Dialect/Train/Dialect.h"

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Random.h.inc"

#endif // HALFULP_DIALECT_TRAIN_RANDOM_H
