// Softmax, and its kin in the log domain.

#ifndef HALFULP_DIALECT_TRAIN_SOFTMAX_H
#define HALFULP_DIALECT_TRAIN_SOFTMAX_H

#include "halfulp/Dialect/Train/Mask.h"

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Softmax.h.inc"

#endif // HALFULP_DIALECT_TRAIN_SOFTMAX_H
