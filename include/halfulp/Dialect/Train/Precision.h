// Ops that say where roundings and gradients go.

#ifndef HALFULP_DIALECT_TRAIN_PRECISION_H
#define HALFULP_DIALECT_TRAIN_PRECISION_H

#include "halfulp/Dialect/Train/Dialect.h"

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Precision.h.inc"

#endif // HALFULP_DIALECT_TRAIN_PRECISION_H
