// Normalizations.

#ifndef HALFULP_DIALECT_TRAIN_NORM_H
#define HALFULP_DIALECT_TRAIN_NORM_H

#include "halfulp/Dialect/Train/Dialect.h"

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Norm.h.inc"

#endif // HALFULP_DIALECT_TRAIN_NORM_H
