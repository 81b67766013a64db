// Variances and vector norms.

#ifndef HALFULP_DIALECT_TRAIN_STATISTIC_H
#define HALFULP_DIALECT_TRAIN_STATISTIC_H

#include "halfulp/Dialect/Train/Dialect.h"

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Statistic.h.inc"

#endif // HALFULP_DIALECT_TRAIN_STATISTIC_H
