// Convolutions.

#ifndef HALFULP_DIALECT_TRAIN_CONV_H
#define HALFULP_DIALECT_TRAIN_CONV_H

#include "halfulp/Dialect/Train/Dialect.h"

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Conv.h.inc"

#endif // HALFULP_DIALECT_TRAIN_CONV_H
