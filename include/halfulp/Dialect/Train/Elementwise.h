// Ops that compute each element from its own operands.

#ifndef HALFULP_DIALECT_TRAIN_ELEMENTWISE_H
#define HALFULP_DIALECT_TRAIN_ELEMENTWISE_H

#include "halfulp/Dialect/Train/Mask.h"

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Elementwise.h.inc"

#endif // HALFULP_DIALECT_TRAIN_ELEMENTWISE_H
