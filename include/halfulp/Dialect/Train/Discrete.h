// Ops on signs, whole numbers and remainders.

#ifndef HALFULP_DIALECT_TRAIN_DISCRETE_H
#define HALFULP_DIALECT_TRAIN_DISCRETE_H

#include "halfulp/Dialect/Train/Dialect.h"

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Discrete.h.inc"

#endif // HALFULP_DIALECT_TRAIN_DISCRETE_H
