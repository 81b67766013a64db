// Reductions and scans.

#ifndef HALFULP_DIALECT_TRAIN_REDUCE_H
#define HALFULP_DIALECT_TRAIN_REDUCE_H

#include "halfulp/Dialect/Train/Dialect.h"

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Reduce.h.inc"

#endif // HALFULP_DIALECT_TRAIN_REDUCE_H
